"""Orders donors so that each block holds similar rows, and ranks blocks for a query.

Rows are split at the median of their main principal direction, again and again. A run of
BRANCH blocks is a branch; a query ranks the branches' centroids, then the best branches' blocks'.
A nominal column counts as a one-hot vector, its levels folded into a few dimensions.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from .distance import WIDTH, Metric, Query, to_unit
from .jit import INF, ONE, ZERO, helper, inlined, kernel, summing_helper
from .work import in_chunks

BRANCH = 32
BRANCHES_RANKED = 12
LEVEL_DIMENSIONS = 16  # a power of two
SUBTREE_ROWS = 16_384
DIRECTION_SAMPLE = 96
DIRECTION_ROUNDS = 3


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
def _level_dimension(code: float) -> int:
    return int(code) & (LEVEL_DIMENSIONS - 1)


@kernel
def _embed(values: Array, metric: Metric, rows: Array, points: Array) -> None:
    for i in range(len(rows)):
        for column in range(points.shape[1]):
            points[i, column] = to_unit(metric, column, values[column, rows[i]])


@summing_helper
def _project(
    point: Array, nominal: Array, dimensions: Array, mean: Array, direction: Array
) -> float:
    """A row's place along a direction. A gap counts as the node's mean."""
    total = ZERO
    if len(mean) == len(point):
        for column in range(len(point)):
            term = (point[column] - mean[column]) * direction[column]
            total += term if term == term else ZERO
        return total  # type: ignore[return-value]
    for column in range(len(point)):
        value, dimension = point[column], dimensions[column]
        if value == value:
            if nominal[column]:
                total += direction[dimension + _level_dimension(value)]
            else:
                total += (value - mean[dimension]) * direction[dimension]
    return total  # type: ignore[return-value]


@helper
def _accumulate(point: Array, nominal: Array, dimensions: Array, by: float, sums: Array) -> None:
    """Add `by` times a row to `sums[0]`, and `by` to `sums[1]` wherever the row has a value."""
    weight, totals, counts = np.float32(by), sums[0], sums[1]
    if len(totals) == len(point):
        for column in range(len(point)):
            value = point[column]
            totals[column] += weight * value if value == value else ZERO
            counts[column] += weight if value == value else ZERO
        return
    for column in range(len(point)):
        value, dimension = point[column], dimensions[column]
        if value == value:
            counts[dimension] += weight
            if nominal[column]:
                totals[dimension + _level_dimension(value)] += weight
            else:
                totals[dimension] += weight * value


@helper
def _find_direction(
    points: Array, sample: Array, nominal: Array, dimensions: Array, weights: Array, space: Array
) -> None:
    """Put the sample's mean in `space[2]`, and its main principal direction in `space[3]`.

    Turn 0 finds the mean, turn 1 starts from an arbitrary mix of rows, and the later turns are
    power iterations.
    """
    sums, mean, direction = space[:2], space[2], space[3]
    for turn in range(DIRECTION_ROUNDS + 2):
        for dimension in range(len(mean)):
            sums[0, dimension] = sums[1, dimension] = ZERO
        for i in range(len(sample)):
            point = points[sample[i]]
            if turn == 0:
                by = 1.0
            elif turn == 1:
                by = (i * 0.618034) % 1.0 - 0.5
            else:
                by = _project(point, nominal, dimensions, mean, direction)
            _accumulate(point, nominal, dimensions, by, sums)
        largest = 1e-30
        for column in range(len(nominal)):
            first, last = dimensions[column], dimensions[column + 1]
            weight = weights[column] / 2 if nominal[column] else weights[column]
            centre = 0.0
            for dimension in range(first, last):
                if turn == 0:
                    mean[dimension] = sums[0, dimension] / max(sums[1, first], ONE)
                direction[dimension] = weight * (
                    sums[0, dimension] - sums[1, first] * mean[dimension]
                )
                centre += direction[dimension] * mean[dimension] if nominal[column] else 0.0
            for dimension in range(first, last):
                direction[dimension] -= centre
                largest = max(largest, abs(direction[dimension]))
        for dimension in range(len(mean)):
            direction[dimension] /= largest


@helper
def _select(keys: Array, order: Array, middle: int) -> None:
    """Move the `middle` smallest keys, with their rows, to the front."""
    low, high = 0, len(keys)
    while high - low > 1:
        a, b, c = keys[low], keys[(low + high) // 2], keys[high - 1]
        pivot = max(min(a, b), min(max(a, b), c))
        edge = low
        for i in range(low, high):  # no branch to mispredict
            key, row = keys[i], order[i]
            keys[i], order[i] = keys[edge], order[edge]
            keys[edge], order[edge] = key, row
            edge += key < pivot
        if edge == low:  # the pivot is the least key: set its copies aside
            for i in range(low, high):
                if keys[i] == pivot:
                    keys[i], keys[edge] = keys[edge], keys[i]
                    order[i], order[edge] = order[edge], order[i]
                    edge += 1
            if middle <= edge:
                return
        if middle == edge:
            return
        low, high = (low, edge) if middle < edge else (edge, high)


@kernel
def _split(
    points: Array,
    metric: Metric,
    dimensions: Array,
    order: Array,
    keys: Array,
    nodes: Array,
    space: Array,
) -> None:
    """Split each of `nodes`, given as (start, middle, stop, profile)."""
    for node in range(len(nodes)):
        start, middle, stop = nodes[node, 0], nodes[node, 1], nodes[node, 2]
        rows, places = order[start:stop], keys[start:stop]
        sample = rows[:: max(1, len(rows) // (DIRECTION_SAMPLE + len(rows) // 64))]
        weights = metric.weights[nodes[node, 3]]
        _find_direction(points, sample, metric.nominal, dimensions, weights, space)
        mean, direction = space[2], space[3]
        for i in range(len(rows)):
            places[i] = _project(points[rows[i]], metric.nominal, dimensions, mean, direction)
        _select(places, rows, middle - start)


def order_by_similarity(values: Array, metric: Metric, rows: Array, nodes: Array) -> Array:
    """An order of `rows` that rearranges each of `nodes`, given as (start, stop, profile)."""
    n_columns, dimensions = len(metric.scale), dimension_starts(metric)
    points = np.empty((len(rows), n_columns), np.float32)

    def embed(start: int, stop: int) -> None:
        _embed(values, metric, rows[start:stop], points[start:stop])

    in_chunks("indexing", embed, len(rows), n_columns)
    order, keys = np.arange(len(rows), dtype=np.int32), np.empty(len(rows), np.float32)

    def split(splits: Array, first: int, last: int) -> None:
        space = np.empty((4, dimensions[-1]), np.float32)
        _split(points, metric, dimensions, order, keys, splits[first:last], space)

    def split_down(nodes: Array, largest: int) -> Array:
        """Split until no node is over `largest` rows; return the nodes."""
        while (large := nodes[:, 1] - nodes[:, 0] > largest).any():
            start, stop, profile = nodes[large].T
            unit = np.where(stop - start > BRANCH * WIDTH, BRANCH * WIDTH, WIDTH)
            middle = start + (-((start - stop) // unit) // 2) * unit
            splits = np.column_stack((start, middle, stop, profile))
            in_chunks(
                "indexing", partial(split, splits), len(splits), (stop - start).mean() * row_ns
            )
            nodes = np.vstack((nodes[~large], splits[:, [0, 1, 3]], splits[:, 1:]))
        return nodes

    # A subtree that fits in the cache is finished before the next is begun.
    row_ns = 10 + n_columns
    subtrees = split_down(nodes, SUBTREE_ROWS)
    subtree_ns = 7 * row_ns * (subtrees[:, 1] - subtrees[:, 0]).mean()
    in_chunks("indexing", lambda a, b: split_down(subtrees[a:b], WIDTH), len(subtrees), subtree_ns)
    return order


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
                    totals[block, dimension + _level_dimension(value)] += 1
                total += value if value == value else 0.0
                count += value == value
            counts[block, column] = count
            if not nominal[column]:
                totals[block, dimension] = total


def _layer(totals: Array, counts: Array, offers: Array, nominal: Array, dimensions: Array) -> Layer:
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
    n_branches = -((first - last) // BRANCH)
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
                centroids = layer.centroids[dimensions[column] + _level_dimension(value), first:]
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
