"""Score `hgsi motifs` on families of known structure, each by weights that never saw it."""

import time
from itertools import combinations
from pathlib import Path

import click
import numpy as np
import pandas as pd

from hgsi.cli.options import INPUT, seed_option
from hgsi.motifs.discovery import default_support, discover, pairs_in
from hgsi.motifs.families import Sample, read_samples
from hgsi.motifs.learning import ANCESTOR
from hgsi.motifs.structure import Pair, cross, f1_score
from hgsi.motifs.weights import SHIPPED, load_weights

RANDOM_SETS = 20
TIMED = [(8, 200), (50, 120), (12, 500)]  # sequences, and bases in each


def knotted(pairs: set[Pair]) -> bool:
    return any(cross(*two) for two in combinations(pairs, 2))


def score(plain: Sample, flanked: Sample, decoyed: Sample, path: Path) -> dict[str, float]:
    weights = load_weights(path, unseen=plain.family)
    count = len(plain.molecules)
    row, found = {}, {}
    for name, sample, chosen in [
        ("F1", plain, weights),
        ("F1 flanked", flanked, weights),
        ("F1 decoys", decoyed, weights),
        ("F1 unlearnt", plain, ANCESTOR),
    ]:
        motifs = found[name] = discover(sample.molecules, chosen)
        scores = [f1_score(pairs_in(motifs, a), known) for a, known in enumerate(sample.structures)]
        row[name] = float(np.mean(scores))

    predicted = [pairs_in(found["F1"], a) for a in range(count)]
    right = list(map(set.intersection, predicted, plain.structures))
    # A set has a pseudoknot when half of its members do; a recovered one is of true pairs.
    for name, structures in [("known", plain.structures), ("called", predicted), ("right", right)]:
        row[f"knots {name}"] = sum(map(knotted, structures)) >= default_support(count)
    owners = [a for motif in found["F1 decoys"] for a in motif.stems]
    return row | {"member stems": sum(a < count for a in owners), "stems": len(owners)}


def chance_motifs(path: Path, seed: int) -> float:
    """The mean number of motifs among eight unrelated sequences of 120 random bases."""
    sets = np.random.default_rng(seed).integers(4, size=(RANDOM_SETS, 8, 120), dtype=np.uint8)
    return float(np.mean([len(discover(list(each), load_weights(path))) for each in sets]))


@click.command(help=__doc__)
@click.argument("families", type=INPUT)
@click.option("--weights", type=INPUT, default=SHIPPED)
@seed_option
def main(families: Path, weights: Path, seed: int) -> None:
    random = np.random.default_rng(seed)
    samples = read_samples(families)
    rows = []
    for plain, flanked in zip(samples, read_samples(families, flanked=True), strict=True):
        others = [sample for sample in samples if sample.family != plain.family]
        decoyed = plain.with_decoys(
            [others[n] for n in random.integers(len(others), size=2)], random
        )
        rows.append(score(plain, flanked, decoyed, weights))
    table = pd.DataFrame(rows, index=[sample.family for sample in samples])
    summary = {column: "mean" if column.startswith("F1") else "sum" for column in rows[0]}
    table = pd.concat([table, table.rename(index=lambda _: "all")]).groupby(level=0).agg(summary)
    table["in members"] = table.pop("member stems") / table.pop("stems")
    print(table.round(3).to_string())
    print(f"Motifs among random sequences: {chance_motifs(weights, seed):.2f} a set")

    for count, length in TIMED:
        molecules = list(random.integers(4, size=(count, length), dtype=np.uint8))
        # Each is an ancestor with a fifth of its bases drawn again.
        molecules = [np.where(random.random(length) < 0.2, own, molecules[0]) for own in molecules]
        start = time.process_time()
        discover(molecules, load_weights(weights))
        print(f"{count} sequences of {length} bases: {time.process_time() - start:.1f} CPU seconds")


if __name__ == "__main__":
    main()
