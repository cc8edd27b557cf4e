"""Turns the predictions of a column's model into estimates that `auto` can blend."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from ...arrays import Array
from ...timeline import Anchors
from ..base import BRIDGE, BRIDGE_TREES, CONTEXT_SPREAD, Estimates, has_shares
from .interpolation import Interpolation
from .quantities import Predicted
from .scales import Scales

TREND_LENGTH = 3  # in observed cells
MIN_PILE = 2  # an extreme that so many cells share is taken for a bound, as 100% is


class Range(NamedTuple):
    """A quantity's observed range, and whether a series may leave it at each end."""

    low: float
    high: float
    is_open_below: bool
    is_open_above: bool

    @classmethod
    def of(cls, cells: Array, low: float, high: float) -> "Range":
        n_lowest, n_highest = int(np.sum(cells == low)), int(np.sum(cells == high))
        return cls(low, high, n_lowest < MIN_PILE, n_highest < MIN_PILE)

    def clip(self, guesses: Array, values: Array, anchors: Anchors) -> Array:
        """Keep guesses in the range, unless their anchors have left it, or a trend leads out."""
        before, after = anchors.slopes(values, TREND_LENGTH)
        trend = np.where(anchors.is_between, 0, np.where(anchors.has_before, before, -after))
        at_anchors = values[[anchors.before, anchors.after]]
        may_fall = (at_anchors.min(axis=0) < self.low) | (self.is_open_below & (trend < 0))
        may_rise = (at_anchors.max(axis=0) > self.high) | (self.is_open_above & (trend > 0))
        guesses = np.where(may_fall, guesses, np.maximum(guesses, self.low))
        return np.where(may_rise, guesses, np.minimum(guesses, self.high))


def of_numbers(
    predicted: Predicted,
    scales: Scales,
    column: int,
    plain: Interpolation,
    allowed: Range,
    anchors: Anchors,
) -> Estimates:
    """Turn scaled predictions into a quantity's values, or into the shares of ordered levels."""
    spreads = (predicted.spreads * scales.slope(column, predicted.by_ridge))[:, None]
    estimates = {CONTEXT_SPREAD: spreads}
    for name, scaled in ((BRIDGE, predicted.by_ridge), (BRIDGE_TREES, predicted.by_trees)):
        values = scales.backward(column, scaled)
        if not plain.n_levels:
            estimates[name] = allowed.clip(values, plain.values, anchors)[:, None]
        elif plain.n_levels == 2:  # the mean of a 0 or 1 is the chance of the 1
            estimates[name] = np.column_stack((1 - values, values)).clip(0, 1)
        else:
            edges = np.arange(plain.n_levels - 1) + 0.5
            below = ndtr((edges - values[:, None]) / (spreads + 1e-6))
            estimates[name] = np.diff(below, prepend=0, append=1)
    return estimates


def of_nominals(
    candidates: Array, chances: Array, plain: Interpolation, table_shares: Array, anchors: Anchors
) -> Estimates:
    """The group's shares, and those of the trees. What no candidate gets goes by the former."""
    if not has_shares(plain.n_levels):
        pooled = ((candidates[:, None] == candidates) * chances).sum(axis=1)
        likeliest = np.take_along_axis(candidates, pooled.argmax(axis=0)[None], axis=0)
        return {BRIDGE: 1.0 * candidates[-1, :, None], BRIDGE_TREES: 1.0 * likeliest.T}
    counts = anchors.n_observed[:, None]
    in_group = (plain.levels.shares(anchors).T * counts + table_shares) / (counts + 1)
    others = in_group + 1e-9
    np.put_along_axis(others, candidates.T, 1e-12, axis=1)
    shares = others / others.sum(axis=1, keepdims=True) * (1 - chances.sum(axis=0))[:, None]
    for levels, chance in zip(candidates, chances, strict=True):
        shares[np.arange(len(levels)), levels] += chance
    return {BRIDGE: in_group, BRIDGE_TREES: shares}
