"""Dot-bracket structures, the table of motifs, and the report's section."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median

from hgsi.files import open_output
from hgsi.genome.alphabet import Bases, decode
from hgsi.motifs.discovery import Motif, pairs_in
from hgsi.motifs.structure import write_brackets
from hgsi.section import Exhibit, Section

COLUMNS = ("motif", "support", "pairs", "compensatory", "consistent", "crosses", "stems")
TABLE, ARCS = "motifs.tsv", "arcs.png"


def write_structures(path: Path, molecules: Mapping[str, Bases], motifs: Sequence[Motif]) -> None:
    with open_output(path) as file:
        for a, (name, bases) in enumerate(molecules.items()):
            brackets = write_brackets(len(bases), pairs_in(motifs, a))
            print(f">{name}", decode(bases).replace("T", "U"), brackets, sep="\n", file=file)


def write_table(path: Path, names: Sequence[str], motifs: Sequence[Motif]) -> None:
    with open_output(path) as file:
        print(*COLUMNS, sep="\t", file=file)
        for number, motif in enumerate(motifs, 1):
            crossed = [str(n) for n, other in enumerate(motifs, 1) if motif.crosses(other)]
            places = [
                f"{names[a]}:{first + 1}-{first + length},{last - length + 2}-{last + 1}"
                for a, (first, last, length) in motif.stems.items()
            ]
            row = (
                number,
                len(motif.stems),
                f"{median(stem.length for stem in motif.stems.values()):g}",
                motif.compensatory,
                motif.consistent,
                ",".join(crossed) or ".",
                " ".join(places),
            )
            print(*row, sep="\t", file=file)


def write_section(path: Path, count: int, motifs: Sequence[Motif]) -> None:
    """The section names TABLE and ARCS, which belong beside it."""
    covarying = sum(motif.compensatory > 0 for motif in motifs)
    knotted = sum(any(map(motif.crosses, motifs)) for motif in motifs)
    found = (
        f"Stem motifs shared among the {count} sequences: {len(motifs)}. With compensatory "
        f"changes: {covarying}. In pseudoknots: {knotted}."
    )
    caution = (
        "These are predictions, without a test of significance: unrelated sequences can share a "
        "stem by chance, and near copies share every stem. Trust a motif that has both high "
        "support and compensatory changes."
    )
    table = (
        "Motifs, strongest first. Support counts the sequences that have the stem. Compensatory "
        "and consistent count pairs that differ from their column's commonest in both bases and "
        "in one. Positions are 1-based."
    )
    arcs = "Each sequence's base pairs, coloured by motif. Crossing stems hang below the line."
    Section("RNA motifs", [found, caution], [Exhibit(ARCS, arcs), Exhibit(TABLE, table)]).save(path)
