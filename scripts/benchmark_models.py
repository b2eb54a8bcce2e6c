"""Real bases a second at Table 1's sizes, against padding every window to 1,000 tokens.

usage: python scripts/benchmark_models.py [GENOME ANNOTATION] [--batch 4] [--backbones gru ...]

Both sides run the same model at the same precision on the same windows. The Transformer has random
weights, and must be asked for: it needs 12 GB. On a GPU, use --batch 32.
"""

import argparse
import resource
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch

from hgsi import bundle
from hgsi.dataset.coding import CodingSequences
from hgsi.dataset.shards import Dataset, write_dataset
from hgsi.dataset.splits import Split, paper_split
from hgsi.hardware import one_device
from hgsi.inference.predictor import Predictor, Span
from hgsi.models import build
from hgsi.models.backbone import TokenBackbone
from hgsi.models.model import Model
from hgsi.training.loop import Trainer
from hgsi.training.settings import resolve

EXAMPLE = bundle.ROOT / "resources/example"


def seconds(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def compare(
    backbone: str, dataset: Dataset, split: Split, batch: int, steps: int, device: torch.device
) -> None:
    given = {"pretrained": None} if backbone == "transformer" else {}
    settings, sizes = resolve(backbone, given | {"batch_size": batch})
    network = build(backbone, 1, sizes)
    trainer = Trainer(network, dataset, split, settings, device)
    # Steps evenly spaced in length stand for an epoch better than a few random ones.
    batches = [trainer.sampler.rows(step) for step in range(trainer.sampler.steps_in_epoch)]
    order = np.argsort([sum(len(row.bases) for row in rows) for rows in batches])
    chosen = order[(len(order) * (np.arange(steps) + 0.5) / steps).astype(int)].tolist()
    spans = [Span(row.bases, 0, len(row.bases)) for step in chosen for row in batches[step]]
    bases = sum(len(span.bases) for span in spans)

    def train(steps: list[int]) -> None:
        for step in steps:
            trainer.step(step)

    def infer() -> None:
        list(Predictor([Model(network, "junction")], device).logits(spans))

    train(order[:1].tolist())  # the optimiser allocates its state
    ours = [bases / seconds(action) for action in (partial(train, chosen), infer)]
    cells = [f"{rate:,.0f} | |" for rate in ours]
    if isinstance(network, TokenBackbone):
        network.least_tokens = network.window
        # Padded, every step costs the same, so one stands for all.
        padded = [steps * seconds(partial(train, chosen[-1:])), seconds(infer)]
        cells = [
            f"{rate:,.0f} | {bases / time:,.0f} | {rate * time / bases:.1f}x"
            for rate, time in zip(ours, padded, strict=True)
        ]
    parameters = sum(weight.numel() for weight in network.parameters())
    print(f"| {network.title} | {parameters / 1e6:.2f} M | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("genome", type=Path, nargs="?", default=EXAMPLE / "genome.fa.gz")
    parser.add_argument("annotation", type=Path, nargs="?", default=EXAMPLE / "annotation.gtf.gz")
    parser.add_argument("--backbones", nargs="+", default=["fcn", "tcn", "gru", "lstm", "spliceai"])
    parser.add_argument("--batch", type=int, default=4)
    parser.add_argument("--steps", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, one_device() as device:
        pairs = CodingSequences(arguments.genome, arguments.annotation)
        write_dataset((pair.example() for pair in pairs), "junction", Path(folder, "dataset"))
        dataset = Dataset(Path(folder, "dataset"))
        split = paper_split(dataset, seed=42)
        print("| Backbone | Parameters | Training | Padded | Gain | Inference | Padded | Gain |")
        print("|---" * 8 + "|")
        for backbone in arguments.backbones:
            compare(backbone, dataset, split, arguments.batch, arguments.steps, device)
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB")


if __name__ == "__main__":
    main()
