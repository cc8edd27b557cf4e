"""What a fit settles about a frame's columns, and how it turns them into a table."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np

from ..arrays import Array
from ..errors import FillError
from ..reasons import Reason, SkipReason
from ..table import Role, Rows, Table, make_rows
from . import text
from .classes import Classes
from .codecs import LevelCodec, Mismatch, factorize
from .kinds import Column
from .reading import ColumnData, FrameData
from .staying import Skip


@dataclass(frozen=True)
class TableEncoder:
    """The kind, codec and role of each column, and which gaps stay."""

    columns: dict[Hashable, Column]  # every column, in the frame's order
    used: list[Column]  # the table's columns: features, then targets
    n_targets: int
    skips: dict[Hashable, Skip]
    classes: Classes | None
    misread_notes: dict[Hashable, str]
    positions: dict[Hashable, int] = field(init=False)  # of the used columns, in the table

    def __post_init__(self) -> None:
        positions = {column.label: position for position, column in enumerate(self.used)}
        object.__setattr__(self, "positions", positions)

    @property
    def n_features(self) -> int:
        return len(self.used) - self.n_targets

    @property
    def targets(self) -> list[Column]:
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

    def encode(self, frame_data: FrameData, n_rows: int) -> Array:
        """New rows as `[column, row]`. A column that `frame_data` lacks is all gaps."""
        values = np.full((len(self.used), n_rows), np.nan)
        for encoded, column in zip(values, self.used, strict=True):
            data = frame_data.get(column.label)
            if data is not None and column.codec and not data.missing.all():
                try:
                    encoded[:] = column.codec.encode(data)
                except Mismatch:
                    raise _mismatch(column, data) from None
        return values

    def table(self, values: Array) -> Table:
        """Encoded rows as a table to learn from."""
        n_levels = [column.codec.n_levels if column.codec else 0 for column in self.used]
        nominal = [column.kind == "nominal" for column in self.used]
        roles = (Role.FEATURE,) * self.n_features + (Role.TARGET,) * self.n_targets
        return Table.of(
            values, np.array(n_levels, int), np.array(nominal, bool), roles, self._classes(values)
        )

    def rows(self, values: Array) -> Rows:
        """Encoded rows as new rows to fill."""
        return make_rows(values, self.n_features, self._classes(values))

    def _classes(self, values: Array) -> Array | None:
        return None if self.classes is None else self.classes.of(values[self.n_features])

    def notes(self, *, has_gaps: bool) -> dict[Hashable, str]:
        """Suspect text in the fitted frame. Spellings matter only if there is a gap to fill."""
        notes = {}
        for label, column in self.columns.items():
            spelling = column.spelling_warning if has_gaps else None
            found = (self.misread_notes.get(label), column.parse_warning, spelling)
            if any(found):
                notes[label] = ". It also ".join(filter(None, found))
        return notes

    def notes_on_new(self, frame_data: FrameData, values: Array) -> dict[Hashable, str]:
        """Suspect text among the levels that were not fitted."""
        notes = {}
        for encoded, column in zip(values, self.used, strict=True):
            data, codec = frame_data.get(column.label), column.codec
            if data is None or not isinstance(codec, LevelCodec):
                continue
            is_fitted_level = encoded < codec.n_levels
            if (is_fitted_level | data.missing).all():
                continue
            new = [value for value in factorize(data)[1].tolist() if value not in codec.code_of]
            if note := text.placeholder_note(new) or text.spelling_note(codec.levels + new):
                notes[column.label] = note
        return notes


def _mismatch(column: Column, data: ColumnData) -> FillError:
    cause = None
    if data.family == "text":
        cause = text.numbers_as_text_note(factorize(data)[1][: text.MAX_VALUES_READ].tolist())
    remedy = f"It {cause}." if cause else "Convert it to the fitted dtype, or fit again."
    return FillError(
        f"Column {column.label!r} was fitted as {column.dtype} but now holds {data.dtype} "
        f"values of another sort. {remedy}"
    )
