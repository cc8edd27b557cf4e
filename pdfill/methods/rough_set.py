"""RSHISMIA (Peng and others, 2021) and the ROUSTIDA algorithm that it improves on."""

from abc import abstractmethod
from typing import get_args

import numpy as np

from ..arrays import Array, Cells
from ..choices import Algorithm
from ..errors import check_choice, check_count, check_number
from ..imputer import Imputer, parameters
from ..kernels.distance import Metric
from ..kernels.donors import Donors
from ..kernels.groups import group_deviations
from ..kernels.references import distinct_keys
from ..kernels.search import ANY_GAP, DonorPolicy
from ..kernels.vote import UNANIMOUS
from ..model import FitContext, Mode, Model
from ..predictions import Predictions
from ..public import public
from ..table import Rows, Table
from .classwise import Classwise, index_classwise


@public
@parameters
class RoughSetImputer(Imputer):
    """Fill each row from the nearest rows of its class, by a hybrid rough-set distance.

    Parameters
    ----------
    algorithm : {"rshismia", "roustida"}, default "rshismia"
        "roustida" fills a gap only if all rows that cannot be told from its row agree on it.
        It abstains often, and those gaps go to `fallback`.
    n_neighbors : int, default 15
        Donors per row.
    missing_distance : float, default 0.35
        A column's difference where either value is missing.
    max_iter : int, optional
        The most passes. By default they repeat until one fills nothing.
    target : label, optional
        The column that gives the classes. It is not filled unless `subset` names it.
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
    add_indicator : bool or labels, default False
        Append a boolean ``<label>_missing`` for each column that had gaps at fit, outside `target`
        and `ignore`, or for each one listed.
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
    n_iter_ : int
        The passes that it takes to fill the fitted table. Reading it runs them.

    See Also
    --------
    GreyImputer : Copies from one row of the class.

    Examples
    --------
    >>> pets = pd.DataFrame({"kg": [4.5, None, 30.5, 31.5], "pet": ["cat", "cat", "dog", "dog"]})
    >>> pdfill.RoughSetImputer(target="pet").fit_transform(pets)["kg"].tolist()
    [4.5, 4.5, 30.5, 31.5]
    """

    algorithm: Algorithm = "rshismia"
    n_neighbors: int = 15
    missing_distance: float = 0.35
    max_iter: int | None = None

    method = "rough_set"
    uses_classes = True
    skips_blank_rows = True

    def check_parameters(self) -> None:
        check_choice("algorithm", self.algorithm, get_args(Algorithm))
        check_count("n_neighbors", self.n_neighbors)
        check_number("missing_distance", self.missing_distance, 0, 1e6)
        check_count("max_iter", self.max_iter, optional=True)

    def fit_model(self, table: Table, context: FitContext) -> Model:
        table = table.features_only()
        if self.algorithm == "roustida":
            return Roustida(table, context, self.max_iter)
        return Rshismia(table, context, self.max_iter, self.n_neighbors, self.missing_distance)

    @property
    def n_iter_(self) -> int:
        return self.fitted_.model.count_iterations()


class RoughSet(Model):
    """Passes over the gaps, each of which reads what the ones before it filled."""

    def __init__(self, table: Table, context: FitContext, max_iter: int | None) -> None:
        self.table, self.exact, self.max_iter = table, context.exact, max_iter
        self.donors = None
        if context.new_rows:
            self.donors = index_classwise(table, table.values, self.metric, exact=self.exact)

    @abstractmethod
    def metric(self, by_class: bool) -> Metric: ...

    @abstractmethod
    def vote(
        self, donors: Classwise, values: Array, cells: Cells, classes: Array | None, mode: Mode
    ) -> Predictions: ...

    def predict(self, rows: Rows, mode: Mode) -> Predictions:
        return self._run_passes(rows, mode)[0]

    def count_iterations(self) -> int:
        return self._run_passes(self.table, Mode.IN_SAMPLE)[1] if self.table.gaps.size else 1

    def _run_passes(self, rows: Rows, mode: Mode) -> tuple[Predictions, int]:
        """The predictions, and the number of passes that they took."""
        values, gaps = rows.values[: self.table.n_features], rows.gaps
        donors = self.donors
        if donors is None or (mode is Mode.IN_SAMPLE and not donors.suits(gaps.size)):
            donors = self._index(values, gaps)
        predictions = self.vote(donors, values, gaps, rows.classes, mode)
        n_passes, n_asked = 1, gaps.size
        while n_passes != self.max_iter:
            unanswered = np.flatnonzero(np.isnan(predictions.value))
            if len(unanswered) in (0, n_asked):
                break
            values = rows.with_fills(predictions.value)[: self.table.n_features]
            cells = gaps.take(unanswered)
            if mode is Mode.IN_SAMPLE:  # only there do the fills become donors too
                donors = self._index(values, cells)
            predictions.put(unanswered, self.vote(donors, values, cells, rows.classes, mode))
            n_passes, n_asked = n_passes + 1, len(unanswered)
        return predictions, n_passes

    def _index(self, values: Array, cells: Cells) -> Classwise:
        return index_classwise(self.table, values, self.metric, exact=self.exact, cells=cells)


