"""Lays donors out for searching: float32 blocks, column by column, group by group."""

from typing import NamedTuple

import numpy as np

from .distance import WIDTH, Metric, to_unit
from .jit import Array, kernel
from .tree import Tree, build_tree, no_tree, order_by_similarity
from .vote import sort_by_group
from .work import in_chunks


class Index(NamedTuple):
    features: Array  # [column, row]: what distances are measured on
    values: Array  # [voted column, row]: what donors give, NaN where they have nothing
    rows: Array  # the row at each position of the blocks, -1 for padding
    starts: Array  # each group's first position
    stops: Array
    points: Array  # [block, column, lane]
    offers: Array  # [block, voted column, lane]
    group_offers: Array  # [group, voted column]
    handicaps: Array  # by position, or empty: added to the root of a donor's distance
    tree: Tree
    exact: bool


@kernel
def _pack(index: Index, metric: Metric, groups: Array, start: int, stop: int) -> None:
    """Columns `start:stop`, each whole, so that it stays in the cache while its rows are picked."""
    for column in range(start, stop):
        for block in range(len(index.points) if column < len(metric.scale) else 0):
            features, points = index.features[column], index.points[block, column]
            for lane, row in enumerate(index.rows[block * WIDTH : (block + 1) * WIDTH]):
                points[lane] = to_unit(metric, column, features[row]) if row >= 0 else np.nan
        for block in range(len(index.points) if column < len(index.values) else 0):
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
    handicaps: Array | None = None,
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
        profiles = np.arange(n_groups) * (len(metric.weights) == n_groups)
        nodes = np.column_stack((bounds[:-1], bounds[1:], profiles))[large]
        rows = rows[order_by_similarity(features, metric, rows, nodes)]

    # Groups with a tree come first and take whole blocks. The rest share blocks.
    room = np.where(large, -(-sizes // WIDTH) * WIDTH, sizes)
    starts = np.where(large, np.cumsum(room * large), room @ large + np.cumsum(room * ~large))
    starts -= room
    n_blocks = -(-int(room.sum()) // WIDTH)
    positions = np.arange(len(rows)) + np.repeat(starts - bounds[:-1], sizes)
    row_at, group_at = np.full(n_blocks * WIDTH, -1, np.int32), np.zeros(n_blocks * WIDTH, np.int32)
    row_at[positions], group_at[positions] = rows, np.repeat(np.arange(n_groups), sizes)
    index = Index(
        features,
        values,
        row_at,
        starts,
        starts + sizes,
        np.empty((n_blocks, len(metric.scale), WIDTH), np.float32),
        np.empty((n_blocks, len(values), WIDTH), bool),
        np.zeros((n_groups, len(values)), bool),
        np.empty(0, np.float32) if handicaps is None else handicaps[row_at].astype(np.float32),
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
    last = first + large * (room // WIDTH)
    return index._replace(tree=build_tree(index.points, index.offers, metric, first, last))
