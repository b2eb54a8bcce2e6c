"""From a FASTA file to predictions on disk."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import groupby, pairwise, tee
from operator import itemgetter
from pathlib import Path

import numpy as np
from tqdm import tqdm

from hgsi.dataset.pairs import MARKER
from hgsi.files import open_output
from hgsi.formats import FASTA, require_format
from hgsi.genome.alphabet import decode
from hgsi.genome.fasta import read_bases
from hgsi.genome.reference import Reference, each_contig
from hgsi.genome.regions import Region
from hgsi.inference.predictor import Predictor, Span
from hgsi.inference.scan import choose_regions, scan
from hgsi.inference.tracks import bed_writer, bigwig_writer, spsc_writer


def predict_sites(
    predictor: Predictor,
    fasta: Path,
    bed: Path,
    threshold: float,
    strands: str = "+-",
    regions: Sequence[Region] = (),
    part: tuple[int, int] | None = None,
    bigwig: Path | None = None,
    spsc: Path | None = None,
) -> None:
    require_format(bed, ".bed", ".tsv")
    if spsc:
        require_format(spsc, ".tsv")
    with ExitStack() as stack:
        writers = [stack.enter_context(bed_writer(bed, threshold))]
        if spsc:
            writers.append(stack.enter_context(spsc_writer(spsc)))
        work: Iterable[tuple[Reference, Region]]
        if regions or part or bigwig:
            genome = stack.enter_context(Reference(fasta))
            work = [(genome, region) for region in choose_regions(genome, regions, part or (1, 1))]
            if bigwig:
                writers.append(stack.enter_context(bigwig_writer(bigwig, genome.lengths, strands)))
        else:
            work = ((one, Region(name)) for one in each_contig(fasta) for name in one.lengths)
        progress = stack.enter_context(tqdm(unit="b", unit_scale=True, disable=None, leave=False))
        for chunk in scan(predictor, work, strands):
            for write in writers:
                write(chunk)
            progress.update(chunk.end - chunk.start)


def predict_junctions(predictor: Predictor, fasta: Path, output: Path, threshold: float) -> None:
    """Write each spliced sequence again, with a marker after every base that ends an exon."""
    require_format(output, *FASTA)
    records, ahead = tee(_whole_records(fasta))
    scores = predictor.probabilities(span for _, span in ahead)
    with open_output(output) as file:
        for (name, span), probabilities in zip(records, scores, strict=True):
            text = decode(span.bases)
            cuts = [0, *(np.flatnonzero(probabilities[:-1, 0] > threshold) + 1), len(text)]
            file.write(f">{name}\n{MARKER.join(text[a:b] for a, b in pairwise(cuts))}\n")


def _whole_records(fasta: Path) -> Iterator[tuple[str, Span]]:
    for name, pieces in groupby(read_bases(fasta), itemgetter(0)):
        bases = np.concatenate([piece for _, piece in pieces])
        yield name, Span(bases, 0, len(bases))
