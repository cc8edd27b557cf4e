"""Conditional means under a mixture of Gaussians, and the sums that EM needs.

With a precision matrix, a row costs one Cholesky factorisation the size of its gaps.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from .jit import summing_helper, summing_kernel
from .work import in_chunks

NEGLIGIBLE = 1e-3  # a share of a row that a component need not learn from


class Mixture(NamedTuple):
    log_priors: Array  # with half the log determinant of the precision added
    means: Array
    precisions: Array


class Sums(NamedTuple):
    """By component, about its mean. `products` holds the lower triangle."""

    weights: Array
    offsets: Array
    products: Array

    def moments(self, mixture: Mixture) -> tuple[Array, Array]:
        """Each component's mean, and its sum of squares about it."""
        shifts = self.offsets / np.maximum(self.weights, 1e-9)[:, None]
        products = self.products + np.tril(self.products, -1).transpose(0, 2, 1)
        return mixture.means + shifts, products - shifts[:, :, None] * self.offsets[:, None, :]


@summing_helper
def dot(a: Array, b: Array, size: int) -> float:
    total = 0.0
    for i in range(size):
        total += a[i] * b[i]
    return total


@summing_helper
def _condition(
    row: Array,
    gaps: Array,
    mean: Array,
    precision: Array,
    scored: bool,
    offset: Array,
    factor: Array,
) -> float:
    """Set `offset` to the completed row less the mean; if `scored`, return its log density.

    `factor` receives the Cholesky factor of the precision among the gaps. Its last row is work
    space for solving by it, forward and then back.
    """
    size, n_gaps, solved = len(row), len(gaps), factor[-1]
    for i in range(size):
        offset[i] = row[i] - mean[i] if row[i] == row[i] else 0.0
    distance, determinant, log_determinant = 0.0, 1.0, 0.0
    if scored:
        for i in range(size):
            distance += offset[i] * dot(precision[i], offset, size)
    for a in range(n_gaps):
        line = precision[gaps[a]]
        for b in range(a):
            factor[a, b] = (line[gaps[b]] - dot(factor[a], factor[b], b)) * factor[b, b]
        pivot = max(line[gaps[a]] - dot(factor[a], factor[a], a), 1e-12)
        factor[a, a] = 1 / np.sqrt(pivot)  # the diagonal is kept inverted
        solved[a] = -(dot(line, offset, size) + dot(factor[a], solved, a)) * factor[a, a]
        distance -= solved[a] * solved[a]
        determinant *= pivot
        if a % 16 == 15:  # a logarithm is slow, but a longer product could overflow
            determinant, log_determinant = 1.0, log_determinant + np.log(determinant)
    for a in range(n_gaps - 1, -1, -1):
        value = offset[gaps[a]] = solved[a] * factor[a, a]
        line = factor[a]
        for b in range(a):
            solved[b] -= line[b] * value
    return -0.5 * (distance + log_determinant + np.log(determinant))


@summing_helper
def invert_factor(factor: Array, n_gaps: int) -> None:
    """Put the inverse of a factor, transposed, above its diagonal."""
    for b in range(n_gaps):
        for a in range(b + 1, n_gaps):
            factor[b, a] = -dot(factor[a, b:], factor[b, b:], a - b) * factor[a, a]


@summing_helper
def _covariance(factor: Array, n_gaps: int, a: int, b: int) -> float:
    """The conditional covariance of a row's gaps `a` and `b <= a`, from an inverted factor."""
    return dot(factor[a, a:], factor[b, a:], n_gaps - a)


