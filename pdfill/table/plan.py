"""What a fit settles about a frame: the columns' kinds, their roles, and which gaps stay."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..errors import FillError
from ..kernels.jit import Array
from . import text
from .arrays import Table
from .classes import Classes
from .codecs import Labels, Mismatch, factorize
from .kinds import SMALL_FRAME, Column, Hint, learn_column, surely_usable
from .layout import layout_notes
from .request import Request, labels_of, make_request
from .staying import MOSTLY_EMPTY, Explanation, explain
from .storage import Reading, read

MOST_COLUMNS = 2000

IN_IGNORE = "named in ignore"
OUTSIDE_SUBSET = "not in subset"
TARGET = "the target"
NOT_FITTED = "not among the fitted columns"
NULLABLE = "nullable in the schema"


class Stay(NamedTuple):
    """Why a column keeps its gaps: all of them, or those that `explanation` covers."""

    reason: str
    asked: bool
    explanation: Explanation | None = None


@dataclass
class Plan:
    columns: dict[Hashable, Column]  # every column, in the frame's order
    used: list[Column]  # in the table's order: features, then targets
    n_labels: int
    stays: dict[Hashable, Stay] = field(default_factory=dict)
    classes: Classes | None = None
    layout: dict[Hashable, str] = field(default_factory=dict)  # signs of a misread file

    @property
    def targets(self) -> list[Column]:
        return self.used[len(self.used) - self.n_labels :]

    def column(self, label: Hashable) -> Column:
        return self.columns.get(label) or Column(label, None, None, reason=NOT_FITTED)

    def stay(self, label: Hashable) -> Stay | None:
        return self.stays.get(label) if label in self.columns else Stay(NOT_FITTED, asked=False)

    def table(self, values: Array) -> tuple[Table, Array]:
        """The rows of `values` that have something to go by, and their positions."""
        rows = np.flatnonzero(~np.isnan(values).all(0)).astype(np.int32)
        if len(rows) < values.shape[1]:
            values = values.take(rows, axis=1)
        levels = np.array(
            [column.codec.n_levels if column.codec else 0 for column in self.used], int
        )
        nominal = np.array([column.kind == "nominal" for column in self.used], bool)
        classes = None if self.classes is None else self.classes.of(values[-1])
        return Table(values, levels, nominal, self.n_labels, classes), rows

    def encode(self, readings: dict[Hashable, Reading], n_rows: int) -> Array:
        """New rows as `[column, row]`. A column that is not in `readings` is all gaps."""
        values = np.full((len(self.used), n_rows), np.nan)
        for encoded, column in zip(values, self.used, strict=True):
            reading = readings.get(column.label)
            if reading is not None and column.codec and not reading.missing.all():
                try:
                    encoded[:] = column.codec.encode(reading)
                except Mismatch:
                    raise _mismatch(column, reading) from None
        return values

    def notes(self, *, has_gaps: bool) -> dict[Hashable, str]:
        """Suspect text in the fitted frame. Spellings matter only if there is a gap to fill."""
        notes = {}
        for label, column in self.columns.items():
            spelling = column.spelling if has_gaps else None
            if found := list(filter(None, (self.layout.get(label), column.disguise, spelling))):
                notes[label] = ". It also ".join(found)
        return notes

    def notes_on_new(self, readings: dict[Hashable, Reading], values: Array) -> dict[Hashable, str]:
        """Suspect text among the levels that were not fitted."""
        notes = {}
        for encoded, column in zip(values, self.used, strict=True):
            reading, codec = readings.get(column.label), column.codec
            if reading is None or not isinstance(codec, Labels):
                continue
            if (~(encoded < codec.n_levels) & ~reading.missing).any():
                new = [v for v in factorize(reading)[1].tolist() if v not in codec.code_of]
                if note := text.placeholder_note(new) or text.spelling_note(codec.levels + new):
                    notes[column.label] = note
        return notes


def _mismatch(column: Column, reading: Reading) -> FillError:
    cause = None
    if reading.family == "text":
        cause = text.numbers_as_text_note(factorize(reading)[1][: text.ENOUGH].tolist())
    return FillError(
        f"Column {column.label!r} was fitted as {column.dtype} but now holds {reading.dtype} "
        "values of another sort. "
        + (f"It {cause}." if cause else "Convert it to the fitted dtype, or fit again.")
    )


def learn_plan(
    readings: dict[Hashable, Reading], n_rows: int, request: Request
) -> tuple[Plan, Array]:
    """The plan, and the encoded values of the columns that it uses."""
    skipped = {*request.ignore, *request.targets}
    features = [label for label in readings if label not in skipped]
    room = MOST_COLUMNS - len(request.targets)
    if len(features) > room and sum(surely_usable(readings[label]) for label in features) > room:
        raise too_many_columns(len(features) + len(request.targets))
    columns = {
        label: Column(label, reading.dtype, reading.family, reason=IN_IGNORE)
        for label, reading in readings.items()
    }

    def learn(label: Hashable, *, is_target: bool) -> Array | None:
        hint, kind = request.hints.get(label, Hint()), request.kinds.get(label)
        column, encoded = learn_column(label, readings[label], kind, hint, is_target=is_target)
        columns[label] = column
        if encoded is None and is_target and n_rows:
            raise FillError(
                f"target {label!r} cannot guide a fill: {column.reason}. "
                + (f"It {column.disguise}. " if column.disguise else "")
                + "Choose another column, or give this one a kind with kinds=."
            )
        return encoded

    targets = {label: learn(label, is_target=True) for label in request.targets}
    values = np.empty((min(len(features) + len(targets), MOST_COLUMNS), n_rows))
    used: list[Column] = []
    for label in (*features, *targets):
        encoded = targets[label] if label in targets else learn(label, is_target=False)
        if encoded is not None:
            if len(used) == MOST_COLUMNS:
                raise too_many_columns(len(features) + len(targets))
            values[len(used)] = encoded
            used.append(columns[label])
    values = values[: len(used)]
    plan = Plan(columns, used, len(targets) if n_rows else 0)
    if plan.n_labels == 1:
        plan.classes = Classes.learn(used[-1], values[-1])
    n_records = _rows_before_blank_tail(readings, n_rows)
    _settle_stays(plan, readings, values, request, n_records)
    plan.layout = layout_notes(columns, readings, n_records)
    return plan, values


def survey(frame: pd.DataFrame, **wishes: Any) -> tuple[dict[Hashable, Reading], Plan, Array]:
    """A frame's columns, and the plan and values that a fill with these parameters would use."""
    request = make_request(labels_of(frame), **wishes)
    readings = {label: read(series) for label, series in frame.items()}
    return readings, *learn_plan(readings, len(frame), request)


