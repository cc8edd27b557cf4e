"""A schema inferred from a frame."""

from typing import Any

import numpy as np
import pandas as pd
import pandera.pandas as pa

from ..columns.column import CIRCULAR, Column
from ..columns.reading import NUMBERS, ColumnData, read_frame
from ..columns.roles import labels_of, make_roles
from ..columns.survey import learn_encoder
from .validation import accepts


def infer_schema(frame: pd.DataFrame) -> pa.DataFrameSchema:
    """Each column's dtype, with its observed range or levels. Only gaps that stay are allowed."""
    roles, frame_data = make_roles(labels_of(frame)), read_frame(frame)
    encoder = learn_encoder(frame_data, frame.index, roles)[0]
    columns = {}
    for label, column in encoder.columns.items():
        data = frame_data[label]
        dtype = data.dtype if accepts(data.dtype, frame[label]) else None
        nullable = label in encoder.skips and bool(data.missing.any())
        columns[label] = pa.Column(dtype, _checks(column, data), nullable=nullable)
    return pa.DataFrameSchema(columns)


def _checks(column: Column, data: ColumnData) -> list[pa.Check]:
    cannot_compare = isinstance(data.dtype, pd.SparseDtype) and data.family not in NUMBERS
    if column.ignored_as or cannot_compare:
        return []
    present = pd.Series(data.present, dtype=data.array.dtype)
    # Arrow's isin tells 0.0 from -0.0, and pandera's set of values cannot hold both.
    arrow_floats = isinstance(data.dtype, pd.ArrowDtype) and data.family == "float"
    if column.kind in ("numeric", "integer", CIRCULAR) or (arrow_floats and (present == 0).any()):
        low, high = _literals([present.min(), present.max()], data)
        return [pa.Check.ge(low), pa.Check.le(high)]
    if data.family == "bool":
        return []
    return [pa.Check.isin(_literals(present.drop_duplicates().tolist(), data))]


def _literals(values: list[Any], data: ColumnData) -> list[Any]:
    if data.dtype == "uint64[pyarrow]":  # Arrow would take Python's integers for int64
        return list(map(np.uint64, values))
    plain = data.family in NUMBERS
    return [value.item() if plain and isinstance(value, np.generic) else value for value in values]
