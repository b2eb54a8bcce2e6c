"""What two sets of examples share: the same sites, or nearly the same sequence."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from hgsi.dataset.example import REGION_SHIFT, SITES, Example
from hgsi.genome.alphabet import UNKNOWN, Bases, padded_slice

Keys = NDArray[np.int64]

REACH = 10  # a site is known by this many bases on each side
SAMPLED = 8  # near-copies are judged on one 20-mer in this many


def context_keys(bases: Bases) -> Keys:
    """For each base, the ten bases that end with it and the ten that follow, as one number."""
    keys = padded_slice(bases, 1 - REACH, len(bases) + REACH).astype(np.int64)
    pairs = keys[:-1] << 3 | keys[1:]
    fours = pairs[:-2] << 6 | pairs[2:]
    tens = (fours[:-6] << 12 | fours[4:-2]) << 6 | pairs[8:]
    return tens[:-REACH] << 30 | tens[REACH:]


def site_keys(example: Example) -> Keys:
    """`context_keys` of the scored sites, with the site's channel in the top bits."""
    length, flank = len(example.bases), example.flank
    sites = flank + np.flatnonzero(example.labels[flank : length - flank] & SITES)
    places = sites[:, None] + np.arange(1 - REACH, REACH + 1)
    inside = (places >= 0) & (places < length)
    letters = np.where(inside, example.bases.take(places, mode="clip"), UNKNOWN)
    keys: Keys = letters @ 8 ** np.arange(2 * REACH - 1, -1, -1)
    return with_channel(keys, example.labels[sites] & 1 == 0)


def with_channel(keys: Keys, channel: int | NDArray[np.bool_]) -> Keys:
    return keys | np.asarray(channel, np.int64) << 60


def sampled_kmers(example: Example) -> Keys:
    """A sample of the exons' 20-mers, chosen by content so that copies yield the same sample."""
    keys = context_keys(example.bases[example.labels >> REGION_SHIFT > 0])[REACH - 1 : -REACH]
    mixed = keys.view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    return keys[mixed < np.uint64((1 << 64) // SAMPLED)]


def collect(keys: Iterable[Keys]) -> Keys:
    """A sorted array to look keys up in."""
    return np.sort(np.concatenate([np.empty(0, np.int64), *keys]))


def contains(known: NDArray[np.integer], keys: NDArray[np.integer]) -> NDArray[np.bool_]:
    if not len(known):
        return np.zeros(keys.shape, np.bool_)
    found: NDArray[np.bool_] = known.take(np.searchsorted(known, keys), mode="clip") == keys
    return found


def families(examples: Iterable[Example]) -> NDArray[np.int64]:
    """Number the groups of examples that shared sites link. They stand in for unnamed genes."""
    from scipy.sparse import coo_array, csgraph

    keys = [site_keys(example) for example in examples]
    owners = np.repeat(np.arange(len(keys)), [len(each) for each in keys])
    _, first, inverse = np.unique(np.concatenate(keys), return_index=True, return_inverse=True)
    links = coo_array((np.ones(len(owners)), (owners, owners[first][inverse])), (len(keys),) * 2)
    return np.asarray(csgraph.connected_components(links, directed=False)[1], np.int64)
