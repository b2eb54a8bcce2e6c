"""All that `hgsi explain` says of one variant or site."""

import io
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from hgsi import __version__
from hgsi.errors import HgsiError
from hgsi.genome.alphabet import Bases
from hgsi.genome.gene import versioned_id
from hgsi.variants.alleles import Allele, letters_of
from hgsi.variants.consequences.evidence import changes_motif
from hgsi.variants.consequences.premrna import Interval
from hgsi.variants.consequences.sentences import describe
from hgsi.variants.engines.runner import Request
from hgsi.variants.explain.layout import window_of
from hgsi.variants.explain.mutagenesis import mutate
from hgsi.variants.explain.sites import site_table
from hgsi.variants.prediction import Prediction
from hgsi.variants.scorer import MOST_DISTANCE, STIR, Scorer
from hgsi.variants.scores import Peak, find_peaks
from hgsi.variants.tracks import SITES, Tracks

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SITE = re.compile(r"(\S{1,99})[:-](\d[\d,]{0,17})")
LISTED = 0.01  # the least probability of a site in the table of sites
LONGEST_SHOWN = 60  # letters in a row, of a name
STRONG = 0.5
CLOSE = 30  # bases from the allele


class Focus(NamedTuple):
    """The site that matters most: the largest change, or the site asked about."""

    channel: int
    peak: Peak
    is_gained: bool  # so it is explained on ALT, and not on REF
    place: int  # in the mutant if it is gained, and else in the normal pre-mRNA

    @property
    def name(self) -> str:
        return f"{SITES[self.channel]} at {self.peak.position + 1:,}"


@dataclass(eq=False, repr=False)
class Explanation:
    """In a notebook, it shows itself as its figure."""

    prediction: Prediction
    tracks: Tracks  # wide enough for `window`
    window: Interval  # the pre-mRNA's places worth showing: the exon, the allele and new sites
    focus: Focus
    mutagenesis: pd.DataFrame
    """A row for each base near the focus, from 5' to 3': the site's probability if it were A, C, G
    or T, and the mean that a change of it takes away."""
    variant: str  # by its coordinates
    source: str  # the model, the annotation and the transcript

    @property
    def is_variant(self) -> bool:
        return bool(self.prediction.mutant.changes)

    @property
    def summary(self) -> list[str]:
        """The event in one sentence, and then lines of detail."""
        prediction, peak = self.prediction, self.focus.peak
        if not self.is_variant:
            symbol = prediction.gene.symbol
            return [f"{self.variant} in {symbol}: {self.focus.name}, probability {peak.ref:.2f}"]
        event = prediction.event
        names = [self.variant, event.hgvs_r, event.product.name]
        change = f"{'gain' if self.focus.is_gained else 'loss'} {peak.delta:.2f}"
        lines = [
            f"{prediction.gene.symbol} {_abridged(prediction.hgvs_c)}: {prediction.sentence}",
            "   ".join(_abridged(name) for name in names if name),
            f"Site: {self.focus.name}, {change} (REF {peak.ref:.2f}, ALT {peak.alt:.2f})",
        ]
        if prediction.evidence:
            lines[-1] += f". Suggested evidence: {', '.join(prediction.evidence)}"
        elif prediction.evidence_score is not None and changes_motif(prediction.mutant):
            lines[-1] += ". At ±1 and ±2, see the gene's PVS1 decision tree"
        return lines + [f"Or: {describe(other)}" for other in (prediction.events or [])[1:]]

    @property
    def sites(self) -> pd.DataFrame:
        """As `Prediction.sites`, and at least as wide as the figure."""
        return site_table(self.prediction.mutant, self.tracks, LISTED)

    def figure(self) -> "Figure":
        """A matplotlib figure."""
        from hgsi.variants.explain.drawing import as_figure

        return as_figure(self)

    def save(self, path: str | Path) -> None:
        """Write the figure.

        Args:
            path: a .png, .svg or .pdf file.
        """
        from hgsi.variants.explain.drawing import save

        save(self, Path(path))

    def __repr__(self) -> str:
        return "\n".join(self.summary)

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.figure().savefig(image, format="png", dpi=110)
        return image.getvalue()


