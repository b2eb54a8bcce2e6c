"""Deciding what each record needs, and noticing when the files do not belong together."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

from hgsi.errors import HgsiError
from hgsi.genome.gene import Gene, Genes
from hgsi.genome.reference import Reference
from hgsi.variants.alleles import Allele, Normaliser, Reason
from hgsi.variants.reading.vcf import ALT, CHROM, POS, REF, Record

# On a wrong build, three REFs in four mismatch. On the right one, hardly any do.
WRONG_BUILD_SHARE = 0.25
WRONG_BUILD_COUNT = 5
EARLY_VERDICT = 1000  # mismatches after which we need not wait for the file's end


@dataclass(slots=True)
class Target:
    """An allele that will be scored."""

    allele: Allele
    genes: list[Gene]


class Placer:
    def __init__(self, reference: Reference, genes: Genes) -> None:
        self.genes, self.normaliser = genes, Normaliser(reference)
        self._reference = reference
        self._resolve = lru_cache(4096)(reference.resolve)
        self._verdicts: Counter[Reason | None] = Counter()  # on each record's contig and REF
        self._stray = ""
        self._passed = False

    def __call__(self, record: Record) -> list[Target | Reason]:
        """One outcome for each ALT."""
        name, start = record[CHROM].decode(errors="replace"), int(record[POS]) - 1
        alts = [] if record[ALT] == b"." else record[ALT].split(b",")
        if (contig := self._resolve(name)) is None:
            self._stray = self._stray or name
            self._verdicts[Reason.UNKNOWN_CONTIG] += 1
            return [Reason.UNKNOWN_CONTIG for _ in alts]
        verdict = self.normaliser.check(contig, start, record[REF])
        self._verdicts[verdict] += 1
        if verdict is None:
            return [self._place(contig, start, record[REF], alt) for alt in alts]
        if self._verdicts[Reason.REF_MISMATCH] >= EARLY_VERDICT:
            self._check_build()
        return [verdict for _ in alts]

    def finish(self) -> None:
        """Fail if the records cannot have been called on this genome. The verdict is final."""
        if list(self._verdicts) == [Reason.UNKNOWN_CONTIG]:
            raise HgsiError(
                f"no contig of the VCF ({self._stray}, ...) is in the genome "
                f"({self._reference.names.examples()})"
            )
        self._check_build()
        self._passed = True

    def _check_build(self) -> None:
        wrong = self._verdicts[Reason.REF_MISMATCH]
        checked = wrong + self._verdicts[None]
        if not self._passed and wrong >= WRONG_BUILD_COUNT and wrong > WRONG_BUILD_SHARE * checked:
            raise HgsiError(
                f"REF differs from the genome in {wrong:,} of {checked:,} records. "
                "The VCF and the FASTA seem to be of different builds."
            )

    def _place(self, contig: str, start: int, ref: bytes, alt: bytes) -> Target | Reason:
        allele = self.normaliser.normalise(contig, start, ref, alt)
        if isinstance(allele, Reason):
            return allele
        genes = self.genes.touching(allele)
        return Target(allele, genes) if genes else Reason.NO_GENE
