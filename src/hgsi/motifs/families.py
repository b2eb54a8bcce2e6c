"""Sets of related RNAs with known structures, to learn from and to be scored on."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hgsi.errors import HgsiError
from hgsi.genome.alphabet import Bases, encode, foreign_letter
from hgsi.motifs.inputs import within_limits
from hgsi.motifs.structure import Pair, parse_brackets
from hgsi.tables import read_table

COLUMNS = ("family", "replicate", "sequence", "structure")
FLANKS = ("flank5", "flank3")


@dataclass
class Sample:
    """Molecules to be searched together: a family's members, then any decoys."""

    family: str
    molecules: list[Bases]
    structures: list[set[Pair]]  # of the members

    def with_decoys(self, donors: Sequence["Sample"], random: np.random.Generator) -> "Sample":
        """Add one molecule drawn from each donor."""
        decoys = [donor.molecules[random.integers(len(donor.structures))] for donor in donors]
        return Sample(self.family, self.molecules + decoys, self.structures)


def read_samples(path: Path, flanked: bool = False) -> list[Sample]:
    """One sample for each family and replicate. The columns flank5 and flank3 are optional."""
    names, rows = read_table(path, COLUMNS, FLANKS)
    samples: dict[tuple[str, str], Sample] = {}
    for line, cells in rows:
        row = dict(zip(names, cells, strict=True))
        before, after = (row.get(side, "") * flanked for side in FLANKS)
        letters = before + row["sequence"] + after
        try:
            if letter := foreign_letter(letters.encode()):
                raise ValueError(f"{letter!r} is not a nucleotide")
            if len(row["structure"]) != len(row["sequence"]):
                raise ValueError("the sequence and its structure differ in length")
            pairs = parse_brackets(row["structure"])
        except ValueError as error:
            raise HgsiError(f"{path}, line {line}: {error}") from error
        sample = samples.setdefault(
            (row["family"], row["replicate"]), Sample(row["family"], [], [])
        )
        sample.molecules.append(encode(letters))
        sample.structures.append({(i + len(before), j + len(before)) for i, j in pairs})
    for (family, replicate), sample in samples.items():
        named = ((f"sequence {n}", bases) for n, bases in enumerate(sample.molecules, 1))
        within_limits(f"{path}, {family} replicate {replicate}", named)
    return list(samples.values())
