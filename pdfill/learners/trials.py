"""Hides observed cells, and records what each learner makes of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np

from ..arrays import Array, rows_by_column
from ..holdout import draw_masks
from .base import BASELINE, Estimates
from .ensemble import Ensemble, fit_ensemble

HIDDEN_SHARE = 0.12
WANTED_CELLS = 300  # per column; small tables take more trials to come near it
WANTED_IN_ALL = 10_000  # columns pool their evidence, so wide tables need less of each
MAX_TRIALS = 3
MIN_TRIAL_ROWS, MAX_TRIAL_ROWS = 2000, 20_000
MAX_TRIAL_CELLS = 1_000_000


@dataclass
class HoldoutPredictions:
    """One column's hidden values, and the learners' estimates of them, trial by trial."""

    n_levels: int
    has_spike: bool
    names: list[str]  # of the estimates that the column can have
    truths: list[Array] = field(default_factory=list)
    trials: list[Estimates] = field(default_factory=list)

    def pooled(self, names: Sequence[str]) -> tuple[Array, Estimates]:
        """The true values and the named estimates, over all trials."""
        # A learner that a trial could not afford counts there as the baseline.
        estimates = {
            name: np.concatenate([trial.get(name, trial[BASELINE]) for trial in self.trials])
            for name in names
        }
        return np.concatenate(self.truths), estimates


def run_trials(whole: Ensemble, columns: Sequence[int]) -> dict[int, HoldoutPredictions]:
    """Each trial hides another share of the cells of `columns`, in a sample of the rows."""
    table, seed = whole.training.table, whole.training.seed
    size = min(MAX_TRIAL_ROWS, max(MIN_TRIAL_ROWS, MAX_TRIAL_CELLS // table.n_columns))
    sample = table.sample_rows(size, seed)
    values = table.values.take(sample, axis=1)
    is_sampled = len(sample) < table.n_rows
    borrowed = [learner for learner in whole.learners if is_sampled and learner.needs_whole_table]

    holdout = {
        c: HoldoutPredictions(int(table.n_levels[c]), bool(table.has_spike[c]), whole.names_for(c))
        for c in columns
    }
    random = np.random.default_rng([seed, 1])
    masks = draw_masks(values, np.array(columns), HIDDEN_SHARE, "folds", random)
    for hidden in islice(masks, _count_trials(values[list(columns)])):
        # A sine would give its cosine away, and dummies one another.
        hidden = hidden[table.origins] & ~np.isnan(values)
        rows = {c: its_rows for c, its_rows in rows_by_column(hidden).items() if c in holdout}
        if not rows:
            break
        shown = table.part(np.where(hidden, np.nan, values))
        training = replace(whole.training, table=shown, completed=shown.values)
        ensemble, first_pass = fit_ensemble(training, borrowed)
        if borrowed:
            first_pass = first_pass._replace(query=replace(first_pass.query, training_rows=sample))
        needed = {column: holdout[column].names for column in rows}
        for column, estimates in ensemble.estimate(first_pass, needed, rows):
            holdout[column].truths.append(values[column, rows[column]])
            holdout[column].trials.append(estimates)
    return holdout


def _count_trials(values: Array) -> int:
    """How many trials it takes to hide about the wanted number of cells of these columns."""
    n_hidden = np.ceil(HIDDEN_SHARE * np.count_nonzero(~np.isnan(values), axis=1))
    wanted = min(WANTED_CELLS / (np.median(n_hidden) + 1), WANTED_IN_ALL / (n_hidden.sum() + 1))
    return int(np.clip(round(wanted), 1, MAX_TRIALS))
