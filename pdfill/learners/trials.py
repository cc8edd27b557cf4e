"""Hides observed cells as the table lacks others, and records what each learner makes of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Self

import numpy as np

from ..arrays import Array, rows_by_column
from ..holdout import GapShapes, hide_like
from ..table import Table
from .base import BASELINE, CONTEXT_ERROR, CONTEXT_SPREAD, SPREAD, Estimates, Situation
from .ensemble import Ensemble, fit_ensemble

MIN_HIDDEN_SHARE, MAX_HIDDEN_SHARE = 0.12, 0.2
WANTED_CELLS = 400  # per column, or so many keys and runs
WANTED_IN_ALL = 10_000  # columns pool their evidence, so wide tables need less of each
MIN_GROUPED_SHARE = 0.02  # of the columns, for their few keys or runs to call for more trials
USUAL_TRIALS = 3  # before more is hidden in each
MAX_TRIALS = 5
MIN_TRIAL_ROWS, MAX_TRIAL_ROWS = 2000, 20_000
MAX_TRIAL_CELLS = 1_000_000  # of one trial, and of all together


@dataclass(frozen=True)
class HoldoutPredictions:
    """One column's hidden values in one situation, and the learners' estimates of them."""

    truth: Array
    estimates: Estimates
    units: Array  # equal for cells that were hidden as one key or run

    @classmethod
    def joined(cls, trials: Sequence[Self], names: Sequence[str]) -> Self:
        # A learner that a trial could not afford counts there as the baseline.
        estimates = {
            name: np.concatenate([t.estimates.get(name, t.estimates[BASELINE]) for t in trials])
            for name in names
        }
        for name in (SPREAD, CONTEXT_SPREAD, CONTEXT_ERROR):
            if all(name in trial.estimates for trial in trials):
                estimates[name] = np.concatenate([trial.estimates[name] for trial in trials])
        truth = np.concatenate([trial.truth for trial in trials])
        return cls(truth, estimates, np.concatenate([trial.units for trial in trials]))

    def take(self, chosen: Array) -> "HoldoutPredictions":
        estimates = {name: estimate[chosen] for name, estimate in self.estimates.items()}
        return HoldoutPredictions(self.truth[chosen], estimates, self.units[chosen])


def run_trials(
    whole: Ensemble, shapes: GapShapes, columns: Sequence[int]
) -> dict[Situation, HoldoutPredictions]:
    """Each trial hides another share of the cells of `columns`, in a sample of the rows."""
    table, seed = whole.training.table, whole.training.seed
    size = min(MAX_TRIAL_ROWS, max(MIN_TRIAL_ROWS, MAX_TRIAL_CELLS // table.n_columns))
    sample = table.trial_rows(size, seed)
    values = table.values.take(sample, axis=1)
    places, facts = table.places and table.places.take(sample), table.gap_facts.take(sample)
    # A key that really goes missing takes its row's place along when it is hidden.
    gappy_keys = [c for c in places.key_columns if np.isnan(values[c]).any()] if places else []
    # The whole table would give away a hidden key or run, through its rows outside the sample.
    can_borrow = len(sample) < table.n_rows and not shapes.has_groups
    borrowed = [learner for learner in whole.learners if can_borrow and learner.needs_whole_table]

    parts: dict[Situation, list[HoldoutPredictions]] = {}
    n_trials, rate = _plan(table, shapes, sample, columns)
    random = np.random.default_rng([seed, 1])
    masks = hide_like(shapes, values, sample, rate, random, table.origins, places)
    for cells, scored, units in islice(masks, n_trials):
        rows = {c: its_rows for c, its_rows in rows_by_column(scored).items() if c in columns}
        if not rows:
            break
        shown = table.part(np.where(cells, np.nan, values)).at(
            places and places.without(np.sum(cells[gappy_keys], axis=0) > 0)
        )
        shown = replace(shown, gap_facts=facts)
        training = replace(whole.training, table=shown, completed=shown.values, asked=list(rows))
        ensemble, first_pass = fit_ensemble(training, borrowed)
        if borrowed:
            first_pass = first_pass._replace(query=replace(first_pass.query, training_rows=sample))
        # Real gaps get the whole table's spreads, and a trial's may be on another scale.
        spreads = whole.spreads(shown.values, rows)
        for situation, its_rows in training.by_situation(shown.values, rows).items():
            column = situation.column
            estimates = ensemble.estimate(first_pass, situation, whole.names_for(column), its_rows)
            estimates.pop(SPREAD, None)
            if column in spreads:
                estimates[SPREAD] = spreads[column][rows[column].searchsorted(its_rows)]
            part = HoldoutPredictions(values[column, its_rows], estimates, units[column, its_rows])
            parts.setdefault(situation, []).append(part)
    return {
        situation: HoldoutPredictions.joined(its_parts, whole.names_for(situation.column))
        for situation, its_parts in parts.items()
    }


def _plan(
    table: Table, shapes: GapShapes, sample: Array, columns: Sequence[int]
) -> tuple[int, float]:
    """How many trials to run, and the share to hide in each, to test about the wanted number."""
    n_cells = table.n_observed[list(columns)] * len(sample) / table.n_rows
    wanted_share = min(WANTED_CELLS / (np.median(n_cells) + 1), WANTED_IN_ALL / (n_cells.sum() + 1))
    for layer in shapes.layers:
        if layer.groups is not None and len(layer.columns) >= MIN_GROUPED_SHARE * len(columns):
            wanted_share = max(wanted_share, WANTED_CELLS / len(np.unique(layer.groups[sample])))
    rate = float(np.clip(wanted_share / USUAL_TRIALS, MIN_HIDDEN_SHARE, MAX_HIDDEN_SHARE))
    affordable = MAX_TRIAL_CELLS // (len(sample) * table.n_columns)
    return max(1, min(round(wanted_share / rate), affordable, MAX_TRIALS)), rate
