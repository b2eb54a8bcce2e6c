"""McCaskill's base-pair probabilities, with a prior weight on every pair."""

import numpy as np

from hgsi.compiling import compiled
from hgsi.motifs.energy import LONGEST_INTERIOR, SHORTEST_HAIRPIN, Floats, Integers, Loops


def pair_probabilities(loops: Loops, prior: Floats) -> Floats:
    """The chance of each pair i < j among nested structures; `prior` multiplies its weight."""
    possible = np.triu((loops.kind > 0) & (prior > 0), SHORTEST_HAIRPIN + 1)
    # Leaving out pairs that cannot stack on a neighbour makes the interior loops sparse.
    padded = np.pad(possible, 1)
    possible &= padded[:-2, 2:] | padded[2:, :-2]
    weight = np.where(possible, prior, 0).astype(np.float64)
    positions = np.arange(len(weight))
    last_partner = np.maximum.accumulate(np.where(possible, positions, -1), axis=1)

    shrink = 1.0
    while True:
        tables = np.zeros((10, len(weight) + 1, len(weight) + 1))
        scale = shrink ** np.arange(len(weight) + 2)
        if _inside_outside(loops, weight, last_partner, scale, tables):
            return np.asarray(tables[0, :-1, :-1] * tables[1, :-1, :-1], np.float32)
        shrink /= 2.5  # per base, until the partition function fits in a double


@compiled()
def _two_pair_loop(loops: Loops, i: int, j: int, p: int, q: int) -> float:
    """The factor of the stack, bulge or interior loop between (i, j) and (p, q) inside it."""
    left, right = p - i - 1, j - q - 1
    if left + right < 2:
        ends = loops.stack[loops.kind[i, j], loops.kind[q, p]]
    elif left < 2 or right < 2:
        ends = loops.helix_end[i, j] * loops.helix_end[p, q]
    else:
        ends = loops.mismatch[i, j] * loops.mismatch[q, p]
    return float(ends * loops.size[left, right])


@compiled(fastmath={"reassoc", "contract"})
def _inside_outside(
    loops: Loops, weight: Floats, last_partner: Integers, scale: Floats, tables: Floats
) -> bool:
    """Fill the inside tables, then their derivatives in reverse order. False on overflow.

    Over bases i to j: `closed` has them paired; in a multiloop, `single[j, i]` is one branch
    that starts at i, `lone[j]` one that starts anywhere, `several` two or more, and
    `some[i, j + 1]` one or more. `prefix` and `suffix` are the exterior loop.
    """
    n = len(weight)
    closed, d_closed, single, d_single = tables[0], tables[1], tables[2], tables[3]
    some, d_some, several, d_several = tables[4], tables[5], tables[6], tables[7]
    lone, d_lone, suffix, prefix = tables[8, 0], tables[8, 1], tables[9, 0], tables[9, 1]

    suffix[n] = 1.0
    for i in range(n - 1, -1, -1):
        suffix[i] = suffix[i + 1] * scale[1]
        for j in range(i + SHORTEST_HAIRPIN + 1, n):
            if weight[i, j] > 0:
                total = loops.hairpin[i, j] * scale[j - i + 1]
                total += loops.multiloop[i, j] * several[i + 1, j - 1] * scale[2]
                for p in range(i + 1, min(i + LONGEST_INTERIOR + 2, j)):
                    q = last_partner[p, j - 1]
                    while q > p and p - i + j - q <= LONGEST_INTERIOR + 2:
                        factor = _two_pair_loop(loops, i, j, p, q) * scale[p - i + j - q]
                        total += factor * closed[p, q]
                        q = last_partner[p, q - 1]
                closed[i, j] = total * weight[i, j]
                suffix[i] += closed[i, j] * loops.exterior[i, j] * suffix[j + 1]
            single[j, i] = single[j - 1, i] * scale[1] + closed[i, j] * loops.branch[i, j]
            total = 0.0
            for split in range(np.uint64(i + 1), np.uint64(j)):  # unsigned indices vectorise
                total += some[i, split] * single[j, split]
            several[i, j] = total
            lone[j] = lone[j] * scale[1] + single[j, i]
            some[i, j + 1] = lone[j] + total
    if not suffix[0] < 1e280:
        return False

    prefix[0] = 1.0 / suffix[0]
    for i in range(n):
        prefix[i + 1] += prefix[i] * scale[1]
        for j in range(n - 1, i + SHORTEST_HAIRPIN, -1):
            d_lone[j] = d_lone[j] * scale[1] + d_some[i, j + 1]
            outside = d_several[i, j] + d_some[i, j + 1]
            for split in range(np.uint64(i + 1), np.uint64(j)):
                d_some[i, split] += outside * single[j, split]
                d_single[j, split] += outside * some[i, split]
            d_single[j, i] += d_lone[j] + d_single[j + 1, i] * scale[1]
            if weight[i, j] > 0:
                prefix[j + 1] += prefix[i] * loops.exterior[i, j] * closed[i, j]
                d_closed[i, j] += prefix[i] * loops.exterior[i, j] * suffix[j + 1]
                d_closed[i, j] += d_single[j, i] * loops.branch[i, j]
                outside = d_closed[i, j] * weight[i, j]
                d_several[i + 1, j - 1] = outside * loops.multiloop[i, j] * scale[2]
                for p in range(i + 1, min(i + LONGEST_INTERIOR + 2, j)):
                    q = last_partner[p, j - 1]
                    while q > p and p - i + j - q <= LONGEST_INTERIOR + 2:
                        factor = _two_pair_loop(loops, i, j, p, q) * scale[p - i + j - q]
                        d_closed[p, q] += factor * outside
                        q = last_partner[p, q - 1]
    return True
