"""A prediction's figure, as the few numbers from which the page draws it."""

from typing import Any

import numpy as np

from hgsi.variants.consequences.premrna import Interval
from hgsi.variants.explain.layout import Diagram
from hgsi.variants.prediction import Prediction

WIDTH = 1000  # of the axis
SHOWN = 0.1  # a site that is less probable than this in both REF and ALT is not drawn
MOST_SITES = 8


def describe_figure(prediction: Prediction) -> dict[str, Any]:
    diagram = Diagram(prediction)

    def at(column: float) -> int:
        return round(WIDTH * diagram.scale(column))

    def span(interval: Interval) -> list[int]:
        return [at(edge) for edge in interval]

    return {
        "normal": [[*span(exon), index + 1] for index, exon in diagram.normal.items()],
        "predicted": [span(exon) for exon in diagram.predicted],
        "allele": at(sum(diagram.allele) / 2),
        # An acceptor stands at its base's start, and a donor at its end.
        "sites": [
            [at(column + channel), channel, round(ref, 2), round(alt, 2)]
            for column, channel, ref, alt in _sites(prediction, diagram)
        ],
    }


def _sites(prediction: Prediction, diagram: Diagram) -> list[tuple[int, int, float, float]]:
    """(column, channel, REF, ALT) of the likely sites in view, the most changed first."""
    tracks = prediction.tracks
    first = prediction.mutant.spans[0].start - tracks.margin
    sites = []
    for row, channel in np.argwhere(tracks.ref >= SHOWN).tolist():
        column = int(diagram.columns.of_ref(first + row))
        ref, alt = tracks.ref[row, channel], tracks.after[row, channel]
        sites.append((column, channel, float(ref), float(alt)))
    for row, channel in np.argwhere((tracks.alt >= SHOWN) & (tracks.before < SHOWN)).tolist():
        column = int(diagram.columns.of_alt(first + row))
        ref, alt = tracks.before[row, channel], tracks.alt[row, channel]
        sites.append((column, channel, float(ref), float(alt)))
    in_view = [site for site in sites if diagram.first <= site[0] < diagram.last]
    return sorted(in_view, key=lambda site: -abs(site[3] - site[2]))[:MOST_SITES]
