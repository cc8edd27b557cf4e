"""Draws for new rows, by the models that one chain ended with."""

from dataclasses import replace

import numpy as np

from ...arrays import Array, Cells, row_hashes
from ...places import NewBatch
from ...predictions import Predictions
from ...table import Rows, Table
from .chain import Chain
from .dice import Dice
from .neighbours import PANEL, Around, Neighbours
from .plan import Plan
from .seeds import Seeder, with_history
from .steps import Models, Step
from .tasks import tasks_of


class NewRowDraws:
    def __init__(self, table: Table, n_rounds: int, seed: int) -> None:
        self.plan = plan = Plan(table, seed, for_new_rows=True)
        self.n_rounds, self.seed, self.seeder = n_rounds, seed, Seeder(table)
        self.models: dict[Step, Models] = {}
        random = np.random.default_rng([seed, 0])
        tasks = tasks_of(plan.steps, plan.around, table.values)
        chain = Chain(plan, table.values, plan.around, tasks, Dice.of(table.n_rows, random))
        chain.run(n_rounds, self.models, random)
        self.completed = table.values  # the fitted rows, as a context for new ones
        if table.places:
            gaps = Cells(*np.nonzero(np.isnan(table.values).T))
            self.completed = table.values.copy()
            self.completed[gaps.column, gaps.row] = chain.at(gaps).values

    def predict(self, rows: Rows) -> Predictions:
        table, gaps = self.plan.table, rows.gaps
        if rows.batch is None:
            values = table.without_new_levels(rows.values[: table.n_columns].copy())
            around, seeds = Around(None, {}), self.seeder.seeds(values, rows.label_hashes)
        else:
            values, around, seeds = self._after_fitted_rows(rows.batch, rows.label_hashes)
            n_fitted = values.shape[1] - len(rows.batch.places.groups)
            gaps = Cells(n_fitted + rows.batch.asked[gaps.row], gaps.column)
        dice = Dice(seeds).fork(self.seed)
        chain = Chain(self.plan, values, around, tasks_of(self.plan.steps, around, values), dice)
        chain.run(self.n_rounds, self.models, None)
        drawn = chain.at(gaps)
        found = replace(Predictions.of(drawn.values), unbounded=drawn.unbounded)
        if rows.batch:  # its values are not clipped to the fitted range, so no trend is owed
            found.from_context = np.ones(gaps.size)
        return found

    def _after_fitted_rows(
        self, batch: NewBatch, label_hashes: Array | None
    ) -> tuple[Array, Around, Array]:
        """The values of the context and the batch, how they belong together, and their seeds."""
        table = self.plan.table
        assert table.places is not None
        values, places, fitted = batch.after_fitted_rows(table.values, table.places)
        values[:, : len(fitted)] = self.completed[:, fitted]
        table.without_new_levels(values)
        panel = Neighbours(places, values.shape[1] if batch.is_context else len(fitted))

        seeds = self.seeder.seeds(values, None)
        if label_hashes is not None:
            # In a single series the time tells rows apart, and the nearby ones have no labels.
            asked = len(fitted) + batch.asked
            needs_label = places.has_groups | ~places.is_known[asked]
            seeds[asked] = self.seeder.seeds(values[:, asked], label_hashes * needs_label)
        # The numbers of new groups depend on the batch, so they cannot go into a seed.
        groups = np.where(places.groups <= table.places.groups.max(), places.groups, -1)
        times = np.zeros(len(groups)) if places.times is None else places.times
        seeds += row_hashes(np.vstack((groups, times)))
        if batch.is_context and places.has_groups:
            seeds = with_history(seeds, panel)
        return values, Around(panel, {PANEL: panel}), seeds
