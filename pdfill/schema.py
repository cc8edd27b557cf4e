"""All that touches pandera: checking the input, guiding the fill, validating the output."""

import copy
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import pandera.pandas as pa

from .errors import FillError, listing
from .table.kinds import Hint
from .table.plan import survey
from .table.storage import NUMBERS, read
from .table.write import holds_gaps, lossless, same_dtype, set_column

# A check is known by its name and its statistics together, since users can rename either sort.
_LISTS = {
    "isin": "allowed_values",
    "notin": "forbidden_values",
    "not_equal_to": "value",
}


def _validate(schema: pa.DataFrameSchema, frame: pd.DataFrame) -> pd.DataFrame:
    # `validate` takes any frame with a column named "dask" for a Dask frame.
    validate = schema._validate if "dask" in frame.columns else schema.validate
    return validate(frame)


def _numpy_kind(dtype: Any) -> str:
    return str(getattr(dtype, "kind", "O"))


def _only_lists_values(check: pa.Check) -> bool:
    described = str(check.error).partition("(")[0]
    statistic = _LISTS.get(str(check.name)) or _LISTS.get(described)
    return statistic in (check.statistics or {}) and not check.raise_warning


class Contract:
    """A user's schema, for one frame. `absent` columns are not required of it."""

    def __init__(self, schema: Any, absent: list[Hashable] | None = None) -> None:
        if isinstance(schema, type) and issubclass(schema, pa.DataFrameModel):
            schema = schema.to_schema()
        if not isinstance(schema, pa.DataFrameSchema):
            raise FillError(
                f"schema is a {type(schema).__name__}. Pass a pandera DataFrameSchema or a "
                "DataFrameModel class, from pandera.pandas."
            )
        if any(part.drop_invalid_rows for part in (schema, *schema.columns.values())):
            raise FillError(
                "The schema sets drop_invalid_rows, which would drop the very rows to be filled. "
                "Turn it off, or apply that schema after the fill."
            )
        self.schema = copy.deepcopy(schema)  # a model's schema is cached and shared
        for label in absent or ():
            self.schema.columns.pop(label, None)

    def _declared(self, frame: pd.DataFrame) -> Iterator[tuple[Hashable, pa.Column]]:
        for key, column in self.schema.columns.items():
            if not column.regex:
                labels = [key] if key in frame.columns else []
            else:
                try:
                    labels = list(column.get_regex_columns(frame))
                except pa.errors.SchemaError:  # nothing matches; validation says if it must
                    labels = []
            for label in labels:
                yield label, column

    def _dtype(self, column: pa.Column) -> Any:
        declared = self.schema.dtype or column.dtype
        return None if declared is None else declared.type

    def _coerces(self, column: pa.Column) -> bool:
        return bool(column.coerce or self.schema.coerce)

    def check_input(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The frame after the schema's parsers, with its observed values checked."""
        relaxed = copy.deepcopy(self.schema)
        if relaxed.parsers:  # they may make the columns that the rest looks at
            frame = _validate(pa.DataFrameSchema(parsers=relaxed.parsers), frame.copy())
        frame = self._convert_text(frame)
        relaxed.parsers, relaxed.checks, relaxed.unique = [], [], None
        relaxed.dtype, relaxed.coerce = None, False
        if relaxed.index is not None and self.schema.coerce:
            relaxed.index.coerce = True
        added = [key for key in relaxed.columns if relaxed.add_missing_columns and key not in frame]
        for key, column in relaxed.columns.items():
            if key in added:
                continue
            if self._coerces(self.schema.columns[key]) or _numpy_kind(self._dtype(column)) in "iub":
                column.dtype = None  # gaps change such dtypes; the output is held to them
            column.nullable, column.unique, column.default, column.coerce = True, False, None, False
            for check in column.checks:
                check.ignore_na = True
        frame = _validate(relaxed, frame)
        for label, column in self._declared(frame):
            self._refuse_lossy_cast(label, column, frame[label])
        return frame

    def _convert_text(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Coerce the observed text that the schema declares to be numbers or times."""
        for label, column in list(self._declared(frame)):
            kind = _numpy_kind(self._dtype(column))
            if not self._coerces(column) or column.parsers or kind not in "iufMm":
                continue
            reading = read(frame[label])
            if reading.family == "text":
                observed = pd.DataFrame({"": pd.Series(reading.present, dtype=object)})
                declared = pa.Column(self.schema.dtype or column.dtype, coerce=True)
                values = pa.DataFrameSchema({"": declared}, name=str(label)).validate(observed)[""]
                values = values.convert_dtypes() if kind in "iu" else values
                source = np.where(reading.missing, -1, np.cumsum(~reading.missing) - 1)
                frame = frame.copy()
                taken = values.array.take(source, allow_fill=True)
                set_column(frame, frame.columns.get_loc(label), taken, values.dtype)
        return frame

    def _refuse_lossy_cast(self, label: Hashable, column: pa.Column, series: pd.Series) -> None:
        dtype = self._dtype(column)
        if _numpy_kind(dtype) not in "iub" or same_dtype(series.dtype, dtype):
            return
        if lossless(read(series).present, dtype) is None:
            raise FillError(
                f"The schema declares column {label!r} as {dtype}, which cannot hold its observed "
                f"{series.dtype} values unchanged. Declare a wider dtype, or convert them first."
            )

    def hints(self, frame: pd.DataFrame) -> dict[Hashable, Hint]:
        hints = {}
        for label, column in self._declared(frame):
            dtype, order = self._dtype(column), None
            kind = {"i": "integer", "u": "integer", "b": "nominal"}.get(_numpy_kind(dtype))
            if isinstance(dtype, pd.CategoricalDtype):
                kind = "ordinal" if dtype.ordered else "nominal"
                if dtype.ordered and dtype.categories is not None:
                    order = tuple(dtype.categories)
            listed = any(map(_only_lists_values, (*column.checks, *self.schema.checks)))
            hints[label] = Hint(kind, order, listed, column.nullable)
        return hints

    def refuse_unmeetable(
        self, frame: pd.DataFrame, to_fill: set[Hashable], left: dict[Hashable, str]
    ) -> None:
        """Stop if filling some columns, and leaving gaps in others for a reason, cannot pass."""
        for label, column in self._declared(frame):
            if label in to_fill and column.unique:
                raise FillError(
                    f"Column {label!r} is unique in the schema and has gaps, but fills repeat "
                    "observed values. Fill it yourself first, or drop those rows."
                )
            if label not in left:
                continue
            if not column.nullable:
                raise FillError(
                    f"Column {label!r} is not nullable in the schema, but would keep gaps "
                    f"({left[label]}). Make it nullable, or let it be filled through subset, "
                    "kinds, leave or fallback."
                )
            if not holds_gaps(self._dtype(column)):
                raise FillError(
                    f"Column {label!r} would keep gaps ({left[label]}), which the schema's "
                    f"{self._dtype(column)} cannot hold. Declare it 'Int64' or 'boolean'."
                )
        joint = self.schema.unique or []
        keys = [key for part in joint for key in (part if isinstance(part, list) else [part])]
        if clash := [key for key in keys if key in to_fill]:
            raise FillError(
                f"{listing(clash)} has gaps and is part of the schema's unique key, but fills "
                "repeat observed values. Fill it yourself first, or drop those rows."
            )

    def check_output(self, result: pd.DataFrame) -> pd.DataFrame:
        """Validate and coerce the filled frame by the schema as written, less its parsers."""
        for label, column in list(self._declared(result)):
            dtype = self._dtype(column)
            # Gaps made whole numbers floats, and booleans objects.
            if _numpy_kind(dtype) in "iub" and _numpy_kind(result[label].dtype) not in "iub":
                set_column(
                    result, result.columns.get_loc(label), result[label].astype(dtype), dtype
                )
        strict = copy.deepcopy(self.schema)
        for part in (strict, *strict.columns.values()):
            part.parsers = []
        for column in strict.columns.values():
            column.default = None  # it would write cells that the audit counts as left
        return _validate(strict, result)


def infer_schema(frame: pd.DataFrame) -> pa.DataFrameSchema:
    """Each column's dtype, with its observed range or levels. Only gaps that stay are allowed."""
    readings, plan, _ = survey(frame)
    columns = {}
    for label, column in plan.columns.items():
        reading, checks = readings[label], []
        present = pd.Series(reading.present, dtype=reading.array.dtype)
        if column.kind in ("ordinal", "nominal") and reading.family != "bool":
            checks = [pa.Check.isin(present.drop_duplicates().tolist())]
        elif column.codec and column.kind in ("numeric", "integer"):
            low, high = present.min(), present.max()
            if reading.family in NUMBERS and isinstance(low, np.generic):
                low, high = low.item(), high.item()
            checks = [pa.Check.ge(low), pa.Check.le(high)]
        nullable = label in plan.stays and bool(reading.missing.any())
        columns[label] = pa.Column(_declarable(frame[label]), checks, nullable=nullable)
    return pa.DataFrameSchema(columns)


def _declarable(series: pd.Series) -> Any:
    """The column's dtype, if pandera has one that accepts it."""
    try:
        declared = pa.Column(series.dtype, nullable=True)
        pa.DataFrameSchema({"": declared}).validate(series.iloc[:1].to_frame(""))
    except (TypeError, pa.errors.SchemaError):
        return None
    return series.dtype
