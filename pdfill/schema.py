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
from .table.storage import NUMBERS, Reading, read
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


def _of_cells(check: pa.Check) -> pa.Check:
    """The check, for a column with gaps: a verdict on the whole column waits for the output."""
    check.ignore_na = True
    if check.statistics or check.element_wise:
        return check

    def verdicts(series: pd.Series) -> Any:
        output = check(series).check_output
        return output if isinstance(output, pd.Series) else True

    return pa.Check(verdicts, name=check.name, error=check.error)


def _through(column: pa.Column, label: Hashable, series: pd.Series) -> pd.Series:
    schema = pa.DataFrameSchema({str(label): column})
    return _validate(schema, series.to_frame(str(label))).iloc[:, 0]


def _coerced(label: Hashable, values: Any, dtype: Any) -> Any:
    observed = pd.Series(values, dtype=values.dtype)
    return _through(pa.Column(dtype, coerce=True), label, observed).array


def _whole(label: Hashable, reading: Reading, dtype: Any, *, coerce: bool) -> Any:
    """The observed values as nullable integers or booleans. pandera would cast with loss."""
    present = reading.present
    if coerce and reading.family == "text" and dtype.kind != "b":
        present = _coerced(label, present, f"{dtype.kind}8")
    values = lossless(present, dtype)
    if values is None:
        raise FillError(
            f"The schema declares column {label!r} as {dtype}, which cannot hold its observed "
            f"{reading.dtype} values unchanged. Declare a wider dtype, or convert them first."
        )
    return values if holds_gaps(dtype) else pd.array(np.asarray(values))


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
        self._whole_dtypes: dict[Hashable, Any] = {}  # held as nullable until the output

    def _declared(self, frame: pd.DataFrame) -> Iterator[tuple[Hashable, pa.Column]]:
        met = set()
        for key, column in self.schema.columns.items():
            if not column.regex:
                labels = [key] if key in frame.columns else []
            else:
                try:
                    labels = list(column.get_regex_columns(frame))
                except pa.errors.SchemaError:  # nothing matches; validation says if it must
                    labels = []
            met.update(labels)
            yield from ((label, column) for label in labels)
        if self.schema.dtype and (self.schema.coerce or not self.schema.columns):
            yield from ((label, pa.Column()) for label in frame.columns if label not in met)

    def _dtype(self, column: pa.Column) -> Any:
        declared = self.schema.dtype or column.dtype
        return None if declared is None else declared.type

    def _coerces(self, column: pa.Column) -> bool:
        return bool(column.coerce or self.schema.coerce)

    def check_input(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The frame after the schema's parsers and coercions, with its observed values checked."""
        frame = self._parsed(frame.copy())
        retyped = {
            column.name
            for label, column in list(self._declared(frame))
            if self._retype(frame, label, column)
        }
        relaxed = copy.deepcopy(self.schema)
        relaxed.parsers, relaxed.checks, relaxed.unique = [], [], None
        relaxed.dtype, relaxed.coerce = None, False
        if relaxed.index is not None and self.schema.coerce:
            relaxed.index.coerce = True
        for key, column in relaxed.columns.items():
            if relaxed.add_missing_columns and not column.regex and key not in frame:
                continue
            column.dtype = None if key in retyped else self.schema.dtype or column.dtype
            column.nullable, column.unique, column.default, column.coerce = True, False, None, False
            column.parsers = []
            hard = [check for check in column.checks if not (check.raise_warning or check.groupby)]
            column.checks = list(map(_of_cells, hard))
        return _validate(relaxed, frame)

    def _parsed(self, frame: pd.DataFrame) -> pd.DataFrame:
        """In pandera's order: the frame's parsers, coercion, then each column's parsers."""
        if self.schema.parsers:
            frame = _validate(pa.DataFrameSchema(parsers=self.schema.parsers), frame)
        for label, column in list(self._declared(frame)):
            if column.parsers and self._coerces(column):
                self._retype(frame, label, column)
            if column.parsers:
                parsing = pa.Column(parsers=column.parsers, nullable=True)
                frame[label] = _through(parsing, label, frame[label])
        return frame

    def _retype(self, frame: pd.DataFrame, label: Hashable, column: pa.Column) -> bool:
        """Give the observed cells their declared dtype, if it is coerced or if gaps hid it."""
        reading, dtype, coerce = read(frame[label]), self._dtype(column), self._coerces(column)
        whole = _numpy_kind(dtype) in "iub"
        converts = coerce or (whole and _numpy_kind(reading.dtype) not in "iub")
        converts |= bool(reading.missing.all() and not _accepts(dtype, frame[label]))
        converts &= dtype is not None and not same_dtype(reading.dtype, dtype)
        if whole:
            self._whole_dtypes[label] = dtype if converts else reading.dtype
        if converts and whole:
            values = _whole(label, reading, dtype, coerce=coerce)
        elif converts:
            values = _coerced(label, reading.present, self.schema.dtype or column.dtype)
        elif reading.family == "float" and (reading.missing != pd.isna(frame[label].array)).any():
            values = reading.present  # pandera would take a NaN beside NA for a value
        else:
            return False
        source = np.where(reading.missing, -1, np.cumsum(~reading.missing) - 1)
        values = pd.Series(values, dtype=values.dtype)
        taken = values.array.take(source, allow_fill=True)
        set_column(frame, frame.columns.get_loc(label), taken, values.dtype)
        return converts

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
            dtype = self._dtype(column)
            if not (holds_gaps(dtype) or same_dtype(frame[label].dtype, dtype)):
                raise FillError(
                    f"Column {label!r} would keep gaps ({left[label]}), which the schema's "
                    f"{dtype} cannot hold. Declare it 'Int64' or 'boolean'."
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
        for label, dtype in self._whole_dtypes.items():
            if not same_dtype(result[label].dtype, dtype):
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
        # Arrow's isin tells 0.0 from -0.0, and pandera's set of values cannot hold both.
        arrow_floats = isinstance(reading.dtype, pd.ArrowDtype) and reading.family == "float"
        by_range = column.kind in ("numeric", "integer") or (arrow_floats and (present == 0).any())
        if isinstance(reading.dtype, pd.SparseDtype) and reading.family not in NUMBERS:
            pass  # pandera cannot compare these
        elif column.codec and not by_range and reading.family != "bool":
            checks = [pa.Check.isin(_literals(present.drop_duplicates().tolist(), reading))]
        elif column.codec and by_range:
            low, high = _literals([present.min(), present.max()], reading)
            checks = [pa.Check.ge(low), pa.Check.le(high)]
        nullable = label in plan.stays and bool(reading.missing.any())
        dtype = reading.dtype if _accepts(reading.dtype, frame[label]) else None
        columns[label] = pa.Column(dtype, checks, nullable=nullable)
    return pa.DataFrameSchema(columns)


def _literals(values: list[Any], reading: Reading) -> list[Any]:
    if reading.dtype == "uint64[pyarrow]":  # Arrow would take Python's integers for int64
        return list(map(np.uint64, values))
    plain = reading.family in NUMBERS
    return [value.item() if plain and isinstance(value, np.generic) else value for value in values]


def _accepts(dtype: Any, series: pd.Series) -> bool:
    """Whether pandera knows `dtype`, and takes the column for one of it."""
    try:
        declared = pa.Column(dtype, nullable=True)
        pa.DataFrameSchema({"": declared}).validate(series.iloc[:1].to_frame(""))
    except (TypeError, pa.errors.SchemaError):
        return False
    return True
