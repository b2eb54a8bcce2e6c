"""Every SNV of a region, as a VCF that was never written."""

from collections.abc import Iterator, Sequence

from hgsi.genome.alphabet import decode
from hgsi.genome.reference import Reference
from hgsi.genome.regions import Region
from hgsi.inference.scan import choose_regions
from hgsi.variants.reading.vcf import COLUMNS, FILE_FORMAT, Record, Vcf

CHUNK = 100_000


def saturate(reference: Reference, wanted: Sequence[Region], part: tuple[int, int]) -> Vcf:
    regions = choose_regions(reference, wanted, part)
    spelling = {reference.names.require(each.contig, "the genome"): each.contig for each in wanted}

    def records() -> Iterator[Record]:
        for contig, start, end, *_ in regions:
            for first in range(start, end, CHUNK):
                letters = decode(reference.fetch(contig, first, min(first + CHUNK, end)))
                for position, ref in enumerate(letters, first + 1):
                    for alt in "ACGT".replace(ref, "") if ref != "N" else "":
                        fields = spelling[contig], str(position), ".", ref, alt, ".", ".", "."
                        yield [field.encode() for field in fields]

    contigs = [
        f"##contig=<ID={name},length={reference.lengths[contig]}>".encode()
        for contig, name in spelling.items()
    ]
    return Vcf([FILE_FORMAT, *contigs, COLUMNS], records())
