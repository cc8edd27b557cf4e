"""Weighted ridge regression through the origin, with its penalty chosen by cross-validation."""

from typing import NamedTuple

import numpy as np

from ...arrays import Array
from ...kernels.work import one_blas_thread

N_FOLDS = 5
PENALTIES = np.geomspace(1e-3, 1e4, 15)  # in rows of the mean weight
MAX_STRETCH = 2.0  # how far beyond its greatest fitted size a feature is followed
N_REFITS = 2
USUAL_RESIDUALS = 1.5  # a row whose residual is over so many mean ones counts for less
MIN_RELEVANCE = 0.02


class Ridge(NamedTuple):
    coefficients: Array
    limits: Array

    def predict(self, features: Array) -> Array:
        """Predict from `features[feature, row]`, adding in turn so that all batches round alike."""
        total = np.zeros(features.shape[1])
        for feature, coefficient, limit in zip(features, *self, strict=True):
            if coefficient:
                total += coefficient * np.minimum(np.maximum(feature, -limit), limit)
        return total


class Examples(NamedTuple):
    outcomes: Array
    weights: Array
    folds: Array


@one_blas_thread
def fit_ridge(
    features: Array, examples: Examples, leeway: Array | float = 1.0
) -> tuple[Ridge, Array]:
    """The regression, and its prediction of each row from the other folds.

    A feature with less `leeway` is shrunk more.
    """
    roots = np.sqrt(examples.weights / examples.weights.mean())
    rows, outcomes = (features * roots).T, examples.outcomes * roots
    sizes = np.sqrt((rows**2).mean(axis=0))
    factors = leeway * np.divide(1, sizes, out=np.zeros(len(sizes)), where=sizes > 1e-9)
    rows *= factors
    folds = [np.flatnonzero(examples.folds == fold) for fold in range(N_FOLDS)]
    parts = [(rows[fold], outcomes[fold]) for fold in [*folds, folds[0][:0]]]
    grams = np.array([part.T @ part for part, _ in parts])
    moments = np.array([its_outcomes @ part for part, its_outcomes in parts])

    # Each fit leaves one part out. The last part is empty, so that fit is on all the rows.
    values, vectors = np.linalg.eigh(grams.sum(axis=0) - grams)
    turned = np.einsum("fab,fa->fb", vectors, moments.sum(axis=0) - moments)
    paths = vectors @ (turned[:, :, None] / (values.clip(0)[:, :, None] + PENALTIES))
    held_out = np.empty((len(rows), len(PENALTIES)))
    for fold, (part, _), path in zip(folds, parts, paths, strict=False):
        held_out[fold] = part @ path
    best = ((held_out - outcomes[:, None]) ** 2).sum(axis=0).argmin()
    limits = MAX_STRETCH * np.abs(features).max(axis=1)
    return Ridge(paths[-1, :, best] * factors, limits), held_out[:, best] / roots


def fit_sparse_ridge(
    features: Array, examples: Examples, leeway: Array, sparsity: float
) -> tuple[Ridge, Array]:
    """Fit a ridge, then refit it with outlying rows weighted down and weak features shrunk more."""
    ridge, held_out = fit_ridge(features, examples, leeway)
    sizes = np.sqrt((features**2 * examples.weights).mean(axis=1))
    for _ in range(N_REFITS):
        residuals = np.abs(examples.outcomes - held_out) * np.sqrt(examples.weights) + 1e-12
        trust = np.minimum(1, USUAL_RESIDUALS * residuals.mean() / residuals)
        effects = np.abs(ridge.coefficients) * sizes
        relevance = effects / (effects.max() or 1) + MIN_RELEVANCE
        reweighted = examples._replace(weights=examples.weights * trust)
        ridge, held_out = fit_ridge(features, reweighted, leeway * relevance**sparsity)
    return ridge, held_out
