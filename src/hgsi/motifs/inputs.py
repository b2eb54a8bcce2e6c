"""The molecules to compare: a FASTA's records, or windows around listed sites."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from hgsi.errors import HgsiError
from hgsi.genome.alphabet import Bases, reverse_complement
from hgsi.genome.fasta import read_bases

# Time grows with the cube of the total length. The search keeps a bit for each molecule.
MOST_MOLECULES, LONGEST_MOLECULE, MOST_BASES = 50, 500, 6000


def read_molecules(path: Path) -> dict[str, Bases]:
    return within_limits(path, read_bases(path))


def read_windows(genome: Path, sites: Path, flank: int) -> dict[str, Bases]:
    """Each site with `flank` bases on both sides, read along its own strand."""
    # Only this input needs pysam, which is slow to import.
    from hgsi.genome.reference import Reference
    from hgsi.genome.regions import read_bed

    # Isoforms list the same site many times, and copies are no evidence of conservation.
    places = dict.fromkeys((s.contig, s.start, s.end, s.strand) for s in read_bed(sites))
    _check_sizes(
        sites,
        {
            f"the window at {contig}:{start + 1} ({strand})": end - start + 2 * flank
            for contig, start, end, strand in places
        },
    )

    def windows(reference: Reference) -> Iterator[tuple[str, Bases]]:
        for listed, start, end, strand in places:
            contig = reference.resolve(listed)
            if contig is None or end > reference.lengths[contig]:
                raise HgsiError(f"{sites}: {listed}:{start + 1} is not in {genome}")
            if strand not in ("+", "-"):
                raise HgsiError(f"{sites}: {listed}:{start + 1} needs + or - in column 6")
            start, end = max(start - flank, 0), min(end + flank, reference.lengths[contig])
            bases = reference.fetch(contig, start, end)
            name = f"{contig}:{start + 1}-{end}({strand})"
            yield name, reverse_complement(bases) if strand == "-" else bases

    with Reference(genome) as reference:
        return within_limits(sites, dict(windows(reference)).items())


def within_limits(source: Path | str, pieces: Iterable[tuple[str, Bases]]) -> dict[str, Bases]:
    """Join each name's pieces, and stop reading at the first one past a limit."""
    molecules: dict[str, Bases] = {}
    for name, bases in pieces:
        molecules[name] = np.concatenate([molecules.get(name, bases[:0]), bases])
        _check_sizes(source, {name: len(bases) for name, bases in molecules.items()})
    if len(molecules) < 2:
        raise HgsiError(
            f"{source}: shared motifs need at least two sequences, not {len(molecules)}"
        )
    for name, bases in molecules.items():
        if not len(bases):
            raise HgsiError(f"{source}: {name} has no sequence")
    return molecules


def _check_sizes(source: Path | str, lengths: dict[str, int]) -> None:
    if len(lengths) > MOST_MOLECULES:
        raise HgsiError(f"{source} holds more than the limit of {MOST_MOLECULES} sequences")
    for name, length in lengths.items():
        if length > LONGEST_MOLECULE:
            raise HgsiError(
                f"{source}: {name} is longer than the limit of {LONGEST_MOLECULE} bases"
            )
    if sum(lengths.values()) > MOST_BASES:
        raise HgsiError(f"{source} holds more than the limit of {MOST_BASES:,} bases in all")
