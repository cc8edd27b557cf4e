"""Weighs the learners, column by column, by their errors on hidden cells."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from ...holdout import score
from ...kernels.jit import Array
from .design import MOST_LEVELS, decide
from .ensemble import Estimates

PSEUDO_CELLS = 200  # how far a column's evidence is drawn toward that of all columns
RIDGE_CELLS = 2  # spreads the weight over learners that the evidence cannot tell apart
LEAST_WEIGHT = 0.02

Weights = dict[str, float]


def blend(estimates: Estimates, weights: Weights, n_levels: int) -> Array:
    """The fills. Summing differences from one learner keeps a value that all agree on exact."""
    anchor = estimates[next(iter(weights))]
    mixed = anchor + sum(weight * (estimates[name] - anchor) for name, weight in weights.items())
    return decide(mixed, voted=0 < n_levels <= MOST_LEVELS)


@dataclass
class Evidence:
    """One column's hidden values, and what each learner made of them, trial by trial."""

    n_levels: int
    truths: list[Array] = field(default_factory=list)
    trials: list[Estimates] = field(default_factory=list)

    def pooled(self, names: list[str]) -> tuple[Array, Estimates]:
        # A learner that a trial could not afford counts there as the mean.
        return np.concatenate(self.truths), {
            name: np.concatenate([trial.get(name, trial["simple"]) for trial in self.trials])
            for name in names
        }

    def error_products(self, names: list[str]) -> Array:
        """The learners' error covariance, scaled to a mean variance of 1."""
        truth, estimates = self.pooled(names)
        right = truth[:, None] == np.arange(self.n_levels) if self.n_levels else truth[:, None]
        errors = np.array([(estimates[name] - right).ravel() for name in names])
        errors /= np.abs(errors).max() or 1
        products = np.einsum("ai,bi->ab", errors, errors)
        return np.asarray(products / (np.trace(products) / len(names) or 1))

    def relative_error(self, weights: Weights) -> float | None:
        truth, estimates = self.pooled(["simple", *weights])
        fills = [blend(estimates, mix, self.n_levels) for mix in (weights, {"simple": 1.0})]
        unit = np.ptp([truth, *fills])
        own, simple = (score(truth, part, unit, voted=self.n_levels > 0) for part in fills)
        return round(own.loss / simple.loss, 4) if simple.loss else None


class Verdict(NamedTuple):
    weights: dict[int, Weights]
    errors: dict[int, float]


def judge(evidence: dict[int, Evidence], names: list[str]) -> Verdict:
    weights = _weigh(evidence, names)
    errors = {c: seen.relative_error(weights[c]) for c, seen in evidence.items() if seen.trials}
    return Verdict(weights, {c: error for c, error in errors.items() if error is not None})


def _weigh(evidence: dict[int, Evidence], names: list[str]) -> dict[int, Weights]:
    """Non-negative weights that sum to 1 and minimise each column's squared error."""
    products = {
        column: seen.error_products(names)
        for column, seen in evidence.items()
        if seen.trials and seen.n_levels <= MOST_LEVELS
    }
    overall = np.mean(list(products.values()), axis=0) if products else np.eye(len(names))
    weights = {}
    for column, seen in evidence.items():
        if seen.n_levels > MOST_LEVELS:
            weights[column] = {_most_often_right(seen): 1.0}
            continue
        n_cells = sum(map(len, seen.truths))
        covariance = n_cells * products.get(column, 0) + PSEUDO_CELLS * overall
        factor = np.linalg.cholesky(covariance + RIDGE_CELLS * np.eye(len(names)))
        solved = nnls(factor.T, np.linalg.solve(factor, np.ones(len(names))))[0]
        solved[solved < LEAST_WEIGHT * solved.sum()] = 0
        shares = (solved / solved.sum()).tolist()
        weights[column] = {name: share for name, share in zip(names, shares, strict=True) if share}
    return weights


def _most_often_right(seen: Evidence) -> str:
    """Levels too many to share out cannot be blended, so one learner is chosen."""
    if not seen.trials:
        return "neighbours"
    truth, estimates = seen.pooled(["neighbours", "close_neighbours", "simple"])
    return max(estimates, key=lambda name: np.count_nonzero(estimates[name][:, 0] == truth))
