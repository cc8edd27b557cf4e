"""The stages from selected gaps to a frame: predict, decide, repair, decode, write, validate."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Array
from ..audit.counts import FillCounts
from ..audit.provenance import FilledGaps, Source, is_from_model, is_guess
from ..choices import Fallback
from ..columns.encoder import TableEncoder
from ..columns.writing import plain_copy, same_dtype, write_across_dtypes, write_fills
from ..errors import FillError, listing
from ..model import Mode
from ..predictions import Predictions
from ..rules.base import ColumnFills
from ..table import Rows
from .fitted import FittedFill
from .inputs import CheckedInput
from .selection import ColumnGaps, Selection
from .targets import fit_target_model, target_gaps


@dataclass
class Decision:
    """What each gap of one column gets, in the order of `ColumnGaps.rows`."""

    source: Array
    predictions: Predictions
    n_unanswered: int = 0


def predict(
    fitted: FittedFill, rows: Rows, selection: Selection, mode: Mode
) -> dict[Hashable, Predictions]:
    """For each column with gaps to fill, the model's prediction for every one of its gaps."""
    wanted = {label: gaps for label, gaps in selection.items() if gaps.totals.n_wanted}
    if not wanted:
        return {}
    encoder = fitted.encoder
    of_features = fitted.model.predict(rows, mode)
    cells_by_column = rows.gaps.by_column(encoder.n_features)
    distributions = of_features.distributions_by_column()
    predictions = {}
    for label, gaps in wanted.items():
        column = encoder.positions[label]
        if column < encoder.n_features:
            cells = cells_by_column[column]
            found_rows, found = rows.gaps.row[cells], of_features.take(cells)
            found.distributions = distributions.get(column, [])
        else:
            filled = rows.with_fills(of_features.value)
            found_rows, found = _predict_target(fitted, filled, column, mode)
        predictions[label] = _aligned(found, found_rows, gaps.rows)
    return predictions


def _predict_target(
    fitted: FittedFill, filled: Array, column: int, mode: Mode
) -> tuple[Array, Predictions]:
    model = fitted.target_model
    if mode is Mode.IN_SAMPLE or model is None:  # the donors are these rows, as just filled
        model = fit_target_model(fitted.table.like(filled), fitted.context)
    rows = target_gaps(filled, column)
    return rows.gaps.row, model.predict(rows, mode)


def _aligned(found: Predictions, found_rows: Array, gap_rows: Array) -> Predictions:
    """Predictions in the order of the frame's gaps.

    The table's gaps differ from those: it also lacks infinities and placeholders, which stay in
    the frame, and it has the deduced values.
    """
    if np.array_equal(found_rows, gap_rows):
        return found
    _, gaps, chosen = np.intersect1d(gap_rows, found_rows, assume_unique=True, return_indices=True)
    aligned = Predictions.unanswered(len(gap_rows))
    aligned.put(gaps, found.take(chosen))
    aligned.distributions = found.distributions
    return aligned


def decide(
    fitted: FittedFill,
    rows: Rows,
    selection: Selection,
    predictions: dict[Hashable, Predictions],
    fallback: Fallback,
) -> dict[Hashable, Decision]:
    """Give each gap a source: a rule, the method, its pre-fill, the fallback, or none."""
    decisions = {}
    for label, gaps in selection.items():
        source = np.full(len(gaps.rows), Source.LEFT, np.int8)
        if label not in predictions:
            decisions[label] = Decision(source, Predictions.unanswered(len(source)))
            continue
        column, found = fitted.encoder.positions[label], predictions[label]
        source[gaps.wanted] = Source.METHOD
        if found.prefilled is not None:
            source[gaps.wanted & found.prefilled] = Source.PREFILL
        decision = decisions[label] = Decision(source, found)
        if np.isnan(found.value).any():  # the model abstained, or was not asked
            _apply_deductions(decision, gaps, rows.values[column])
            _apply_fallback(decision, gaps, label, fitted.table.mean_or_mode[column], fallback)
        has_no_donor = ~is_from_model(source)
        found.n_donors[has_no_donor], found.donor[has_no_donor] = 0, -1
    return decisions


