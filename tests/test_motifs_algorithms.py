"""The dynamic programs and the search, against enumeration."""

from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hgsi.genome.alphabet import encode
from hgsi.motifs import alignment, energy
from hgsi.motifs.discovery import count_changes
from hgsi.motifs.evidence import gather_evidence
from hgsi.motifs.folding import pair_probabilities
from hgsi.motifs.graph import HEURISTICS, Cliques, grow_cliques
from hgsi.motifs.learning import chapter_fitness
from hgsi.motifs.search import WEIGHT_NAMES, search
from hgsi.motifs.stems import Stem, candidate_stems, stacking_energy
from hgsi.motifs.structure import cross, f1_score, parse_brackets, write_brackets

seeds = st.integers(0, 2**32 - 1)


def nested_structures(allowed, start, end):
    """Every structure on start:end, as a list of (i, j, the structure inside)."""
    if start >= end:
        yield []
        return
    yield from nested_structures(allowed, start + 1, end)
    for j in range(start + 4, end):
        if (start, j) in allowed:
            insides = nested_structures(allowed, start + 1, j)
            for inside, rest in product(insides, nested_structures(allowed, j + 1, end)):
                yield [(start, j, inside), *rest]


def closed_weight(loops, prior, i, j, inside):
    if not inside:
        factor = loops.hairpin[i, j]
    elif len(inside) > 1:
        factor = loops.multiloop[i, j] * np.prod([loops.branch[p, q] for p, q, _ in inside])
    else:
        p, q, _ = inside[0]
        sides = p - i - 1, j - q - 1
        if sum(sides) < 2:
            factor = loops.stack[loops.kind[i, j], loops.kind[q, p]] * loops.size[sides]
        elif min(sides) < 2:
            factor = loops.helix_end[i, j] * loops.helix_end[p, q] * loops.size[sides]
        else:
            factor = loops.mismatch[i, j] * loops.mismatch[q, p] * loops.size[sides]
    return factor * prior[i, j] * np.prod([closed_weight(loops, prior, *each) for each in inside])


def flatten(structure):
    return [pair for i, j, inside in structure for pair in [(i, j), *flatten(inside)]]


@pytest.mark.parametrize("text", ["GGGCAAAGCGCAAAGCCCA", "AGUGCAUUUGCUGUAGACGCAU", "GCNGGAAACCAGC"])
def test_pair_probabilities_equal_the_sum_over_all_structures(text):
    # Softened energies give multiloops and interior loops enough weight to be noticed.
    loops = energy.loop_factors(encode(text), softening=0.1)
    prior = np.random.default_rng(0).uniform(0.5, 3, (len(text),) * 2)
    canonical = {
        (i, j)
        for i, j in combinations(range(len(text)), 2)
        if j - i > 3 and text[i] + text[j] in ("AU", "UA", "GC", "CG", "GU", "UG")
    }
    allowed = {(i, j) for i, j in canonical if {(i - 1, j + 1), (i + 1, j - 1)} & canonical}
    expected, total = np.zeros_like(prior), 0
    for structure in nested_structures(allowed, 0, len(text)):
        weight = np.prod(
            [loops.exterior[s[:2]] * closed_weight(loops, prior, *s) for s in structure]
        )
        total += weight
        for pair in flatten(structure):
            expected[pair] += weight
    np.testing.assert_allclose(pair_probabilities(loops, prior), expected / total, rtol=1e-5)


def test_folding_survives_a_partition_function_beyond_a_double():
    bases = encode("G" * 200 + "AAAA" + "C" * 200)
    pairs = pair_probabilities(energy.loop_factors(bases), np.ones((404, 404)))
    np.testing.assert_allclose(pairs.sum(1)[20:180], 1, atol=1e-3)


def test_stacking_energy_is_turners():
    # 5'GC/3'CG is -3.4 and 5'CA/3'GU is -2.1.
    assert stacking_energy(Stem(0, 9, 3), encode("GCAAAAAUGC")) == pytest.approx(-5.5)
    np.testing.assert_array_equal(energy.STACK, energy.STACK.T)


def test_match_probabilities_equal_the_sum_over_all_alignments():
    def gap(length):
        kinds = [
            (alignment.SHORT_OPEN, alignment.SHORT_EXTEND),
            (alignment.LONG_OPEN, alignment.LONG_EXTEND),
        ]
        return sum(start * extend ** (length - 1) * (1 - extend) for start, extend in kinds)

    odds = np.random.default_rng(0).uniform(0.2, 50, (5, 6))
    entry = alignment.entry_weights(5, 6)
    expected, total = np.zeros_like(odds), 0
    for size in range(1, 6):
        for rows, columns in product(combinations(range(5), size), combinations(range(6), size)):
            weight = entry[rows[0], columns[0]] * entry[4 - rows[-1], 5 - columns[-1]]
            weight *= odds[rows, columns].prod()
            for down, across in zip(np.diff(rows) - 1, np.diff(columns) - 1, strict=True):
                if down and across:
                    weight = 0
                weight *= gap(down + across) if down + across else alignment.NO_GAP
            total += weight
            expected[rows, columns] += weight
    matches, homology = alignment.match_probabilities(odds)
    np.testing.assert_allclose(matches, expected / total)
    assert homology == pytest.approx(np.log(total))


