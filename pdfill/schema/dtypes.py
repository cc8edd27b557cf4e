"""Gives a gapped column its declared dtype. pandera alone would turn its gaps into values."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
import pandera.pandas as pa

from ..columns.reading import ColumnData
from ..columns.writing import holds_gaps, lossless, same_dtype, set_column
from ..errors import FillError
from .validation import accepts, validate_column


def numpy_kind(dtype: Any) -> str:
    return str(getattr(dtype, "kind", "O"))


def is_integer_or_boolean(dtype: Any) -> bool:
    return numpy_kind(dtype) in "iub"


def needs_conversion(series: pd.Series, data: ColumnData, dtype: Any, *, coerce: bool) -> bool:
    """Whether the schema coerces the column to `dtype`, or its gaps have hidden that dtype."""
    if dtype is None or same_dtype(data.dtype, dtype):
        return False
    if coerce:
        return True
    if is_integer_or_boolean(dtype) and not is_integer_or_boolean(data.dtype):
        return True  # gaps turn integers into floats, and booleans into objects
    return bool(data.missing.all()) and not accepts(dtype, series)


def coerced(label: Hashable, values: Any, dtype: Any) -> Any:
    """Observed values, coerced by pandera."""
    observed = pd.Series(values, dtype=values.dtype)
    return validate_column(pa.Column(dtype, coerce=True), label, observed).array


def as_nullable(label: Hashable, data: ColumnData, dtype: Any, *, coerce: bool) -> Any:
    """The observed values as nullable integers or booleans. pandera would cast them with loss."""
    present = data.present
    if coerce and data.family == "text" and dtype.kind != "b":
        present = coerced(label, present, f"{dtype.kind}8")
    values = lossless(present, dtype)
    if values is None:
        raise FillError(
            f"The schema declares column {label!r} as {dtype}, which cannot hold its observed "
            f"{data.dtype} values unchanged. Declare a wider dtype, or convert them first."
        )
    return values if holds_gaps(dtype) else pd.array(np.asarray(values))


def has_nan_beside_na(series: pd.Series, data: ColumnData) -> bool:
    """Nullable and Arrow floats can hold a NaN, which is a gap to us and a value to pandera."""
    return data.family == "float" and bool((data.missing != pd.isna(series.array)).any())


def replace_observed(frame: pd.DataFrame, label: Hashable, data: ColumnData, values: Any) -> None:
    """Rebuild a column from new observed values, with its gaps where they were."""
    source = np.where(data.missing, -1, np.cumsum(~data.missing) - 1)
    observed = pd.Series(values, dtype=values.dtype)
    column = observed.array.take(source, allow_fill=True)
    set_column(frame, frame.columns.get_loc(label), column, observed.dtype)
