"""Székely's distance correlation between all columns, each pair on the rows that have both."""

import numpy as np

from ..arrays import Array
from .jit import summing_kernel
from .work import in_chunks


@summing_kernel
def _add_rows(
    values: Array,
    present: Array,
    nominal: Array,
    start: int,
    stop: int,
    distances: Array,
    sums: Array,
) -> None:
    """Add the terms of rows `start:stop`. `sums[:, x, y]` concerns x on the rows that have y.

    `distance_correlations` names the six sums where it unpacks them.
    """
    n_columns, n_rows = values.shape
    for row in range(start, stop):
        for x in range(n_columns):
            value, column, to_others = values[x, row], values[x], distances[x]
            for other in range(n_rows):
                distance = abs(column[other] - value)
                distance = min(distance, 1.0) if nominal[x] and distance > 0 else distance
                to_others[other] = distance if distance == distance else 0.0
        for x in range(n_columns):
            if np.isnan(values[x, row]):
                continue
            for y in range(x + 1):
                if np.isnan(values[y, row]):
                    continue
                a, b, has_a, has_b = distances[x], distances[y], present[x], present[y]
                product = sum_a = sum_b = square_a = square_b = 0.0
                for other in range(n_rows):
                    shared_a, shared_b = a[other] * has_b[other], b[other] * has_a[other]
                    product += shared_a * shared_b
                    sum_a += shared_a
                    sum_b += shared_b
                    square_a += shared_a * shared_a
                    square_b += shared_b * shared_b
                for p, q, total, square in ((x, y, sum_a, square_a), (y, x, sum_b, square_b)):
                    share = 0.5 if x == y else 1.0
                    sums[0, p, q] += share
                    sums[1, p, q] += share * total
                    sums[2, p, q] += share * product
                    sums[3, p, q] += share * sum_a * sum_b
                    sums[4, p, q] += share * square
                    sums[5, p, q] += share * total * total


def distance_correlations(values: Array, nominal: Array) -> Array:
    """The biased statistic, with the root, for `values[column, row]`; 0 where it is undefined."""
    values = np.ascontiguousarray(values)
    present = (~np.isnan(values)).astype(np.float64)
    n_columns, n_rows = values.shape
    n_parts = 8 if n_columns <= 200 else 2  # each part keeps its own sums
    sums = np.zeros((n_parts, 6, n_columns, n_columns))
    row_ns = n_rows * n_columns * (n_columns + 8) * 0.07
    step = max(1, int(1e8 / max(row_ns, 1))) * n_parts

    for first in range(0, n_rows, step):
        edges = np.linspace(first, min(first + step, n_rows), n_parts + 1).astype(int)

        def task(start: int, stop: int, edges: Array = edges) -> None:
            for part in range(start, stop):
                rows = edges[part], edges[part + 1]
                _add_rows(values, present, nominal, *rows, np.empty(values.shape), sums[part])

        in_chunks("correlating", task, n_parts, row_ns * (edges[1] - edges[0]))

    count, total, product, totals_product, square, totals_square = sums.sum(0)
    count = np.maximum(count, 1)
    covariance = product - 2 * totals_product / count + total * total.T / count**2
    variance = np.maximum(square - 2 * totals_square / count + (total / count) ** 2, 0)
    spread = np.sqrt(variance * variance.T)
    ratio = np.divide(covariance, spread, out=np.zeros_like(spread), where=spread > 0)
    return np.sqrt(ratio.clip(0, 1))
