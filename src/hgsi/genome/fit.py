"""The one check that a genome and an annotation belong together.

Nearly all true introns are GT-AG, and hardly any are once their coordinates shift by a base. So a
few introns tell another build, another species or a 1-based table.
"""

import logging
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from hgsi.errors import HgsiError
from hgsi.genome.alphabet import UNKNOWN, decode, reverse_complement
from hgsi.genome.contigs import ContigNames, is_organelle
from hgsi.genome.reference import Reference
from hgsi.genome.transcript import Transcript

log = logging.getLogger(__name__)

SPLICEOSOMAL = ("GT-AG", "GC-AG", "AT-AC")
FEW_INTRONS = 20  # perhaps all of one odd gene
SHORTEST_INTRON = 15  # a shorter gap stands for a frameshift, or for an error of the assembly
SAMPLE = 60
MOST_TRANSCRIPTS = 1500  # to look through for that sample, in a genome that is mostly N


def check_fit(reference: Reference, transcripts: Sequence[Transcript]) -> None:
    """Refuse an annotation that is not of this genome, judging by a sample of its introns.

    Either file may cover more than the other, and the genome may be mostly N.
    """
    annotated = ContigNames(transcript.chrom for transcript in transcripts)
    contigs = {name: found for name in annotated.names if (found := reference.resolve(name))}
    if not contigs:
        raise no_common_contig(reference.names, annotated)
    placed = [transcript for transcript in transcripts if transcript.chrom in contigs]
    chosen = random.Random(0).sample(placed, min(len(placed), MOST_TRANSCRIPTS))
    chosen.sort(key=lambda transcript: not transcript.coding)  # their introns are the surest
    ends = Counter(islice(_known_intron_ends(reference, contigs, chosen), SAMPLE))
    require_spliceosomal(ends, "sampled introns")
    if not ends:
        # No intron vouches for the pair, so only the contigs' lengths can tell.
        for transcript in chosen:
            contig = contigs[transcript.chrom]
            if not is_organelle(contig):  # on a circle, a gene may run past the end
                require_within(transcript, contig, reference.lengths[contig])


def require_spliceosomal(ends: Counter[str], which: str) -> None:
    """Judge a tally of intron ends, such as {"GT-AG": 9, "CT-AC": 1}."""
    usual = sum(ends[pair] for pair in SPLICEOSOMAL)
    lowest_share = 0.25 if ends.total() < FEW_INTRONS else 0.5
    if usual >= lowest_share * ends.total():
        return
    # A right annotation has the odd intron too, so one or two prove little.
    has_usual_end = any(pair.startswith("GT") or pair.endswith("AG") for pair in ends)
    if ends.total() > (2 if has_usual_end else 1):
        raise _mismatch(f"only {ends['GT-AG']:,} of {ends.total():,} {which} are GT-AG")
    log.warning("The only introns to check are %s, not GT-AG. Is the build right?", ", ".join(ends))


def require_within(transcript: Transcript, contig: str, length: int) -> None:
    if transcript.end > length:
        raise _mismatch(
            f"{transcript.id} ends at {transcript.end:,}, but {contig} has {length:,} bases"
        )


def no_common_contig(genome: ContigNames, annotation: ContigNames) -> HgsiError:
    return _mismatch(
        f"they have no contig in common: the genome has {genome.examples()}, "
        f"and the annotation has {annotation.examples()}"
    )


def _mismatch(evidence: str) -> HgsiError:
    return HgsiError(
        f"genome and annotation don't match: {evidence}. Are they of one species and build? "
        "In a table, genePred or BED file, starts count from 0."
    )


def _known_intron_ends(
    reference: Reference, contigs: dict[str, str], transcripts: list[Transcript]
) -> Iterator[str]:
    """The ends of distinct introns, spread over as many transcripts as there are."""
    spliced = [
        transcript
        for transcript in transcripts
        if len(transcript.exons) > 1
        and "pseudogene" not in transcript.biotype  # whose "introns" are often mere insertions
        and not is_organelle(transcript.chrom)
    ]
    share = max(SAMPLE // max(len(spliced), 1), 1)
    seen = set()
    for transcript in spliced:
        contig = contigs[transcript.chrom]
        introns = transcript.introns
        step = max(len(introns) // share, 1)
        for start, end in introns[step // 2 :: step].tolist():
            if end - start < SHORTEST_INTRON or (contig, start, end) in seen:
                continue
            seen.add((contig, start, end))
            left = reference.fetch(contig, start, start + 2)
            if UNKNOWN in left.tobytes():
                continue
            bases = np.concatenate([left, reference.fetch(contig, end - 2, end)])
            letters = decode(bases if transcript.strand == "+" else reverse_complement(bases))
            if "N" not in letters:
                yield f"{letters[:2]}-{letters[2:]}"
