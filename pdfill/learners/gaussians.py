"""One Gaussian, or a mixture of them, fitted by EM to rows with gaps."""

import numpy as np

from ..arrays import Array
from ..kernels.gaussian import Mixture, expect
from ..kernels.work import one_blas_thread

GAUSSIAN_ROUNDS = 6
WIDE = 700  # features; a round costs their cube, so wider tables get fewer
WIDE_ROUNDS = 2
MIXTURE_ROUNDS = 4
KMEANS_ROUNDS = 4
MIN_VARIANCE = 1e-6  # so that a column that copies another can still be inverted


@one_blas_thread
def mixture_of(weights: Array, means: Array, covariances: Array) -> Mixture:
    covariances = covariances + MIN_VARIANCE * np.eye(means.shape[1])
    log_priors = np.log(weights) - np.linalg.slogdet(covariances)[1] / 2
    return Mixture(log_priors, np.ascontiguousarray(means), np.linalg.inv(covariances))


@one_blas_thread
def fit_gaussian(
    rows: Array, pseudo_rows: float, n_rounds: int = GAUSSIAN_ROUNDS
) -> tuple[Mixture, Array]:
    """The Gaussian of standardised `rows`, and its covariance, shrunk toward the diagonal."""
    known, identity = np.nan_to_num(rows), np.eye(rows.shape[1])
    means, squares = np.zeros((1, rows.shape[1])), (known.T @ known)[None]
    squares += identity * np.isnan(rows).sum(0)
    n_rounds = n_rounds if rows.shape[1] <= WIDE else WIDE_ROUNDS
    for turn in range(n_rounds + 1):
        covariance = (squares + pseudo_rows * identity) / (len(rows) + pseudo_rows)
        gaussian = mixture_of(np.ones(1), means, covariance)
        if turn < n_rounds:
            means, squares = expect(rows, gaussian, learning=True)[1].moments(gaussian)
    return gaussian, covariance[0]


@one_blas_thread
def fit_mixtures(
    rows: Array, sizes: list[int], narrowing: float, random: np.random.Generator
) -> list[Mixture]:
    """A mixture for each number of components in `sizes`, each from its own k-means.

    A component's covariance is shrunk toward `narrowing` times that of all the rows.
    """
    if not sizes:
        return []
    gaussian, covariance = fit_gaussian(rows, 2)
    completed, pseudo_rows = expect(rows, gaussian)[0], narrowing * (rows.shape[1] + 4)
    prior, mixtures = pseudo_rows * narrowing * covariance, []
    for size in sizes:
        weights, means, squares = _kmeans(completed, size, random)
        for turn in range(MIXTURE_ROUNDS + 1):
            covariances = (squares + prior) / (weights + pseudo_rows)[:, None, None]
            mixture = mixture_of(weights + 1e-3, means, covariances)
            if turn < MIXTURE_ROUNDS:
                sums = expect(rows, mixture, learning=True)[1]
                weights, (means, squares) = sums.weights, sums.moments(mixture)
        mixtures.append(mixture)
    return mixtures


def _kmeans(rows: Array, size: int, random: np.random.Generator) -> tuple[Array, Array, Array]:
    """Each cluster's count, mean and sum of squares. Empty clusters are dropped."""
    means = rows[random.choice(len(rows), min(size, len(rows)), replace=False)]
    for _ in range(KMEANS_ROUNDS):
        nearest = (rows @ means.T - (means**2).sum(1) / 2).argmax(1)
        counts = np.bincount(nearest)
        counts = counts[counts > 0]
        ordered, starts = rows[np.argsort(nearest, kind="stable")], np.cumsum(counts) - counts
        means = np.add.reduceat(ordered, starts) / counts[:, None]
    offsets = np.split(ordered - np.repeat(means, counts, axis=0), starts[1:])
    return counts.astype(np.float64), means, np.array([part.T @ part for part in offsets])
