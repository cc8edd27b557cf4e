"""One Gaussian, or a mixture of them, fitted by EM to rows with gaps."""

import numpy as np

from ...kernels.gaussian import Mixture, Sums, expect
from ...kernels.jit import Array
from ...kernels.work import one_blas_thread

GAUSSIAN_ROUNDS = 8
MIXTURE_ROUNDS = 4
KMEANS_ROUNDS = 4
FLOOR = 1e-6  # of variance, so that a column that copies another can still be inverted


@one_blas_thread
def mixture_of(weights: Array, means: Array, covariances: Array) -> Mixture:
    covariances = covariances + FLOOR * np.eye(means.shape[1])
    log_priors = np.log(weights) - np.linalg.slogdet(covariances)[1] / 2
    return Mixture(log_priors, np.ascontiguousarray(means), np.linalg.inv(covariances))


def _moments(sums: Sums, mixture: Mixture) -> tuple[Array, Array]:
    """Each component's mean, and its sum of squares about it."""
    shifts = sums.offsets / np.maximum(sums.weights, 1e-9)[:, None]
    products = sums.products + np.tril(sums.products, -1).transpose(0, 2, 1)
    return mixture.means + shifts, products - shifts[:, :, None] * sums.offsets[:, None, :]


@one_blas_thread
def fit_gaussian(rows: Array, pseudo_rows: float) -> tuple[Mixture, Array]:
    """The Gaussian of standardised `rows`, and its covariance, shrunk toward the diagonal."""
    known, identity = np.nan_to_num(rows), np.eye(rows.shape[1])
    means, squares = np.zeros((1, rows.shape[1])), (known.T @ known)[None]
    squares += identity * np.isnan(rows).sum(0)
    for turn in range(GAUSSIAN_ROUNDS + 1):
        covariance = (squares + pseudo_rows * identity) / (len(rows) + pseudo_rows)
        gaussian = mixture_of(np.ones(1), means, covariance)
        if turn < GAUSSIAN_ROUNDS:
            means, squares = _moments(expect(rows, gaussian, learning=True)[1], gaussian)
    return gaussian, covariance[0]


@one_blas_thread
def fit_mixture(
    rows: Array, completed: Array, covariance: Array, n_components: int, random: np.random.Generator
) -> Mixture:
    """Starts from k-means on `completed`. Components shrink toward half of `covariance`."""
    means = completed[random.choice(len(rows), min(n_components, len(rows)), replace=False)]
    for _ in range(KMEANS_ROUNDS):
        nearest = (completed @ means.T - (means**2).sum(1) / 2).argmax(1)
        members = nearest == np.flatnonzero(np.bincount(nearest))[:, None]
        weights = members.sum(1).astype(np.float64)
        means = members @ completed / weights[:, None]
    offsets = [completed[member] - mean for member, mean in zip(members, means, strict=True)]
    squares = np.array([offset.T @ offset for offset in offsets])
    pseudo_rows = P["pr"] * (rows.shape[1] / 2 + 2)
    for turn in range(P["mr"] + 1):
        covariances = (squares + pseudo_rows * covariance * P["half"]) / (weights + pseudo_rows)[
            :, None, None
        ]
        mixture = mixture_of(weights + 1e-3, means, covariances)
        if turn < P["mr"]:
            sums = expect(rows, mixture, learning=True)[1]
            weights, (means, squares) = sums.weights, _moments(sums, mixture)
    return mixture


P = {"pr": 1, "mr": 4, "half": 0.5}
