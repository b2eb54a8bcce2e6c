"""The files that a scan writes: BED, bigWig, and minimap2's splice scores."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import polars as pl

from hgsi.errors import HgsiError
from hgsi.files import is_stream, open_output
from hgsi.genome.alphabet import A, C, G, T, reverse_complement
from hgsi.genome.bigwig import open_bigwig
from hgsi.inference.scan import MARGIN, Chunk
from hgsi.tasks import CHANNELS

Writer = Callable[[Chunk], object]

NAMES = CHANNELS["site"]
LOWEST_IN_TRACK = 0.001
SITE_SHARE = 0.0008  # of all GT and AG in the human genome
LOWEST_SPSC, HIGHEST_SPSC = -5, 13


@contextmanager
def bed_writer(path: Path, threshold: float) -> Iterator[Writer]:
    """BED6+1: the site's exonic base, with its probability in the last column."""

    def write(chunk: Chunk) -> None:
        sites = _sites(chunk, threshold).sort("position", "strand", "channel")
        rows = sites.select(
            pl.lit(chunk.contig),
            "position",
            end=pl.col("position") + 1,
            name=pl.col("channel").replace_strict(dict(enumerate(NAMES))),
            score=(1000 * pl.col("probability")).round().cast(pl.Int32),
            strand="strand",
            probability="probability",
        )
        file.write(_text(rows))

    with open_output(path) as file:
        yield _unless_below(threshold, write)


@contextmanager
def spsc_writer(path: Path) -> Iterator[Writer]:
    """Log-odds scores of AG acceptors and of GT and GC donors, for minimap2 and miniprot."""

    def write(chunk: Chunk) -> None:
        sites = _sites(_only_candidates(chunk), lowest)
        is_donor = pl.col("channel") == NAMES.index("donor")
        score = (2 * (pl.col("probability") / SITE_SHARE).log(2)).round().cast(pl.Int32)
        rows = sites.select(
            pl.lit(chunk.contig),
            offset=pl.col("position") + (is_donor == (pl.col("strand") == "+")),
            strand="strand",
            kind=pl.when(is_donor).then(pl.lit("D")).otherwise(pl.lit("A")),
            score=score.clip(LOWEST_SPSC, HIGHEST_SPSC),
        )
        file.write(_text(rows.sort("offset", "strand", "kind")))

    lowest = SITE_SHARE * 2 ** ((LOWEST_SPSC - 0.5) / 2)
    with open_output(path) as file:
        yield _unless_below(lowest, write)


@contextmanager
def bigwig_writer(prefix: Path, lengths: dict[str, int], strands: str) -> Iterator[Writer]:
    """A track for each kind of site and strand, such as PREFIX.donor.plus.bw."""
    if is_stream(prefix):
        raise HgsiError(f"{prefix} cannot be the start of the names of several bigWig files")

    def write(chunk: Chunk) -> None:
        for (strand, channel), track in tracks.items():
            values = chunk.strands[strand][:, channel]
            if len(shown := np.flatnonzero(values >= LOWEST_IN_TRACK)):
                track.add(chunk.contig, chunk.start + shown, values[shown])

    with ExitStack() as files:
        tracks = {}
        for strand in strands:
            for channel, name in enumerate(NAMES):
                path = Path(f"{prefix}.{name}.{'plus' if strand == '+' else 'minus'}.bw")
                tracks[strand, channel] = files.enter_context(open_bigwig(path, lengths))
        yield write


def _unless_below(lowest: float, write: Writer) -> Writer:
    # Thousands of tiny contigs would otherwise each pay for building an empty table.
    return lambda chunk: (
        any(each.max() >= lowest for each in chunk.strands.values()) and write(chunk)
    )


def _sites(chunk: Chunk, lowest: float) -> pl.DataFrame:
    tables = []
    for strand, probabilities in chunk.strands.items():
        places, channels = np.nonzero(probabilities >= lowest)
        columns = {
            "position": chunk.start + places,
            "channel": channels,
            "probability": probabilities[places, channels],
        }
        tables.append(pl.DataFrame(columns).with_columns(strand=pl.lit(strand)))
    return pl.concat(tables)


def _only_candidates(chunk: Chunk) -> Chunk:
    strands = {}
    for strand, probabilities in chunk.strands.items():
        bases = chunk.bases if strand == "+" else reverse_complement(chunk.bases)
        size = len(probabilities)
        far_left, left, right, far_right = (bases[MARGIN + by :][:size] for by in (-2, -1, 1, 2))
        acceptors = (far_left == A) & (left == G)
        donors = (right == G) & ((far_right == T) | (far_right == C))
        candidates = np.stack([acceptors, donors], axis=1)
        strands[strand] = probabilities * candidates[:: 1 if strand == "+" else -1]
    return Chunk(chunk.contig, chunk.start, chunk.bases, strands)


def _text(rows: pl.DataFrame) -> str:
    return rows.write_csv(
        separator="\t", include_header=False, quote_style="never", float_precision=4
    )
