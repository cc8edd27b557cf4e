"""Lays donors out for searching: float32 blocks, column by column, group by group."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, sort_by_group
from .distance import WIDTH, Metric, to_unit
from .jit import kernel
from .ordering import order_by_similarity
from .search_tree import Tree, build_tree, no_tree
from .work import in_chunks


class Index(NamedTuple):
    """Donors in blocks of WIDTH. A donor's position is `block * WIDTH + lane`."""

    features: Array  # [column, row]: what distances are measured on
    values: Array  # [voted column, row]: what donors give, NaN where they have nothing
    rows: Array  # the row at each position of the blocks, -1 for padding
    starts: Array  # each group's first position
    stops: Array
    points: Array  # [block, column, lane]: the features on unit scale
    offers: Array  # [block, voted column, lane]: whether the donor has a value to give
    group_offers: Array  # [group, voted column]: whether any donor of the group has one
    distance_offsets: Array  # by position, or empty: added to the root of a donor's distance
    tree: Tree
    exact: bool


@kernel
def _pack(index: Index, metric: Metric, groups: Array, start: int, stop: int) -> None:
    """Copy columns `start:stop` into the blocks, each whole so that it stays in the cache."""
    for column in range(start, min(stop, len(metric.scale))):
        for block in range(len(index.points)):
            features, points = index.features[column], index.points[block, column]
            for lane, row in enumerate(index.rows[block * WIDTH : (block + 1) * WIDTH]):
                points[lane] = to_unit(metric, column, features[row]) if row >= 0 else np.nan
    for column in range(start, min(stop, len(index.values))):
        for block in range(len(index.points)):
            values, offers = index.values[column], index.offers[block, column]
            for lane, row in enumerate(index.rows[block * WIDTH : (block + 1) * WIDTH]):
                offers[lane] = row >= 0 and not np.isnan(values[row])
                group = groups[block * WIDTH + lane]
                if not index.group_offers[group, column] and offers[lane]:
                    index.group_offers[group, column] = True


def build_index(
    features: Array,
    values: Array,
    metric: Metric,
    rows: Array,
    groups: Array,
    n_groups: int,
    *,
    exact: bool,
    tree_above: float,
    distance_offsets: Array | None = None,
) -> Index:
    """Index `rows`, which belong to `groups`. A group over `tree_above` rows gets a tree."""
    if n_groups > 1:
        order, bounds = sort_by_group(groups, n_groups)
        rows = rows[order]
    else:
        bounds = np.array([0, len(rows)])
    sizes = np.diff(bounds)
    large = sizes > tree_above
    if large.any():
        # With a profile per group, each is arranged by its own weights.
        profiles = np.arange(n_groups) if len(metric.weights) == n_groups else np.zeros_like(sizes)
        nodes = np.column_stack((bounds[:-1], bounds[1:], profiles))[large]
        rows = rows[order_by_similarity(features, metric, rows, nodes)]

    # Groups with a tree come first and take whole blocks. The rest share blocks.
    room = np.where(large, (sizes + WIDTH - 1) // WIDTH * WIDTH, sizes)
    layout = np.argsort(~large, kind="stable")
    starts = np.empty_like(room)
    starts[layout] = np.cumsum(room[layout]) - room[layout]
    n_blocks = (int(room.sum()) + WIDTH - 1) // WIDTH
    positions = np.arange(len(rows)) + np.repeat(starts - bounds[:-1], sizes)
    row_at, group_at = np.full(n_blocks * WIDTH, -1, np.int32), np.zeros(n_blocks * WIDTH, np.int32)
    row_at[positions], group_at[positions] = rows, np.repeat(np.arange(n_groups), sizes)
    offsets = np.empty(0) if distance_offsets is None else distance_offsets[row_at]
    index = Index(
        features,
        values,
        row_at,
        starts,
        starts + sizes,
        np.empty((n_blocks, len(metric.scale), WIDTH), np.float32),
        np.empty((n_blocks, len(values), WIDTH), bool),
        np.zeros((n_groups, len(values)), bool),
        offsets.astype(np.float32),
        no_tree(n_groups),
        exact,
    )
    in_chunks(
        "indexing",
        lambda start, stop: _pack(index, metric, group_at, start, stop),
        max(len(metric.scale), len(values)),
        3 * len(row_at),
    )
    if not large.any():
        return index
    first = starts // WIDTH
    last = first + np.where(large, room // WIDTH, 0)
    return index._replace(tree=build_tree(index.points, index.offers, metric, first, last))
