"""Which bases drive a site: each is changed in turn, and the site is scored again."""

import numpy as np
import pandas as pd

from hgsi.genome.alphabet import LETTERS, UNKNOWN, Bases, encode
from hgsi.variants.engines.edits import Edit, Engine, Stretch

EDITS_IN_STRETCH = 96  # few enough to give every thread some to do


def mutate(engine: Engine, bases: Bases, site: int, channel: int, flank: int) -> pd.DataFrame:
    """A row for each base within `flank` of `bases[site]`, from 5' to 3'.

    It has the site's probability if the base were A, C, G or T, and as `importance` the mean that
    a change takes away.
    """
    places = range(site - flank, site + flank + 1)
    edits = [
        Edit(place, place + 1, encode(letter), flank)
        for place in places
        for letter in "ACGT".replace(LETTERS[bases[place]], "")
    ]
    starts = range(0, len(edits), EDITS_IN_STRETCH)
    stretches = [Stretch(bases, edits[start : start + EDITS_IN_STRETCH]) for start in starts]
    probabilities = np.empty((len(places), UNKNOWN + 1))
    for edit, (ref, alt) in zip(edits, engine(stretches), strict=True):
        row, at = edit.start - places.start, flank + site - edit.start
        probabilities[row, edit.bases[0]] = alt[at, channel]
        probabilities[row, bases[edit.start]] = ref[at, channel]
    near = bases[places]
    drops = probabilities[range(len(places)), near][:, None] - probabilities[:, :UNKNOWN]
    return pd.DataFrame(
        {
            "offset": np.arange(-flank, flank + 1),
            "base": [LETTERS[base] for base in near],
            **{letter: probabilities[:, LETTERS.index(letter)].round(4) for letter in "ACGT"},
            "importance": (drops.sum(axis=1) / np.where(near == UNKNOWN, 4, 3)).round(4),
        }
    )
