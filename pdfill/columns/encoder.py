"""Turns a frame's columns into the table that methods see, as they were learned at the fit."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from ..arrays import Array
from ..errors import FillError
from ..reasons import Reason, SkipReason
from ..table import Role, Rows, Table, make_rows
from . import text
from .classes import Classes
from .codecs import NUMBER, Mismatch
from .column import Column, EncodedColumn
from .extremes import MIN_RANGES_APART, is_usual_code
from .index_keys import IndexLevel
from .level_codecs import LevelCodec, factorize
from .reading import ColumnData, FrameData
from .staying import Skip

MAX_DIGIT = 9  # in one new row, a 9 is likelier a count than a code


@dataclass(frozen=True)
class TableEncoder:
    """The kind, codec and role of each column, and which gaps stay.

    Encoded values have a row for each of `used`, and below those the rows of `keys`.
    """

    columns: dict[Hashable, Column]  # every column, in the frame's order
    used: list[EncodedColumn]  # the table's columns: features, then targets
    keys: dict[int, EncodedColumn]  # by position: identifiers and index levels, for the rules only
    n_targets: int
    skips: dict[Hashable, Skip]
    required: frozenset[Hashable]  # the columns of which the user wants every gap filled
    classes: Classes | None
    misread_notes: dict[Hashable, str]
    n_rows: int  # of the whole fitted table
    n_missing: dict[Hashable, int]
    rules: bool  # the parameter of that name
    encoded: dict[int, EncodedColumn] = field(init=False)  # both, by position
    positions: dict[Hashable, int] = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "encoded", dict(enumerate(self.used)) | self.keys)
        positions = {column.label: position for position, column in self.encoded.items()}
        object.__setattr__(self, "positions", positions)

    @property
    def n_features(self) -> int:
        return len(self.used) - self.n_targets

    @property
    def targets(self) -> list[EncodedColumn]:
        return self.used[self.n_features :]

    def column(self, label: Hashable) -> Column:
        """The column of that label. New rows may bring one that was not fitted."""
        if label in self.columns:
            return self.columns[label]
        return Column(label, None, None, ignored_as=SkipReason.NOT_FITTED)

    def skip(self, label: Hashable) -> Skip | None:
        if label in self.columns:
            return self.skips.get(label)
        return Skip(Reason(SkipReason.NOT_FITTED))

    def with_keys(self, is_needed: Callable[[int, EncodedColumn], bool]) -> Self:
        """This encoder with only some of its keys. The others are merely ignored."""
        keys = {p: column for p, column in self.keys.items() if is_needed(p, column)}
        if len(keys) == len(self.keys):
            return self
        columns = dict(self.columns)
        for position, key in self.keys.items():
            if position not in keys and key.label in columns:
                columns[key.label] = key.without_values()
        return replace(self, columns=columns, keys=keys)

    def encode(self, frame_data: FrameData, index: pd.Index) -> tuple[Array, dict[Hashable, str]]:
        """New rows as `[column, row]`, and notes on suspect values.

        A column that `frame_data` lacks is all gaps.
        """
        values, notes = np.full((max(self.encoded, default=-1) + 1, len(index)), np.nan), {}
        for position, column in self.encoded.items():
            label, encoded = column.label, values[position]
            data = label.read(index) if isinstance(label, IndexLevel) else frame_data.get(label)
            if data is None or data.missing.all():
                continue
            try:
                encoded[:] = column.codec.encode(data)
            except Mismatch:
                raise _mismatch(column, data) from None
            if isinstance(column.codec, LevelCodec):
                note = _note_on_new_levels(column.codec, data, encoded)
            else:
                note = _blank_missing_codes(column, encoded) if self.rules else None
            if note:
                notes[label] = note
        return values, notes

    def table(self, values: Array) -> Table:
        """Encoded rows as a table to learn from."""
        n_levels = np.array([column.codec.n_levels for column in self.used], int)
        nominal = np.array([column.is_nominal for column in self.used], bool)
        roles = (Role.FEATURE,) * self.n_features + (Role.TARGET,) * self.n_targets
        table = Table.of(values[: len(self.used)], n_levels, nominal, roles, self._classes(values))
        zeros = np.array([column.codec.from_numbers(np.zeros(1))[0] for column in self.used])
        is_number = np.array([column.measures == NUMBER for column in self.used], bool)
        is_positive = is_number & (n_levels == 0) & (table.low > zeros)
        return replace(table, zeros=np.where(is_positive, zeros, -np.inf))

    def rows(self, values: Array) -> Rows:
        """Encoded rows as new rows to fill."""
        return make_rows(values[: len(self.used)], self.n_features, self._classes(values))

    def _classes(self, values: Array) -> Array | None:
        return None if self.classes is None else self.classes.of(values[self.n_features])

    def notes(self, *, has_gaps: bool) -> dict[Hashable, str]:
        """Suspect values in the fitted frame. Spellings matter only if there is a gap to fill."""
        notes = {}
        for label, column in self.columns.items():
            spelling = column.spelling_warning if has_gaps else None
            found = (self.misread_notes.get(label), column.parse_warning, spelling)
            if any(found):
                notes[label] = ". It also ".join(filter(None, found))
        return notes


def _note_on_new_levels(codec: LevelCodec, data: ColumnData, encoded: Array) -> str | None:
    is_fitted_level = encoded < codec.n_levels
    if (is_fitted_level | data.missing).all():
        return None
    new = [value for value in factorize(data)[1].tolist() if value not in codec.code_of]
    return text.placeholder_note(new) or text.spelling_note(codec.levels + new)


def _blank_missing_codes(column: EncodedColumn, encoded: Array) -> str | None:
    """Blank the codes in new rows: those of the fit, and usual ones far from the fitted range."""
    possible = column.possible
    outside = (encoded < possible.low) | (encoded > possible.high)
    if column.codec.measures != NUMBER or not outside.any():
        return None
    low, high = column.codec.to_numbers(np.array([possible.low, possible.high]))
    numbers = column.codec.to_numbers(encoded[outside])
    distinct = pd.unique(numbers)
    reach = MIN_RANGES_APART * (high - low)
    is_apart = (distinct < min(0, low - reach)) | (distinct > max(MAX_DIGIT, high + reach))
    is_apart |= (distinct < 0) & (low >= 0)
    codes = [code for code in distinct[is_apart].tolist() if is_usual_code(code) and high > low]
    codes = sorted({*codes, *(code for code in column.missing_codes if code in distinct)})
    if not codes:
        return None
    encoded[np.flatnonzero(outside)[np.isin(numbers, codes)]] = np.nan
    return text.missing_code_note(codes)


def _mismatch(column: Column, data: ColumnData) -> FillError:
    cause = None
    if data.family == "text":
        cause = text.numbers_as_text_note(factorize(data)[1][: text.MAX_VALUES_READ].tolist())
    remedy = f"It {cause}." if cause else "Convert it to the fitted dtype, or fit again."
    return FillError(
        f"Column {column.label!r} was fitted as {column.dtype} but now holds {data.dtype} "
        f"values of another sort. {remedy}"
    )
