"""Placing each record's alleles in genes, and noticing when the files do not belong together."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

from hgsi.errors import HgsiError
from hgsi.genome.contigs import is_organelle
from hgsi.genome.gene import Gene, Genes
from hgsi.genome.reference import Reference
from hgsi.variants.alleles import Allele, Normaliser, Reason
from hgsi.variants.reading.names import NamedRecord
from hgsi.variants.reading.vcf import ALT, CHROM, POS, REF, Record, Vcf

# On a wrong build, three REFs in four mismatch. On the right one, hardly any do. Either of these
# pairs of a count and a share is a verdict.
WRONG_BUILD = ((5, 0.25), (2, 0.5))
WRONG_BUILD_IN_NAMES = ((5, 0.5),)  # people mistype
EARLY_VERDICT = 1000  # mismatches after which we need not wait for the file's end
DIFFERENT_BUILDS = "The variants and the FASTA seem to be of different builds."


@dataclass(slots=True)
class Placed:
    """An allele that will be scored."""

    allele: Allele
    genes: list[Gene]


def genes_touching(genes: Genes, allele: Allele, named: Gene | None = None) -> list[Gene]:
    """An indel's span takes in the base before it, as in a VCF. `named` brings its transcript."""
    found = genes.overlapping(allele.contig, allele.start - allele.is_indel, allele.end)
    if named is None:
        return found
    return [named if gene.isoforms is named.isoforms else gene for gene in found]


class Placer:
    """For the records of one VCF."""

    def __init__(
        self, reference: Reference, normaliser: Normaliser, genes: Genes, vcf: Vcf
    ) -> None:
        self._reference, self._normaliser, self._genes = reference, normaliser, genes
        self._stated_lengths, self._is_checked = vcf.contig_lengths, vcf.is_checked
        self._contig = lru_cache(4096)(self._find_contig)
        self._verdicts: Counter[Reason | None] = Counter()  # on each record's contig and REF
        self._limits: tuple[tuple[int, float], ...] = WRONG_BUILD
        self._stray = ""

    def __call__(self, record: Record) -> list[Placed | Reason]:
        """One outcome for each ALT."""
        named = None
        if isinstance(record, NamedRecord):
            named, self._limits = record.gene, WRONG_BUILD_IN_NAMES
            if record.reason:
                return [record.reason]
        start = int(record[POS]) - 1
        alts = [] if record[ALT] == b"." else record[ALT].split(b",")
        contig = self._contig(record[CHROM])
        if isinstance(contig, Reason):
            self._verdicts[contig] += 1
            return [contig for _ in alts]
        verdict = self._normaliser.check(contig, start, record[REF])
        self._verdicts[verdict] += 1
        if verdict is None:
            return [self._place(contig, start, record[REF], alt, named) for alt in alts]
        if self._verdicts[Reason.REF_MISMATCH] >= EARLY_VERDICT:
            self._check_build()
        return [verdict for _ in alts]

    def finish(self) -> None:
        """Fail if the records cannot have been called on this genome."""
        if list(self._verdicts) == [Reason.UNKNOWN_CONTIG] and not self._is_checked:
            raise HgsiError(
                f"no contig of the VCF ({self._stray}, ...) is in the genome "
                f"({self._reference.names.examples()})"
            )
        self._check_build()

    def _find_contig(self, spelling: bytes) -> str | Reason:
        name = spelling.decode(errors="replace")
        if (contig := self._reference.resolve(name)) is None:
            self._stray = self._stray or name
            return Reason.UNKNOWN_CONTIG
        length = self._reference.lengths[contig]
        if (stated := self._stated_lengths.get(name, length)) == length:
            return contig
        if is_organelle(contig):
            return Reason.OTHER_BUILD  # hg19 and GRCh37 differ in nothing else
        raise HgsiError(
            f"the VCF's header gives {name} {stated:,} bases, and the genome {length:,}. "
            + DIFFERENT_BUILDS
        )

    def _check_build(self) -> None:
        wrong = self._verdicts[Reason.REF_MISMATCH]
        checked = wrong + self._verdicts[None]
        is_wrong = any(wrong >= count and wrong > share * checked for count, share in self._limits)
        if is_wrong and not self._is_checked:
            raise HgsiError(
                f"REF differs from the genome in {wrong:,} of {checked:,} records. "
                + DIFFERENT_BUILDS
            )

    def _place(
        self, contig: str, start: int, ref: bytes, alt: bytes, named: Gene | None
    ) -> Placed | Reason:
        allele = self._normaliser.normalise(contig, start, ref, alt)
        if isinstance(allele, Reason):
            return allele
        genes = genes_touching(self._genes, allele, named)
        return Placed(allele, genes) if genes else Reason.NO_GENE
