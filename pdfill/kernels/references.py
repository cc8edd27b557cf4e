"""Prepares queries on a few columns: drops repeats, and columns that no donor has together."""

import numpy as np

from ..arrays import Array
from .jit import kernel
from .work import in_chunks


def distinct_keys(queries: Array) -> tuple[Array, Array]:
    """The distinct queries of `[column, query]`, and which of them each query is."""
    bits = np.where(np.isnan(queries), np.inf, queries).view(np.int64)
    order = np.lexsort(bits)
    ordered, first = bits[:, order], np.ones(len(order), bool)
    first[1:] = (ordered[:, 1:] != ordered[:, :-1]).any(0)
    key_of = np.empty(len(order), np.intp)
    key_of[order] = np.cumsum(first) - 1
    return queries.take(order[first], axis=1), key_of


def presence_bits(features: Array, rows: Array) -> Array:
    """`[word, column]`: one bit per donor, set where it has the column."""
    present = np.zeros((len(features), (len(rows) + 63) // 64 * 64), bool)
    for column, values in enumerate(features):
        present[column, : len(rows)] = ~np.isnan(values[rows])
    return np.ascontiguousarray(np.packbits(present, axis=1).view(np.uint64).T)


@kernel
def _trim(queries: Array, bits: Array, start: int, stop: int) -> None:
    n_columns = len(queries)
    for query in range(start, stop):
        reach = 0
        for word in range(len(bits)):
            donors, column = ~np.uint64(0), 0
            while column < n_columns:
                if not np.isnan(queries[column, query]):
                    donors &= bits[word, column]
                    if donors == 0:
                        break
                column += 1
            reach = max(reach, column)
            if reach == n_columns:
                break
        for column in range(reach, n_columns):
            queries[column, query] = np.nan


def trim_to_shared(queries: Array, bits: Array) -> None:
    """Blank each query's last columns until some donor has all that remain."""
    cost = len(queries) * (2 + len(bits) / 8)
    in_chunks("searching", lambda a, b: _trim(queries, bits, a, b), queries.shape[1], cost)