def test_alignment_survives_odds_beyond_a_double():
    matches, _ = alignment.match_probabilities(0.5 + 30 * np.eye(500))
    assert matches.diagonal()[5:-5].min() > 0.99


def test_candidates_are_runs_of_three_pairs_or_more_at_each_level():
    probability = np.zeros((30, 30))
    probability[[0, 1, 2, 3, 8, 9], [29, 28, 27, 26, 20, 19]] = 0.1, 0.9, 0.9, 0.9, 0.9, 0.9
    assert candidate_stems(probability) == [Stem(0, 29, 4), Stem(1, 28, 3)]


@given(seeds)
def test_grown_cliques_are_complete_and_maximal(seed):
    random = np.random.default_rng(seed)
    owner = random.integers(4, size=14)
    joined = np.triu(random.random((14, 14)) < 0.6) & (owner != owner[:, None])
    joined |= joined.T
    cliques = grow_cliques(joined * random.uniform(0.1, 1, (14, 14)), owner, 4)
    assert set(range(14)) <= set(cliques.flat)
    for row in cliques:
        members = row[row >= 0]
        assert all(joined[two] for two in combinations(members, 2))
        assert not joined[members].all(0).any()


def run_search(stems, worth, support, crossing=0.0, **options):
    heuristics = np.zeros((*np.shape(stems)[:2], len(HEURISTICS)))
    heuristics[..., 0] = worth
    weights = np.zeros(len(WEIGHT_NAMES))
    weights[[0, -1]] = 1, crossing
    return search(Cliques(np.array(stems), heuristics), weights, support, **options)


@given(seeds, st.integers(2, 4))
def test_chosen_cliques_are_disjoint_supported_and_keep_one_relation(seed, support):
    random = np.random.default_rng(seed)
    first = random.integers(60, size=(15, 1)) + random.integers(6, size=(15, 4))
    length = random.integers(3, 8, (15, 4)) * (random.random((15, 4)) < 0.9)
    last = first + 2 * length + random.integers(3, 40, (15, 1))
    stems = np.stack([first, last, length], axis=-1)
    chosen = run_search(stems, random.uniform(-0.1, 1, (15, 4)), support).stems
    assert len(chosen)
    assert ((chosen[..., 2] >= 3).sum(1) >= support).all()
    for a in range(4):
        pairs = [pair for stem in chosen[:, a] for pair in Stem(*stem).pairs]
        assert len(set(np.ravel(pairs))) == 2 * len(pairs)
        assert set(pairs) <= {pair for stem in stems[:, a] for pair in Stem(*stem).pairs}
    for one, other in combinations(chosen, 2):
        both = [(s, t) for s, t in zip(one, other, strict=True) if s[2] and t[2]]
        assert len({tuple(np.argsort([*s[:2], *t[:2]])) for s, t in both}) <= 1


def test_the_beam_gives_up_the_best_clique_for_two_that_sum_higher():
    stems = [[[0, 40, 5]] * 2, [[0, 15, 4]] * 2, [[25, 40, 4]] * 2]
    assert run_search(stems, 1, 2).stems.tolist() == stems[1:]
    assert run_search(stems, 1, 2, limit=1).stems.tolist() == stems[:1]


def test_crossing_is_allowed_at_its_price():
    stems = [[[0, 20, 5]] * 2, [[8, 35, 4]] * 2]
    assert len(run_search(stems, 1, 2, crossing=-0.5).stems) == 2
    assert len(run_search(stems, 1, 2, crossing=-1.5).stems) == 1


def test_changes_are_counted_in_register():
    usual = "ACAUAGGCAGCGAAAGCUGCCAUACA"
    swapped = "ACAUAGGGAGCGAAAGCUCCCAUACA"
    wobbly = "ACAUAGGCGGCGAAAGCUGCCAUACA"
    evidence = gather_evidence([encode(text) for text in (usual, usual, swapped, wobbly)])
    stems = {0: Stem(5, 20, 6), 1: Stem(6, 19, 5), 2: Stem(7, 18, 4), 3: Stem(5, 20, 5)}
    assert count_changes(evidence, stems) == (1, 1)


def test_the_chapters_fitness():
    # Columns: F1, stems in members, stems in decoys, cliques, steps.
    outcomes = np.array([[[0, 3, 1, 2, 9]], [[0, 0, 0, 0, 0]], [[0, 8, 0, 4, 19]]])
    np.testing.assert_allclose(chapter_fitness(outcomes), [0.6 + 0.01 + 0.05, 0.1, 0.905])


@given(st.permutations(range(24)), st.integers(0, 12))
def test_any_pairs_survive_dot_brackets(order, count):
    pairs = {tuple(sorted(order[2 * n : 2 * n + 2])) for n in range(count)}
    text = write_brackets(24, pairs)
    assert parse_brackets(text) == pairs
    assert ("[" in text) == any(cross(*two) for two in combinations(pairs, 2))


def test_the_larger_stem_of_a_knot_gets_round_brackets():
    assert write_brackets(12, parse_brackets("((.[[[.))]]]")) == "[[.(((.]])))"


def test_f1():
    assert f1_score({(0, 9), (1, 8), (2, 7)}, {(0, 9)}) == 0.5
