"""Measures a few rows against every indexed row: the nearest centre, the farthest row."""

import numpy as np

from ..arrays import Array
from .distance import (
    WIDTH,
    Metric,
    Query,
    load_query,
    measure_block,
    measure_exactly,
    new_query,
    rounding_error,
    widen,
)
from .donors import Donors
from .index import Index
from .jit import INF, kernel
from .work import in_chunks

TILE = 16  # blocks that stay in the cache while every centre passes over them


@kernel
def _nearest(
    index: Index,
    metric: Metric,
    query: Query,
    centres: Array,
    start: int,
    stop: int,
    assignments: Array,
    shortest: Array,
) -> None:
    for tile in range(start, stop, TILE):
        for centre in range(centres.shape[1]):
            size = load_query(query, metric, centres, centre, 0)
            error = rounding_error(query, size, 0.0)
            for block in range(tile, min(tile + TILE, stop)):
                measure_block(query, size, metric, 0.0, index.points[block])
                rows, distances = index.rows[block * WIDTH :], query.distances
                best, assigned = shortest[block * WIDTH :], assignments[block * WIDTH :]
                if index.exact:
                    for lane in range(WIDTH):
                        if distances[lane] <= widen(best[lane], error, False):
                            distances[lane] = measure_exactly(
                                query, size, metric, 0.0, index.features, rows[lane]
                            )
                for lane in range(WIDTH):
                    nearer = distances[lane] < best[lane]
                    best[lane] = distances[lane] if nearer else best[lane]
                    assigned[lane] = centre if nearer else assigned[lane]


def nearest_centre(donors: Donors, centres: Array) -> tuple[Array, Array]:
    """For each indexed row, in order, its nearest centre and the distance; -1 and inf for none."""
    index, metric = donors.index, donors.metric
    assignments, shortest = np.full(len(index.rows), -1, np.int32), np.full(len(index.rows), INF)

    def task(start: int, stop: int) -> None:
        _nearest(index, metric, new_query(metric), centres, start, stop, assignments, shortest)

    in_chunks("clustering", task, len(index.points), centres.size * (40 if index.exact else 8))
    return assignments[: index.stops[0]], shortest[: index.stops[0]]


@kernel
def _farthest_pair(
    index: Index, metric: Metric, query: Query, start: int, stop: int
) -> tuple[float, int, int]:
    best, first, second = -1.0, -1, -1
    for position in range(start, stop):
        size = load_query(query, metric, index.features, index.rows[position], 0)
        error = rounding_error(query, size, 0.0)
        floor = np.float32(max(np.sqrt(max(best, 0.0)) - error, 0.0) ** 2 * (1 - 2e-4))
        for block in range(position // WIDTH, len(index.points)):
            measure_block(query, size, metric, 0.0, index.points[block])
            n_far = np.int32(0)
            for lane in range(WIDTH):
                n_far = np.int32(n_far + (query.distances[lane] >= floor))
            if n_far == 0:
                continue
            for lane in range(WIDTH):
                other = block * WIDTH + lane
                if query.distances[lane] >= floor and other > position:
                    row = index.rows[other]
                    distance = np.float32(
                        measure_exactly(query, size, metric, 0.0, index.features, row)
                    )
                    if distance > best:
                        best, first, second = distance, position, other  # type: ignore[assignment]
    return best, first, second


def farthest_pair(donors: Donors) -> tuple[float, int, int]:
    """The greatest distance between indexed rows (-1 if none share a column), and their places."""
    index, metric = donors.index, donors.metric
    pairs = in_chunks(
        "clustering",
        lambda start, stop: _farthest_pair(index, metric, new_query(metric), start, stop),
        int(index.stops[0]),
        index.points.size * 0.05,
    )
    return max(pairs, key=lambda pair: pair[0])
