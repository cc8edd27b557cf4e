"""Breaks a column into questions of yes or no, and a quantity that is left to draw after them."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Array, scattered
from ...table import Table
from ..bridge.estimates import MIN_PILE, Range
from .terms import Terms

SAMPLE_ROWS = 4000
MAX_FEATURES = 16  # that levels are compared by
MAX_DISTINCT_SHARE = 0.7  # of a column's cells; with more distinct values, any value will do
MAX_DISTINCT = 2000


@dataclass(frozen=True, eq=False)
class Amount:
    """A quantity to draw."""

    range: Range
    zero: float  # as encoded, if the column is always above it; else -inf
    distinct: Array  # if its values repeat, a draw is one of them
    counts: Array


@dataclass(frozen=True, eq=False)
class Question:
    yes_values: Array
    if_yes: "Part"
    if_no: "Part"

    def says_yes(self, values: Array) -> Array:
        if len(self.yes_values) == 1:  # much the commonest case, and ten times as fast
            return np.asarray(values == self.yes_values[0])
        return np.isin(values, self.yes_values)


Part = Question | Amount | float


def parts_of(table: Table, column: int, pilot: Array, predictors: Terms) -> Part:
    """Break a column into the questions of yes or no, and the quantity, by which it is drawn.

    A spike is one question. Levels are halved again and again, like ones staying together.
    `pilot` has the cells of some rows, without gaps.
    """
    values = table.values[column]
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if not len(distinct):
        return 0.0
    if table.nominal[column] and len(distinct) > 2:
        rows = scattered(pilot.shape[1], SAMPLE_ROWS).astype(np.int32)
        features = predictors.take(slice(MAX_FEATURES)).block(pilot, rows)[:-1]
        levels = distinct[:-1].searchsorted(pilot[column, rows])
        centres = _centres(features, levels, len(distinct))
        return _halved(distinct, counts, centres)
    are_levels = bool(table.n_levels[column])
    is_spike = (distinct == 0) & table.has_spike[column]
    if is_spike.any() and len(distinct) > 1:
        return Question(
            np.zeros(1), 0.0, _amount(distinct[~is_spike], counts[~is_spike], 0.0, are_levels)
        )
    return _amount(distinct, counts, table.zeros[column], are_levels)


def _amount(distinct: Array, counts: Array, zero: float, are_levels: bool) -> Part:
    if len(distinct) == 1:
        return float(distinct[0])
    if len(distinct) == 2:
        return Question(distinct[1:], float(distinct[1]), float(distinct[0]))
    repeats = len(distinct) <= min(MAX_DISTINCT, MAX_DISTINCT_SHARE * counts.sum())
    listed = slice(None if repeats else 0)
    is_open = (counts[[0, -1]] < MIN_PILE) & (not are_levels)  # no trend leads to a new level
    ends = Range(distinct[0], distinct[-1], *is_open)
    return Amount(ends, zero, distinct[listed].copy(), 1.0 * counts[listed])


def _centres(features: Array, levels: Array, n_levels: int) -> Array:
    """`[level, direction]`: the mean of each level's rows, in whitened features."""
    centred = features - features.mean(axis=1, keepdims=True)
    variances, directions = np.linalg.eigh(centred @ centred.T / len(levels))
    white = (directions / np.sqrt(np.abs(variances) + 1e-3)).T @ centred
    sums = np.array([np.bincount(levels, values, n_levels) for values in white]).T
    return np.asarray(sums / (1 + np.bincount(levels, minlength=n_levels))[:, None])


def _halved(levels: Array, counts: Array, centres: Array) -> Part:
    """Split levels across the direction in which they differ most, which a regression can see."""
    if len(levels) == 1:
        return float(levels[0])
    offsets = centres - np.average(centres, 0, counts)
    scores = offsets @ np.linalg.eigh((offsets.T * counts) @ offsets)[1][:, -1]
    order = np.argsort(scores, kind="stable")
    n_left, sums = np.cumsum(counts[order])[:-1], np.cumsum((counts * scores)[order])[:-1]
    balance = 1.0 * n_left * (counts.sum() - n_left)
    sides = np.split(order, [1 + np.argmax(sums**2 / balance + 1e-12 * balance)])
    if_yes, if_no = (_halved(levels[side], counts[side], centres[side]) for side in sides)
    return Question(levels[sides[0]], if_yes, if_no)