def explain(scorer: Scorer, subject: str, symbol: str | None, flank: int) -> Explanation:
    if flank < 1:
        raise HgsiError(f"the flank must be 1 or more, not {flank}")
    if match := SITE.fullmatch(subject.strip()):
        prediction = scorer.predict_allele(_site(scorer, match), subject, symbol)
    else:
        prediction = scorer.predict(subject, symbol)
    tracks, window = prediction.tracks, window_of(prediction, scorer.distance)
    span = prediction.mutant.spans[0]
    needed = min(max(span.start - window[0], window[1] - span.end, scorer.distance), MOST_DISTANCE)
    if needed > tracks.distance:
        ((_, tracks),) = scorer.runner.tracks([Request(tracks.alleles, prediction.gene, needed)])
    window = max(window[0], span.start - needed), min(window[1], span.end + needed)
    focus = _focus(prediction, tracks.within(needed))
    bases, site = _bases_read(scorer, prediction, focus, flank)
    mutagenesis = mutate(scorer.runner.engine, bases, site, focus.channel, flank)
    source = (
        f"Predicted by hgsi {__version__} with {scorer.model_name} ({scorer.runner.sha256[:8]}), "
        f"on transcript {versioned_id(prediction.transcript)} of {scorer.annotation.name}."
    )
    variant = _coordinates(scorer, tracks.alleles[0])
    return Explanation(prediction, tracks, window, focus, mutagenesis, variant, source)


def _site(scorer: Scorer, match: re.Match[str]) -> Allele:
    """A site is an allele that changes nothing."""
    contig = scorer.reference.names.require(match[1], "the genome")
    start = int(match[2].replace(",", "")) - 1
    if not 0 <= start < scorer.reference.lengths[contig]:
        raise HgsiError(f"{match[0]} lies beyond the {scorer.reference.lengths[contig]:,} bases")
    if reason := scorer.normaliser.check(contig, start, b"N"):
        raise HgsiError(f"{match[0]} cannot be scored: {reason}")
    base = scorer.normaliser.read(contig, start, start + 1)
    return Allele(contig, start, base, base)


def _coordinates(scorer: Scorer, allele: Allele) -> str:
    contig, start, ref, alt = scorer.normaliser.leftmost(allele)
    change = f":{letters_of(ref)}:{letters_of(alt)}" if ref != alt else ""
    return f"{contig}:{start + 1}{change}"


def _abridged(name: str) -> str:
    return re.sub(f"[A-Za-z]{{{LONGEST_SHOWN},}}", lambda match: f"{match[0][:21]}…", name)


def _focus(prediction: Prediction, tracks: Tracks) -> Focus:
    first = prediction.mutant.spans[0].start - tracks.margin
    if not prediction.mutant.changes:
        here = tracks.ref[tracks.margin]
        highest, position = float(here.max()), tracks.alleles[0].start
        peak = Peak(highest, position, highest, highest, tracks.margin)
        return Focus(int(here.argmax()), peak, False, first + peak.row)
    peaks = find_peaks(tracks)
    span = prediction.mutant.spans[0]

    def weight(kind: int) -> float:
        """Of two sites that change much alike, the one at the allele has the story."""
        is_near = abs(first + peaks[kind].row - span.start) <= CLOSE + span.end - span.start
        return peaks[kind].delta * (1.5 if is_near else 1)

    kind = max(range(len(peaks)), key=weight)
    channel, is_lost = divmod(kind, 2)
    rows, channels = np.nonzero(tracks.ref >= STRONG)
    if peaks[kind].delta < STIR and len(rows):
        # Nothing changes, so show the nearest real site and how little the allele matters to it.
        nearest = np.abs(first + rows - span.start).argmin()
        row, channel = int(rows[nearest]), int(channels[nearest])
        ref, alt = float(tracks.ref[row, channel]), float(tracks.after[row, channel])
        peak = Peak(max(ref - alt, 0), int(tracks.ref_positions[row]), ref, alt, row)
        return Focus(channel, peak, False, first + row)
    return Focus(channel, peaks[kind], not is_lost, first + peaks[kind].row)


def _bases_read(
    scorer: Scorer, prediction: Prediction, focus: Focus, flank: int
) -> tuple[Bases, int]:
    """The bases that the model read when it saw the site, and the site's place in them."""
    runner, span = scorer.runner, prediction.mutant.spans[0]
    request = Request(prediction.alleles, prediction.gene, abs(focus.place - span.start))
    bases, (edit,) = runner.stretch([request], spare=2 * flank + runner.period + abs(span.growth))
    site = edit.start + focus.place - span.start
    if not focus.is_gained:
        return bases, site
    # Beyond an indel, the model's grid has moved with the bases.
    first = span.growth % runner.period if site >= edit.start + len(edit.bases) else 0
    return edit.apply(bases, first), site - first
