"""A site model's calibration, and how its scores move with a shift of the input or a stop codon.

usage: python scripts/measure_model.py SITE_DATASET [--model human]

Stop codons are measured only if the annotation behind the dataset has CDS rows.
"""

import argparse
from pathlib import Path

import numpy as np

from hgsi.dataset.example import CODON, REGION_SHIFT, SITES, site_labels
from hgsi.dataset.shards import Dataset
from hgsi.genome.alphabet import decode
from hgsi.hardware import prepare_cpu
from hgsi.training.calibration import labelled_scores
from hgsi.inference.predictor import Predictor, Span, sigmoid
from hgsi.models.loading import load_models

EDGES = [0.01, 0.1, 0.2, 0.5, 0.8, 0.95, 1.0]


def shifts(predictor: Predictor, dataset: Dataset) -> None:
    spans, truths = [], []
    for example in dataset.examples():
        _, start, end = Span.of(example)
        sites = start + np.flatnonzero(example.labels[start:end] & SITES)
        # Only the neighbourhoods of sites need scoring.
        for group in np.split(sites, np.flatnonzero(np.diff(sites) > 2 * predictor.context) + 1):
            if len(group):
                spans.append(Span(example.bases, group[0], group[-1] + 1))
                truths.append(site_labels(example.labels[group[0] : group[-1] + 1], 2))
    scores = []
    for by in range(6):
        moved = [Span(bases[by:], start - by, end - by) for bases, start, end in spans]
        found = zip(predictor.probabilities(moved), truths, strict=True)
        scores.append(np.concatenate([probabilities[truth] for probabilities, truth in found]))
    moves = np.abs(np.array(scores[1:]) - scores[0]).max(axis=0)
    print(f"Of {len(moves):,} true sites, {(moves > 0.1).sum()} move by over 0.1 at any shift")
    print(f"Largest move: {moves.max():.3f}; 99th percentile: {np.quantile(moves, 0.99):.3f}")


def calibration(predictor: Predictor, dataset: Dataset) -> None:
    counts = np.zeros((3, len(EDGES) - 1))
    for logits, labels in labelled_scores(predictor, dataset, np.arange(len(dataset))):
        probabilities = sigmoid(logits)
        shown = probabilities >= EDGES[0]
        for row, weights in zip(
            counts, (None, probabilities[shown], 1.0 * labels[shown]), strict=True
        ):
            row += np.histogram(probabilities[shown], EDGES, weights=weights)[0]
    print(
        "| Probability | Positions | Mean probability | Share that are sites |\n|---|---|---|---|"
    )
    for low, high, (count, expected, true) in zip(EDGES, EDGES[1:], counts.T, strict=False):
        print(f"| {low} to {high:g} | {count:,.0f} | {expected / count:.3f} | {true / count:.3f} |")


def stop_codons(predictor: Predictor, dataset: Dataset, count: int = 1000) -> None:
    """SNVs in whole codons, 10 bases or more from a site, by whether they make a stop codon."""
    rng, reach = np.random.default_rng(0), predictor.context + 500
    spans: dict[bool, list[Span]] = {True: [], False: []}
    starts = [np.flatnonzero(each.labels >> REGION_SHIFT == CODON) for each in dataset.examples()]
    codons = [(number, start) for number, each in enumerate(starts) for start in each.tolist()]
    for index in rng.permutation(len(codons)):
        number, start = codons[index]
        example = dataset[number]
        ref = example.bases[start - reach : start + reach]
        if (example.labels[start - 10 : start + 13] & SITES).any():
            continue
        alt, place = ref.copy(), reach + rng.integers(3)
        alt[place] = (ref[place] + rng.integers(1, 4)) % 4
        group = spans[decode(alt[reach : reach + 3]) in ("TAA", "TAG", "TGA")]
        if len(group) < 2 * count:
            group += [Span(bases, reach - 500, reach + 500) for bases in (ref, alt)]
    for is_stop, group in spans.items() if codons else ():
        scores = np.array(list(predictor.probabilities(group)))
        deltas = np.abs(scores[::2] - scores[1::2]).max(axis=(1, 2))
        kind = "make a stop codon" if is_stop else "do not"
        print(
            f"Of {len(deltas)} coding SNVs that {kind}, {(deltas >= 0.2).sum()} score 0.2 or more"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--model", default="human")
    arguments = parser.parse_args()
    prepare_cpu(None)
    predictor, dataset = Predictor(load_models([arguments.model])), Dataset(arguments.dataset)
    shifts(predictor, dataset)
    calibration(predictor, dataset)
    stop_codons(predictor, dataset)


if __name__ == "__main__":
    main()
