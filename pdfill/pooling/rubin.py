"""Rubin's rules, with Barnard and Rubin's degrees of freedom."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from ..arrays import Array
from ..audit.warning import warn_of
from ..errors import FillError, check_number, listing
from .results import read_results

MAX_ERROR_NOISE = 0.1  # how much a standard error may change from one run to the next
SUGGESTED_ERROR_NOISE = 0.06


def pool(results: Iterable[Any], level: float = 0.95) -> pd.DataFrame:
    """Pool the results of one analysis on each of several imputations, by Rubin's rules.

    Parameters
    ----------
    results : iterable
        For each imputation: a statsmodels result, a fitted lifelines model, or a tuple
        ``(estimates, variances or covariance)``, which may end with the degrees of freedom.
        Terms are matched by name.
    level : float, default 0.95
        That of the confidence intervals.

    Returns
    -------
    DataFrame
        By term: ``estimate``, ``std_error``, ``df``, ``statistic``, ``p_value``, ``ci_low``,
        ``ci_high``, ``fmi`` (the fraction of missing information) and ``mc_error`` (how much the
        estimate would change with other draws).

    Warns
    -----
    FillWarning
        If the imputations are too few for the missing information.

    Examples
    --------
    >>> pooled = pdfill.pool([(1.0, 0.25), (1.1, 0.25), (1.2, 0.25)])
    >>> pooled[["estimate", "std_error"]].round(3)
          estimate  std_error
    term
    0          1.1      0.513
    """
    check_level(level)
    found = read_results(results)
    m, estimates = len(found.estimates), found.estimates.mean(axis=0)
    between = (found.estimates - found.estimates[0]).var(axis=0, ddof=1)
    total = found.variances.mean(axis=0) + (1 + 1 / m) * between
    with np.errstate(divide="ignore", invalid="ignore"):
        missing_share = np.where(total > 0, (1 + 1 / m) * between / total, 0)
        df = _degrees_of_freedom(m, missing_share, found.df)
        statistic = estimates / np.sqrt(total)
    margin = stats.t.ppf((1 + level) / 2, df) * np.sqrt(total)
    table = {
        "estimate": estimates,
        "std_error": np.sqrt(total),
        "df": df,
        "statistic": statistic,
        "p_value": 2 * stats.t.sf(np.abs(statistic), df),
        "ci_low": estimates - margin,
        "ci_high": estimates + margin,
        "fmi": missing_share + (1 - missing_share) * 2 / (df + 3),
        "mc_error": np.sqrt(between / m),
    }
    warn_if_too_few(m, found.terms, missing_share)
    return pd.DataFrame(
        table, found.terms if found.terms.nlevels > 1 else found.terms.rename("term")
    )


def check_level(level: float) -> None:
    check_number("level", level, 0, 1, above_low=True)
    if level == 1:
        raise FillError("level=1 is not allowed. Pass a number below 1, such as 0.95.")


def _degrees_of_freedom(m: int, missing_share: Array, complete_df: float) -> Array:
    from_draws = (m - 1) / missing_share**2
    if np.isinf(complete_df):
        return np.asarray(from_draws)
    from_rows = (1 - missing_share) * complete_df * (complete_df + 1) / (complete_df + 3)
    return np.asarray(1 / (1 / from_draws + 1 / from_rows))


def warn_if_too_few(m: int, terms: pd.Index, missing_shares: Array) -> None:
    """By von Hippel's rule, a standard error varies by the share over the root of 2(m - 1)."""
    is_noisy = missing_shares > MAX_ERROR_NOISE * np.sqrt(2 * (m - 1))
    if is_noisy.any():
        highest = missing_shares.max()
        enough = 10 * int(np.ceil((1 + (highest / SUGGESTED_ERROR_NOISE) ** 2 / 2) / 10))
        remark = (
            f"Up to {highest:.0%} of the information on {listing(terms[is_noisy])} is missing. "
            f"With m={m}, a standard error may change by over {MAX_ERROR_NOISE:.0%} from one run "
            f"to the next. Pass m={enough} to multiple()."
        )
        warn_of({}, {}, remark)
