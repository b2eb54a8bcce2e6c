"""Making the paper's pairs: spliced coding sequences, with "-" at each junction."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

from Bio.Data import CodonTable

from hgsi.dataset.pairs import Pair
from hgsi.errors import HgsiError
from hgsi.genome.alphabet import decode, encode, reverse_complement
from hgsi.genome.annotation import read_annotation
from hgsi.genome.contigs import is_organelle
from hgsi.genome.survey import Survey
from hgsi.genome.transcript import Transcript

STANDARD = CodonTable.unambiguous_dna_by_name["Standard"]
MITOCHONDRIAL = CodonTable.unambiguous_dna_by_name["Vertebrate Mitochondrial"]
# Not TGA, which may be selenocysteine, and is tryptophan in mitochondria.
EARLY_STOP = re.compile("(?:[^T]..|T[^A].|TA[^AG])*+TA[AG]...")


class CodingSequences:
    """Iterates over the pairs of a genome, and counts what it leaves out."""

    def __init__(self, genome: Path, annotation: Path, keep_incomplete: bool = False) -> None:
        self._survey = Survey(genome, read_annotation(annotation))
        self._keep_incomplete = keep_incomplete
        self.kept = 0
        self.dropped: Counter[str] = Counter()

    def __iter__(self) -> Iterator[Pair]:
        for _, letters, transcripts in self._survey:
            for transcript in sorted(transcripts, key=lambda each: (each.start, each.id)):
                if not transcript.coding or not len(transcript.cds):
                    self.dropped["not protein-coding"] += 1
                    continue
                pieces = coding_pieces(letters, transcript)
                if not self._keep_incomplete and (fault := find_fault("".join(pieces), transcript)):
                    self.dropped[fault] += 1
                    continue
                self.kept += 1
                yield Pair(transcript.id, transcript.gene, transcript.chrom, "-".join(pieces))
        if absent := sum(map(len, self._survey.unplaced.values())):
            self.dropped["on a contig that the genome lacks"] = absent
        if not self.kept:
            raise HgsiError(f"no complete protein-coding CDS. Dropped: {dict(self.dropped)}")

    def describe(self) -> str:
        ends = self._survey.intron_ends
        lines = [f"Kept {self.kept:,} coding sequences"]
        lines += [f"Dropped {count:,}: {reason}" for reason, count in self.dropped.most_common()]
        if ends:
            lines.append(
                f"{ends['GT-AG'] / ends.total():.1%} of {ends.total():,} introns are GT-AG"
            )
        return "\n".join(lines)

    def summary(self) -> dict[str, Any]:
        return {
            "kept": self.kept,
            "dropped": dict(self.dropped.most_common()),
            "intron_ends": dict(self._survey.intron_ends.most_common()),
        }


def coding_pieces(letters: memoryview, transcript: Transcript) -> list[str]:
    """The coding part of each exon, 5' to 3', through the stop codon."""
    intervals = transcript.cds.tolist()
    pieces = _read(letters, intervals, transcript.strand)
    _, stops = _codons(transcript.chrom)
    if "".join(pieces[-3:])[-3:] not in stops:
        # Some annotations leave the stop codon out of the CDS, and give it no row of its own.
        longer = _read(letters, _with_next_codon(transcript), transcript.strand)
        sequence = "".join(longer)
        if sequence[-3:] in stops and len(sequence) == sum(map(len, pieces)) + 3:
            return longer
    return pieces


def find_fault(sequence: str, transcript: Transcript) -> str | None:
    """Why a CDS is not complete, if it is not."""
    starts, stops = _codons(transcript.chrom)
    if transcript.strand == "+":
        has_leader = transcript.cds[0, 0] > transcript.start
    else:
        has_leader = transcript.cds[-1, 1] < transcript.end
    if sequence[-3:] not in stops:
        return "no stop codon"
    # Only a 5' UTR tells an unusual start codon from a CDS that was cut short.
    if sequence[:3] not in starts and not has_leader:
        return "no start codon"
    if len(sequence) % 3:
        return "not a whole number of codons"
    if transcript.partial:
        return "annotated as incomplete"
    return "early stop codon" if EARLY_STOP.match(sequence) else None


@cache
def _codons(chrom: str) -> tuple[list[str], list[str]]:
    """Start and stop codons. Organelles' codes differ by species, so they get both."""
    if is_organelle(chrom):
        return MITOCHONDRIAL.start_codons, STANDARD.stop_codons + MITOCHONDRIAL.stop_codons
    return ["ATG"], STANDARD.stop_codons


def _read(letters: memoryview, intervals: list[list[int]], strand: str) -> list[str]:
    bases = encode(b"".join([letters[start:end] for start, end in intervals]))
    if strand == "-":
        bases, intervals = reverse_complement(bases), intervals[::-1]
    text = decode(bases)
    edges = accumulate((end - start for start, end in intervals), initial=0)
    return [text[start:end] for start, end in pairwise(edges)]


def _with_next_codon(transcript: Transcript) -> list[list[int]]:
    """The CDS and the three exonic bases after it, which an intron may split."""
    if transcript.strand == "+":
        cds, exons = transcript.cds.tolist(), transcript.exons.tolist()
    else:
        cds, exons = (
            (-transcript.cds[::-1, ::-1]).tolist(),
            (-transcript.exons[::-1, ::-1]).tolist(),
        )
    missing = 3
    for start, end in exons:
        start = max(start, cds[-1][1])
        end = min(end, start + missing)
        if start < end:
            missing -= end - start
            cds.append([cds.pop()[0] if start == cds[-1][1] else start, end])
    return cds if transcript.strand == "+" else [[-end, -start] for start, end in cds[::-1]]
