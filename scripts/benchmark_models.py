"""Real bases a second at Table 1's sizes, against padding every window to 1,000 tokens.

usage: python scripts/benchmark_models.py [GENOME ANNOTATION] [--batch 32] [--backbones gru ...]

Both sides run the same model on the same windows, at the same precision and then with the padded
side in float32. The Transformer has random weights, and must be asked for: it needs 12 GB.
"""

import argparse
import resource
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from hgsi import bundle
from hgsi.dataset.coding import CodingSequences
from hgsi.dataset.shards import Dataset, write_dataset
from hgsi.dataset.splits import Split, paper_split
from hgsi.genome.alphabet import Bases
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


def evenly(sizes: list[int], count: int) -> list[int]:
    """Indices evenly spaced in size, which stand for the whole better than a few random ones."""
    ranks = len(sizes) * (np.arange(count) + 0.5) / count
    return np.argsort(sizes)[ranks.astype(int)].tolist()


def compare(
    backbone: str, dataset: Dataset, split: Split, sizes: argparse.Namespace, device: torch.device
) -> None:
    given = {"pretrained": None} if backbone == "transformer" else {}
    settings, shape = resolve(backbone, given | {"batch_size": sizes.batch})
    network = build(backbone, 1, shape)
    trainer = Trainer(network, dataset, split, settings, device)
    batches = [trainer.sampler.rows(step) for step in range(trainer.sampler.steps_in_epoch)]
    in_batch = [sum(len(row.bases) for row in rows) for rows in batches]
    steps = evenly(in_batch, sizes.steps)
    rows = [row.bases for batch in batches for row in batch]
    windows = [rows[index] for index in evenly([len(row) for row in rows], sizes.windows)]
    bases = sum(in_batch[step] for step in steps), sum(map(len, windows))

    def train(steps: list[int]) -> float:
        return seconds(lambda: [trainer.step(step) for step in steps])

    def infer(windows: list[Bases]) -> float:
        mixed = trainer.settings.mixed_precision
        predictor = Predictor([Model(network, "junction")], device, mixed=mixed)
        return seconds(lambda: list(predictor.logits(Span(row, 0, len(row)) for row in windows)))

    train(steps[-1:])  # memory is first touched, and the optimiser allocates its state
    ours = np.divide(bases, [train(steps), infer(windows)])
    gains = [[], []]
    if isinstance(network, TokenBackbone):
        network.least_tokens = network.window
        # Padded, every window costs the same, so a few stand for all: a batch for each thread.
        few = min(len(windows), 8 * torch.get_num_threads())
        longest = max(rows, key=len)
        for mixed in (True, False):
            trainer.settings = replace(settings, mixed_precision=mixed)
            times = len(steps) * train(steps[-1:]), len(windows) / few * infer([longest] * few)
            for each, gain in zip(gains, ours / np.divide(bases, times), strict=True):
                each.append(f"{gain:.1f}x")
    cells = [f"{rate:,.0f} | {', '.join(each)}" for rate, each in zip(ours, gains, strict=True)]
    parameters = sum(weight.numel() for weight in network.parameters())
    print(f"| {network.title} | {parameters / 1e6:.2f} M | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("genome", type=Path, nargs="?", default=EXAMPLE / "genome.fa.gz")
    parser.add_argument("annotation", type=Path, nargs="?", default=EXAMPLE / "annotation.gtf.gz")
    parser.add_argument("--backbones", nargs="+", default=["fcn", "tcn", "gru", "lstm", "spliceai"])
    parser.add_argument("--batch", type=int, default=32)
    parser.add_argument("--steps", type=int, default=8)
    parser.add_argument("--windows", type=int, default=400, help="for inference")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, one_device() as device:
        pairs = CodingSequences(arguments.genome, arguments.annotation)
        write_dataset((pair.example() for pair in pairs), "junction", Path(folder, "dataset"))
        dataset = Dataset(Path(folder, "dataset"))
        split = paper_split(dataset, seed=42)
        print("| Backbone | Parameters | Training | Gains | Inference | Gains |")
        print("|---" * 6 + "|")
        for backbone in arguments.backbones:
            compare(backbone, dataset, split, arguments, device)
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB")


if __name__ == "__main__":
    main()
