"""What the trials showed, and the blend that fills gaps by it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..arrays import Array
from ..holdout import GapShapes
from ..predictions import Distribution, Predictions
from ..table import Rows, Table
from .base import BASELINE, CONTEXT_ERROR, INTERPOLATION, Situation, best_guess
from .blend import Mix, fit_mixes
from .ensemble import Ensemble, FirstPass
from .trials import HoldoutPredictions, run_trials

MIN_LONE_CELLS = 20  # hidden cells without context, for those alone to set the weights of such gaps
USEFUL_ERROR = 0.8  # a row's own values must do better, to be preferred to a distant context


@dataclass(frozen=True)
class Learned:
    """What the trials of some columns showed."""

    shapes: GapShapes = field(default_factory=GapShapes)
    mixes: dict[Situation, Mix] = field(default_factory=dict)  # for gaps without a context
    context_mixes: dict[Situation, Mix] = field(default_factory=dict)
    # A gap whose CONTEXT_ERROR is higher counts as having no context.
    max_context_errors: dict[Situation, float] = field(default_factory=dict)

    @classmethod
    def of(cls, ensemble: Ensemble, shapes: GapShapes, columns: Sequence[int]) -> "Learned":
        training, words = ensemble.training, GapShapes(words=shapes.words)
        situations = [s for column in columns for s in training.situations(column)]
        held = run_trials(ensemble, shapes, columns)

        def fit(
            holdout: Mapping[Situation, HoldoutPredictions], in_context: bool
        ) -> dict[Situation, Mix]:
            names = {s: ensemble.names_for(s.column, in_context=in_context) for s in situations}
            return fit_mixes(training.table, names, holdout)

        if not training.table.places:
            return cls(words, fit(held, False))
        lone, in_context, max_errors = {}, {}, dict.fromkeys(situations, USEFUL_ERROR)
        for situation, cells in held.items():
            errors = cells.estimates[CONTEXT_ERROR][:, 0]
            is_lone = np.isinf(errors)
            lone[situation] = cells.take(is_lone) if is_lone.sum() >= MIN_LONE_CELLS else cells
            if not is_lone.all():
                in_context[situation] = cells.take(~is_lone)
        mixes = fit(lone, False)
        for situation, cells in in_context.items():
            by_row = _error_of(mixes[situation], lone[situation])
            tested = float(cells.estimates[CONTEXT_ERROR].max())
            max_errors[situation] = max(by_row, tested) if by_row < USEFUL_ERROR else np.inf
        return cls(words, mixes, fit(in_context, True), max_errors)

    def needed(self) -> dict[Situation, set[str]]:
        """The estimates that have a weight in each situation."""
        return {
            situation: {*mix.weights, *self.context_mixes.get(situation, mix).weights}
            for situation, mix in self.mixes.items()
        }

    def split(
        self, situation: Situation, rows: Array, first_pass: FirstPass, table: Table
    ) -> Iterator[tuple[Mix, Array]]:
        """The gaps at some rows, by the mix that fills them."""
        if not self.context_mixes:
            yield self.mixes[situation], rows
            return
        column = situation.column
        estimates, gaps = first_pass.estimates[column], first_pass.gaps[column].searchsorted(rows)
        errors, line = estimates[CONTEXT_ERROR][gaps, 0], estimates[INTERPOLATION][gaps, 0]
        has_context = np.isfinite(errors) & (errors <= self.max_context_errors[situation])
        # The other learners know nothing of a series that has left the fitted range.
        has_left = (line < table.low[column]) | (line > table.high[column])
        has_left &= table.n_levels[column] == 0
        mix = self.context_mixes[situation]
        for its_mix, chosen in (
            (mix, has_context & ~has_left),
            (mix.of_context_alone(), has_context & has_left),
            (self.mixes[situation], ~has_context),
        ):
            if chosen.any():
                yield its_mix, rows[chosen]


def _error_of(mix: Mix, cells: HoldoutPredictions) -> float:
    """Its error on the cells that tested it, where the mean or mode scores 1."""
    assert mix.tested is not None
    guesses = np.array([mix.tested.guesses, best_guess(cells.estimates[BASELINE], mix.n_levels)])
    losses = guesses != cells.truth if mix.n_levels else (guesses - cells.truth) ** 2
    own, baseline = losses.mean(axis=1)
    return float((own / baseline) ** (1 if mix.n_levels else 0.5)) if baseline else 1.0


@dataclass(frozen=True)
class Blend:
    """Learners, and how to mix them."""

    ensemble: Ensemble
    learned: Learned

    @classmethod
    def for_new_rows(cls, ensemble: Ensemble, shapes: GapShapes) -> "Blend":
        """A blend with weights for every feature, since new rows may have a gap in any."""
        learned = Learned.of(ensemble, shapes, range(ensemble.training.table.n_features))
        return cls(ensemble.ready_for(learned.needed()), learned)

    def predict(self, rows: Rows, first_pass: FirstPass | None = None) -> Predictions:
        training, table = self.ensemble.training, self.ensemble.training.table
        first_pass = first_pass or self.ensemble.first_pass(
            rows.values[: table.n_columns], rows.batch
        )
        cells_by_column = rows.gaps.by_column(table.n_features)
        gaps = {c: rows.gaps.row[cells] for c, cells in enumerate(cells_by_column) if len(cells)}
        predictions = Predictions.unanswered(rows.gaps.size)
        shares = np.zeros(rows.gaps.size if table.places else 0, np.float32)
        for situation, its_rows in training.by_situation(first_pass.query.values, gaps).items():
            column = situation.column
            for mix, gap_rows in self.learned.split(situation, its_rows, first_pass, table):
                estimates = self.ensemble.estimate(first_pass, situation, mix.weights, gap_rows)
                guesses, doubts, level_shares = mix.apply(estimates)
                cells = cells_by_column[column][gaps[column].searchsorted(gap_rows)]
                predictions.value[cells] = guesses
                if mix.context_share:
                    shares[cells] = mix.context_share
                distribution = Distribution(column, gap_rows, doubts, mix.tested, level_shares)
                predictions.distributions.append(distribution)
        if table.places:
            _note_context(predictions, shares, rows, table)
        return predictions


def _note_context(predictions: Predictions, shares: Array, rows: Rows, table: Table) -> None:
    """Let a series leave the fitted range, and withdraw guesses that had nothing to go by."""
    values, columns = predictions.value, rows.gaps.column
    is_beyond = (values < table.low[columns]) | (values > table.high[columns])
    predictions.from_context, predictions.unbounded = shares, is_beyond & (shares > 0)
    is_empty = np.asarray(np.isnan(rows.values[: table.n_columns]).all(axis=0))
    values[is_empty[rows.gaps.row] & (shares == 0)] = np.nan
