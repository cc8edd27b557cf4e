"""The pooled Wald test, D1, of Li, Raghunathan and Rubin, with Reiter's degrees of freedom."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from ..choices import Labels
from ..errors import FillError, listing, suggestion
from .results import read_results
from .rubin import warn_if_too_few


def wald_test(results: Iterable[Any], terms: Labels) -> pd.Series:
    """Test that all of some terms are 0."""
    found = read_results(results)
    places = _places_of(terms, found.terms.tolist())
    m, k = len(found.estimates), len(places)
    if found.covariances is None and k > 1:
        raise FillError(
            "A test of several terms needs their covariance, and the analysis gave only "
            "variances, as lifelines does for robust errors. Return (estimates, covariance), "
            "or test one term at a time."
        )
    matrices = found.covariances or [np.diag(variances) for variances in found.variances]
    within = np.mean([matrix[np.ix_(places, places)] for matrix in matrices], axis=0)
    units = np.sqrt(within.diagonal())
    if not units.all() or np.linalg.matrix_rank(within / np.outer(units, units)) < k:
        raise FillError(
            f"The terms {listing(found.terms[places])} depend on one another, or have no "
            "variance, so they cannot be tested together. Leave one out."
        )
    estimates, within = found.estimates[:, places] / units, within / np.outer(units, units)
    between, mean = (
        np.atleast_2d(np.cov(estimates - estimates[0], rowvar=False)),
        estimates.mean(axis=0),
    )
    increase = float((1 + 1 / m) * np.trace(np.linalg.solve(within, between)) / k)
    statistic = mean @ np.linalg.solve(within, mean) / (k * (1 + increase))
    df = _degrees_of_freedom(k, m, increase, found.df)
    p_value = stats.chi2.sf(k * statistic, k) if np.isinf(df) else stats.f.sf(statistic, k, df)
    warn_if_too_few(m, found.terms[places], np.full(k, increase / (1 + increase)))
    return pd.Series(
        {"statistic": statistic, "df1": k, "df2": df, "p_value": p_value, "riv": increase}
    )


def _places_of(wanted: Any, terms: list[Any]) -> list[int]:
    """A name that is no term stands for the levels of that factor, such as ``stage[T.II]``."""
    is_one = isinstance(wanted, str | tuple) and (isinstance(wanted, str) or wanted in terms)
    places = []
    for name in [wanted] if is_one or not isinstance(wanted, Iterable) else wanted:
        own = [terms.index(name)] if name in terms else _levels_of(name, terms)
        if not own:
            raise FillError(f"terms names {name!r}, which is no term. {suggestion(name, terms)}")
        places += own
    if not places:
        raise FillError(f"terms is empty. Choose from {listing(terms)}.")
    return list(dict.fromkeys(places))


def _levels_of(name: Any, terms: list[Any]) -> list[int]:
    names = (term[-1] if isinstance(term, tuple) else term for term in terms)  # after an equation's
    factors = (re.sub(r"\[.*?\](?=:|$)", "", str(own)) for own in names)
    return [place for place, factor in enumerate(factors) if factor in (name, f"C({name})")]


def _degrees_of_freedom(k: int, m: int, increase: float, complete_df: float) -> float:
    t = k * (m - 1)
    if not increase:
        large_sample = np.inf
    elif t > 4:
        large_sample = 4 + (t - 4) * (1 + (1 - 2 / t) / increase) ** 2
    else:
        large_sample = t * (1 + 1 / k) * (1 + 1 / increase) ** 2 / 2
    if np.isinf(complete_df):
        return large_sample
    adjusted = complete_df * (complete_df + 1) / (complete_df + 3)
    a = increase * t / max(t - 2, 1)
    c1, c2 = adjusted - 2 * (1 + a), adjusted - 4 * (1 + a)
    if t <= 4 or c2 <= 0:  # Reiter's formula does not hold for so few imputations or rows
        return min(large_sample, adjusted / (1 + increase))
    spread = c1 / ((1 + a) ** 2 * c2) + 8 * c1 / ((1 + a) * c2**2) + 4 / ((1 + a) * c2)
    spread += 4 / (c1 * c2) + 16 * c1 / c2**3 + 8 / c2**2
    return 4 + 1 / (1 / c2 + a**2 * spread / (t - 4))
