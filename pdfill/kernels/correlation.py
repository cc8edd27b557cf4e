"""Pearson's correlation of columns with gaps."""

import numpy as np

from ..arrays import Array
from .work import one_blas_thread


@one_blas_thread
def correlations(first: Array, second: Array) -> Array:
    """Of each row of `first` with each of `second`, over the cells that both have.

    The values should be on about unit scale.
    """
    has_first, has_second = ~np.isnan(first), ~np.isnan(second).T
    first, second = np.where(has_first, first, 0), np.where(has_second, second.T, 0)
    in_first, in_second = has_first.astype(np.float64), has_second.astype(np.float64)
    counts = np.maximum(in_first @ in_second, 1)
    sums_first, sums_second = first @ in_second, in_first @ second
    spread_first = first**2 @ in_second - sums_first**2 / counts
    spread_second = in_first @ second**2 - sums_second**2 / counts
    products = first @ second - sums_first * sums_second / counts
    return np.asarray(products / np.sqrt(np.maximum(spread_first * spread_second, 1e-12)))
