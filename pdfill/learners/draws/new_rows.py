"""Draws for new rows, by the models that one chain ended with."""

from dataclasses import replace

import numpy as np

from ...arrays import Array, Cells, mixed_bits, row_hashes
from ...places import NewBatch
from ...predictions import Predictions
from ...table import Rows, Table
from .chain import Chain
from .dice import Dice
from .neighbours import Around, Neighbours
from .plan import Plan, random_dice
from .steps import PANEL, Models, Step
from .tasks import tasks_of


class NewRowDraws:
    def __init__(self, table: Table, n_rounds: int, seed: int) -> None:
        self.plan = plan = Plan(table, seed, for_new_rows=True)
        self.n_rounds, self.seed = n_rounds, seed
        self.models: dict[Step, Models] = {}
        random = np.random.default_rng([seed, 0])
        tasks = tasks_of(plan.steps, plan.around, table.values)
        chain = Chain(plan, table.values, plan.around, tasks, random_dice(table.n_rows, random))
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
            around, dice = Around(None, {}), Dice.of_values(values, self.seed)
        else:
            values, around, dice = self._after_fitted_rows(rows.batch)
            n_fitted = values.shape[1] - len(rows.batch.places.groups)
            gaps = Cells(n_fitted + rows.batch.asked[gaps.row], gaps.column)
        chain = Chain(self.plan, values, around, tasks_of(self.plan.steps, around, values), dice)
        chain.run(self.n_rounds, self.models, None)
        drawn = chain.at(gaps)
        found = replace(Predictions.of(drawn.values), unbounded=drawn.unbounded)
        if rows.batch:  # its values are not clipped to the fitted range, so no trend is owed
            found.from_context = np.ones(gaps.size)
        return found

    def _after_fitted_rows(self, batch: NewBatch) -> tuple[Array, Around, Dice]:
        table = self.plan.table
        assert table.places is not None
        values, places, fitted = batch.after_fitted_rows(table.values, table.places)
        values[:, : len(fitted)] = self.completed[:, fitted]
        table.without_new_levels(values)
        panel = Neighbours(places, values.shape[1] if batch.is_context else len(fitted))

        # The numbers of new groups depend on the batch, so they cannot go into a seed.
        groups = np.where(places.groups <= table.places.groups.max(), places.groups, -1)
        own = np.vstack((values, groups, groups if places.times is None else places.times))
        dice = Dice.of_values(own, self.seed)
        if batch.is_context and places.has_groups:
            dice = dice._replace(seeds=_seeds_by_history(row_hashes(own), panel))
        return values, Around(panel, {PANEL: panel}), dice


def _seeds_by_history(hashes: Array, panel: Neighbours) -> Array:
    """Seed each row from its group's rows so far, which are the same in any partition."""
    line = panel.line
    mixed = mixed_bits(hashes[line.rows])
    running = np.cumsum(mixed)
    before_group = (running - mixed)[line.groups.searchsorted(line.groups)]
    return np.asarray((running - before_group)[panel.positions])
