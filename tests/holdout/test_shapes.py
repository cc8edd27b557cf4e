"""The shapes that are found in a table's gaps, and the masks that copy them."""

from itertools import islice

import numpy as np
import pytest

from pdfill.holdout import find_shapes, hide_like
from pdfill.table import GapFacts


def shapes_of(values, seed=0):
    facts = GapFacts(times=(0,))
    return find_shapes(values, facts, range(len(values)), np.random.default_rng(seed))


def masks_for(values, n_masks=1):
    rows = np.arange(values.shape[1])
    masks = hide_like(shapes_of(values), values, rows, 0.2, np.random.default_rng(0))
    return list(islice(masks, n_masks))


@pytest.mark.parametrize("n_rows", [12, 100, 3000])
@pytest.mark.parametrize("rate", [0.02, 0.3])
def test_random_gaps_seldom_have_a_shape(n_rows, rate):
    words = []
    for seed in range(40):
        random = np.random.default_rng(seed)
        values = random.integers([[2], [5], [12], [50], [900], [10**6]], size=(6, n_rows)) * 1.0
        values[random.random(values.shape) < rate] = np.nan
        words += [how for found in shapes_of(values, seed).words.values() for how in found]
    assert set(words) <= {"with companions"} and len(words) <= 0.03 * 6 * 40


def test_a_block_is_hidden_whole_at_the_rate_and_each_time_in_other_rows():
    values = np.random.default_rng(0).normal(size=(3, 5000))
    values[1:, np.random.default_rng(1).random(5000) < 0.3] = np.nan
    first, second = masks_for(values, 2)
    observed = ~np.isnan(values[1])
    assert np.array_equal(first.cells[1], first.cells[2])
    assert first.scored[1, observed].mean() == pytest.approx(0.2, abs=0.01)
    assert not first.cells[1, ~observed].any() and not (first.cells & second.cells).any()


def test_a_rare_columns_companion_is_hidden_with_it_but_scored_as_its_own_gaps_lie():
    random = np.random.default_rng(0)
    values = random.normal(size=(3, 20_000))
    values[1, random.random(20_000) < 0.2] = np.nan
    values[1:, random.random(20_000) < 0.01] = np.nan
    [hidden] = masks_for(values)
    assert hidden.cells[1, hidden.scored[2] & ~np.isnan(values[1])].all()
    assert hidden.cells[2, hidden.scored[1]].mean() == pytest.approx(0.01 / 0.21, abs=0.03)
    assert hidden.scored[2].sum() > hidden.scored[1].sum() / 2


def test_a_key_is_hidden_in_all_its_rows_as_one_unit():
    random = np.random.default_rng(0)
    values = np.vstack((random.normal(size=(2, 2000)), random.integers(100, size=2000)))
    values[1, values[2] < 20] = np.nan
    [hidden] = masks_for(values)
    keys = np.unique(values[2, hidden.cells[1]])
    assert np.array_equal(hidden.cells[1], np.isin(values[2], keys))
    assert len(np.unique(hidden.units[1, hidden.cells[1]])) == len(keys) == 16
