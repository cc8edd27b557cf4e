"""Shows a method some columns in the form that it can learn, and turns its answers back.

A bearing becomes its cosine and sine, an end the time since its start, a dummy a share, and a
spike 0. Every column keeps its position, except that the sines go in before the targets.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..arrays import Array, Cells, scattered
from ..columns.circles import angles_of, from_angles
from ..columns.column import EncodedColumn
from ..columns.encoder import TableEncoder
from ..model import FitContext, Mode, Model, Report
from ..predictions import Predictions
from ..rules.dummies import Dummies
from ..rules.durations import Duration
from ..rules.rulebook import Rulebook
from ..table import Role, Rows, Table, make_rows
from .reshaped_doubts import restore_distributions

MAX_TIMES_KEPT = 500


@dataclass(frozen=True)
class Reshaping:
    n_features: int
    circles: dict[int, EncodedColumn]
    durations: list[Duration]  # a start comes before its end
    dummies: dict[int, int]  # each one's position, and that of the first of its set
    spikes: dict[int, float]

    @classmethod
    def of(cls, encoder: TableEncoder, book: Rulebook, *, keeps_spikes: bool) -> Self:
        features = dict(enumerate(encoder.used[: encoder.n_features]))
        rules = [rule for rule in book.rules.values() if rule.columns.keys() <= features.keys()]
        durations = [rule for rule in rules if isinstance(rule, Duration)]
        times = {column for rule in durations for column in rule.columns}
        return cls(
            encoder.n_features,
            {position: column for position, column in features.items() if column.period},
            durations,
            {
                c: min(rule.columns)
                for rule in rules
                if isinstance(rule, Dummies)
                for c in rule.columns
            },
            {
                position: float(column.possible.spike or 0)
                for position, column in features.items()
                if keeps_spikes and column.possible.keeps_spike and position not in times
            },
        )

    @property
    def moves_gaps(self) -> bool:
        return bool(self.circles or self.durations)

    def __bool__(self) -> bool:
        return bool(self.moves_gaps or self.dummies or self.spikes)

    def values(self, given: Array) -> Array:
        if not (self.moves_gaps or any(self.spikes.values())):
            return given
        values = np.insert(given, [self.n_features] * len(self.circles), np.nan, axis=0)
        for position, spike in self.spikes.items():
            values[position] -= spike
        for sine, (position, column) in enumerate(self.circles.items(), self.n_features):
            angles = angles_of(column, given[position])
            values[position], values[sine] = np.cos(angles), np.sin(angles)
        self._carry_back(values, lambda rule: np.array(rule.usual))  # to place the row in time
        for rule in self.durations:
            values[rule.end] = rule.days(given)
        return values

    def rows(self, given: Rows) -> Rows:
        values = self.values(given.values)
        batch = given.batch and replace(given.batch, values=self.values(given.batch.values))
        if not self.moves_gaps:
            return replace(given, values=values, batch=batch)
        rows = make_rows(values, self.n_features + len(self.circles), given.classes)
        return rows.at(given.places, batch).seeded_as(given)

    def table(self, given: Table) -> Table:
        sines = [self.n_features] * len(self.circles)
        is_share = np.isin(np.arange(given.n_columns), list(self.dummies))
        table = given
        if self.moves_gaps or self.dummies or any(self.spikes.values()):
            table = Table.of(
                self.values(given.values),
                np.insert(given.n_levels * ~is_share, sines, 0),
                np.insert(given.nominal & ~is_share, sines, False),
                (Role.FEATURE,) * len(sines) + given.roles,
                given.classes,
            ).at(given.places)
        origins = np.arange(table.n_columns)
        origins[self.n_features : self.n_features + len(sines)] = list(self.circles)
        origins[list(self.dummies)] = list(self.dummies.values())
        has_spike = np.isin(np.arange(table.n_columns), list(self.spikes))
        zeros = np.where(has_spike, -np.inf, np.insert(given.zeros, sines, -np.inf))
        return replace(
            table, has_spike=has_spike, origins=origins, zeros=zeros, gap_facts=given.gap_facts
        )

    def _carry_back(self, values: Array, days_of: Callable[[Duration], Array]) -> None:
        """Give each missing start the time of its end, less the days between."""
        for rule in reversed(self.durations):
            starts = rule.numbers(rule.end, values) - days_of(rule)
            starts = rule.columns[rule.start].codec.from_numbers(starts)
            values[rule.start] = np.where(np.isnan(values[rule.start]), starts, values[rule.start])

    def restore(self, given: Array, filled: Array) -> Array:
        """The features of `given`, completed from their `filled` form. Spikes are not restored."""
        values = filled[: self.n_features].copy()
        for sine, (position, column) in enumerate(self.circles.items(), self.n_features):
            values[position] = from_angles(column, np.arctan2(filled[sine], filled[position]))

        def days_of(rule: Duration) -> Array:
            days = filled[rule.end].clip(rule.shortest, rule.longest)
            return np.where(np.isnan(days), rule.usual, days)

        times = list({column for rule in self.durations for column in rule.columns})
        values[times] = given[times]
        self._carry_back(values, days_of)
        ends = {rule.end for rule in self.durations}
        for rule in self.durations:
            if rule.start not in ends:
                is_gap = np.isnan(values[rule.start])
                values[rule.start, is_gap] = filled[rule.start, is_gap]
            later = rule.numbers(rule.start, values) + days_of(rule)
            is_gap = np.isnan(values[rule.end])
            values[rule.end, is_gap] = rule.columns[rule.end].codec.from_numbers(later[is_gap])
        return values


class Reshaped(Model):
    def __init__(
        self,
        fit: Callable[[Table, FitContext], Model],
        table: Table,
        context: FitContext,
        reshaping: Reshaping,
    ) -> None:
        inner = reshaping.table(table)
        self.reshaping, self.model = reshaping, fit(inner, context)
        self.times = {}  # a sample of each, since an error is reported against the mean time
        for position in {column for rule in reshaping.durations for column in rule.columns}:
            observed = table.values[position, ~np.isnan(table.values[position])]
            self.times[position] = observed[scattered(len(observed), MAX_TIMES_KEPT)]

    def predict(self, rows: Rows, mode: Mode) -> Predictions:
        reshaping, inner = self.reshaping, self.reshaping.rows(rows)
        found = self.model.predict(inner, mode)
        distributions = restore_distributions(reshaping, rows.values, inner, found, self.times)
        if reshaping.moves_gaps:
            values = reshaping.restore(rows.values, inner.with_fills(found.value))
            found = self._at_gaps(found, inner.gaps, rows.gaps)
            found.value = values[rows.gaps.column, rows.gaps.row]
        if reshaping.durations and mode is not Mode.IN_SAMPLE:
            times = [column for rule in reshaping.durations for column in rule.columns]
            is_time = np.isin(rows.gaps.column, times)
            found.unbounded = is_time if found.unbounded is None else is_time | found.unbounded
        spikes = np.zeros(reshaping.n_features)
        spikes[list(reshaping.spikes)] = list(reshaping.spikes.values())
        values = found.value + spikes[rows.gaps.column]
        return replace(found, value=values, distributions=distributions)

    def _at_gaps(self, found: Predictions, cells: Cells, gaps: Cells) -> Predictions:
        """The predictions that were made for `cells`, in the order of `gaps`."""
        width = self.reshaping.n_features + len(self.reshaping.circles)
        wanted, given = (part.row.astype(np.int64) * width + part.column for part in (gaps, cells))
        _, own, theirs = np.intersect1d(wanted, given, assume_unique=True, return_indices=True)
        moved = replace(Predictions.unanswered(gaps.size), traces=found.traces)
        moved.put(own, found.take(theirs))
        return moved

    def report(self, labels: Sequence[Hashable], mode: Mode) -> Report:
        n_features, circles = self.reshaping.n_features, self.reshaping.circles
        sines = [labels[position] for position in circles]
        return self.model.report([*labels[:n_features], *sines, *labels[n_features:]], mode)

    def count_iterations(self) -> int:
        return self.model.count_iterations()
