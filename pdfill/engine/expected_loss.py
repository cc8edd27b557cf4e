"""Estimates the loss of some fills, from hidden cells that were filled in the same way."""

from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..audit.loss import Loss
from ..columns.circles import distances
from ..columns.column import EncodedColumn
from ..predictions import HiddenCells

MAX_RANGES = 1e50  # keeps a square finite


def losses(column: EncodedColumn, truth: Array, guesses: Array | float) -> Array:
    """Whether each level is wrong, or a quantity's squared error in units of its range."""
    if column.has_levels:
        return 1.0 * (truth != guesses)
    span = column.possible.high - column.possible.low or 1
    return np.minimum(distances(column, truth, guesses) / span, MAX_RANGES) ** 2


def expected_loss(
    column: EncodedColumn, mean_or_mode: float, fills: Array, doubts: Array, tested: HiddenCells
) -> Loss:
    """The loss to expect of the fills, and that of the mean or mode in their place.

    Both start as the means over the hidden cells. They are then corrected for how the real gaps
    differ from those: in how doubtful they are, and in how far their fills lie from the mean.
    """
    own = losses(column, tested.truth, tested.guesses)
    baseline = losses(column, tested.truth, mean_or_mode)
    expected = own.mean() * _doubt_ratio(doubts, tested.doubts, 1 if column.has_levels else 2)
    if column.has_levels:
        expected = min(expected, 1)

    gain = baseline.mean() - own.mean()
    if tested_boldness := losses(column, tested.guesses, mean_or_mode).mean():
        boldness = losses(column, fills, mean_or_mode).mean()
        gain += (boldness - tested_boldness) * np.clip(gain / tested_boldness, 0, 1)
    # The corrections never make the error higher than both 1 and the hidden cells' own.
    least_baseline = expected * min(1, baseline.mean() / (own.mean() or 1))
    n_cells, expected_baseline = len(fills), max(expected + gain, least_baseline)
    variance = _variance_of_ratio(own, baseline, tested.units, has_levels=column.has_levels)
    total_baseline = n_cells * expected_baseline
    return Loss(
        n_cells * expected, total_baseline, variance * total_baseline**2, n_measured=n_cells
    )


def with_rare_values(loss: Loss, column: EncodedColumn, fitted: Array, mean_or_mode: float) -> Loss:
    """Add the loss on the few large values among the `fitted` ones, if the hidden cells had none.

    Without it, the mean's loss is next to nothing, and any slip looks enormous beside it.
    """
    if loss.own <= loss.baseline:
        return loss
    usual = losses(column, fitted[~np.isnan(fitted)], mean_or_mode).mean()
    missed = max(0, usual * loss.n_measured - loss.baseline)
    return replace(loss, own=loss.own + missed, baseline=loss.baseline + missed)


def _doubt_ratio(real: Array, hidden: Array, power: int) -> float:
    unit = hidden.max()
    return float(np.mean((real / unit) ** power) / np.mean((hidden / unit) ** power)) if unit else 1


def _variance_of_ratio(own: Array, baseline: Array, units: Array, *, has_levels: bool) -> float:
    """Of `own.sum() / baseline.sum()`, by the delta method, with each unit as one observation."""
    total = baseline.sum() or 1
    by_unit = np.bincount(
        np.unique(units, return_inverse=True)[1], own - own.sum() / total * baseline
    )
    variance = by_unit @ by_unit * len(by_unit) / (len(by_unit) - 1)
    if has_levels and not own.any():
        variance += 1  # a few right levels do not show that none is wrong
    return float(variance / total**2)