def too_many_columns(count: int) -> FillError:
    return FillError(
        f"The frame has {count:,} columns to use, and pdfill takes at most {MOST_COLUMNS:,}. "
        "Name those that should not inform the fill in ignore=."
    )


def _settle_stays(
    plan: Plan, readings: dict[Hashable, Reading], values: Array, request: Request, n_records: int
) -> None:
    subset = None if request.subset is None else set(request.subset)
    for label, column in plan.columns.items():
        hint, missing = request.hints.get(label), readings[label].missing[:n_records]
        stay = None
        if column.reason == IN_IGNORE:
            stay = Stay(IN_IGNORE, asked=True)
        elif label in request.targets and label not in (subset or ()):
            stay = Stay(TARGET, asked=True)
        elif subset is not None and label not in subset:
            stay = Stay(OUTSIDE_SUBSET, asked=True)
        elif subset is None and hint and hint.nullable:
            stay = Stay(NULLABLE, asked=True)
        elif column.codec is None:
            stay = Stay(column.reason, asked=False)
        elif subset is None and hint is None and n_records > SMALL_FRAME and missing.any():
            gaps, observed = np.flatnonzero(missing), np.flatnonzero(~missing)
            stay = structural_stay(plan, values, len(gaps) / n_records, gaps, observed)
        if stay:
            plan.stays[label] = stay


def structural_stay(
    plan: Plan, values: Array, gap_share: float, gaps: Array, observed: Array
) -> Stay | None:
    """The rule, if any, by which a column's gaps mean "has none". The last two are its rows."""
    if gap_share > 0.5:
        return Stay(MOSTLY_EMPTY, asked=False)
    if explanation := explain(values, gaps, observed):
        reason = f"explained by {plan.used[explanation.column].label!r}"
        return Stay(reason, asked=False, explanation=explanation)
    return None


def _rows_before_blank_tail(readings: dict[Hashable, Reading], n_rows: int) -> int:
    """Spreadsheets save empty rows below a table. They say nothing of its columns."""
    if not n_rows or not all(reading.missing[-1] for reading in readings.values()):
        return n_rows
    held = [~reading.missing for reading in readings.values() if not reading.missing.all()]
    return int(np.flatnonzero(np.any(held, axis=0))[-1]) + 1 if len(held) > 1 else n_rows
