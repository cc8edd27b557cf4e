"""Applies a user's schema to a fill: checks the input, guides the fill, validates the output."""

import copy
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import pandas as pd
import pandera.pandas as pa

from ..arrays import Array
from ..columns.column import ColumnConstraints
from ..columns.names import INDICATOR_SUFFIX
from ..columns.reading import read
from ..columns.writing import holds_gaps, same_dtype, set_column
from ..errors import FillError, listing
from ..reasons import Reason, in_words
from . import dtypes
from .checks import failing_rows, lists_values, on_observed_cells
from .validation import validate, validate_column

MAX_NAME_LENGTH = 80
_KIND_OF_NUMPY_KIND = {"i": "integer", "u": "integer", "b": "nominal"}


def with_optional_indicators(schema: Any) -> pa.DataFrameSchema:
    """The schema, not requiring the indicators that it declares. They are added after the fill."""
    relaxed = copy.deepcopy(_as_schema(schema))
    for key, column in relaxed.columns.items():
        if str(key[-1] if isinstance(key, tuple) else key).endswith(INDICATOR_SUFFIX):
            column.required = False
    return relaxed


def _as_schema(schema: Any) -> pa.DataFrameSchema:
    if isinstance(schema, type) and issubclass(schema, pa.DataFrameModel):
        schema = schema.to_schema()
    if not isinstance(schema, pa.DataFrameSchema):
        raise FillError(
            f"schema is a {type(schema).__name__}. Pass a pandera DataFrameSchema or a "
            "DataFrameModel class, from pandera.pandas."
        )
    return schema


