"""Stop codons and frameshifts, planted in exons after the teachers have labelled them.

The spliceosome reads no codons, but a network that has seen only healthy genes takes a broken
reading frame for a lost exon. The student sees the break, with the labels of the unbroken exon.
"""

import numpy as np
from numpy.typing import NDArray

from hgsi.dataset.example import SITES, Labels
from hgsi.distillation.mutation import is_stop, whole_codons
from hgsi.genome.alphabet import Bases, encode

CLEARANCE = 9  # bases from a site, within which a change could truly alter splicing
STOPS = np.stack([encode(codon) for codon in ("TAA", "TAG", "TGA")])
SHIFTS = (-2, -1, -1, 1, 1, 2)  # bases inserted, or deleted if negative


def plant(
    bases: Bases,
    labels: Labels,
    stop_share: float,
    frameshift_share: float,
    rng: np.random.Generator,
) -> tuple[Bases, NDArray[np.int64]]:
    """Break those shares of the coding exons. Also returns where each base came from."""
    bases, copies = bases.copy(), np.ones(len(bases), np.int64)
    for codons in _inner_codons(labels):
        draw = rng.random()
        if draw < stop_share:
            _plant_stop(bases, codons, rng)
        elif draw < stop_share + frameshift_share:
            at, shift = rng.choice(codons) + 1, SHIFTS[rng.integers(len(SHIFTS))]
            if shift < 0:
                copies[at : at - shift] = 0
            else:
                copies[at] += shift
    origins = np.repeat(np.arange(len(bases)), copies)
    planted = bases[origins]
    inserted = np.flatnonzero(np.diff(origins) == 0) + 1
    planted[inserted] = rng.integers(4, size=len(inserted))
    return planted, origins


def _inner_codons(labels: Labels) -> list[NDArray[np.int64]]:
    """The starts of each exon's codons that are clear of every site."""
    codons = whole_codons(labels)
    sites = np.flatnonzero(labels & SITES)
    left, right = np.searchsorted(sites, [codons - CLEARANCE, codons + 3 + CLEARANCE])
    clear = codons[left == right]
    exons = np.split(clear, np.flatnonzero(np.diff(clear) > 3) + 1)
    return [exon for exon in exons if len(exon)]


def _plant_stop(bases: Bases, codons: NDArray[np.int64], rng: np.random.Generator) -> None:
    """By changing one base, as a nonsense variant does."""
    letters = bases[codons[:, None] + np.arange(3)]
    one_away = (letters[:, None] != STOPS).sum(axis=2) == 1
    choices = np.argwhere(one_away & ~is_stop(letters)[:, None])
    if len(choices):
        codon, stop = choices[rng.integers(len(choices))]
        bases[codons[codon] : codons[codon] + 3] = STOPS[stop]
