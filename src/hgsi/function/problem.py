"""A problem to learn: proteins, their classes, and the part that each protein plays."""

import logging
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

from hgsi.errors import HgsiError
from hgsi.function.arff import read_arff
from hgsi.function.hierarchy import ROOTS, Hierarchy, Labels
from hgsi.function.ontology import Annotations, Ontology
from hgsi.function.proteins import Proteins

FEWEST_GENES = 10
# Dealt to the shuffled genes in turn.
PARTS = ("train", "train", "train", "valid", "test")

log = logging.getLogger(__name__)


@dataclass
class Problem:
    hierarchy: Hierarchy
    features: pd.DataFrame
    # A row a protein: `protein`, `gene` if known, `part` (train, valid, test or unannotated),
    # `classes` (a set), and `counted`, which says whether it is learnt from or scored.
    proteins: pd.DataFrame
    class_names: dict[str, str] = field(default_factory=dict)

    def examples(self, *parts: str) -> tuple[pd.DataFrame, Labels]:
        chosen = (self.proteins["part"].isin(parts) & self.proteins["counted"]).to_numpy()
        return self.features[chosen], self.hierarchy.labels(list(self.proteins["classes"][chosen]))


def from_arff(train: Path, valid: Path, test: Path) -> Problem:
    paths = {"train": train, "valid": valid, "test": test}
    files = {part: read_arff(path) for part, path in paths.items()}
    first = files["train"]
    for part, file in files.items():
        if not (file.features.dtypes == "float64").equals(first.features.dtypes == "float64"):
            raise HgsiError(f"{paths[part]} and {train} declare different attributes")
        if file.hierarchy.parents != first.hierarchy.parents:
            raise HgsiError(f"{paths[part]} and {train} declare different classes")
        if part != "test" and not any(classes - ROOTS for classes in file.annotations):
            raise HgsiError(f"{paths[part]}: no protein has a class")
    proteins = pd.DataFrame(
        [
            (row, part, classes, bool(classes))
            for part, file in files.items()
            for row, classes in enumerate(file.annotations, 1)
        ],
        columns=["protein", "part", "classes", "counted"],
    )
    first.hierarchy.check_size(len(proteins))
    features = pd.concat([file.features for file in files.values()], ignore_index=True)
    hashes, tested = pd.util.hash_pandas_object(features, index=False), proteins["part"] == "test"
    if seen := hashes[tested].isin(hashes[~tested]).sum():
        log.warning("%s: %d proteins have the same features as a training protein", test, seen)
    return Problem(first.hierarchy, features, proteins)


def from_annotations(
    proteins: Proteins, ontology: Ontology, known: Annotations, fewest_members: int, seed: int
) -> Problem:
    """Split annotated genes 3:1:1, and keep the classes that training has enough members of."""
    path, annotations = known
    table = pd.DataFrame({"protein": proteins.features.index})
    table["gene"] = [genes[0] for genes in proteins.genes]
    subjects = [
        [alias for name in [protein, *genes] for alias in _aliases(name) if alias in annotations]
        for protein, genes in zip(table["protein"], proteins.genes, strict=True)
    ]
    table["classes"] = pd.Series(subjects).map(
        lambda names: frozenset().union(*(annotations[name] for name in names)) - ROOTS
    )
    annotated = table["classes"].map(bool)
    table["group"] = _groups(proteins, subjects)
    groups = table["group"][annotated].unique()
    if len(groups) < FEWEST_GENES:
        raise HgsiError(
            f"{path} annotates {len(groups)} of these genes, and {FEWEST_GENES} are needed. It "
            f"names, say, {next(iter(annotations), 'nothing')}; the first protein is "
            f"{table['protein'][0]}, of gene {table['gene'][0]}"
        )
    shuffled = np.random.default_rng(seed).permutation(groups)
    parts = dict(zip(shuffled, np.resize(PARTS, len(groups)).tolist(), strict=True))
    table["part"] = [parts.get(group, "unannotated") for group in table["group"]]

    # A gene with many isoforms must not count many times: its longest stands for them.
    table["length"] = [len(sequence) for sequence in proteins.sequences] or 0
    longest_first = table.sort_values("length", ascending=False, kind="stable")
    table["counted"] = annotated & ~longest_first.duplicated(["group", "classes"]).sort_index()

    lineages = {classes: ontology.hierarchy.lineage(classes) for classes in set(table["classes"])}
    learnt = table["classes"][table["counted"] & (table["part"] != "test")]
    members = Counter(name for classes in learnt for name in lineages[classes])
    common = {name for name, count in members.items() if count >= fewest_members}
    hierarchy = ontology.hierarchy.subset(common)
    if not hierarchy.classes:
        raise HgsiError(f"{path}: no class has {fewest_members} training proteins")
    hierarchy.check_size(table["counted"].sum())
    table["classes"] = table["classes"].map(lambda classes: lineages[classes] & common)
    table = table.drop(columns=["group", "length"])
    return Problem(hierarchy, proteins.features, table, ontology.names)


def _aliases(name: str) -> list[str]:
    """A name, the accession in UniProt's "sp|P12345|NAME", and that without version or isoform."""
    accession = name.split("|")[1] if name.startswith(("sp|", "tr|")) else name
    return [name, accession, re.sub(r"\.\d+$" if accession == name else r"-\d+$", "", accession)]


def _groups(proteins: Proteins, subjects: list[list[str]]) -> list[int]:
    """Proteins that share a gene, an annotated name or a sequence must share a part."""
    linked = DisjointSet(range(len(subjects)))
    first: dict[str, int] = {}
    for row, names in enumerate(subjects):
        for key in [proteins.genes[row][0], *names, *proteins.sequences[row : row + 1]]:
            linked.merge(row, first.setdefault(key, row))
    return [linked[row] for row in range(len(subjects))]
