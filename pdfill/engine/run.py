"""Runs the stages in order, on the fitted rows or on new ones."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..audit.counts import FillCounts
from ..audit.provenance import FilledGaps
from ..columns.leave import leave_masks
from ..columns.special_rows import find_total_row
from ..model import Mode
from ..rules.deduction import deduce
from .counting import count
from .fitted import FittedFill, fit_model
from .inputs import CheckedInput
from .laws import survey
from .selection import GapTotals, Selector, select_in_sample, totals_of
from .spec import FillOptions, FillSpec
from .stages import Batch, decide, decode, keep_rules, predict, write
from .validation import validate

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
    in_leave = leave_masks(spec.options.leave, given.frame, list(given.data), new_rows=False)
    laws = survey(spec, given, in_leave)
    encoder, fills_all = laws.encoder, spec.options.fills_all(spec.sklearn_drives)
    selection = select_in_sample(laws, given, in_leave, fills_all=fills_all)
    anything_to_fill = any(gaps.totals.n_wanted for gaps in selection.values())
    fitted = fit_model(
        spec, laws, given.frame.index, given.labels, in_sample=anything_to_fill, new_rows=new_rows
    )
    book = laws.book.without_blanks() if fills_all else laws.book
    batch = Batch(given, laws.observed, laws.deduced, fitted.table, book, selection, Mode.IN_SAMPLE)
    return fitted, _fill(fitted, spec.options, batch, encoder.notes(has_gaps=bool(selection)))


def fill_new_rows(
    fitted: FittedFill, options: FillOptions, given: CheckedInput, *, use_target: bool
) -> FillResult:
    """Fill each row from the fitted table alone."""
    encoder, mode, index = fitted.encoder, fitted.mode_for_new_rows(use_target), given.frame.index
    unread = set() if use_target else {column.label for column in encoder.targets}
    read = {label: data for label, data in given.data.items() if label not in unread}
    values, notes = encoder.encode(read, index)
    if total := find_total_row(read, index) if encoder.rules else None:
        values[:, total.position], notes[total.column] = np.nan, total.note
    fills_all = options.fills_all(fitted.sklearn_drives)
    book = fitted.rules[mode].without_blanks() if fills_all else fitted.rules[mode]
    deduced = deduce(book, values, learning=False)[1]

    labels = list(encoder.columns | given.data)
    in_leave = leave_masks(options.leave, given.frame, labels, new_rows=True)
    selector = Selector(
        encoder, book, deduced.values, in_leave, fills_all, total and total.position
    )
    selection = selector.select(given, read)
    rows = encoder.rows(fitted.taming.apply(deduced.values))
    batch = Batch(given, values, deduced, rows, book.updated(fitted.guessed_keys), selection, mode)
    return _fill(fitted, options, batch, notes | _newly_empty(fitted, batch))


def _fill(
    fitted: FittedFill, options: FillOptions, batch: Batch, notes: dict[Hashable, str]
) -> FillResult:
    decisions = decide(fitted, batch, predict(fitted, batch), options.fallback)
    n_repaired = keep_rules(fitted, batch, decisions)
    if batch.given.schema:
        frame, filled = validate(fitted, batch, decisions)
        counts = count(fitted, batch, decisions, n_repaired)
    else:
        filled = decode(fitted.encoder, batch.selection, decisions)
        counts = count(fitted, batch, decisions, n_repaired)
        decisions.clear()  # before the frame is copied, which is when memory peaks
        frame = write(fitted.encoder, batch.given, filled)
    totals = totals_of(batch.selection)
    for label, decision in decisions.items():
        totals[label] = replace(totals[label], skipped=totals[label].skipped | decision.withdrawn)
    return FillResult(frame, batch.mode, counts, filled, totals, notes)


def _newly_empty(fitted: FittedFill, batch: Batch) -> dict[Hashable, str]:
    """A note for each column that a batch has mostly lost, and that was mostly there at fit."""
    notes: dict[Hashable, str] = {}
    blank = batch.rows.blank
    if len(blank) < MIN_BATCH_TO_JUDGE:
        return notes
    for label, gaps in batch.selection.items():
        if np.count_nonzero(gaps.wanted & ~blank[gaps.rows]) <= np.count_nonzero(~blank) / 2:
            continue
        n_observed = np.count_nonzero(~np.isnan(fitted.observed[fitted.encoder.positions[label]]))
        if n_observed >= np.count_nonzero(~fitted.table.blank) / 2:
            notes[label] = (
                "is more than half empty in this batch, but was not at fit. "
                "It was filled; check its source"
            )
    return notes
