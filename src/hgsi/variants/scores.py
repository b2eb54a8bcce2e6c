"""From tracks to the four delta scores: the largest gain and loss of an acceptor and of a donor."""

from typing import NamedTuple

import numpy as np

from hgsi.genome.transcript import Transcript
from hgsi.inference.predictor import Scores
from hgsi.variants.tracks import Indices, Tracks

KINDS = ("AG", "AL", "DG", "DL")  # acceptor or donor, gain or loss
TIE_DECIMALS = 3  # coarser than rounding errors, and finer than what is written


class Peak(NamedTuple):
    """The largest change of one kind."""

    delta: float
    position: int  # on the genome, 0-based
    ref: float
    alt: float
    row: int  # in the ALT track for a gain, and else in REF's


def find_peaks(tracks: Tracks, mask: Transcript | None = None) -> list[Peak]:
    """A peak for each of KINDS. `mask` hides gains at that transcript's sites, and other losses."""
    gains, losses = tracks.alt - tracks.before, tracks.ref - tracks.after
    if mask:
        is_site = [np.isin(tracks.ref_positions, each) for each in (mask.acceptors, mask.donors)]
        sites = np.stack(is_site, axis=1).astype(np.float32)
        gains, losses = gains * (1 - tracks.onto_alt(sites)), losses * sites
    ref_positions = tracks.ref_positions.repeat(2).reshape(-1, 2)
    gained = _peaks(tracks, gains, tracks.alt_positions, tracks.before, tracks.alt)
    lost = _peaks(tracks, losses, ref_positions, tracks.ref, tracks.after)
    return [gained[0], lost[0], gained[1], lost[1]]


def _peaks(
    tracks: Tracks, deltas: Scores, positions: Indices, ref: Scores, alt: Scores
) -> list[Peak]:
    """Each channel's peak. Of tied ones, the nearest to the allele wins, and then the 5' one."""
    offsets = 2 * positions - (tracks.alleles[0].start + tracks.alleles[-1].end - 1)
    is_three_prime = offsets > 0 if tracks.strand == "+" else offsets < 0
    remoteness = 2 * np.abs(offsets) + is_three_prime
    deltas = np.maximum(deltas, 0)
    rounded = deltas.round(TIE_DECIMALS)
    rows = np.where(rounded == rounded.max(axis=0), remoteness, np.inf).argmin(axis=0).tolist()
    return [
        Peak(
            max(0.0, highest),  # never -0.0
            int(positions[row, channel]),
            float(ref[row, channel]),
            float(alt[row, channel]),
            row,
        )
        for channel, (row, highest) in enumerate(
            zip(rows, deltas.max(axis=0).tolist(), strict=True)
        )
    ]
