"""Runs the stages in order, on the fitted rows or on new ones."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Array
from ..audit.counts import ColumnCounts, FillCounts
from ..audit.provenance import FilledGaps, Source
from ..columns.survey import learn_encoder
from ..model import Mode
from ..reasons import Reason, SkipReason
from ..table import Rows, Table
from .deduction import deduce
from .fitted import FittedFill, fit_encoded
from .inputs import CheckedInput
from .selection import GapTotals, Selection, select_gaps, totals_of
from .spec import FillOptions, FillSpec
from .stages import Decision, decide, decode, predict, repair, validate, write

MAX_RANGES_AWAY = 1e6  # a new value beyond so many fitted ranges could overflow a distance
MIN_BATCH_TO_JUDGE = 101  # rows; a smaller batch may lack most of a column by chance


@dataclass(frozen=True)
class FillResult:
    """A filled frame, and all that its audit and its warning are made from."""

    frame: pd.DataFrame
    mode: Mode
    counts: FillCounts
    gaps: dict[Hashable, FilledGaps]
    totals: dict[Hashable, GapTotals]
    notes: dict[Hashable, str]  # by column, on values that look wrong


def fit_and_fill(
    spec: FillSpec, given: CheckedInput, *, new_rows: bool
) -> tuple[FittedFill, FillResult]:
    """Fit a frame and fill it. With `new_rows`, the fit can fill other rows afterwards."""
    encoder, values = learn_encoder(given.data, len(given.frame), spec.roles_in(given))
    selection = select_gaps(encoder, given, values, spec.options.leave, Mode.IN_SAMPLE)
    anything_to_fill = any(gaps.totals.n_wanted for gaps in selection.values())
    fitted = fit_encoded(
        spec,
        encoder,
        values,
        given.frame.index,
        given.labels,
        in_sample=anything_to_fill,
        new_rows=new_rows,
    )
    notes = encoder.notes(has_gaps=bool(selection))
    result = _fill(fitted, spec.options, given, fitted.table, selection, Mode.IN_SAMPLE, notes)
    return fitted, result


def fill_new_rows(
    fitted: FittedFill, options: FillOptions, given: CheckedInput, *, use_target: bool
) -> FillResult:
    """Fill each row from the fitted table alone."""
    encoder, mode, n_rows = fitted.encoder, fitted.mode_for_new_rows(use_target), len(given.frame)
    unread = set() if use_target else {column.label for column in encoder.targets}
    frame_data = {label: data for label, data in given.data.items() if label not in unread}
    values = encoder.encode(frame_data, n_rows)
    selection = select_gaps(encoder, given, values, options.leave, mode)
    notes = encoder.notes_on_new(frame_data, values) | _newly_empty(fitted, selection, n_rows)
    _pull_in_far_values(values, fitted.table)
    completed = deduce(fitted.rules, values)
    rows = encoder.rows(values if completed is None else completed)
    return _fill(fitted, options, given, rows, selection, mode, notes)


def _fill(
    fitted: FittedFill,
    options: FillOptions,
    given: CheckedInput,
    rows: Rows,
    selection: Selection,
    mode: Mode,
    notes: dict[Hashable, str],
) -> FillResult:
    predictions = predict(fitted, rows, selection, mode)
    decisions = decide(fitted, rows, selection, predictions, options.fallback)
    repair(fitted, rows, selection, decisions)
    filled = decode(fitted.encoder, selection, decisions)
    counts = _count(fitted, given, selection, decisions, mode)
    del predictions, decisions  # before the frame is copied, which is when memory peaks
    frame = validate(given, write(fitted.encoder, given, filled), filled, counts)
    return FillResult(frame, mode, counts, filled, totals_of(selection), notes)


def _count(
    fitted: FittedFill,
    given: CheckedInput,
    selection: Selection,
    decisions: dict[Hashable, Decision],
    mode: Mode,
) -> FillCounts:
    encoder, errors, columns = fitted.encoder, fitted.reports[mode].errors, []
    for label in given.data:
        column = encoder.column(label)
        counts = ColumnCounts(
            label, column.kind, error=errors.get(encoder.positions.get(label, -1))
        )
        if label in selection:
            source = decisions[label].source
            counts.fallback = int(np.count_nonzero(source == Source.FALLBACK))
            counts.left = int(np.count_nonzero(source == Source.LEFT))
            counts.filled = len(source) - counts.fallback - counts.left
            counts.reasons = tuple(selection[label].totals.skipped)
            if decisions[label].n_unanswered:
                counts.reasons += (Reason(SkipReason.NO_ANSWER),)
        elif column.ignored_as:
            counts.reasons = (Reason(column.ignored_as),)
        columns.append(counts)
    return FillCounts(len(given.frame), columns)


def _pull_in_far_values(values: Array, table: Table) -> None:
    margin = MAX_RANGES_AWAY * np.where(table.varies, table.high - table.low, 1)
    np.maximum(values, (table.low - margin)[:, None], out=values)
    np.minimum(values, (table.high + margin)[:, None], out=values)


def _newly_empty(fitted: FittedFill, selection: Selection, n_rows: int) -> dict[Hashable, str]:
    """A note for each column that a batch has mostly lost, and that was mostly there at fit."""
    notes = {}
    for label, gaps in selection.items():
        if n_rows < MIN_BATCH_TO_JUDGE or gaps.totals.n_wanted <= n_rows / 2:
            continue
        n_observed = fitted.table.n_observed[fitted.encoder.positions[label]]
        if n_observed >= np.count_nonzero(~fitted.table.blank) / 2:
            notes[label] = (
                "is more than half empty in this batch, but was not at fit. "
                "It was filled; check its source"
            )
    return notes
