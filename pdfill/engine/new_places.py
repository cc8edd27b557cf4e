"""Gives new rows their places, and lets those of a named group share its facts."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..places import NewBatch, Places
from ..rules.deduction import Deduced, deduce
from ..rules.rulebook import Rulebook
from ..table import Rows
from ..timeline import Timeline
from .fitted import FittedFill
from .runs import long_runs


class EncodedRows(NamedTuple):
    values: Array  # with what the rules deduce
    places: Places | None


def deduce_new_rows(
    fitted: FittedFill, book: Rulebook, values: Array, places: Places | None
) -> Deduced:
    """What follows from the rules. A new patient's sex at one visit is that at the others."""
    deduced, keys = deduce(book, values, learning=False)[1], fitted.panel
    if not (keys and keys.is_named and places and len(keys.by_labels) == 1):
        return deduced
    by = fitted.encoder.positions.get(keys.by_labels[0])
    rules = {number: rule for number, rule in book.keys.items() if rule.key == by}
    if not any(np.isnan(deduced.values[rule.value]).any() for rule in rules.values()):
        return deduced

    shared, rule_numbers, timeline = (
        deduced.values.copy(),
        dict(deduced.rule_numbers),
        Timeline(places),
    )
    for number, rule in rules.items():
        cells, column = shared[rule.value], rule.columns[rule.value]
        is_new_level = column.is_nominal & (cells >= column.codec.n_levels)
        track, known = timeline.track(np.where(is_new_level, np.nan, cells))
        gaps = np.flatnonzero(np.isnan(cells))
        anchors = track.around(timeline.spots_of(places.take(gaps)))
        has_one = anchors.n_observed > 0
        cells[gaps[has_one]] = known[anchors.before[has_one]]
        by_row = rule_numbers.setdefault(rule.value, np.full(len(cells), -1, np.int16))
        by_row[gaps[has_one]] = number
    further = deduce(book, shared, learning=False)[1]
    for position, by_row in further.rule_numbers.items():
        rule_numbers[position] = np.maximum(by_row, rule_numbers.get(position, -1))
    return Deduced(further.values, rule_numbers)


def model_rows(fitted: FittedFill, own: EncodedRows, nearby: EncodedRows | None = None) -> Rows:
    """New rows as the model sees them. Those `nearby` inform them, and are not filled."""
    values = fitted.taming.apply(own.values)
    rows, places = fitted.encoder.rows(values), own.places
    if fitted.panel is None or places is None:
        return rows
    if nearby and nearby.places:
        values = np.hstack((values, fitted.taming.apply(nearby.values)))
        places = places.followed_by(nearby.places)
    batch = NewBatch(values, places, np.arange(rows.n_rows), fitted.panel.is_named)
    return rows.at(own.places, batch)


def long_runs_of_new_rows(fitted: FittedFill, rows: Rows) -> dict[int, Array]:
    """A run may begin among the fitted rows."""
    keys, table = fitted.panel, fitted.table
    if not (keys and keys.limit and rows.batch and table.places):
        return {}
    values, places, fitted_rows = rows.batch.after_fitted_rows(table.values, table.places)
    runs = long_runs(keys, values, places, so_far=keys.past_only)
    return {column: mask[len(fitted_rows) :][: rows.n_rows] for column, mask in runs.items()}
