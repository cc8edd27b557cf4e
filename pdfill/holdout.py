"""Hiding observed cells, and scoring the fills of them."""

from typing import NamedTuple

import numpy as np

from .errors import FillError
from .kernels.jit import Array

MECHANISMS = ("random", "dependent", "patterns")


def hide(
    values: Array, columns: Array, rate: float, mechanism: str, random: np.random.Generator
) -> Array:
    """A mask over `values[column, row]`: about `rate` of the observed cells of `columns`.

    Every column keeps at least one observed cell.
    """
    observed = ~np.isnan(values)
    hidden = np.zeros(values.shape, bool)
    if mechanism == "patterns":
        hidden[columns] = _copied_patterns(~observed[columns], rate, random)
    else:
        for column in columns:
            chance = rate if mechanism == "random" else _chances(values, column, rate, random)
            hidden[column] = random.random(values.shape[1]) < chance
    hidden &= observed
    emptied = np.flatnonzero((hidden == observed).all(1))
    hidden[emptied, observed[emptied].argmax(1)] = False
    return hidden


def _chances(values: Array, column: int, rate: float, random: np.random.Generator) -> Array:
    """Chances that rise or fall evenly with the rank of another column, and average `rate`."""
    if len(values) < 2:
        raise FillError("mechanism='dependent' needs a second column. Pass mechanism='random'.")
    driver = values[(column + random.integers(1, len(values))) % len(values)]
    ordered = np.sort(driver[~np.isnan(driver)])
    ranks = (ordered.searchsorted(driver, "left") + ordered.searchsorted(driver, "right")) / 2
    slope = np.where(np.isnan(driver), 0, 2 * ranks / len(ordered) - 1) * random.choice([-1, 1])
    return np.asarray(rate + min(rate, 1 - rate) * slope)


def _copied_patterns(gaps: Array, rate: float, random: np.random.Generator) -> Array:
    """Rows take the gaps of other rows: as many rows as `rate` calls for, up to all of them."""
    incomplete = np.flatnonzero(gaps.any(0))
    if not len(incomplete):
        raise FillError(
            "mechanism='patterns' copies the frame's own gaps, and the columns to score have none. "
            "Pass mechanism='random'."
        )
    copied = gaps[:, random.choice(incomplete, gaps.shape[1])]
    concerned = ~gaps[gaps.any(1)]
    share = rate * concerned.sum() / max(1, (copied & ~gaps).sum())
    return np.asarray(copied & (random.random(gaps.shape[1]) < share))


class Score(NamedTuple):
    """Of one column's fills."""

    loss: float  # RMSE over the standard deviation, or the share of wrong levels
    spread: float  # the fills' standard deviation, or its like for levels


def score(truth: Array, fills: Array, deviation: float, *, voted: bool) -> Score:
    if voted:
        shares = np.unique(fills, return_counts=True)[1] / len(fills)
        return Score(float(np.mean(fills != truth)), float(np.sqrt(abs(1 - shares @ shares))))
    unit = deviation or 1.0
    return Score(float(np.sqrt(np.mean(((fills - truth) / unit) ** 2))), float(fills.std() / unit))
