"""The posterior of a ridge regression in which each doubtful term finds its own penalty."""

import numpy as np

from ..arrays import Array
from .gaussian import dot, invert_factor
from .jit import summing_helper, summing_kernel

EVIDENCE_ROUNDS = 2
COMMON_SHARE = 0.2  # of a doubtful term's prior variance, which is the mean of them all
MIN_PRIOR_SHARE = 0.05  # of its sampling variance
MIN_NOISE = 1e-12


@summing_helper
def _solve(gram: Array, penalties: Array, factor: Array, mode: Array, variances: Array) -> None:
    """Solve the ridge regression, and leave the inverse of its Cholesky factor in `factor`."""
    size = len(mode)
    for a in range(size):
        for b in range(a):
            factor[a, b] = (gram[a, b] - dot(factor[a], factor[b], b)) * factor[b, b]
        pivot = gram[a, a] + penalties[a] - dot(factor[a], factor[a], a)
        factor[a, a] = 1 / np.sqrt(max(pivot, penalties[a], 1e-11 * gram[a, a]))
        mode[a] = (gram[size, a] - dot(factor[a], mode, a)) * factor[a, a]
    invert_factor(factor, size)
    for a in range(size):
        mode[a] = dot(factor[a, a:], mode[a:], size - a)
        variances[a] = dot(factor[a, a:], factor[a, a:], size - a)


@summing_kernel
def solve_posterior(
    gram: Array,
    n_rows: float,
    n_sure: int,
    prior_variance: float,
    is_noise_known: bool,
    factor: Array,
    found: Array,
) -> tuple[float, float]:
    """Give the noise's variance and the effective number of terms.

    `gram` has the outcome as its last term. The terms from `n_sure` on are doubtful, and get
    their penalties by MacKay's evidence rule. The rows of `found` receive the coefficients, their
    variances over the noise's, and the penalties. Its last row comes with standard normal
    numbers, and receives a draw of the coefficients.
    """
    mode, variances, penalties, drawn = found[0], found[1], found[2], found[3]
    size, noise, n_effective = len(mode), 1.0, 0.0
    for a in range(size):
        penalties[a] = 1 / prior_variance if is_noise_known else 1e-3
    for turn in range(EVIDENCE_ROUNDS + 1):
        _solve(gram, penalties, factor, mode, variances)
        n_effective, squares = 0.0, gram[size, size]
        for a in range(size):
            n_effective += 1 - penalties[a] * variances[a]
            squares -= mode[a] * (gram[size, a] + penalties[a] * mode[a])
        if not is_noise_known:
            noise = max(squares / max(n_rows - n_effective, 0.5), MIN_NOISE)
        if turn == EVIDENCE_ROUNDS or (n_sure >= size and (turn > 0 or is_noise_known)):
            break
        common = 0.0
        for a in range(n_sure, size):
            determined = max(1 - penalties[a] * variances[a], 1e-6)
            least = MIN_PRIOR_SHARE * noise * variances[a] / determined
            variances[a] = min(max(mode[a] ** 2 / determined, least), prior_variance)
            common += variances[a] / (size - n_sure)
        for a in range(size):
            own = (1 - COMMON_SHARE) * variances[a] + COMMON_SHARE * common
            penalties[a] = noise / (prior_variance if a < n_sure else own)
    for a in range(size):
        drawn[a] = mode[a] + np.sqrt(noise) * dot(factor[a, a:], drawn[a:], size - a)
    return noise, n_effective
