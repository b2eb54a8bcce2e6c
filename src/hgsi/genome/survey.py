"""Walking a genome beside its annotation, and checking that the two belong together."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from tqdm import tqdm

from hgsi.errors import HgsiError
from hgsi.genome.alphabet import decode, encode, reverse_complement
from hgsi.genome.contigs import ContigNames
from hgsi.genome.fasta import view_fasta
from hgsi.genome.transcript import Transcript

# A contig with this many introns is judged by itself, so a wrong build stops the run early.
ENOUGH_INTRONS = 100


class Survey:
    """Iterates over (contig, its letters, its transcripts), tallying intron ends on the way."""

    def __init__(self, genome: Path, transcripts: list[Transcript]) -> None:
        self.genome = genome
        self.intron_ends: Counter[str] = Counter()
        self.unplaced: dict[str, list[Transcript]] = defaultdict(list)
        for transcript in transcripts:
            self.unplaced[transcript.chrom].append(transcript)

    def __iter__(self) -> Iterator[tuple[str, memoryview, list[Transcript]]]:
        annotated, seen = ContigNames(self.unplaced), []
        total = sum(map(len, self.unplaced.values()))
        with tqdm(total=total, unit=" transcripts", disable=None, leave=False) as progress:
            for name, letters in view_fasta(self.genome):
                seen.append(name)
                if transcripts := self.unplaced.pop(annotated.resolve(name) or "", None):
                    self._check(name, letters, transcripts)
                    yield name, letters, transcripts
                    progress.update(len(transcripts))
        if len(self.unplaced) == len(annotated.names):
            raise self._mismatch(
                f"the genome has {ContigNames(seen).examples()}, "
                f"and the annotation has {annotated.examples()}"
            )
        self._require_gt_ag(self.intron_ends, "the")

    def _check(self, name: str, letters: memoryview, transcripts: list[Transcript]) -> None:
        last = max(transcripts, key=lambda transcript: transcript.end)
        if last.end > len(letters):
            raise self._mismatch(
                f"{last.id} ends at {last.end:,}, but {name} has {len(letters):,} bases"
            )
        ends = intron_ends(letters, transcripts)
        self.intron_ends += ends
        if ends.total() >= ENOUGH_INTRONS:
            self._require_gt_ag(ends, f"{name}'s")

    def _require_gt_ag(self, ends: Counter[str], whose: str) -> None:
        if 2 * ends["GT-AG"] < ends.total():
            share = ends["GT-AG"] / ends.total()
            raise self._mismatch(f"only {share:.1%} of {whose} {ends.total():,} introns are GT-AG")

    def _mismatch(self, evidence: str) -> HgsiError:
        return HgsiError(f"genome and annotation don't match: {evidence}. Are they of one build?")


def intron_ends(letters: memoryview, transcripts: list[Transcript]) -> Counter[str]:
    """Count distinct introns by their first and last two bases, such as "GT-AG"."""
    counts: Counter[str] = Counter()
    for strand in "+-":
        introns = [transcript.introns for transcript in transcripts if transcript.strand == strand]
        if introns:
            # As complex numbers, pairs sort many times faster than as rows.
            distinct = np.unique(np.concatenate(introns) @ [1, 1j])
            starts, ends = distinct.real.astype(np.int64), distinct.imag.astype(np.int64)
            places = np.stack([starts, starts + 1, ends - 2, ends - 1], axis=1)
            bases = encode(np.frombuffer(letters, np.uint8)[places].tobytes())
            text = decode(bases if strand == "+" else reverse_complement(bases))
            counts.update(
                f"{text[i : i + 2]}-{text[i + 2 : i + 4]}" for i in range(0, len(text), 4)
            )
    return counts
