"""A blend of learners, weighted column by column on cells hidden for the purpose."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from ..imputer import Imputer, parameters
from ..learners.base import Training, best_guess, has_shares
from ..learners.blend import BlendWeights, blend, fit_weights
from ..learners.dependence import dependence
from ..learners.ensemble import Ensemble, FirstPass, fit_ensemble
from ..learners.spikes import zero_or_amount
from ..learners.trials import run_trials
from ..model import FitContext, Mode, Model, Report
from ..predictions import Distribution, Predictions
from ..public import public
from ..table import Rows, Table


@public
@parameters
class AutoImputer(Imputer):
    """Blend Gaussian mixtures, neighbours and trees, with weights measured for each column.

    This is the most accurate method. It hides some observed cells, sees how well each learner
    fills them, and blends to match. The audit gives each column's ``error`` on those cells,
    where the mean or mode scores 1, and ``details["weights"]``.

    Parameters
    ----------
    target : labels, optional
        Columns that inform the fill, and are not filled unless `subset` names them.
    subset : labels, optional
        The columns to fill. The others still inform the fill, and keep their gaps.
    ignore : labels, optional
        Columns neither used nor filled: ids, or an outcome that must not reach the features.
    leave : bool, labels, mask, dict or callable, optional
        Gaps that mean "not applicable": those of some columns, of a boolean row mask, of
        ``{column: mask}``, or of a callable that takes the frame and gives either. Others that
        seem to mean it stay too, unless this is False, or is None and scikit-learn drives.
    kinds : dict, optional
        ``{column: "numeric" | "integer" | "ordinal" | "nominal" | Circular(period)}``, over the
        inferred kinds. "numeric" also keeps a column's fills unrounded.
    schema : pandera DataFrameSchema or DataFrameModel, optional
        Checks the input with gaps allowed, guides the fill, and validates the output.
    rules : bool, default True
        Whether to find the keys, sums, products, orders, combinations and possible values of the
        observed rows, and keep to them. ``simple`` only passes over missing codes and outliers.
    fallback : {"simple", "keep", "raise"}, default "simple"
        For a gap that the method cannot answer: the mean or mode, no fill, or an error.
    search : {"auto", "exact", "approximate"}, default "auto"
        How donors are found. "auto" is exact up to 5,000 rows.
    random_state : int or None, default 0
        The seed. None draws a new one.
    n_jobs : int, optional
        Threads; all usable cores by default. It never changes the result.
    progress : bool, optional
        Whether to show a bar. By default one appears after 2 s, in a terminal or notebook.

    Attributes
    ----------
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of str
        Their labels, if all are strings.

    See Also
    --------
    KNNImputer : Faster, at a higher error.

    Examples
    --------
    >>> train = pd.DataFrame({"x": np.linspace(0, 5, 51), "y": np.linspace(0, 10, 51)})
    >>> imputer = pdfill.AutoImputer().fit(train)
    >>> imputer.transform(pd.DataFrame({"x": [2.5], "y": [None]}))["y"].round().tolist()
    [5.0]
    """

    method = "auto"
    skips_blank_rows = True
    follows_trends = True

    def fit_model(self, table: Table, context: FitContext) -> Model:
        return Auto(table, context)


@dataclass(frozen=True)
class Blend:
    """Learners, and their weights for some columns."""

    ensemble: Ensemble
    fitted: BlendWeights

    @classmethod
    def of(cls, ensemble: Ensemble, columns: Sequence[int]) -> "Blend":
        return cls(ensemble, fit_weights(run_trials(ensemble, columns)))

    @classmethod
    def for_new_rows(cls, ensemble: Ensemble) -> "Blend":
        """A blend with weights for every feature, since new rows may have a gap in any."""
        fitted = cls.of(ensemble, range(ensemble.training.table.n_features)).fitted
        return cls(ensemble.ready_for(fitted.weights), fitted)

    def predict(self, rows: Rows, first_pass: FirstPass | None = None) -> Predictions:
        table = self.ensemble.training.table
        first_pass = first_pass or self.ensemble.first_pass(rows.values[: table.n_columns])
        predictions = Predictions.unanswered(rows.gaps.size)
        cells_by_column = rows.gaps.by_column(table.n_features)
        needed = {c: mix for c, mix in self.fitted.weights.items() if len(cells_by_column[c])}
        for column, estimates in self.ensemble.estimate(first_pass, needed):
            blended, n_levels = blend(estimates, needed[column]), table.n_levels[column]
            guesses = best_guess(blended, n_levels)
            if column in self.fitted.least_amounts:
                guesses = zero_or_amount(guesses, self.fitted.least_amounts[column])
            predictions.value[cells_by_column[column]] = guesses
            shares = blended.astype(np.float32) if has_shares(n_levels) else None
            gap_rows = rows.gaps.row[cells_by_column[column]]
            residuals = self.fitted.residuals.get(column)
            predictions.distributions.append(Distribution(column, gap_rows, shares, residuals))
        return predictions


class Auto(Model):
    def __init__(self, table: Table, context: FitContext) -> None:
        self.n_features = table.n_features
        self.weights = dict.fromkeys(Mode, BlendWeights())
        self.blends: dict[Mode, Blend] = {}
        if context.in_sample or context.new_rows:
            self._fit_on_all_columns(table, context)
        if context.new_rows:
            blind = self.blends[Mode.NEW_ROWS_WITH_TARGET]
            if table.n_targets:  # rows without one get learners and weights that never saw it
                blind = Blend.for_new_rows(_fit_learners(table.features_only(), context)[0])
            self.blends[Mode.NEW_ROWS] = blind
        self.weights |= {mode: blend.fitted for mode, blend in self.blends.items()}

    def _fit_on_all_columns(self, table: Table, context: FitContext) -> None:
        ensemble, own_rows = _fit_learners(table, context)
        for_new_rows = None
        if context.new_rows:
            for_new_rows = self.blends[Mode.NEW_ROWS_WITH_TARGET] = Blend.for_new_rows(ensemble)
            ensemble = for_new_rows.ensemble  # its trees serve the fitted rows too
        if context.in_sample:
            # Trials hide cells only in the columns to fill, so a complete one keeps its strength.
            incomplete = np.flatnonzero(table.n_observed[: table.n_features] < table.n_rows)
            if for_new_rows and len(incomplete) == table.n_features:
                in_sample = for_new_rows
            else:
                in_sample = Blend.of(ensemble, incomplete.tolist())
            self.weights[Mode.IN_SAMPLE] = in_sample.fitted
            self.in_sample = in_sample.predict(table, own_rows)

    def predict(self, rows: Rows, mode: Mode) -> Predictions:
        if mode is Mode.IN_SAMPLE:
            return self.in_sample
        has_target = np.count_nonzero(~np.isnan(rows.values[self.n_features :]), axis=0) > 0
        predictions = Predictions.unanswered(rows.gaps.size)
        for chosen, as_if in (
            (has_target, Mode.NEW_ROWS_WITH_TARGET),
            (~has_target, Mode.NEW_ROWS),
        ):
            cells = chosen[rows.gaps.row]
            if cells.any():
                found = self.blends[as_if].predict(rows.select(chosen))
                predictions.put(cells, found.in_rows(chosen))
        return predictions

    def report(self, labels: Sequence[Hashable], mode: Mode) -> Report:
        fitted = self.weights[mode]
        weights = {
            labels[column]: {name: round(weight, 4) for name, weight in mix.items()}
            for column, mix in fitted.weights.items()
        }
        return Report({"weights": weights}, fitted.errors)


def _fit_learners(table: Table, context: FitContext) -> tuple[Ensemble, FirstPass]:
    training = Training(
        table=table,
        completed=table.values,
        dependence=dependence(table, context.seed),
        exact=context.exact,
        seed=context.seed,
        budget_rows=table.n_rows,
    )
    return fit_ensemble(training)
