"""How much each column tells of the class: the three measures of the grey paper."""

import numpy as np

from ..arrays import Array
from ..choices import Importance
from ..kernels.groups import group_ranges
from ..table import Table

N_BINS = 5
MIN_COMPLETE_ROWS = 2  # per class


def column_importance(table: Table, complete: Array, measure: Importance) -> Array:
    """How well each column tells the classes apart, by the chosen measure.

    It is measured on the `complete` rows, unless a class has too few of them.
    """
    classes = np.zeros(table.n_rows, np.int32) if table.classes is None else table.classes
    usable = classes >= 0
    if (
        np.bincount(classes[usable & complete], minlength=table.n_classes).min()
        >= MIN_COMPLETE_ROWS
    ):
        usable &= complete
    rows = np.flatnonzero(usable)
    if measure == "range":
        return _exclusive_ranges(table, rows, classes[rows])
    codes = [_binned(table, column, rows) for column in range(table.n_columns)]
    if measure == "dependency":
        return _dependency_drops(codes, classes[rows])
    return np.array([_mutual_information(column, classes[rows]) for column in codes])


def _distinct(a: Array, b: Array) -> tuple[Array, Array, Array]:
    """The distinct pairs of two arrays of codes, and how often each occurs."""
    width = int(b.max(initial=0)) + 1
    pairs, counts = np.unique(a.astype(np.int64) * width + b, return_counts=True)
    return pairs // width, pairs % width, counts


def _exclusive_ranges(table: Table, rows: Array, classes: Array) -> Array:
    """The share of each class's range, or levels, that no other class has, summed over classes."""
    if table.n_classes == 1:
        return np.ones(table.n_columns)
    ranges = group_ranges(table.values, rows, classes, table.n_classes)
    importance = np.zeros(table.n_columns)
    for column, (low, high) in enumerate(ranges.transpose(2, 1, 0)):
        if table.nominal[column]:
            values = table.values[column, rows]
            known = ~np.isnan(values)
            owner, level, _ = _distinct(classes[known], values[known].astype(np.int64))
            alone = np.bincount(level)[level] == 1
            importance[column] = (alone / np.bincount(owner)[owner]).sum()
        else:
            importance[column] = _exclusive_share(low[~np.isnan(low)], high[~np.isnan(low)])
    return importance


def _exclusive_share(low: Array, high: Array) -> float:
    """The sum, over intervals, of the share of each that no other overlaps."""
    starts, stops, edges = np.sort(low), np.sort(high), np.sort(np.concatenate((low, high)))
    # Between each two edges: how many intervals lie there, and the length so far with just one.
    depth = starts.searchsorted(edges[:-1], "right") - stops.searchsorted(edges[:-1], "right")
    alone_before = np.concatenate(([0], np.cumsum((edges[1:] - edges[:-1]) * (depth == 1))))
    alone = alone_before[edges.searchsorted(high)] - alone_before[edges.searchsorted(low)]
    point_alone = starts.searchsorted(low, "right") - stops.searchsorted(low, "left") == 1
    return float(np.divide(alone, high - low, out=point_alone * 1.0, where=high > low).sum())


def _binned(table: Table, column: int, rows: Array) -> Array:
    """Levels or quantile bins, counted from 1; 0 is a gap."""
    values = table.values[column, rows]
    known = ~np.isnan(values)
    codes = np.zeros(len(rows), np.int64)
    if table.n_levels[column]:
        codes[known] = values[known] + 1
    elif known.any():
        edges = np.quantile(values[known], np.arange(1, N_BINS) / N_BINS)
        codes[known] = edges.searchsorted(values[known]) + 1
    return codes


def _dependency_drops(codes: list[Array], classes: Array) -> Array:
    """The drop, without each column, in the share of rows whose cells settle their class."""
    # A row's key is the sum of a random number per cell, so leaving a column out is a subtraction.
    random = np.random.default_rng(0)
    salts = [
        random.integers(2**64, size=column.max(initial=0) + 1, dtype=np.uint64) for column in codes
    ]
    keys = np.zeros(len(classes), np.uint64)
    for salt, column in zip(salts, codes, strict=True):
        keys += salt[column]

    def degree(keys: Array) -> float:
        cell, _, counts = _distinct(np.unique(keys, return_inverse=True)[1], classes)
        return float(counts[np.bincount(cell)[cell] == 1].sum() / len(classes))

    full = degree(keys)
    return np.array([full - degree(keys - s[c]) for s, c in zip(salts, codes, strict=True)])


def _mutual_information(codes: Array, classes: Array) -> float:
    """In nats, over the rows that have the column."""
    from sklearn.metrics import mutual_info_score  # slow to import, and seldom needed

    observed = codes > 0
    return float(mutual_info_score(codes[observed], classes[observed])) if observed.any() else 0.0
