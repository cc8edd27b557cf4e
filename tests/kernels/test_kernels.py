"""The kernels against numpy, and the precision that float32 blocks must not cost."""

import numpy as np
import pandas as pd
import pytest

from pdfill.arrays import Cells, sort_by_group
from pdfill.kernels.distance import WIDTH
from pdfill.kernels.groups import group_deviations, group_ranges
from pdfill.kernels.references import distinct_keys, presence_bits, trim_to_shared
from pdfill.kernels.search import DonorPolicy
from pdfill.kernels.sweep import farthest_pair, nearest_centre
from pdfill.kernels.vote import vote_groups
from pdfill.table import Role, Table

EDGES = [2, WIDTH - 1, WIDTH, WIDTH + 1, 17 * WIDTH + 5]


def gappy(n_rows, n_columns=4, rate=0.2):
    random = np.random.default_rng(n_rows)
    values = random.normal(size=(n_columns, n_rows))
    values[:, 2:][random.random((n_columns, n_rows - 2)) < rate] = np.nan
    return values


def numeric(values):
    n_levels = np.zeros(len(values), int)
    return Table.of(values, n_levels, n_levels > 0, (Role.FEATURE,) * len(values))


def mean_squares(table, others):
    """`[other, row]`: the mean squared difference on shared columns, or NaN."""
    squares = ((others[:, :, None] - table.values[:, None]) * table.scale[:, None, None]) ** 2
    with np.errstate(invalid="ignore"):
        return np.nansum(squares, 0) / (~np.isnan(squares)).sum(0)


@pytest.mark.parametrize("n_rows", EDGES)
def test_the_farthest_pair(n_rows):
    table = numeric(gappy(n_rows))
    squares = mean_squares(table, table.values)
    span, first, second = farthest_pair(table.donors(table.metric(), exact=True))
    assert span == pytest.approx(np.nanmax(squares), rel=1e-6)
    assert squares[first, second] == np.nanmax(squares)


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize("n_rows", EDGES)
def test_the_nearest_centre(n_rows, exact):
    table, centres = numeric(gappy(n_rows, rate=0.4)), gappy(7)
    squares = np.nan_to_num(mean_squares(table, centres), nan=np.inf)
    labels, least = nearest_centre(table.donors(table.metric(), exact=exact), centres)
    np.testing.assert_array_equal(labels, np.where(squares.min(0) < np.inf, squares.argmin(0), -1))
    np.testing.assert_allclose(least, squares.min(0), rtol=1e-4, atol=1e-9)


@pytest.mark.parametrize("n_rows", EDGES)
def test_the_nearest_donor_on_either_side_of_a_block(n_rows):
    table, queries = numeric(gappy(n_rows)), gappy(50, rate=0)
    queries[0] = np.nan
    squares = np.where(np.isnan(table.values[0]), np.nan, mean_squares(table, queries))
    cells = Cells(np.arange(50, dtype=np.int32), np.zeros(50, np.int32))
    votes = table.donors(table.metric(), exact=True).vote(queries, cells, DonorPolicy(1))
    np.testing.assert_array_equal(votes.donor, np.nanargmin(squares, 1))
    np.testing.assert_array_equal(votes.value, table.values[0, votes.donor])


def test_statistics_by_group():
    values = gappy(300) + 1e9
    values[3] = np.where(np.isnan(values[3]), np.nan, np.arange(300) ** 2 % 7)
    groups = np.random.default_rng(0).integers(-1, 5, 300, dtype=np.int32)
    rows = np.flatnonzero(groups >= 0)
    by_group = pd.DataFrame(values.T[rows]).groupby(groups[rows])
    ranges = group_ranges(values, rows, groups[rows], 6)
    np.testing.assert_array_equal(ranges[:5], np.stack((by_group.min(), by_group.max()), 1))
    assert np.isnan(ranges[5]).all()
    deviations = group_deviations(values, np.nanmin(values, 1), groups, 5)
    np.testing.assert_allclose(deviations, by_group.std(ddof=0), rtol=1e-6)
    votes, counts = vote_groups(values, np.array([0, 0, 0, 7]), groups, 5)
    np.testing.assert_array_equal(counts.T, by_group.count())
    np.testing.assert_allclose(votes[:3].T, by_group.mean().iloc[:, :3], rtol=1e-15)
    modes = by_group[3].agg(lambda column: column.value_counts(sort=False).idxmax())
    np.testing.assert_array_equal(votes[3], modes)


@pytest.mark.parametrize("n_groups", [3, 2**15 - 1, 2**15 + 1])
def test_sorting_by_group(n_groups):
    groups = np.array([n_groups - 1, -1, 0, n_groups - 1, 1, 0])
    order, bounds = sort_by_group(groups, n_groups)
    assert order.tolist() == [2, 5, 4, 0, 3]
    assert bounds[[0, 1, 2, -2, -1]].tolist() == [0, 2, 3, 3, 5]


def test_distinct_keys_count_gaps_as_equal():
    queries = np.array([[1, np.nan, 1, np.nan, 2], [5, 5, 5, 5, np.nan]])
    keys, key_of = distinct_keys(queries)
    assert keys.shape == (2, 3)
    np.testing.assert_array_equal(keys[:, key_of], queries)


def test_queries_keep_the_first_columns_that_one_donor_has():
    donors, queries = gappy(132, 12, 0.6)[:, 2:], gappy(60, 12, 0.3)
    expected = queries.copy()
    for query in expected.T:
        while np.isnan(donors[~np.isnan(query)]).any(0).all():
            query[np.flatnonzero(~np.isnan(query))[-1]] = np.nan
    assert np.isnan(expected).sum() > np.isnan(queries).sum()
    trim_to_shared(queries, presence_bits(donors, np.arange(130)))
    np.testing.assert_array_equal(queries, expected)


@pytest.mark.parametrize("method", ["knn", "rough_set", "grey", "dcor_order"])
def test_an_outlier_does_not_blur_the_other_rows(method):
    """On unit scale these rows are closer together than float32 can tell."""
    x = np.append(np.arange(200) ** 1.1 + 0.5, -1e12)
    frame = pd.DataFrame({"x": x, "y": x + 0.25})
    frame.loc[150, "y"] = np.nan
    filled = getattr(frame.fill, method)(n_neighbors=1, rules=False)
    assert filled["y"][150] == frame["y"][149]


@pytest.mark.parametrize(
    "method", ["knn", "rough_set", "grey", "kmeans_maxdist", "dcor_order", "covering"]
)
@pytest.mark.parametrize(
    ("factor", "shift"), [(1e-150, 0), (1e150, 0), (1e-200, 0), (1e200, 0), (1, 1e9)]
)
def test_the_units_of_a_column_change_no_other(method, factor, shift):
    frame = pd.DataFrame(gappy(80, rate=0.1).T)
    kinds = dict.fromkeys(frame, "numeric")
    rescaled = frame.copy()
    rescaled[0] = frame[0] * factor + shift
    before, after = (getattr(table.fill, method)(kinds=kinds) for table in (frame, rescaled))
    after[0] = (after[0] - shift) / factor
    pd.testing.assert_frame_equal(after, before, rtol=0, atol=1e-6)
