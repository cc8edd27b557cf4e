"""Redraws every gap in turn, round after round."""

import numpy as np

from ...arrays import Array, Cells
from ...kernels.work import one_blas_thread, step_done
from ...table import Table
from .dice import Dice
from .fitting import Effort
from .neighbours import Around
from .plan import Plan
from .steps import Drawn, Models, Redraw, Step
from .tasks import Task

ROUNDS_THAT_SEEK_PAIRS = (0, 1, 3, 6)
MIN_ROUNDS, MAX_ROUNDS = 4, 12
NEGLIGIBLE_MEMORY = 0.003
MEMORY_PER_SHARE = 1.3  # gaps that depend on other columns hide more than their share
MAX_REPEATS = 3
SHARE_PER_REPEAT = 0.13


def rounds_for(table: Table) -> int:
    """Enough rounds to forget the start, of which each keeps about the share that is missing."""
    facts, features = table.gap_facts, table.values[: table.n_features]
    n_gaps = [len(facts.rows_to_fill(c, np.isnan(own))) for c, own in enumerate(features)]
    shares = n_gaps / np.maximum(n_gaps + table.n_observed[: table.n_features], 1)
    memory = np.clip(MEMORY_PER_SHARE * shares.max(), 0.01, 0.99)
    return int(np.clip(np.ceil(np.log(NEGLIGIBLE_MEMORY) / np.log(memory)), MIN_ROUNDS, MAX_ROUNDS))


def _repeats(task: Task) -> int:
    """A step through a response learns from its own last draws, and so is slower to forget them."""
    if not task.step.response:
        return 1
    share = len(task.gaps) / (len(task.gaps) + len(task.known))
    return min(MAX_REPEATS, 1 + int(share / SHARE_PER_REPEAT))


class Chain:
    """Works on the encoded `values`, which it never changes."""

    def __init__(
        self, plan: Plan, values: Array, around: Around, tasks: list[Task], dice: Dice
    ) -> None:
        self.plan, self.values, self.around, self.tasks = plan, values, around, tasks
        self.dice, self.cells = dice, plan.scales.cells(values, plan.n_spare)
        plan.start.complete(self.cells, dice)
        self.drawn: dict[Step, Drawn] = {}

    @one_blas_thread
    def run(
        self, n_rounds: int, models: dict[Step, Models], random: np.random.Generator | None
    ) -> Array:
        """With `random`, the models are fitted anew at each step. Otherwise they stay as they are.

        Gives `[round, column]`: the mean of each column's draws, for a diagnosis.
        """
        sums, counts = np.zeros((2, n_rounds, len(self.values)))
        for turn in range(n_rounds):
            effort = self._effort(turn, n_rounds, random) if random else None
            for number, task in enumerate(self.tasks):
                column = task.step.column
                # A column without gaps only needs a model, which two rounds and the last will give.
                if len(task.written) or (effort and turn in (0, 1, n_rounds - 1)):
                    own = models.setdefault(task.step, {}) if effort else models[task.step]
                    dice = self.dice.fork(turn).fork(number)
                    for repeat in range(_repeats(task) if effort else 1):
                        total = self._redraw(task, own, effort, dice.fork(repeat))
                    sums[turn, column] += total
                    counts[turn, column] += len(task.written)
                step_done("drawing", n_rounds * len(self.tasks))
        return np.asarray(sums / np.where(counts > 0, counts, np.nan))

    def _effort(self, turn: int, n_rounds: int, random: np.random.Generator) -> Effort:
        """The first round needs no tree, unless it is the last, and the last needs no new terms."""
        is_last = turn == n_rounds - 1
        seeks_pairs = turn in ROUNDS_THAT_SEEK_PAIRS and not is_last
        return Effort(random, seeks_pairs, turn > 0 or is_last, self.plan.for_new_rows)

    def _redraw(self, task: Task, models: Models, effort: Effort | None, dice: Dice) -> float:
        """Gives the sum of the new cells; for a nominal column, how many have its mode."""
        step, column = task.step, task.step.column
        redraw = Redraw(step, self.cells, self.around, self.values, models, effort)
        drawn = redraw.run(step.parts, task.known, task.gaps, dice)
        if task.leaders is not None:
            by_row = self.values[column].copy()
            by_row[task.gaps] = drawn.values
            drawn = Drawn(by_row[task.leaders], np.zeros(len(task.leaders), bool))
        self.drawn[step] = drawn
        cells = self.plan.scales.forward(column, drawn.values)
        self.cells[column, task.written] = cells
        is_usual = drawn.values == self.plan.table.mean_or_mode[column]
        return float((cells if step.scale else is_usual).sum())

    def at(self, gaps: Cells) -> Drawn:
        """The last draws for some gaps."""
        found = Drawn(np.full(gaps.size, np.nan), np.zeros(gaps.size, bool))
        by_column = gaps.by_column(len(self.values))
        for task in self.tasks:
            if len(task.written):
                cells = by_column[task.step.column]
                places = task.written.searchsorted(gaps.row[cells]).clip(max=len(task.written) - 1)
                is_own = task.written[places] == gaps.row[cells]
                for part, drawn in zip(found, self.drawn[task.step], strict=True):
                    part[cells[is_own]] = drawn[places[is_own]]
        return found
