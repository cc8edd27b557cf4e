"""Draws for the gaps of the fitted rows: a chain of its own for each imputation."""

from dataclasses import replace

import numpy as np

from ...predictions import Predictions
from ...table import Rows, Table
from .chain import Chain
from .dice import Dice
from .plan import Plan
from .tasks import tasks_of


class OwnRowDraws:
    """Draws the fitted table's gaps. It is given no blank rows, so those inform nothing."""

    def __init__(self, table: Table, n_rounds: int, seed: int) -> None:
        self.plan = Plan(table, seed, for_new_rows=False)
        self.tasks = tasks_of(self.plan.steps, self.plan.around, table.values)
        self.n_rounds, self.seed = n_rounds, seed

    def predict(self, rows: Rows) -> Predictions:
        plan, table = self.plan, self.plan.table
        random = np.random.default_rng([self.seed, 1, rows.imputation])
        chain = Chain(plan, table.values, plan.around, self.tasks, Dice.of(table.n_rows, random))
        traces = chain.run(self.n_rounds, {}, random)
        drawn = chain.at(table.gaps)
        found = replace(Predictions.of(drawn.values), unbounded=drawn.unbounded)
        if rows.blank.any():
            found = self._with_blank_rows(rows, found, random)
        return replace(found, traces=traces)

    def _with_blank_rows(
        self, rows: Rows, found: Predictions, random: np.random.Generator
    ) -> Predictions:
        """A blank row takes the values of a completed one, by a Bayesian bootstrap."""
        table, is_blank = self.plan.table, rows.blank[rows.gaps.row]
        donors = random.choice(table.n_rows, rows.n_rows, p=random.dirichlet(np.ones(table.n_rows)))
        blanks, every = rows.gaps.take(is_blank), Predictions.unanswered(rows.gaps.size)
        every.put(~is_blank, found)
        every.value[is_blank] = table.with_fills(found.value)[blanks.column, donors[blanks.row]]
        return every