class Rshismia(RoughSet):
    def __init__(
        self,
        table: Table,
        context: FitContext,
        max_iter: int | None,
        n_neighbors: int,
        missing_distance: float,
    ) -> None:
        self.policy, self.missing_distance = DonorPolicy(n_neighbors, ANY_GAP), missing_distance
        self.deviations = table.deviations()
        super().__init__(table, context, max_iter)

    def metric(self, by_class: bool) -> Metric:
        """Weigh each quantity by its spread: within each class if `by_class`, else overall."""
        table, deviations = self.table, self.deviations
        if by_class and table.classes is not None:
            within = group_deviations(table.values, table.low, table.classes, table.n_classes)
            deviations = np.where(within > 1e-12 * deviations, within, deviations)
        weights = np.where(table.n_levels > 0, 1.0, (4 * deviations * table.scale + 1e-5) ** -2)
        return table.metric(weights, missing=self.missing_distance**2)

    def vote(
        self, donors: Classwise, values: Array, cells: Cells, classes: Array | None, mode: Mode
    ) -> Predictions:
        return donors.vote(values, cells, classes, self._ask)

    def _ask(
        self, donors: Donors, values: Array, cells: Cells, groups: Array | None
    ) -> Predictions:
        return donors.vote(values, cells, self.policy, groups=groups, profiles=groups)


class Roustida(RoughSet):
    """Indiscernible rows are those at distance 0 when a missing value differs from nothing."""

    def __init__(self, table: Table, context: FitContext, max_iter: int | None) -> None:
        super().__init__(table, context, max_iter)
        self.exact_donors = None
        if context.new_rows and not context.exact:
            self.exact_donors = index_classwise(table, table.values, self.metric, exact=True)

    def metric(self, by_class: bool) -> Metric:
        return self.table.metric(missing=0.0)

    def vote(
        self, donors: Classwise, values: Array, cells: Cells, classes: Array | None, mode: Mode
    ) -> Predictions:
        predictions = donors.vote(values, cells, classes, self._ask)
        answered = ~np.isnan(predictions.value)
        if self.exact or not answered.any():
            return predictions
        # One missed row can break unanimity, so approximate answers are checked against all.
        cells, everyone = cells.take(answered), self.exact_donors
        if everyone is None or mode is Mode.IN_SAMPLE:
            everyone = index_classwise(self.table, values, self.metric, exact=True, cells=cells)
        predictions.put(answered, self._confirm(everyone, values, cells, classes))
        return predictions

    def _confirm(
        self, donors: Classwise, values: Array, cells: Cells, classes: Array | None
    ) -> Predictions:
        """Rows that agree are often copies, so each distinct question is asked once."""
        cell_classes = np.full(cells.size, -1) if classes is None else classes[cells.row]
        questions = np.vstack((values[:, cells.row], cells.column, cell_classes))
        distinct, question_of_cell = distinct_keys(questions)
        columns, distinct_classes = distinct[-2:].astype(np.int32)
        asked = Cells(np.arange(len(columns), dtype=np.int32), columns)
        return donors.vote(distinct[:-2], asked, distinct_classes, self._ask).take(question_of_cell)

    def _ask(
        self, donors: Donors, values: Array, cells: Cells, groups: Array | None
    ) -> Predictions:
        unanimous = np.full(len(values), UNANIMOUS)
        return donors.vote(
            values, cells, DonorPolicy(0), groups=groups, radius=0.0, aggregation=unanimous
        )
