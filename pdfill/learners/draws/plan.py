"""All that is decided once for a table, and that its chains share."""

from dataclasses import replace

import numpy as np

from ...arrays import Array
from ...kernels.work import one_blas_thread
from ...places import Places
from ...table import Table
from ...timeline import Timeline
from ..bridge.peers import Peers
from ..bridge.seasons import Clock
from .context import MAX_AVERAGED, MAX_FACT_MEANS, MAX_LAGGED, N_CONTEXT_ROWS, Context
from .dice import Dice
from .neighbours import Around, Neighbours
from .ordering import Turn, turns_of
from .questions import Amount, parts_of
from .responses import Response, find_responses
from .scales import Scales
from .screening import max_features, rank_features
from .start import Start
from .steps import PANEL, Step
from .tasks import share_out
from .terms import Terms

PILOT_ROWS = 5000
MIN_REPEATS_OF_FACT = 10


class Plan:
    """The steps of a round: for the columns with gaps, or `for_new_rows`, for every column."""

    @one_blas_thread
    def __init__(self, table: Table, seed: int, *, for_new_rows: bool) -> None:
        self.table, self.scales = table, Scales(table, seed)
        self.start = Start(table, self.scales, seed)
        self.panel = Neighbours(table.places, table.n_rows) if table.places else None
        self.key_of, self.by_key = self._facts(for_new_rows)
        self.around, self.for_new_rows = Around(self.panel, self.by_key), for_new_rows
        self.n_spare = N_CONTEXT_ROWS if self.panel or self.by_key else 0

        # A first completion, to choose by.
        sample = table if self.panel else table.sample(PILOT_ROWS, seed)
        self.pilot = self.scales.cells(sample.values)
        self.start.complete(self.pilot, Dice.of(sample.n_rows, np.random.default_rng(seed)))
        self.sample, self.peers = sample, self._peers()
        self._ranked: dict[tuple[int, frozenset[int]], Terms] = {}

        turns, missing = turns_of(table), np.isnan(table.values)
        turns = [turn for turn in turns if for_new_rows or missing[turn.column].any()]
        self.responses = self._responses(turns, seed)
        self.steps = [
            step
            for turn in turns
            for step in self._steps_of(turn, None if for_new_rows else missing)
        ]
        del self.pilot, self.sample, self._ranked

    def _facts(self, for_new_rows: bool) -> tuple[dict[int, int], dict[int, Neighbours]]:
        """The key that each column is a fact of, and the rows that share a value of each key."""
        table, facts = self.table, self.table.gap_facts
        key_of = (
            {} if for_new_rows else dict(facts.key_of)
        )  # new rows have no keys but their places
        key_of = {c: key for c, key in key_of.items() if table.n_observed[c] < table.n_rows}
        if self.panel and self.panel.places.has_groups:
            line = self.panel.line
            for column, values in enumerate(table.values):
                own = line.take(~np.isnan(values[line.rows]))
                changes = np.diff(values[own.rows])[np.diff(own.groups) == 0]
                if len(changes) >= MIN_REPEATS_OF_FACT and not changes.any():
                    key_of[column] = PANEL
        by_key = {PANEL: self.panel} if self.panel else {}
        for key in set(key_of.values()) - {PANEL}:
            groups = np.nan_to_num(facts.keys[key], nan=-1).astype(np.int32)
            by_key[key] = Neighbours(Places(groups, None, has_groups=True), table.n_rows)
        return key_of, by_key

    def _peers(self) -> Peers | None:
        if not self.panel:
            return None
        rows = self.panel.context_rows
        return Peers.of(self.panel.places.take(rows), self.pilot.take(rows, axis=1))

    def _predictors(self, column: int, unseen: frozenset[int]) -> Terms:
        if (column, unseen) not in self._ranked:
            features, places = self.scales.features, self.table.places
            keys = places.key_columns if places else ()
            barred = [column, *unseen, *(key for key in keys if self.key_of.get(key) == PANEL)]
            allowed = np.flatnonzero(~np.isin(features.sources, barred))
            own, n_rows = np.flatnonzero(features.sources == column), self.table.n_observed[column]
            ranked = rank_features(self.start.covariance, own, allowed, n_rows)
            self._ranked[column, unseen] = features.take(ranked)
        return self._ranked[column, unseen]

    def _responses(self, turns: list[Turn], seed: int) -> dict[int, Response]:
        table = self.table
        is_plain = ~table.nominal & ~table.has_spike & table.varies
        if self.panel or not any(is_plain[turn.column] for turn in turns):
            return {}
        known = {}
        for column in np.flatnonzero(is_plain).tolist():
            rows = np.flatnonzero(~np.isnan(self.sample.values[column])).astype(np.int32)
            if len(np.unique(self.pilot[column, rows])) > 2:
                known[column] = rows
        predictors = {column: self._predictors(column, frozenset()) for column in known}
        wanted = {turn.column for turn in turns} & known.keys()
        return find_responses(self.pilot, known, predictors, wanted, seed)

    def _steps_of(self, turn: Turn, missing: Array | None) -> list[Step]:
        column, sets = turn
        if missing is not None:
            gaps = np.flatnonzero(missing[column]).astype(np.int32)
            shares = share_out(gaps, sets, missing)
            sets = [unseen for unseen, rows in zip(sets, shares, strict=True) if len(rows)]
        key, steps = self.key_of.get(column), []
        parts = parts_of(self.table, column, self.pilot, self._predictors(column, sets[-1]))
        for unseen in sets:
            response = self.responses.get(column) if isinstance(parts, Amount) else None
            # Its regression would hold the other columns still, though they follow from this one.
            if key is not None or unseen or column in self.table.gap_facts.inputs:
                response = None
            barred = unseen | {response.column} if response else unseen
            predictors = self._predictors(column, barred)
            scale = self.scales.by_column.get(column)
            context = self._context(column, predictors)
            steps.append(Step(column, unseen, parts, scale, predictors, context, key, response))
        return steps

    def _context(self, column: int, predictors: Terms) -> Context | None:
        none = predictors.take(slice(0))
        if (key := self.key_of.get(column)) is not None:
            n_keys = len(np.unique(self.by_key[key].line.groups))
            return Context(
                column, predictors.take(slice(min(MAX_FACT_MEANS, max_features(n_keys)))), none
            )
        if not self.panel:
            return None
        places = self.panel.places
        constant = [*places.key_columns, *(c for c, key in self.key_of.items() if key == PANEL)]
        varying = predictors.take(~np.isin(predictors.sources, constant))
        context = Context(column, varying.take(slice(MAX_AVERAGED * places.has_groups)), none)
        if places.times is None:
            return context
        context = replace(context, lagged=varying.take(slice(MAX_LAGGED)))
        if all(self.key_of.get(key) == PANEL for key in places.key_columns):
            times = places.times[places.is_known]
            context = replace(context, times=(float(times.mean()), float(times.std()) or 1.0))
        if self.table.nominal[column]:
            return context
        timeline = Timeline(places)
        track, series = timeline.track(self.scales.forward(column, self.table.values[column]))
        clock = Clock.of(timeline, track, series, self.panel.step)
        return replace(context, clock=clock, peers=self.peers)
