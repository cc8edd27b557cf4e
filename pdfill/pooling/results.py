"""Reads estimates and their covariance from what analyses return, and lines up their terms.

statsmodels and lifelines are known by their attributes, so neither need be installed.
"""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Array
from ..errors import FillError, listing

ACCEPTED = (
    "a fitted statsmodels result, a fitted lifelines model, or a tuple "
    "(estimates, variances or covariance)"
)


class Result(NamedTuple):
    terms: pd.Index
    estimates: Array
    variances: Array  # a covariance matrix, or only its diagonal
    df: float  # that the analysis would have on complete data


class Results(NamedTuple):
    """The same, with a first axis of imputations."""

    terms: pd.Index
    estimates: Array
    variances: Array
    covariances: list[Array] | None
    df: float


def read_results(results: Iterable[Any]) -> Results:
    is_many = isinstance(results, Iterable) and not isinstance(
        results, str | Mapping | pd.DataFrame
    )
    read = [_read(result) for result in results] if is_many else []
    if len(read) < 2:
        raise FillError(
            "Pooling takes a list of at least two results, one for each imputation. "
            f"Each is {ACCEPTED}."
        )
    terms = read[0].terms
    read = [_in_order_of(terms, result, number) for number, result in enumerate(read)]
    matrices = [result.variances for result in read if result.variances.ndim == 2]
    variances = [r.variances.diagonal() if r.variances.ndim == 2 else r.variances for r in read]
    found = Results(
        terms,
        np.array([result.estimates for result in read]),
        np.array(variances),
        matrices if len(matrices) == len(read) else None,
        min(result.df for result in read),
    )
    is_bad = ~np.isfinite(found.estimates + found.variances) | (found.variances < 0)
    if is_bad.any():
        numbers = np.flatnonzero(is_bad.any(axis=1)).tolist()
        raise FillError(
            f"The estimate or variance of {listing(terms[is_bad.any(axis=0)])} is missing, "
            f"infinite or negative in imputation {listing(numbers)}. "
            "The model may not have converged there, or may have met gaps that stay. "
            "Fit it on that frame to see why."
        )
    return found


def _read(result: Any) -> Result:
    if hasattr(result, "cov_params"):
        return _of_statsmodels(result)
    if hasattr(result, "variance_matrix_"):
        return _of_lifelines(result)
    if isinstance(result, tuple | list) and len(result) in (2, 3):
        return _of_arrays(*result)
    hint = " Call its fit() first." if hasattr(result, "fit") and hasattr(result, "exog") else ""
    raise FillError(f"An analysis must give {ACCEPTED}, but gave a {type(result).__name__}.{hint}")


def _of_lifelines(model: Any) -> Result:
    """Its matrix ignores `robust` and clusters, so it serves only if it agrees with the errors."""
    variances, covariance = model.standard_errors_**2, model.variance_matrix_
    agree = np.allclose(np.diag(covariance), variances, rtol=1e-6, atol=0)
    n_events = float(np.sum(getattr(model, "event_observed", np.inf)))
    df = max(1, n_events - len(variances))
    return _of_arrays(model.params_, covariance if agree else variances, df)


def _of_statsmodels(result: Any) -> Result:
    covariance = result.cov_params()
    estimates = np.asarray(result.params).ravel("F")  # a multinomial model has a column a level
    names = getattr(covariance, "index", getattr(result.model, "exog_names", None))
    if names is None or len(names) != len(estimates):
        names = range(len(estimates))
    # A mixed model's other parameters are variances, on a scale that changes with the frame.
    size = len(getattr(result, "fe_params", getattr(result, "fe_mean", estimates)))
    df = getattr(result, "df_resid_inference", getattr(result, "df_resid", np.inf))
    return _of_arrays(
        pd.Series(estimates, names).iloc[:size],
        np.asarray(covariance)[(slice(size),) * covariance.ndim],
        df,
    )


def _of_arrays(estimates: Any, variances: Any, df: Any = np.inf) -> Result:
    if not (isinstance(df, Real) and float(df) > 0):
        raise FillError(f"An analysis gave {df!r} degrees of freedom. They must be above 0.")
    has_names = isinstance(estimates, pd.Series | Mapping)
    try:
        estimates = pd.Series(estimates, dtype=float)
        variances = pd.Series(variances) if isinstance(variances, Mapping) else variances
        terms = estimates.index
        if terms.has_duplicates:
            raise FillError(
                f"An analysis gave {listing(terms[terms.duplicated()])} twice. Rename it."
            )
        if has_names and isinstance(variances, pd.Series | pd.DataFrame):
            variances = _by_name(variances, terms)
        variances = np.atleast_1d(np.asarray(variances, float))
    except FillError:
        raise
    except (TypeError, ValueError) as error:
        raise FillError(f"An analysis must give numbers, as {ACCEPTED}. {error}") from None
    size = len(terms)
    if not size or variances.shape not in ((size,), (size, size)):
        raise FillError(
            f"An analysis gave {size} estimates, and variances of shape {variances.shape}. "
            "Give a variance for each estimate, or their covariance matrix."
        )
    return Result(
        terms, estimates.to_numpy(), variances.reshape(1, 1) if size == 1 else variances, float(df)
    )


def _by_name(variances: pd.Series | pd.DataFrame, terms: pd.Index) -> Array:
    places = [axis.get_indexer_for(terms) for axis in variances.axes]
    if any(len(own) != len(terms) or (own < 0).any() for own in places):
        raise FillError(
            f"An analysis gave estimates for {listing(terms)}, but variances for "
            f"{listing(variances.index)}. Give both the same labels, or pass a plain array."
        )
    return np.asarray(variances.to_numpy()[np.ix_(*places)])


def _in_order_of(terms: pd.Index, result: Result, number: int) -> Result:
    if result.terms.equals(terms):
        return result
    own, first = result.terms.tolist(), terms.tolist()
    if odd := [term for term in first + own if (term in first) != (term in own)]:
        raise FillError(
            f"Imputations 0 and {number} gave different terms: only one has {listing(odd)}. A "
            "level may be absent from one frame, or the analysis may choose its own terms. Merge "
            "rare levels, or fit the same model to every frame."
        )
    places = result.terms.get_indexer(terms)
    variances = result.variances[np.ix_(*[places] * result.variances.ndim)]
    return Result(terms, result.estimates[places], variances, result.df)
