"""The engine that reuses REF's tokens, against whole passes of the network."""

import numpy as np
import pytest
import torch
from helpers import TINY, random_dna
from hypothesis import given
from hypothesis import strategies as st

from hgsi.genome.alphabet import encode
from hgsi.inference.predictor import Predictor
from hgsi.models import build
from hgsi.models.model import Model
from hgsi.variants.engines.edits import Edit, Stretch
from hgsi.variants.engines.tokens import TokenEngine
from hgsi.variants.engines.windows import WindowEngine


@pytest.fixture(scope="module")
def predictor():
    """An ensemble in which every weight matters, and whose batches hold a few rows each."""
    models = []
    for seed, far_layers in enumerate((1, 2)):
        torch.manual_seed(seed)
        settings = {"reader": 8, "grids": 1, "joined_layers": 2, "far_layers": far_layers}
        network = build("horizon", 2, TINY["horizon"] | settings)
        for weight in network.parameters():
            weight.data += 0.3 * torch.randn_like(weight)
        models.append(Model(network, "site", [[0.5, 2.5], [0.5, 2.5]]))
    return Predictor(models, batch_bases=4000)


sizes = st.sampled_from([0, 1, 1, 1, 2, 5, 12, 13, 48, 500])
edits = st.tuples(st.integers(0, 900), sizes, sizes, st.sampled_from([1, 51, 400]))


@given(st.lists(st.lists(edits, min_size=1, max_size=4), min_size=1, max_size=3))
def test_it_gives_the_numbers_of_whole_windows(predictor, drawn):
    stretches, reach = [], predictor.context + 2 * predictor.period + 400
    for seed, chosen in enumerate(drawn):
        made = [
            Edit(reach + at, reach + at + cut, encode(random_dna(added, at)), margin)
            for at, cut, added, margin in chosen
        ]
        length = max(edit.end for edit in made) + reach
        stretches.append(Stretch(encode(random_dna(length, seed)), made))
    found, expected = (list(kind(predictor)(stretches)) for kind in (TokenEngine, WindowEngine))
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours.ref, theirs.ref, atol=2e-5)
        np.testing.assert_allclose(ours.alt, theirs.alt, atol=2e-5)


def test_a_haplotypes_grid_moves_after_each_indel(predictor):
    start = predictor.context + 300
    edit = Edit(start, start + 200, encode(random_dna(207, 1)), 51, ((30, -5), (120, 7)))
    stretches = [Stretch(encode(random_dna(2 * start + 200)), [edit])]
    (ours,), (theirs,) = TokenEngine(predictor)(stretches), WindowEngine(predictor)(stretches)
    assert len(edit.parts(predictor.period)) == 3 and theirs.alt.std() > 0.05
    np.testing.assert_allclose(ours.alt, theirs.alt, atol=2e-5)
