"""Hides observed cells, and scores the fills of them. `compare` and `auto` both measure by it."""

from collections.abc import Callable, Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from .arrays import Array
from .errors import FillError

Random = np.random.Generator
MIN_CELLS_FOR_FOLDS = 3


def draw_masks(
    values: Array, columns: Array, rate: float, mechanism: str, random: Random
) -> Iterator[Array]:
    """Endless masks over `values[column, row]`, each on about `rate` of the cells of `columns`.

    A mask hides only observed cells, and never the last one of a column.
    """
    observed = ~np.isnan(values)
    for chosen in _MECHANISMS[mechanism](values, columns, rate, random):
        hidden = np.zeros(values.shape, bool)
        hidden[columns] = chosen
        hidden &= observed
        emptied = np.flatnonzero((hidden == observed).all(axis=1))
        hidden[emptied, observed[emptied].argmax(axis=1)] = False
        yield hidden


def _at_random(values: Array, columns: Array, rate: float, random: Random) -> Iterator[Array]:
    while True:
        yield random.random((len(columns), values.shape[1])) < rate


def _in_folds(values: Array, columns: Array, rate: float, random: Random) -> Iterator[Array]:
    """At random too, but no cell is hidden twice."""
    folds = np.full((len(columns), values.shape[1]), -1, np.int16)
    for fold_of_row, column in zip(folds, columns, strict=True):
        observed = random.permutation(np.flatnonzero(~np.isnan(values[column])))
        if len(observed) >= MIN_CELLS_FOR_FOLDS:
            fold_of_row[observed] = np.arange(len(observed)) // np.ceil(rate * len(observed))
    for fold in count():
        yield folds == fold


def _dependent(values: Array, columns: Array, rate: float, random: Random) -> Iterator[Array]:
    """With a chance that rises or falls evenly with the rank of another column."""
    n_columns, n_rows = values.shape
    if n_columns < 2:
        raise FillError("mechanism='dependent' needs a second column. Pass mechanism='random'.")
    while True:
        chosen = np.empty((len(columns), n_rows), bool)
        for mask, column in zip(chosen, columns, strict=True):
            driver = values[(column + random.integers(1, n_columns)) % n_columns]
            slope = _centred_ranks(driver) * random.choice([-1, 1])
            mask[:] = random.random(n_rows) < rate + min(rate, 1 - rate) * slope
        yield chosen


def _centred_ranks(values: Array) -> Array:
    """Ranks from -1 to 1, and 0 for a gap."""
    ordered = np.sort(values[~np.isnan(values)])
    ranks = (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / 2
    return np.where(np.isnan(values), 0, 2 * ranks / len(ordered) - 1)


def _in_patterns(values: Array, columns: Array, rate: float, random: Random) -> Iterator[Array]:
    """Rows take the gaps of other rows: as many rows as `rate` calls for, up to all of them."""
    gaps = np.isnan(values[columns])
    incomplete, n_rows = np.flatnonzero(gaps.any(axis=0)), values.shape[1]
    if not len(incomplete):
        raise FillError(
            "mechanism='patterns' copies the frame's own gaps, and the columns to score have none. "
            "Pass mechanism='random'."
        )
    n_to_hide = rate * np.count_nonzero(~gaps[gaps.any(axis=1)])
    while True:
        copied = gaps[:, random.choice(incomplete, n_rows)]
        share_of_rows = n_to_hide / max(1, int(np.count_nonzero(copied & ~gaps)))
        yield copied & (random.random(n_rows) < share_of_rows)


_MECHANISMS: dict[str, Callable[[Array, Array, float, Random], Iterator[Array]]] = {
    "random": _at_random,
    "folds": _in_folds,
    "dependent": _dependent,
    "patterns": _in_patterns,
}


class Score(NamedTuple):
    """How one column's hidden cells were filled. A loss is an RMSE, or a share of wrong levels."""

    loss: float
    baseline_loss: float  # of the mean or mode
    spread: float  # the fills' standard deviation, or for levels the root of their Gini impurity
    true_spread: float


def score(truth: Array, fills: Array, baseline: Array, unit: float, *, has_levels: bool) -> Score:
    """Score `fills` beside the `baseline` ones. A quantity's figures are divided by `unit`."""
    unit = unit or 1.0

    def loss(guesses: Array) -> float:
        if has_levels:
            return float(np.mean(guesses != truth))
        return float(np.sqrt(np.mean(((guesses - truth) / unit) ** 2)))

    def spread(cells: Array) -> float:
        if has_levels:
            shares = np.unique(cells, return_counts=True)[1] / len(cells)
            return float(np.sqrt(abs(1 - shares @ shares)))
        return float(cells.std() / unit)

    return Score(loss(fills), loss(baseline), spread(fills), spread(truth))
