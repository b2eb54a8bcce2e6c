"""The tracks as a table of sites."""

import numpy as np
import pandas as pd

from hgsi.variants.consequences.mutant import Mutant
from hgsi.variants.explain.layout import Columns
from hgsi.variants.tracks import SITES, Tracks


def site_table(mutant: Mutant, tracks: Tracks, least: float) -> pd.DataFrame:
    """See `Prediction.sites`. An indel stands where it does in the predicted transcript."""
    premrna, columns = mutant.premrna, Columns(mutant)
    first = mutant.spans[0].start - tracks.margin
    ref_columns = columns.of_ref(first + np.arange(len(tracks.ref))) - first
    alt_columns = columns.of_alt(first + np.arange(len(tracks.alt))) - first
    aligned = np.zeros((ref_columns[-1] + 1, len(SITES), 2))
    aligned[ref_columns, :, 0], aligned[alt_columns, :, 1] = tracks.ref, tracks.alt
    found, channels = np.nonzero(aligned.max(axis=2) >= least)
    rows = np.searchsorted(ref_columns, found, "right") - 1  # the last base of REF so far
    places = (first + rows).tolist()
    return pd.DataFrame(
        {
            "SITE": np.array(SITES)[channels],
            "POS": tracks.ref_positions[rows] + 1,
            "HGVS": [f"{premrna.numbering}.{premrna.label(place)}" for place in places],
            "INSERTED": found - ref_columns[rows],
            "REF": aligned[found, channels, 0].round(4),
            "ALT": aligned[found, channels, 1].round(4),
        }
    )
