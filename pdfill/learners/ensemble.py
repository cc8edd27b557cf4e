"""All the learners, fitted to one table.

Some go first, and their estimates complete the rows that the others then work on.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, rows_by_column
from ..table import Table
from . import LEARNERS
from .base import (
    MAX_LEVELS,
    Estimates,
    Learner,
    Query,
    Situation,
    Training,
    best_guess,
    mean_or_mode,
)

Needed = Mapping[Situation, Collection[str]]  # the names of the estimates that are needed


class FirstPass(NamedTuple):
    """Some rows, after the learners that go first."""

    query: Query
    gaps: dict[int, Array]  # by column, the rows that lack it
    estimates: dict[int, Estimates]  # for those gaps


@dataclass(frozen=True)
class Ensemble:
    training: Training
    learners: list[Learner]

    def names_for(self, column: int) -> list[str]:
        """The estimates that a column can have."""
        table = self.training.table
        able = [learner for learner in self.learners if _can_estimate(learner, table, column)]
        return [name for learner in able for name in learner.names]

    def ready_for(self, needed: Needed) -> "Ensemble":
        """This ensemble, with a model kept for each situation where a learner needs one."""
        learners = [
            learner.ready_for([s for s, names in needed.items() if _uses(names, learner)])
            for learner in self.learners
        ]
        return Ensemble(self.training, learners)

    def first_pass(self, values: Array) -> FirstPass:
        return _first_pass(self.learners, self.training.table, values)

    def spreads(self, values: Array, gaps: Mapping[int, Array]) -> dict[int, Array]:
        quantities = {c: rows for c, rows in gaps.items() if not self.training.table.n_levels[c]}
        found = (learner.spreads(values, quantities) for learner in self.learners)
        return next(filter(None, found), {})

    def estimate(
        self, first_pass: FirstPass, needed: Needed, rows: Mapping[Situation, Array]
    ) -> Iterator[tuple[Situation, Estimates]]:
        """The needed estimates, for the gaps in the `rows` of each situation.

        A model that `ready_for` did not keep is made for its situation and dropped again, so that
        a one-off fill holds one such model at a time.
        """
        for situation, gap_rows in rows.items():
            column, estimates = situation.column, dict(first_pass.estimates[situation.column])
            if len(gap_rows) < len(first_pass.gaps[column]):
                chosen = first_pass.gaps[column].searchsorted(gap_rows)
                estimates = {name: estimate[chosen] for name, estimate in estimates.items()}
            query = replace(first_pass.query, lacks_block=situation.lacks_block)
            for learner in self.learners:
                if not learner.goes_first and _uses(needed[situation], learner):
                    ready = learner.ready_for([situation])
                    estimates |= ready.estimate(query, {column: gap_rows})[column]
            yield situation, estimates


def fit_ensemble(
    training: Training, borrowed: Sequence[Learner] = ()
) -> tuple[Ensemble, FirstPass]:
    """The ensemble, and the first pass over its own rows. `borrowed` learners are not refitted."""
    learners = {type(learner): learner for learner in borrowed}
    for kind in LEARNERS:
        if kind.goes_first and kind not in learners:
            learners[kind] = kind(training)
    own_rows = _first_pass(list(learners.values()), training.table, training.table.values)
    training = replace(training, completed=own_rows.query.completed)
    in_order = [learners[kind] if kind in learners else kind(training) for kind in LEARNERS]
    return Ensemble(training, in_order), own_rows


def _first_pass(learners: list[Learner], table: Table, values: Array) -> FirstPass:
    gaps = rows_by_column(np.isnan(values))
    estimates: dict[int, Estimates] = {column: {} for column in gaps}
    completing: list[str] = []
    for learner in learners:
        if learner.goes_first:
            asked = {c: rows for c, rows in gaps.items() if _can_estimate(learner, table, c)}
            for column, found in learner.estimate(Query(values, values), asked).items():
                estimates[column] |= found
            completing += learner.completing

    completed = values.copy()
    for column, rows in gaps.items():
        parts = [estimates[column][name] for name in completing if name in estimates[column]]
        if parts:
            mean = sum(parts[1:], parts[0]) / len(parts)
            completed[column, rows] = best_guess(mean, table.n_levels[column])
        else:
            completed[column, rows] = mean_or_mode(table, column)
    return FirstPass(Query(values, completed), gaps, estimates)


def _can_estimate(learner: Learner, table: Table, column: int) -> bool:
    return learner.takes_many_levels or table.n_levels[column] <= MAX_LEVELS


def _uses(names: Collection[str], learner: Learner) -> bool:
    return any(name in names for name in learner.names)
