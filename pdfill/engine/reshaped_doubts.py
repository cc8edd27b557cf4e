"""Turns a model's doubts about reshaped columns into doubts about the columns as they are."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Array
from ..columns.circles import encoded_period, from_angles
from ..columns.column import EncodedColumn
from ..predictions import Distribution, HiddenCells, Predictions
from ..rules.durations import Duration
from ..table import Rows

if TYPE_CHECKING:
    from .reshaping import Reshaping


def restore_distributions(
    reshaping: "Reshaping",
    given: Array,
    inner: Rows,
    found: Predictions,
    fitted_times: Mapping[int, Array],
) -> list[Distribution]:
    """The distributions in `found`, for the columns as the user has them.

    `given` are the rows as they came, and `inner` their reshaped form.
    """
    by_column = found.distributions_by_column()
    restored = list(_of_times(reshaping.durations, given, by_column, fitted_times))
    for sine, (position, column) in enumerate(reshaping.circles.items(), reshaping.n_features):
        for pair in zip(by_column.pop(position, []), by_column.pop(sine, []), strict=False):
            restored.append(_of_circle(column, *pair))
    for position, parts in by_column.items():
        if position in reshaping.dummies:
            cells = np.flatnonzero(inner.gaps.column == position)
            for part in parts:
                own = cells[inner.gaps.row[cells].searchsorted(part.rows)]
                restored.append(_of_dummy(part, found.value[own]))
        elif position not in fitted_times:
            restored += [_shifted(part, reshaping.spikes.get(position, 0)) for part in parts]
    return restored


def _shifted(part: Distribution, spike: float) -> Distribution:
    if not spike or (tested := part.tested) is None:
        return part
    tested = replace(tested, truth=tested.truth + spike, guesses=tested.guesses + spike)
    return replace(part, tested=tested)


def _of_dummy(part: Distribution, shares: Array) -> Distribution:
    """A dummy was guessed as a share, which is the chance of its second level."""
    tested = part.tested and replace(part.tested, doubts=0.5 - np.abs(part.tested.guesses - 0.5))
    both = np.column_stack((1 - shares, shares)).clip(0, 1)
    return Distribution(part.column, part.rows, both.min(axis=1), tested, both)


def _of_circle(column: EncodedColumn, cosine: Distribution, sine: Distribution) -> Distribution:
    per_radian, tested = encoded_period(column) / (2 * np.pi), None
    if len(cosine.rows) != len(sine.rows):
        return Distribution(cosine.column, cosine.rows, cosine.doubts)
    if (x := cosine.tested) and (y := sine.tested) and len(x.truth) == len(y.truth):
        truth = from_angles(column, np.arctan2(y.truth, x.truth))
        guesses = from_angles(column, np.arctan2(y.guesses, x.guesses))
        tested = HiddenCells(truth, guesses, np.hypot(x.doubts, y.doubts) * per_radian, x.units)
    doubts = np.hypot(cosine.doubts, sine.doubts) * per_radian
    return Distribution(cosine.column, cosine.rows, doubts, tested)


def _of_times(
    durations: Sequence[Duration],
    given: Array,
    by_column: Mapping[int, list[Distribution]],
    fitted_times: Mapping[int, Array],
) -> Iterator[Distribution]:
    """A time is as doubtful as the time that it was counted from, and the days between them."""
    columns = {p: column for rule in durations for p, column in rule.columns.items()}
    ends = {rule.end for rule in durations}
    guessed, tests = {}, {}  # by reshaped column: its likely errors in days, and its hidden cells
    for position, column in columns.items():
        guessed[position] = np.full(given.shape[1], np.nan)
        days = 1 if position in ends else column.codec.unit_number
        for part in by_column.get(position, []):
            if tested := part.tested:
                size = _rms(tested.truth - tested.guesses) / (_rms(tested.doubts) or 1)
                guessed[position][part.rows], tests[position] = part.doubts * size * days, tested

    for position, in_days in _carried(durations, given, guessed).items():
        rows = np.flatnonzero(np.isnan(given[position]) & ~np.isnan(in_days))
        if len(rows):
            doubts = in_days[rows] / columns[position].codec.unit_number
            tested = tests.get(position) or next(iter(tests.values()))
            yield Distribution(
                position, rows, doubts, _scaled(tested, doubts, fitted_times[position])
            )


def _carried(
    durations: Sequence[Duration], given: Array, guessed: Mapping[int, Array]
) -> dict[int, Array]:
    """Each time's likely error, found in the order in which `Reshaping.restore` settles them."""
    errors = {position: np.where(np.isnan(given[position]), np.nan, 0) for position in guessed}

    def settle(position: int, error: Array) -> None:
        errors[position] = np.where(np.isnan(errors[position]), error, errors[position])

    for rule in reversed(durations):
        settle(rule.start, np.hypot(errors[rule.end], guessed[rule.end]))
    for rule in durations:
        settle(rule.start, guessed[rule.start])
        settle(rule.end, np.hypot(errors[rule.start], guessed[rule.end]))
    return errors


def _scaled(tested: HiddenCells, doubts: Array, times: Array) -> HiddenCells:
    """The same errors, at the size of these doubts and around some of the fitted times."""
    errors, truth = tested.truth - tested.guesses, np.resize(times, len(tested.truth))
    errors, own = (part * _rms(doubts) / (_rms(part) or 1) for part in (errors, tested.doubts))
    return HiddenCells(truth, truth - errors, own, tested.units)


def _rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))
