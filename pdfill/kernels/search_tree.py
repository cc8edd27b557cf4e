"""The tree by which approximate search picks the blocks of donors to visit.

A run of BRANCH blocks is a branch. A query ranks the branches by their centroids, and then the
blocks of the nearest branches by theirs. A nominal column counts as a one-hot vector, with its
levels folded into a few dimensions.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from .distance import WIDTH, Metric, Query
from .jit import INF, ZERO, helper, inlined, kernel
from .work import in_chunks

BRANCH = 32
BRANCHES_RANKED = 12
LEVEL_DIMENSIONS = 16  # a power of two


class Layer(NamedTuple):
    """The nodes at one depth of the tree: blocks or branches."""

    centroids: Array  # [dimension, node]; for a nominal column, the distance to each level
    offers: Array  # [voted column, node]: some row of the node has a value to give


class Tree(NamedTuple):
    dimensions: Array  # where each column's dimensions start
    blocks: Layer
    branches: Layer
    branch_blocks: Array  # [branch]: its first block and the one past its last
    group_branches: Array  # where each group's branches start; a small group has none


def dimension_starts(metric: Metric) -> Array:
    return np.concatenate(([0], np.cumsum(np.where(metric.nominal, LEVEL_DIMENSIONS, 1))))


@inlined
def level_dimension(code: float) -> int:
    return int(code) & (LEVEL_DIMENSIONS - 1)


@kernel
def _sum_blocks(
    points: Array, nominal: Array, dimensions: Array, totals: Array, counts: Array
) -> None:
    for block in range(len(points)):
        for column in range(len(nominal)):
            dimension, total, count = dimensions[column], 0.0, 0
            for lane in range(WIDTH):
                value = points[block, column, lane]
                if nominal[column] and value == value:
                    totals[block, dimension + level_dimension(value)] += 1
                total += value if value == value else 0.0
                count += value == value
            counts[block, column] = count
            if not nominal[column]:
                totals[block, dimension] = total


def _layer(totals: Array, counts: Array, offers: Array, nominal: Array, dimensions: Array) -> Layer:
    """Nodes, from their sums. One that lacks a column takes the mean of all."""
    widths = np.diff(dimensions)
    counts = np.repeat(counts, widths, axis=1)
    overall = totals.sum(0) / np.maximum(counts.sum(0), 1)
    means = np.where(counts > 0, totals / np.maximum(counts, 1), overall)
    lengths = np.repeat(np.add.reduceat(means**2, dimensions[:-1], axis=1), widths, axis=1)
    centroids = np.where(np.repeat(nominal, widths), (1 + lengths) / 2 - means, means)
    return Layer(np.ascontiguousarray(centroids.T, np.float32), np.ascontiguousarray(offers.T))


def no_tree(n_groups: int) -> Tree:
    layer = Layer(np.empty((0, 0), np.float32), np.empty((0, 0), bool))
    nothing = np.empty(0, np.int64)
    return Tree(nothing, layer, layer, nothing.reshape(0, 2), np.zeros(n_groups + 1, np.int64))


def build_tree(points: Array, offers: Array, metric: Metric, first: Array, last: Array) -> Tree:
    """The tree over blocks `first[group]:last[group]`, which `order_by_similarity` arranged."""
    dimensions = dimension_starts(metric)
    totals, counts = np.zeros((len(points), dimensions[-1])), np.zeros(points.shape[:2])

    def add_up(start: int, stop: int) -> None:
        part = slice(start, stop)
        _sum_blocks(points[part], metric.nominal, dimensions, totals[part], counts[part])

    in_chunks("indexing", add_up, len(points), points[0].size)
    n_branches = (last - first + BRANCH - 1) // BRANCH
    group_branches = np.concatenate(([0], np.cumsum(n_branches)))
    group = np.repeat(np.arange(len(first)), n_branches)
    starts = first[group] + (np.arange(len(group)) - group_branches[group]) * BRANCH
    stops = np.minimum(starts + BRANCH, last[group])

    def by_branch(by_block: Array) -> Array:
        running = np.concatenate((np.zeros((1, by_block.shape[1])), by_block)).cumsum(0)
        return running[stops] - running[starts]

    offered = np.asarray(offers.any(2))
    return Tree(
        dimensions,
        _layer(totals, counts, offered, metric.nominal, dimensions),
        _layer(
            by_branch(totals), by_branch(counts), by_branch(offered) > 0, metric.nominal, dimensions
        ),
        np.column_stack((starts, stops)),
        group_branches,
    )


@inlined
def insert(keys: Array, items: Array, key: float | np.float32, item: int) -> None:
    """Put (key, item) into a list sorted by both, in place of its last entry."""
    place = len(keys) - 1
    while place > 0 and (
        keys[place - 1] > key or (keys[place - 1] == key and items[place - 1] > item)
    ):
        keys[place], items[place] = keys[place - 1], items[place - 1]
        place -= 1
    keys[place], items[place] = key, item


@inlined
def clear(keys: Array, items: Array) -> None:
    for i in range(len(keys)):
        keys[i], items[i] = INF, -1


@inlined
def _rank_nodes(
    layer: Layer,
    start: int,
    stop: int,
    query: Query,
    size: int,
    nominal: Array,
    dimensions: Array,
    needed: int,
    keys: Array,
    nodes: Array,
) -> None:
    """Merge nodes `start:stop` into the sorted list of the nearest."""
    for first in range(start, stop, WIDTH):
        count = min(WIDTH, stop - first)
        distances = query.distances
        for lane in range(count):
            distances[lane] = ZERO
        for i in range(size):
            column, value, weight = query.columns[i], query.unit[i], np.float32(query.weights[i])
            if nominal[column]:
                centroids = layer.centroids[dimensions[column] + level_dimension(value), first:]
                for lane in range(count):
                    distances[lane] += weight * centroids[lane]
            else:
                centroids = layer.centroids[dimensions[column], first:]
                for lane in range(count):
                    distances[lane] += weight * (centroids[lane] - value) ** 2
        for lane in range(count):
            if distances[lane] < keys[-1] and (needed < 0 or layer.offers[needed, first + lane]):
                insert(keys, nodes, distances[lane], first + lane)


@helper
def rank_blocks(
    tree: Tree,
    group: int,
    query: Query,
    size: int,
    nominal: Array,
    needed: int,
    keys: Array,
    nodes: Array,
) -> None:
    """Find the nearest blocks, among those that offer column `needed` unless that is -1.

    `nodes` receives BRANCHES_RANKED branches, then the blocks; -1 where there are too few.
    """
    clear(keys, nodes)
    branches, blocks = nodes[:BRANCHES_RANKED], nodes[BRANCHES_RANKED:]
    # One loop ranks the branches (turn -1) and their blocks, so _rank_nodes is compiled once.
    for turn in range(-1, BRANCHES_RANKED):
        if turn < 0:
            layer, best, nearest = tree.branches, keys[:BRANCHES_RANKED], branches
            start, stop = tree.group_branches[group], tree.group_branches[group + 1]
        elif branches[turn] >= 0:
            layer, best, nearest = tree.blocks, keys[BRANCHES_RANKED:], blocks
            start, stop = tree.branch_blocks[branches[turn]]
        else:
            break
        _rank_nodes(
            layer, start, stop, query, size, nominal, tree.dimensions, needed, best, nearest
        )
