"""Making the site task's examples: unspliced genes, with all their isoforms' sites."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hgsi.dataset.example import (
    EXON,
    OPPOSITE_SHIFT,
    REGION_SHIFT,
    Example,
    Labels,
    Place,
    codon_regions,
)
from hgsi.errors import HgsiError
from hgsi.genome.alphabet import UNKNOWN, encode, padded_slice, reverse_complement
from hgsi.genome.annotation import read_annotation
from hgsi.genome.contigs import ContigNames, plain_name
from hgsi.genome.survey import Survey
from hgsi.genome.transcript import Transcript, group_by_gene

FLANK = 5000  # the longest context of any backbone
LONGEST_BETWEEN = 50_000  # a longer stretch between genes makes several examples
MOST_UNKNOWN = 0.5

Sites = list[NDArray[np.int64]]  # sorted positions: acceptors, then donors


def site_examples(
    sources: Sequence[tuple[Path, Path]],
    chromosomes: Sequence[str] = (),
    own_sites: bool = False,
    between: bool = False,
) -> Iterator[Example]:
    """Each protein-coding gene of each (genome, annotation), read 5' to 3'.

    A site is a site whichever gene lists it, unless `own_sites` keeps overlapping genes apart.
    With `between`, the examples are instead both strands of what no transcript covers.
    """
    annotations = [read_annotation(annotation) for _, annotation in sources]
    # One spelling for each chromosome, so that a split holds it out of every genome.
    names = ContigNames(each.chrom for transcripts in annotations for each in transcripts)
    spellings = {plain_name(name): name for name in reversed(names.names)}
    wanted = {plain_name(names.require(name, "the annotation")) for name in chromosomes}
    seen: set[str] = set()
    for number, ((genome, annotation), transcripts) in enumerate(
        zip(sources, annotations, strict=True)
    ):
        chosen = [each for each in transcripts if not wanted or plain_name(each.chrom) in wanted]
        if not chosen:
            continue
        # An annotation without any CDS, such as an assembly from RNA-seq, is taken whole.
        take_all = not any(transcript.coding for transcript in chosen)
        before = len(seen)
        for _, letters, on_contig in Survey(genome, chosen):
            examples = (
                _between_genes(letters, on_contig)
                if between
                else _genes(letters, on_contig, take_all, own_sites)
            )
            for example in examples:
                if example.id in seen:
                    raise HgsiError(f"{example.id} is in two genomes. Give each genome once.")
                seen.add(example.id)
                if number:
                    example.chrom = spellings[plain_name(example.chrom)]
                yield example
        if len(seen) == before and not between:
            raise HgsiError(f"no protein-coding gene of {annotation} lies on a contig of {genome}")


def _genes(
    letters: memoryview, transcripts: list[Transcript], take_all: bool, own_sites: bool
) -> Iterator[Example]:
    sites = _sites_by_strand(transcripts)
    for isoforms in sorted(group_by_gene(transcripts), key=lambda g: (g[0].start, g[0].gene)):
        if take_all or any(isoform.coding for isoform in isoforms):
            first = isoforms[0]
            start = min(isoform.start for isoform in isoforms)
            end = max(isoform.end for isoform in isoforms)
            if (encode(letters[start:end]) == UNKNOWN).all():
                continue
            labelled = sites | {first.strand: _sites(isoforms)} if own_sites else sites
            regions = _regions(isoforms, start - FLANK, end + FLANK)
            place = Place(first.chrom, start, end, first.strand)
            yield _example(letters, first.gene, place, regions, labelled)


def _between_genes(letters: memoryview, transcripts: list[Transcript]) -> Iterator[Example]:
    sites, chrom = _sites_by_strand(transcripts), transcripts[0].chrom
    spans = sorted((each.start, each.end) for each in transcripts)
    covered = 0
    for gap_end, end in [*spans, (len(letters), len(letters))]:
        for start in range(covered, gap_end, LONGEST_BETWEEN):
            stop = min(start + LONGEST_BETWEEN, gap_end)
            if np.mean(encode(letters[start:stop]) == UNKNOWN) < MOST_UNKNOWN:
                for strand in "+-":
                    regions = np.zeros(stop - start + 2 * FLANK, np.uint8)
                    place = Place(chrom, start, stop, strand)
                    yield _example(letters, f"{chrom}:{covered + 1}", place, regions, sites)
        covered = max(covered, end)


def _sites_by_strand(transcripts: list[Transcript]) -> dict[str, Sites]:
    return {strand: _sites([t for t in transcripts if t.strand == strand]) for strand in "+-"}


def _sites(transcripts: list[Transcript]) -> Sites:
    none = np.empty(0, np.int64)
    return [
        np.unique(np.concatenate([none, *(transcript.acceptors for transcript in transcripts)])),
        np.unique(np.concatenate([none, *(transcript.donors for transcript in transcripts)])),
    ]


def _example(
    letters: memoryview, gene: str, place: Place, labels: Labels, sites: dict[str, Sites]
) -> Example:
    """Adds the flanks' bases, and the sites of both strands to the regions in `labels`."""
    start, end = place.start - FLANK, place.end + FLANK
    inside = max(start, 0)
    bases = padded_slice(encode(letters[inside:end]), start - inside, end - inside)
    for strand, channels in sites.items():
        shift = 0 if strand == place.strand else OPPOSITE_SHIFT
        for channel, positions in enumerate(channels):
            within = positions[slice(*np.searchsorted(positions, [start, end]))]
            labels[within - start] |= np.uint8(1 << (shift + channel))
    if place.strand == "-":
        bases, labels = reverse_complement(bases), labels[::-1]
    return Example(place.record_id(gene), gene, place.chrom, bases, labels, FLANK)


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
