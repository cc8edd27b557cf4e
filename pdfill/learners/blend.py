"""Weighs the learners, column by column, by their errors on hidden cells."""

from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import nnls

from ..arrays import Array
from ..holdout import score
from .base import BASELINE, MAX_LEVELS, Estimates, best_guess
from .spikes import fit_least_amount, zero_or_amount
from .trials import HoldoutPredictions

PSEUDO_CELLS = 200  # how far a column's errors are drawn toward those of all columns
RIDGE_CELLS = 2  # spreads the weight over learners that the errors cannot tell apart
MIN_WEIGHT = 0.02

Weights = dict[str, float]


@dataclass(frozen=True)
class BlendWeights:
    """By column: the learners' weights, and how their blend did on the hidden cells."""

    weights: dict[int, Weights] = field(default_factory=dict)
    errors: dict[int, float] = field(default_factory=dict)  # where the mean or mode scores 1
    residuals: dict[int, Array] = field(default_factory=dict)  # of quantities
    least_amounts: dict[int, float] = field(default_factory=dict)  # of columns with a spike


def blend(estimates: Estimates, weights: Weights) -> Array:
    """The weighted mean. Summing differences from one learner keeps an agreed value exact."""
    anchor = estimates[next(iter(weights))]
    return anchor + sum(weight * (estimates[name] - anchor) for name, weight in weights.items())


def fit_weights(holdout: dict[int, HoldoutPredictions]) -> BlendWeights:
    covariances = {
        column: _error_covariance(predictions)
        for column, predictions in holdout.items()
        if predictions.trials and predictions.n_levels <= MAX_LEVELS
    }
    overall = np.mean(list(covariances.values()), axis=0) if covariances else None
    fitted = BlendWeights()
    for column, predictions in holdout.items():
        if predictions.n_levels > MAX_LEVELS:
            weights = {_most_often_right(predictions): 1.0}
        else:
            weights = _least_squares(predictions, covariances.get(column), overall)
        fitted.weights[column] = weights
        if predictions.trials:
            _measure(fitted, column, predictions)
    return fitted


def _error_covariance(predictions: HoldoutPredictions) -> Array:
    """The covariance of the learners' errors, scaled to a mean variance of 1."""
    truth, estimates = predictions.pooled(predictions.names)
    right = truth[:, None]
    if predictions.n_levels:
        right = right == np.arange(predictions.n_levels)
    errors = np.array([(estimate - right).ravel() for estimate in estimates.values()])
    errors /= np.abs(errors).max() or 1
    products = np.einsum("ai,bi->ab", errors, errors)
    return np.asarray(products / (np.trace(products) / len(errors) or 1))


def _least_squares(
    predictions: HoldoutPredictions, own: Array | None, overall: Array | None
) -> Weights:
    """The non-negative weights that sum to 1 and minimise the blend's squared error."""
    names = predictions.names
    identity = np.eye(len(names))
    covariance = PSEUDO_CELLS * (identity if overall is None else overall)
    if own is not None:
        covariance += sum(map(len, predictions.truths)) * own
    factor = np.linalg.cholesky(covariance + RIDGE_CELLS * identity)
    solved = nnls(factor.T, np.linalg.solve(factor, np.ones(len(names))))[0]
    solved[solved < MIN_WEIGHT * solved.sum()] = 0
    shares = (solved / solved.sum()).tolist()
    return {name: share for name, share in zip(names, shares, strict=True) if share}


def _most_often_right(predictions: HoldoutPredictions) -> str:
    """The name of the learner that got the most hidden cells right.

    For a column with too many levels to give each a probability, which cannot be blended.
    """
    names = sorted(predictions.names, key=lambda name: name == BASELINE)  # it loses a tie
    if not predictions.trials:
        return names[0]
    truth, estimates = predictions.pooled(names)
    return max(names, key=lambda name: np.count_nonzero(estimates[name][:, 0] == truth))


def _measure(fitted: BlendWeights, column: int, predictions: HoldoutPredictions) -> None:
    """Add a column's error and residuals under its weights."""
    weights, n_levels = fitted.weights[column], predictions.n_levels
    truth, estimates = predictions.pooled([BASELINE, *weights])
    fills = best_guess(blend(estimates, weights), n_levels)
    if predictions.has_spike:
        fitted.least_amounts[column] = fit_least_amount(fills, truth)
        fills = zero_or_amount(fills, fitted.least_amounts[column])
    baseline = best_guess(estimates[BASELINE], n_levels)
    unit = np.ptp([truth, fills, baseline])  # any unit that keeps the squares finite
    scored = score(truth, fills, baseline, unit, has_levels=n_levels > 0)
    if scored.baseline_loss:
        fitted.errors[column] = round(scored.loss / scored.baseline_loss, 4)
    if not n_levels:
        fitted.residuals[column] = truth - fills
