"""Nearest neighbours on standardised columns."""

from dataclasses import replace
from typing import get_args

import numpy as np

from ..arrays import Array, Cells
from ..choices import By, Weights
from ..errors import check_choice, check_count
from ..imputer import Imputer, parameters
from ..kernels.donors import Donors
from ..kernels.search import DonorPolicy
from ..model import FitContext, Mode, Model
from ..predictions import Predictions
from ..public import public
from ..table import Rows, Table
from .groupwise import Groups

GROUPS_AT_ONCE = 4096  # the index pads each group to a block, which small ones would not repay


@public
@parameters
class KNNImputer(Imputer):
    """Fill each gap from the nearest rows that have it.

    On numeric data and with ``rules=False``, exact search equals scikit-learn's ``KNNImputer`` on
    standardised columns.

    Parameters
    ----------
    n_neighbors : int, default 10
        Donors per gap.
    weights : {"uniform", "distance"}, default "uniform"
        Whether donors count equally, or by the inverse of their distance.
    by : labels, optional
        The columns or index levels that name a group. A gap is filled from its own group, or from
        the whole table if that has no value for it.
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

    See Also
    --------
    AutoImputer : More accurate, and slower.

    Examples
    --------
    >>> train = pd.DataFrame({"cm": [150.5, 190.5], "kg": [50.5, 90.5]})
    >>> imputer = pdfill.KNNImputer(n_neighbors=1).fit(train)
    >>> imputer.transform(pd.DataFrame({"cm": [152.5], "kg": [None]}))["kg"].tolist()
    [50.5]
    """

    n_neighbors: int = 10
    weights: Weights = "uniform"
    by: By = None

    method = "knn"
    skips_blank_rows = True

    def check_parameters(self) -> None:
        check_count("n_neighbors", self.n_neighbors)
        check_choice("weights", self.weights, get_args(Weights))

    def fit_model(self, table: Table, context: FitContext) -> Model:
        power = 0.5 if self.weights == "distance" else 0.0  # of a squared distance
        model = KNNByGroup if table.places else KNN
        return model(table, context, DonorPolicy(self.n_neighbors, power=power))


class KNN(Model):
    def __init__(self, table: Table, context: FitContext, policy: DonorPolicy) -> None:
        self.policy = policy
        self.donors: dict[Mode, Donors] = {}
        if not (context.in_sample or context.new_rows):
            return
        metric = table.metric(table.standard_weights())
        if context.new_rows:
            self.donors = dict.fromkeys(Mode, table.donors(metric, exact=context.exact))
        # A few gaps do not repay a search tree, and are compared with every donor instead.
        n_gaps, shared = table.gaps.size, self.donors.get(Mode.IN_SAMPLE)
        if context.in_sample and not (shared and shared.suits(n_gaps)):
            self.donors[Mode.IN_SAMPLE] = table.donors(
                metric, exact=context.exact, n_queries=n_gaps
            )

    def predict(self, rows: Rows, mode: Mode) -> Predictions:
        return self.donors[mode].vote(rows.values, rows.gaps, self.policy)


class KNNByGroup(KNN):
    """Asks a gap's nearest groupmates, then its group's mean or mode, and then the whole table."""

    def __init__(self, table: Table, context: FitContext, policy: DonorPolicy) -> None:
        super().__init__(table, context, policy)
        assert table.places is not None
        is_key = np.isin(np.arange(table.n_columns), table.places.key_columns)
        self.table, self.exact = table, context.exact
        self.metric = table.metric(table.standard_weights() * ~is_key)

    def predict(self, rows: Rows, mode: Mode) -> Predictions:
        if (groups := Groups.of(self.table, rows)) is None:
            return super().predict(rows, mode)
        found, of_gaps = groups.centres(self.table.n_levels), groups.groups[groups.gaps.row]
        for first in range(0, int(of_gaps.max()) + 1, GROUPS_AT_ONCE):
            gaps = np.flatnonzero((first <= of_gaps) & (of_gaps < first + GROUPS_AT_ONCE))
            if len(gaps):
                nearest = self._vote(groups, first, gaps)
                found.put(gaps[nearest.n_donors > 0], nearest.take(nearest.n_donors > 0))
        if (is_open := found.n_donors == 0).any():
            found.put(is_open, super().predict(replace(rows, gaps=rows.gaps.take(is_open)), mode))
        return found

    def _vote(self, groups: Groups, first: int, gaps: Array) -> Predictions:
        """For some gaps, whose groups are among the GROUPS_AT_ONCE from `first` on."""
        rows = np.flatnonzero((first <= groups.groups) & (groups.groups < first + GROUPS_AT_ONCE))
        values, numbers = groups.values.take(rows, axis=1), groups.groups[rows] - first
        donors = Donors(
            values,
            values,
            self.table.n_levels,
            self.metric,
            exact=self.exact,
            groups=numbers,
            n_groups=int(numbers.max()) + 1,
            aggregation=self.table.aggregation,
        )
        cells = Cells(rows.searchsorted(groups.gaps.row[gaps]), groups.gaps.column[gaps])
        found = donors.vote(values, cells, self.policy, groups=numbers)
        found.donor[:] = np.where(found.donor < 0, -1, groups.fitted_rows[rows[found.donor]])
        return found
