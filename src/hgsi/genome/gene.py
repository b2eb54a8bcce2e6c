"""Genes: isoforms of one name at one place, and the one transcript that stands for them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from hgsi.errors import HgsiError
from hgsi.files import read_lines
from hgsi.genome.annotation import read_annotation
from hgsi.genome.fit import check_fit
from hgsi.genome.reference import Reference
from hgsi.genome.transcript import Transcript, group_by_gene, split_version

BIN = 1 << 16


@dataclass(eq=False)
class Gene:
    """A gene spans all its isoforms. Exon numbers, names, events and the mask refer to one."""

    contig: str  # as the FASTA spells it
    start: int
    end: int
    isoforms: list[Transcript]
    named: Transcript | None = None  # by the user

    @property
    def symbol(self) -> str:
        return self.isoforms[0].symbol

    @property
    def strand(self) -> str:
        return self.isoforms[0].strand

    @cached_property
    def transcript(self) -> Transcript:
        """The one named, else MANE Select, else the canonical, else the longest complete CDS."""
        return self.named or max(self.isoforms, key=_merit)


class Genes:
    """The genes of an annotation that has been checked against its genome."""

    def __init__(self, annotation: Path, reference: Reference) -> None:
        transcripts = read_annotation(annotation)
        check_fit(reference, transcripts)
        self._lengths = reference.lengths
        self._all = [
            gene
            for isoforms in group_by_gene(transcripts)
            if (contig := reference.resolve(isoforms[0].chrom))
            for gene in _split(contig, isoforms)
        ]
        self._bins: dict[tuple[str, int], list[int]] = defaultdict(list)
        for number, gene in enumerate(self._all):
            for bin_number in range(gene.start // BIN, gene.end // BIN + 1):
                self._bins[gene.contig, bin_number].append(number)
        self._renamed: dict[Transcript, Gene] = {}

    def __iter__(self) -> Iterator[Gene]:
        return iter(self._all)

    def overlapping(self, contig: str, start: int, end: int) -> list[Gene]:
        """The genes that share a base with a 0-based range, in the annotation's order."""
        first, last = start // BIN, end // BIN
        numbers = self._bins.get((contig, first), [])
        for bin_number in range(first + 1, last + 1):
            numbers = sorted({*numbers, *self._bins.get((contig, bin_number), [])})
        nearby = (self._all[number] for number in numbers)
        found = [gene for gene in nearby if gene.start < end and start < gene.end]
        return _without_nameless(found) if len(found) > 1 else found

    def choose(self, names: Iterable[str]) -> list[str]:
        """Make the named transcripts their genes' chosen ones. Returns remarks on versions."""
        remarks = []
        for name in names:
            if (found := self.find_transcript(name)) is None:
                raise HgsiError(f"the annotation has no transcript {name} on this genome")
            gene, transcript = found
            if gene.named not in (None, transcript):
                raise HgsiError(f"{gene.symbol} is given two transcripts, and {name} is the second")
            gene.named = gene.transcript = transcript
            if remark := differing_version(name, transcript):
                remarks.append(remark)
        return remarks

    def read_choices(self, path: Path) -> list[str]:
        """A file's transcripts. Each line has an id, and perhaps a gene's symbol beside it."""
        names = []
        for index, (number, line) in enumerate(read_lines(path, comments=("#",))):
            cells = re.findall(r'[^\s,;"()]+', line)
            if known := [cell for cell in cells if self.find_transcript(cell)]:
                names.append(known[0])
            elif cells and (index or not re.search("transcript|gene|refseq", line, re.IGNORECASE)):
                raise HgsiError(f"{path}, line {number}: the annotation has no transcript {line}")
        if not names:
            raise HgsiError(f"{path} names no transcript")
        return names

    def find_transcript(self, name: str) -> tuple[Gene, Transcript] | None:
        """A transcript by its id, with any version or none, and its gene."""
        return self._by_id.get(name) or self._by_id.get(split_version(name)[0])

    def find_genes(self, name: str) -> list[Gene]:
        """The genes of a symbol or id. Of a gene's copies, only the likeliest to be meant."""
        found = self._by_name.get(name) or self._by_name.get(name.upper(), [])

        def merit(gene: Gene) -> tuple[int, ...]:
            # The longer contig is X and not Y, or the chromosome and not its patch.
            return *_merit(gene.transcript)[:3], self._lengths[gene.contig]

        best = max(map(merit, found), default=None)
        return [gene for gene in found if merit(gene) == best]

    def with_transcript(self, gene: Gene, transcript: Transcript) -> Gene:
        """The gene as if another of its isoforms were the chosen one."""
        if transcript is gene.transcript:
            return gene
        return self._renamed.setdefault(transcript, replace(gene, named=transcript))

    @cached_property
    def has_refseq(self) -> bool:
        return any(name.startswith(("NM_", "NR_")) for name in self._by_id)

    @cached_property
    def _by_id(self) -> dict[str, tuple[Gene, Transcript]]:
        found: dict[str, tuple[Gene, Transcript]] = {}
        for gene in sorted(self._all, key=lambda gene: -self._lengths[gene.contig]):
            for isoform in gene.isoforms:
                found.setdefault(isoform.accession, (gene, isoform))
                found.setdefault(isoform.id, (gene, isoform))
        return found

    @cached_property
    def _by_name(self) -> dict[str, list[Gene]]:
        found = defaultdict(list)
        for gene in self._all:
            for name in {gene.symbol, gene.isoforms[0].gene}:
                found[name].append(gene)
        return dict(found)


def versioned_id(transcript: Transcript) -> str:
    """The id, with the version that Ensembl's files keep apart from it."""
    if transcript.id == transcript.accession and transcript.version:
        return f"{transcript.id}.{transcript.version}"
    return transcript.id


def differing_version(name: str, transcript: Transcript) -> str:
    """What to tell a user who named another version of a transcript, and else nothing."""
    _, version = split_version(name)
    if version and transcript.version and version != transcript.version:
        return f"{name} is read as {versioned_id(transcript)}, the annotation's version"
    return ""


def _merit(transcript: Transcript) -> tuple[int, ...]:
    cds, exons = transcript.cds, transcript.exons
    coding_bases = int((cds[:, 1] - cds[:, 0]).sum())
    is_complete = transcript.coding and not transcript.partial and coding_bases % 3 == 0
    tags = transcript.mane, transcript.canonical
    return *tags, is_complete, coding_bases, int((exons[:, 1] - exons[:, 0]).sum())


def _split(contig: str, isoforms: list[Transcript]) -> Iterator[Gene]:
    """An assembler gives neighbouring genes one id, and copies of a gene can share a name."""
    by_symbol = defaultdict(list)
    for isoform in isoforms:
        by_symbol[isoform.symbol].append(isoform)
    for namesakes in by_symbol.values():
        first, *rest = sorted(namesakes, key=lambda isoform: isoform.span)
        gene = Gene(contig, *first.span, [first])
        for isoform in rest:
            start, end = isoform.span
            if start >= gene.end:
                yield gene
                gene = Gene(contig, start, end, [])
            gene.end = max(gene.end, end)
            gene.isoforms.append(isoform)
        yield gene


def _without_nameless(genes: list[Gene]) -> list[Gene]:
    """An assembler's new isoforms have only its id. They count where no named one lies."""
    named = {gene.isoforms[0].gene for gene in genes if gene.symbol != gene.isoforms[0].gene}
    return [g for g in genes if g.symbol != g.isoforms[0].gene or g.symbol not in named]
