"""Orders rows so that each block of the search holds similar ones.

Rows are split at the median of their main principal direction, again and again.
"""

from functools import partial

import numpy as np

from ..arrays import Array
from .distance import WIDTH, Metric, to_unit
from .jit import ONE, ZERO, helper, kernel, summing_helper
from .search_tree import BRANCH, dimension_starts, level_dimension
from .work import in_chunks

SUBTREE_ROWS = 16_384
DIRECTION_SAMPLE = 96
DIRECTION_ROUNDS = 3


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
    if len(mean) == len(point):  # no column is nominal, so this loop can be vectorised
        for column in range(len(point)):
            term = (point[column] - mean[column]) * direction[column]
            total += term if term == term else ZERO
        return total  # type: ignore[return-value]
    for column in range(len(point)):
        value, dimension = point[column], dimensions[column]
        if value == value:
            if nominal[column]:
                total += direction[dimension + level_dimension(value)]
            else:
                total += (value - mean[dimension]) * direction[dimension]
    return total  # type: ignore[return-value]


@helper
def _accumulate(point: Array, nominal: Array, dimensions: Array, by: float, sums: Array) -> None:
    """Add `by` times a row to `sums[0]`, and `by` to `sums[1]` wherever the row has a value."""
    weight, totals, counts = np.float32(by), sums[0], sums[1]
    if len(totals) == len(point):  # no column is nominal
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
                totals[dimension + level_dimension(value)] += weight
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
            n_units = (stop - start + unit - 1) // unit
            middle = start + n_units // 2 * unit  # so that no branch or block is cut in two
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