class SchemaAdapter:
    """A user's schema, for one frame. The `absent` columns are not required of that frame."""

    def __init__(self, schema: Any, absent: Sequence[Hashable] = ()) -> None:
        schema = _as_schema(schema)
        if any(part.drop_invalid_rows for part in (schema, *schema.columns.values())):
            raise FillError(
                "The schema sets drop_invalid_rows, which would drop the very rows to be filled. "
                "Turn it off, or apply that schema after the fill."
            )
        self.schema = copy.deepcopy(schema)  # a model's schema is cached and shared
        for label in absent:
            self.schema.columns.pop(label, None)
        # Integers and booleans are nullable during the fill, and get these dtypes after it.
        self._output_dtypes: dict[Hashable, Any] = {}

    def check_input(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The frame after the schema's parsers and coercions, with its observed values checked."""
        frame = self._parsed(frame.copy())
        converted = set()
        for label, column in list(self._declared(frame)):
            if self._give_declared_dtype(frame, label, column):
                converted.add(column.name)
        return validate(self._allowing_gaps(frame, converted), frame)

    def constraints(self, frame: pd.DataFrame) -> dict[Hashable, ColumnConstraints]:
        """What the schema says of each column that it declares."""
        constraints = {}
        for label, column in self._declared(frame):
            dtype, order = self._dtype(column), None
            kind = _KIND_OF_NUMPY_KIND.get(dtypes.numpy_kind(dtype))
            if isinstance(dtype, pd.CategoricalDtype):
                kind = "ordinal" if dtype.ordered else "nominal"
                if dtype.ordered and dtype.categories is not None:
                    order = tuple(dtype.categories)
            listed = any(map(lists_values, (*column.checks, *self.schema.checks)))
            constraints[label] = ColumnConstraints(kind, order, listed, column.nullable)
        return constraints

    def refuse_unmeetable(
        self,
        frame: pd.DataFrame,
        to_fill: set[Hashable],
        left: Mapping[Hashable, Sequence[Reason]],
    ) -> None:
        """Raise FillError if filling some columns, and leaving gaps in others, cannot pass."""
        for label, column in self._declared(frame):
            if label in to_fill and column.unique:
                raise FillError(
                    f"Column {label!r} is unique in the schema and has gaps, but fills repeat "
                    "observed values. Fill it yourself first, or drop those rows."
                )
            if label not in left:
                continue
            why, dtype = in_words(left[label]), self._dtype(column)
            if not column.nullable:
                raise FillError(
                    f"Column {label!r} is not nullable in the schema, but would keep gaps "
                    f"({why}). Make it nullable, or let it be filled through subset, "
                    "kinds, leave or fallback."
                )
            if not (holds_gaps(dtype) or same_dtype(frame[label].dtype, dtype)):
                raise FillError(
                    f"Column {label!r} would keep gaps ({why}), which the schema's "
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
        self._give_output_dtypes(result)
        strict = copy.deepcopy(self.schema)
        for part in (strict, *strict.columns.values()):
            part.parsers = []
        for column in strict.columns.values():
            column.default = None  # it would write cells that the audit counts as left
        return validate(strict, result)

    def declares(self, label: Hashable) -> bool:
        return label in self.schema.columns

    def check_column(self, label: Hashable, series: pd.Series) -> pd.Series:
        """Validate and coerce a column that was added after the fill."""
        column = copy.deepcopy(self.schema.columns[label])
        column.coerce = self._coerces(column)
        return validate_column(column, label, series)

    def failures(self, result: pd.DataFrame) -> dict[str, Array]:
        """By the name of each check that judges row by row, a mask of the rows that fail it."""
        self._give_output_dtypes(result)
        checked: list[tuple[str, pa.Check, Any]] = [("", c, result) for c in self.schema.checks]
        for label, column in self._declared(result):
            checked += [(f" of {label!r}", check, result[label]) for check in column.checks]
        failures: dict[str, Array] = {}
        for where, check, data in checked:
            if (failing := failing_rows(check, data)) is not None:
                name = f"{str(check.error or check.name)[:MAX_NAME_LENGTH]}{where}"
                failures[name] = failures.get(name, False) | failing
        return failures

    def fails_in_part(self, part: pd.DataFrame) -> bool:
        """Whether some columns of a row are enough to fail a frame-wide check."""
        for check in self.schema.checks:
            with suppress(Exception):  # the user's check reads a column that is not there
                if (failing := failing_rows(check, part)) is not None and failing.any():
                    return True
        return False

    def _give_output_dtypes(self, result: pd.DataFrame) -> None:
        for label, dtype in self._output_dtypes.items():
            can_hold = holds_gaps(dtype) or not result[label].hasnans
            if can_hold and not same_dtype(result[label].dtype, dtype):
                position = result.columns.get_loc(label)
                set_column(result, position, result[label].astype(dtype), dtype)

    def without_checks(self) -> pa.DataFrameSchema:
        """The schema for a frame of no rows, which has dtypes to coerce but nothing to check."""
        lax = copy.deepcopy(self.schema)
        for part in (lax, *lax.columns.values()):
            part.checks = []
        return lax

    def _declared(self, frame: pd.DataFrame) -> Iterator[tuple[Hashable, pa.Column]]:
        """Each of the frame's columns that the schema speaks of, with its declaration."""
        met = set()
        for key, column in self.schema.columns.items():
            for label in _matching_labels(key, column, frame):
                met.add(label)
                yield label, column
        if self.schema.dtype and (self.schema.coerce or not self.schema.columns):
            yield from ((label, pa.Column()) for label in frame.columns if label not in met)

    def _dtype(self, column: pa.Column) -> Any:
        declared = self.schema.dtype or column.dtype
        return None if declared is None else declared.type

    def _coerces(self, column: pa.Column) -> bool:
        return bool(column.coerce or self.schema.coerce)

    def _parsed(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Run the frame's parsers. Then coerce each column that has parsers, and run those."""
        if self.schema.parsers:
            frame = validate(pa.DataFrameSchema(parsers=self.schema.parsers), frame)
        for label, column in list(self._declared(frame)):
            if not column.parsers:
                continue
            if self._coerces(column):
                self._give_declared_dtype(frame, label, column)
            parsing = pa.Column(parsers=column.parsers, nullable=True)
            frame[label] = validate_column(parsing, label, frame[label])
        return frame

    def _give_declared_dtype(self, frame: pd.DataFrame, label: Hashable, column: pa.Column) -> bool:
        """Convert a column's observed cells in place where that is due, and return if it was."""
        series = frame[label]
        data, dtype, coerce = read(series), self._dtype(column), self._coerces(column)
        if not dtypes.needs_conversion(series, data, dtype, coerce=coerce):
            if dtypes.is_integer_or_boolean(dtype):
                self._output_dtypes[label] = data.dtype
            if dtypes.has_nan_beside_na(series, data):
                dtypes.replace_observed(frame, label, data, data.present)
            return False
        if dtypes.is_integer_or_boolean(dtype):
            self._output_dtypes[label] = dtype
            values = dtypes.as_nullable(label, data, dtype, coerce=coerce)
        else:
            values = dtypes.coerced(label, data.present, self.schema.dtype or column.dtype)
        dtypes.replace_observed(frame, label, data, values)
        return True

    def _allowing_gaps(self, frame: pd.DataFrame, converted: set[Hashable]) -> pa.DataFrameSchema:
        """The schema for the input: it passes gaps, and still rejects bad observed values."""
        relaxed = copy.deepcopy(self.schema)
        relaxed.parsers, relaxed.checks, relaxed.unique = [], [], None
        relaxed.dtype, relaxed.coerce = None, False
        if relaxed.index is not None and self.schema.coerce:
            relaxed.index.coerce = True
        for key, column in relaxed.columns.items():
            if relaxed.add_missing_columns and not column.regex and key not in frame:
                continue  # pandera needs its default and dtype to add it
            column.dtype = None if key in converted else self.schema.dtype or column.dtype
            column.nullable, column.unique, column.default, column.coerce = True, False, None, False
            column.parsers, column.checks = [], on_observed_cells(column.checks)
        return relaxed


def _matching_labels(key: Hashable, column: pa.Column, frame: pd.DataFrame) -> list[Hashable]:
    if not column.regex:
        return [key] if key in frame.columns else []
    try:
        return list(column.get_regex_columns(frame))
    except pa.errors.SchemaError:  # nothing matches; validation says if something must
        return []
