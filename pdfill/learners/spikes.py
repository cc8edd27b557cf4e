"""Chooses between a spike at zero and an amount, from an estimate of their mean."""

import numpy as np

from ..arrays import Array

N_AMOUNTS_TRIED = 40


def fit_least_amount(estimates: Array, truth: Array) -> float:
    """The amount `a` for which `estimate / a` best gives the chance that a cell is not zero."""
    sizes, is_amount = np.abs(estimates), truth != 0
    if not is_amount.any():
        return np.inf
    amounts = np.abs(truth[is_amount])
    tried = np.geomspace(amounts.min(), 2 * amounts.mean(), N_AMOUNTS_TRIED)
    losses = ((np.minimum(sizes / tried[:, None], 1) - is_amount) ** 2).sum(axis=1)
    return float(tried[losses.argmin()])


def zero_or_amount(estimates: Array, least_amount: float) -> Array:
    """Zero where that is likelier than not, and else the amount to expect if it is not zero."""
    sizes = np.abs(estimates)
    amounts = np.copysign(np.maximum(sizes, least_amount), estimates)
    return np.where(sizes < least_amount / 2, 0.0, amounts)
