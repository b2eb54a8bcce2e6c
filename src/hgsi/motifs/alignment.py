"""Match probabilities of two molecules under a pair hidden Markov model."""

from functools import lru_cache

import numpy as np

from hgsi.compiling import compiled
from hgsi.genome.alphabet import A, C, G, T
from hgsi.motifs.energy import Floats

# Odds against chance of two aligned bases, at about 60% identity; unknown bases are neutral.
SUBSTITUTION = np.ones((5, 5))
SUBSTITUTION[:4, :4] = 0.45 + 1.95 * np.eye(4)
SUBSTITUTION[[A, G, C, T], [G, A, T, C]] = 0.7

# Gaps come short and long. Each kind has a chance to open and a chance to go on.
SHORT_OPEN, SHORT_EXTEND = 0.025, 0.5
LONG_OPEN, LONG_EXTEND = 0.004, 0.9
NO_GAP = 1 - 2 * (SHORT_OPEN + LONG_OPEN)


def match_probabilities(odds: Floats) -> tuple[Floats, float]:
    """The chance that i aligns with j given each match's `odds`, and the log odds of homology."""
    entry = entry_weights(*odds.shape)
    forward, forward_scale = _sweep(odds, entry)
    # The model reads the same in both directions.
    backward, backward_scale = _sweep(odds[::-1, ::-1], entry)
    endings = np.einsum("ij,ij->i", forward, entry[::-1, ::-1])
    total = np.logaddexp.reduce(np.log(endings) + forward_scale)
    scale = np.exp(forward_scale + backward_scale[::-1] - total)
    return forward * backward[::-1, ::-1] * scale[:, None] / odds, float(total)


@lru_cache(maxsize=32)
def entry_weights(rows: int, columns: int) -> Floats:
    """An alignment starts near both 5' ends, or anywhere when there are flanks."""
    near_end = 0.5 ** np.arange(max(rows, columns)) / 2
    return np.asarray((np.outer(near_end[:rows], near_end[:columns]) + 1 / (rows * columns)) / 2)


def _sweep(odds: Floats, entry: Floats) -> tuple[Floats, Floats]:
    matches = np.array(odds, np.float64, order="C")
    log_scale = np.zeros(len(odds))
    _forward(matches, entry, log_scale, np.zeros((5, odds.shape[1] + 1)))
    return matches, log_scale


@compiled(fastmath=True)
def _forward(matches: Floats, entry: Floats, log_scale: Floats, scratch: Floats) -> None:
    """Turn odds into the summed weight of alignments that end in each match, scaled by row."""
    arriving, short_down, long_down = scratch[0], scratch[1], scratch[2]
    scale = 0.0
    for i in range(matches.shape[0]):
        fresh, largest = np.exp(-scale), 1.0
        for j in range(matches.shape[1]):
            matches[i, j] *= arriving[j] + entry[i, j] * fresh
            largest = max(largest, matches[i, j])
        log_scale[i] = scale
        scale += np.log(largest)
        shrink = 1 / largest
        short_across = long_across = 0.0
        for j in range(matches.shape[1]):
            match = matches[i, j] * shrink
            short, long = short_down[j] * shrink, long_down[j] * shrink
            arriving[j + 1] = (
                match * NO_GAP
                + (short + short_across) * (1 - SHORT_EXTEND)
                + (long + long_across) * (1 - LONG_EXTEND)
            )
            short_down[j] = short * SHORT_EXTEND + match * SHORT_OPEN
            long_down[j] = long * LONG_EXTEND + match * LONG_OPEN
            short_across = short_across * SHORT_EXTEND + match * SHORT_OPEN
            long_across = long_across * LONG_EXTEND + match * LONG_OPEN
