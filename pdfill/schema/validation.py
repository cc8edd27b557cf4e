"""Runs pandera on a frame or on one column."""

from collections.abc import Hashable
from typing import Any

import pandas as pd
import pandera.pandas as pa


def validate(schema: pa.DataFrameSchema, frame: pd.DataFrame) -> pd.DataFrame:
    # pandera's public `validate` takes any frame with a column named "dask" for a Dask frame.
    run = schema._validate if "dask" in frame.columns else schema.validate
    return run(frame)


def validate_column(column: pa.Column, label: Hashable, series: pd.Series) -> pd.Series:
    schema = pa.DataFrameSchema({str(label): column})
    return validate(schema, series.to_frame(str(label))).iloc[:, 0]


def accepts(dtype: Any, series: pd.Series) -> bool:
    """Whether pandera knows `dtype`, and takes the column for one of it."""
    try:
        declared = pa.Column(dtype, nullable=True)
        pa.DataFrameSchema({"": declared}).validate(series.iloc[:1].to_frame(""))
    except (TypeError, pa.errors.SchemaError):
        return False
    return True