def _apply_deductions(decision: Decision, gaps: ColumnGaps, column_values: Array) -> None:
    """Record as filled by a rule each gap that the rules gave a value in `column_values`."""
    known = column_values[gaps.rows]
    deduced = gaps.wanted & ~np.isnan(known)
    decision.source[deduced] = Source.RULE
    decision.predictions.value[deduced] = known[deduced]


def _apply_fallback(
    decision: Decision, gaps: ColumnGaps, label: Hashable, mean_or_mode: float, fallback: Fallback
) -> None:
    unanswered = gaps.wanted & np.isnan(decision.predictions.value)
    decision.n_unanswered = int(np.count_nonzero(unanswered))
    if decision.n_unanswered and fallback == "raise":
        raise FillError(
            f"The method has no answer for {decision.n_unanswered:,} gaps in column {label!r}, "
            f"at positions {listing(gaps.rows[unanswered].tolist())}. "
            "Pass fallback='simple' for the mean or mode, or 'keep' to leave them."
        )
    decision.source[unanswered] = Source.LEFT if fallback == "keep" else Source.FALLBACK
    decision.predictions.value[unanswered] = mean_or_mode


def repair(
    fitted: FittedFill, rows: Rows, selection: Selection, decisions: dict[Hashable, Decision]
) -> None:
    """Let each rule change the guessed values in `decisions`. Deduced ones are not guesses."""
    fills, guesses = {}, []
    for label, decision in decisions.items():
        if selection[label].totals.n_wanted:
            found, guessed = decision.predictions, is_guess(decision.source)
            fill = ColumnFills(
                selection[label].rows[guessed], found.value[guessed], found.distributions
            )
            fills[fitted.encoder.positions[label]] = fill
            guesses.append((found, guessed, fill))
    for rule in fitted.rules:
        rule.repair(rows.values, fills)
    for found, guessed, fill in guesses:
        found.value[guessed] = fill.values


def decode(
    encoder: TableEncoder, selection: Selection, decisions: dict[Hashable, Decision]
) -> dict[Hashable, FilledGaps]:
    """Turn the decided values into those of the columns' fitted dtypes."""
    filled = {}
    for label, decision in decisions.items():
        codec, found, gaps = encoder.column(label).codec, decision.predictions, selection[label]
        fills = found.value[decision.source != Source.LEFT]
        if codec and gaps.totals.n_wanted:
            fills = codec.decode(fills)
        filled[label] = FilledGaps(gaps.rows, decision.source, found.n_donors, found.donor, fills)
    return filled


def write(
    encoder: TableEncoder, given: CheckedInput, filled: dict[Hashable, FilledGaps]
) -> pd.DataFrame:
    """A copy of the frame with the fills in its gaps. Observed cells are never rebuilt."""
    result = plain_copy(given.frame)
    for position, (label, data) in enumerate(given.data.items()):
        column, gaps = encoder.column(label), filled.get(label)
        if column.codec is None:
            continue
        has_fitted_dtype = data.dtype is column.dtype or same_dtype(data.dtype, column.dtype)
        if gaps is not None and len(gaps.fills):
            rows, fills = gaps.written_rows(), gaps.fills
        elif has_fitted_dtype:
            continue
        else:  # a column of new rows takes the fitted dtype, whether or not it has gaps
            rows, fills = np.empty(0, int), column.codec.decode(np.empty(0))
        if has_fitted_dtype:
            write_fills(result, position, data, rows, fills)
        else:
            write_across_dtypes(result, position, data, rows, fills, column.dtype)
    return result


def validate(
    given: CheckedInput,
    result: pd.DataFrame,
    filled: dict[Hashable, FilledGaps],
    counts: FillCounts,
) -> pd.DataFrame:
    """The result after its schema's checks. `filled` takes any values that the schema coerced."""
    if given.schema is None:
        return result
    left = {column.label: column.reasons for column in counts.columns if column.left}
    given.schema.refuse_unmeetable(result, set(), left)
    valid = given.schema.check_output(result)
    valid.attrs = result.attrs
    for label, gaps in filled.items():
        gaps.fills = valid[label].array.take(gaps.written_rows())
    return valid
