"""How soon does `horizon` reach the top-k that SpliceAI-10k reaches in 30 minutes?

usage: python scripts/benchmark_learning.py SITE_DATASET SPLIT [--minutes 30]

Both train on one thread, on the same windows' genes, with a schedule fitted to the time allowed.
Time is CPU time, so other work on the machine hardly matters.
"""

import argparse
import time
from pathlib import Path
from typing import Any

import torch

from hgsi.dataset.shards import Dataset
from hgsi.dataset.splits import Split
from hgsi.evaluation.evaluate import evaluate_model
from hgsi.hardware import CPU, prepare_cpu
from hgsi.inference.predictor import Predictor
from hgsi.models import build
from hgsi.models.model import Model
from hgsi.training.loop import Trainer
from hgsi.training.settings import resolve

# A CPU gets through few windows, so SpliceAI-10k learns most from many small batches.
SPLICEAI = {"batch_size": 2, "learning_rate": 2e-3, "warmup_steps": 30}
SHARED = {"decay_share": 0.7, "site_share": 0.7}


def top_k_after(
    seconds: float, backbone: str, given: dict[str, Any], dataset: Dataset, split: Split
) -> float:
    settings, sizes = resolve(backbone, given | SHARED)
    torch.manual_seed(settings.seed)
    network = build(backbone, dataset.channels, sizes)
    trainer = Trainer(network, dataset, split, settings, CPU)
    began, step = time.process_time(), 0
    while (used := time.process_time() - began) < seconds:
        if step >= 10:
            trainer.steps = max(round(step * seconds / used), step + 1)
        trainer.step(step)
        step += 1
    result = evaluate_model(Predictor([Model(network, dataset.task)]), dataset, split, seed=0)
    top_k: float = result["metrics"]["top_k"]["value"]
    print(f"| {network.title} | {seconds:.0f} s | {step} | {top_k:.3f} |", flush=True)
    return top_k


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("split", type=Path)
    parser.add_argument("--minutes", type=float, default=30)
    arguments = parser.parse_args()
    prepare_cpu(1)
    dataset = Dataset(arguments.dataset)
    split = Split.load(dataset, arguments.split)
    seconds = 60 * arguments.minutes
    print("| Backbone | Training time | Steps | Top-k |\n|---|---|---|---|")
    goal = top_k_after(seconds, "spliceai", SPLICEAI, dataset, split)
    for fraction in (80, 40, 20, 10, 5, 1):
        if top_k_after(seconds / fraction, "horizon", {}, dataset, split) >= goal:
            break


if __name__ == "__main__":
    main()
