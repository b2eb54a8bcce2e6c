"""The genes that alleles are scored in, and finding those that an allele touches."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hgsi.errors import HgsiError
from hgsi.genome.annotation import read_annotation
from hgsi.genome.contigs import ContigNames
from hgsi.genome.reference import Reference
from hgsi.genome.transcript import Transcript, group_by_gene
from hgsi.models.keras import installed_spliceai
from hgsi.provenance import file_sha256
from hgsi.variants.alleles import LONGEST, Allele

BIN = 1 << 16


@dataclass(slots=True, eq=False)
class Gene:
    """A gene spans all its isoforms, and has all their sites."""

    contig: str  # as the FASTA spells it
    start: int
    end: int
    isoforms: list[Transcript]

    @property
    def symbol(self) -> str:
        return self.isoforms[0].symbol

    @property
    def strand(self) -> str:
        return self.isoforms[0].strand

    def annotated(self, start: int, end: int) -> NDArray[np.float32]:
        """[bases, channels], with 1 at each acceptor and each donor."""
        track = np.zeros((end - start, 2), np.float32)
        for isoform in self.isoforms:
            for channel, sites in enumerate((isoform.acceptors, isoform.donors)):
                track[sites[(start <= sites) & (sites < end)] - start, channel] = 1
        return track


class Genes:
    def __init__(self, annotation: str | Path, reference: Reference) -> None:
        path = _find(annotation)
        self.sha256 = file_sha256(path)
        self._bins: dict[tuple[str, int], list[Gene]] = defaultdict(list)
        transcripts = read_annotation(path)
        for isoforms in group_by_gene(transcripts):
            if contig := reference.resolve(isoforms[0].chrom):
                for gene in _loci(contig, isoforms):
                    # Reaching back by the longest allele lets one bin answer any question.
                    for number in range((gene.start - LONGEST) // BIN, gene.end // BIN + 1):
                        self._bins[contig, number].append(gene)
        if not self._bins:
            names = ContigNames(transcript.chrom for transcript in transcripts)
            raise HgsiError(
                f"the annotation ({names.examples()}) and the genome "
                f"({reference.names.examples()}) have no contig in common"
            )

    def touching(self, allele: Allele) -> list[Gene]:
        """In the annotation's order. An indel's span takes in the base before it, as in a VCF."""
        start, end = allele.start - allele.is_indel, allele.end
        nearby = self._bins.get((allele.contig, allele.start // BIN), ())
        return [gene for gene in nearby if gene.start < end and start < gene.end]


def _find(annotation: str | Path) -> Path:
    if annotation in ("grch37", "grch38"):
        return installed_spliceai() / "annotations" / f"{annotation}.txt"
    if not Path(annotation).is_file():
        raise HgsiError(f"the annotation {annotation} is not a file, nor grch37 or grch38")
    return Path(annotation)


def _loci(contig: str, isoforms: list[Transcript]) -> Iterator[Gene]:
    """Copies of a gene that share only a name stay apart."""
    first, *rest = sorted(isoforms, key=lambda isoform: isoform.start)
    gene = Gene(contig, first.start, first.end, [first])
    for isoform in rest:
        if isoform.start >= gene.end:
            yield gene
            gene = Gene(contig, isoform.start, isoform.end, [])
        gene.end = max(gene.end, isoform.end)
        gene.isoforms.append(isoform)
    yield gene