@summing_kernel
def _expect(
    rows: Array,
    mixture: Mixture,
    sums: Sums,
    gaps: Array,
    offsets: Array,
    factors: Array,
    shares: Array,
    completed: Array,
    squares: Array,
) -> None:
    """EM's E-step. It writes `completed`, and adds to `sums` and `squares` unless they are empty.

    `squares` gets the expected square of each gap.
    """
    size, n_components, learning = rows.shape[1], len(shares), len(sums.weights) > 0
    for i in range(len(rows)):
        row, n_gaps = rows[i], 0
        for feature in range(size):
            completed[i, feature] = row[feature] if row[feature] == row[feature] else 0.0
            gaps[n_gaps] = feature
            n_gaps += row[feature] != row[feature]
        if n_gaps == 0 and not learning:
            continue
        best = -np.inf
        for k in range(n_components):
            shares[k] = mixture.log_priors[k] + _condition(
                row, gaps[:n_gaps], mixture.means[k], mixture.precisions[k],
                n_components > 1, offsets[k], factors[k],
            )  # fmt: skip
            best = max(best, shares[k])
        total = 0.0
        for k in range(n_components):
            shares[k] = np.exp(shares[k] - best) if shares[k] > best - 20 else 0.0
            total += shares[k]
        for k in range(n_components):
            share, offset = shares[k] / total, offsets[k]
            for feature in gaps[:n_gaps]:
                completed[i, feature] += share * (mixture.means[k, feature] + offset[feature])
            if share <= NEGLIGIBLE or not (learning or len(squares)):
                continue
            invert_factor(factors[k], n_gaps)
            for a in range(n_gaps if len(squares) else 0):
                mean = mixture.means[k, gaps[a]] + offset[gaps[a]]
                squares[i, gaps[a]] += share * (mean * mean + _covariance(factors[k], n_gaps, a, a))
            if learning:
                sums.weights[k] += share
                for a in range(size):
                    weighted, line = share * offset[a], sums.products[k, a]
                    sums.offsets[k, a] += weighted
                    for b in range(a + 1):
                        line[b] += weighted * offset[b]
                for a in range(n_gaps):
                    for b in range(a + 1):
                        covariance = _covariance(factors[k], n_gaps, a, b)
                        sums.products[k, gaps[a], gaps[b]] += share * covariance


def _no_sums(n_components: int, size: int) -> Sums:
    shape = n_components, size
    return Sums(np.zeros(n_components), np.zeros(shape), np.zeros((*shape, size)))


def component_ns(size: int, n_gaps: float) -> float:
    """Roughly what one component costs for one row."""
    return 60 + 0.15 * size**2 + n_gaps**2 * (6 + n_gaps / 10)


def expect(
    rows: Array, mixture: Mixture, *, learning: bool = False, squares: Array | None = None
) -> tuple[Array, Sums]:
    """`rows[row, feature]` with conditional means for its NaNs, and EM's sums if `learning`.

    The conditional means of the NaNs' squares are added to `squares`.
    """
    squares = np.empty((0, 0)) if squares is None else squares
    n_components, size = mixture.means.shape
    completed, n_gaps = np.empty_like(rows), np.count_nonzero(np.isnan(rows), axis=1)
    most = int(n_gaps.max(initial=0))
    n_learning = n_components if learning else 0

    def task(first: int, start: int, stop: int) -> Sums:
        start, stop = first + start, first + stop
        sums = _no_sums(n_learning, size)
        _expect(
            rows[start:stop], mixture, sums, np.empty(size + 1, np.uint32),
            np.empty((n_components, size)), np.empty((n_components, most + 1, most + 1)),
            np.empty(n_components), completed[start:stop], squares[start:stop],
        )  # fmt: skip
        return sums

    total = _no_sums(n_learning, size)
    row_ns = n_components * component_ns(size, float(n_gaps.mean()))
    # Each chunk has sums of its own. A few chunks at a time keeps them small on wide tables.
    step = max(64, int(4e8 / row_ns))
    for first in range(0, len(rows), step):
        parts = in_chunks("modelling", partial(task, first), min(step, len(rows) - first), row_ns)
        for part in parts:
            for running, more in zip(total, part, strict=True):
                running += more
    return completed, total
