"""Walking a genome beside its annotation, and checking that the two belong together."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from tqdm import tqdm

from hgsi.genome.alphabet import decode, encode, reverse_complement
from hgsi.genome.contigs import ContigNames, is_organelle
from hgsi.genome.fasta import view_fasta
from hgsi.genome.fit import SHORTEST_INTRON, no_common_contig, require_spliceosomal, require_within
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
            raise no_common_contig(ContigNames(seen), annotated)
        require_spliceosomal(self.intron_ends, "introns")

    def _check(self, name: str, letters: memoryview, transcripts: list[Transcript]) -> None:
        require_within(max(transcripts, key=lambda each: each.end), name, len(letters))
        if is_organelle(name):  # whose introns splice themselves
            return
        ends = intron_ends(letters, transcripts)
        self.intron_ends += ends
        if ends.total() >= ENOUGH_INTRONS:
            require_spliceosomal(ends, f"introns of {name}")


def intron_ends(letters: memoryview, transcripts: list[Transcript]) -> Counter[str]:
    """Count distinct introns by their first and last two bases, such as "GT-AG".

    Gaps too short to be introns, and introns with an N at either end, are left out.
    """
    counts: Counter[str] = Counter()
    for strand in "+-":
        introns = [transcript.introns for transcript in transcripts if transcript.strand == strand]
        if introns:
            # As complex numbers, pairs sort many times faster than as rows.
            distinct = np.unique(np.concatenate(introns) @ [1, 1j])
            distinct = distinct[distinct.imag - distinct.real >= SHORTEST_INTRON]
            starts, ends = distinct.real.astype(np.int64), distinct.imag.astype(np.int64)
            places = np.stack([starts, starts + 1, ends - 2, ends - 1], axis=1)
            bases = encode(np.frombuffer(letters, np.uint8)[places].tobytes())
            text = decode(bases if strand == "+" else reverse_complement(bases))
            counts.update(
                f"{text[i : i + 2]}-{text[i + 2 : i + 4]}" for i in range(0, len(text), 4)
            )
    return Counter({pair: count for pair, count in counts.items() if "N" not in pair})
