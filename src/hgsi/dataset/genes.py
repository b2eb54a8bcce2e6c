"""Making the site task's examples: unspliced genes, with all their isoforms' sites."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hgsi.dataset.example import EXON, OPPOSITE_SHIFT, REGION_SHIFT, Example, Labels, codon_regions
from hgsi.errors import HgsiError
from hgsi.genome.alphabet import encode, padded_slice, reverse_complement
from hgsi.genome.annotation import read_annotation
from hgsi.genome.contigs import ContigNames
from hgsi.genome.survey import Survey
from hgsi.genome.transcript import Transcript, group_by_gene

FLANK = 5000  # the longest context of any backbone

Sites = list[NDArray[np.int64]]  # sorted positions: acceptors, then donors


def gene_examples(
    genome: Path, annotation: Path, chromosomes: Sequence[str] = (), own_sites: bool = False
) -> Iterator[Example]:
    """Each protein-coding gene, read 5' to 3'.

    A site is a site whichever gene lists it, unless `own_sites` keeps overlapping genes apart.
    """
    transcripts = read_annotation(annotation)
    if chromosomes:
        names = ContigNames(transcript.chrom for transcript in transcripts)
        wanted = {names.require(name, "the annotation") for name in chromosomes}
        transcripts = [transcript for transcript in transcripts if transcript.chrom in wanted]
    # An annotation without any CDS, such as an assembly from RNA-seq, is taken whole.
    take_all = not any(transcript.coding for transcript in transcripts)
    found = False
    for _, letters, on_contig in Survey(genome, transcripts):
        sites = {strand: _sites([t for t in on_contig if t.strand == strand]) for strand in "+-"}
        for isoforms in sorted(group_by_gene(on_contig), key=lambda g: (g[0].start, g[0].gene)):
            if take_all or any(isoform.coding for isoform in isoforms):
                same, opposite = (sites[s] for s in ("+-" if isoforms[0].strand == "+" else "-+"))
                yield _example(letters, isoforms, _sites(isoforms) if own_sites else same, opposite)
                found = True
    if not found:
        raise HgsiError(f"no protein-coding gene of {annotation} lies on a contig of {genome}")


def _sites(transcripts: list[Transcript]) -> Sites:
    none = np.empty(0, np.int64)
    return [
        np.unique(np.concatenate([none, *(transcript.acceptors for transcript in transcripts)])),
        np.unique(np.concatenate([none, *(transcript.donors for transcript in transcripts)])),
    ]


def _example(
    letters: memoryview, isoforms: list[Transcript], same: Sites, opposite: Sites
) -> Example:
    first = isoforms[0]
    start = min(isoform.start for isoform in isoforms) - FLANK
    end = max(isoform.end for isoform in isoforms) + FLANK
    inside = max(start, 0)
    bases = padded_slice(encode(letters[inside:end]), start - inside, end - inside)
    labels = _regions(isoforms, start, end)
    for shift, sites in ((0, same), (OPPOSITE_SHIFT, opposite)):
        for channel, positions in enumerate(sites):
            within = positions[slice(*np.searchsorted(positions, [start, end]))]
            labels[within - start] |= np.uint8(1 << (shift + channel))
    if first.strand == "-":
        bases, labels = reverse_complement(bases), labels[::-1]
    name = f"{first.gene}|{first.chrom}:{start + FLANK + 1}-{end - FLANK}|{first.strand}"
    return Example(name, first.gene, first.chrom, bases, labels, FLANK)


def _regions(isoforms: list[Transcript], start: int, end: int) -> Labels:
    """Exons and codons of the coding isoforms. Where frames disagree, the longest CDS wins."""
    regions = np.zeros(end - start, np.uint8)
    coding = [isoform for isoform in isoforms if isoform.coding] or isoforms
    for isoform in coding:
        for left, right in (isoform.exons - start).tolist():
            regions[left:right] = EXON << REGION_SHIFT
    whole = [isoform for isoform in coding if not isoform.partial]
    for isoform in sorted(whole, key=lambda each: (np.diff(each.cds).sum(), each.id)):
        step, done = 1 if isoform.strand == "+" else -1, 0
        for left, right in (isoform.cds - start).tolist()[::step]:
            piece = regions[max(left, 0) : right]
            piece[::step] = codon_regions(len(piece), done % 3)
            done += len(piece)
    return regions
