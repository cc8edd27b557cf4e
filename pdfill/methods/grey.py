"""A hot deck by grey relational grade (Wang, Pan, Wu, Jin and Li)."""

from collections.abc import Hashable, Sequence
from typing import get_args

import numpy as np

from ..arrays import Array, Cells, sort_by_group
from ..choices import Importance
from ..errors import check_choice, check_count, check_number
from ..imputer import Imputer, parameters
from ..kernels.distance import Metric
from ..kernels.donors import FEW_QUERIES, TREE_ABOVE, Donors
from ..kernels.search import DonorPolicy
from ..model import FitContext, Mode, Model, Report
from ..predictions import Predictions
from ..public import public
from ..table import Rows, Table
from .classwise import index_classwise
from .importance import column_importance

MIN_COMPLETE_SHARE = 0.1  # of a class, for its rows to be filled from complete ones alone
BATCH_GROWTH = 1.25  # each batch of approximate search multiplies the candidates by this


@public
@parameters
class GreyImputer(Imputer):
    """Copy each row's gaps from the complete row of its class with the highest grey grade.

    With one donor, the spread is kept, and every fill is a value that was really observed unless
    a rule demands another.

    Parameters
    ----------
    n_neighbors : int, default 1
        Donors per row. More lower the error, and narrow the spread.
    resolution : float, default 0.5
        The grade's distinguishing coefficient, above 0 and up to 1.
    importance : {"range", "dependency", "mutual_info"}, default "range"
        The measure of a column's importance. Rows that lack important columns go first.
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

    See Also
    --------
    RoughSetImputer : Averages over rows of the class, for a lower error.

    Examples
    --------
    >>> train = pd.DataFrame({"cm": [150.5, 190.5], "kg": [50.5, 90.5]})
    >>> imputer = pdfill.GreyImputer().fit(train)
    >>> imputer.transform(pd.DataFrame({"cm": [152.5], "kg": [None]}))["kg"].tolist()
    [50.5]
    """

    n_neighbors: int = 1
    resolution: float = 0.5
    importance: Importance = "range"

    method = "grey"
    uses_classes = True
    skips_blank_rows = True

    def check_parameters(self) -> None:
        check_count("n_neighbors", self.n_neighbors)
        check_number("resolution", self.resolution, 0, 1, above_low=True)
        check_choice("importance", self.importance, get_args(Importance))

    def fit_model(self, table: Table, context: FitContext) -> Model:
        policy = DonorPolicy(self.n_neighbors)
        return Grey(table.features_only(), context, policy, self.resolution, self.importance)


class Grey(Model):
    """Fills a row from the rows of its class with the highest grey relational grade.

    New rows take their donors from the filled table, so the table is filled during the fit.
    """

    def __init__(
        self,
        table: Table,
        context: FitContext,
        policy: DonorPolicy,
        resolution: float,
        measure: Importance,
    ) -> None:
        self.policy = policy
        n_gaps = np.bincount(table.gaps.row, minlength=table.n_rows)
        self.importance = column_importance(table, n_gaps == 0, measure)
        if not (context.in_sample or context.new_rows):
            return
        metric = table.metric(resolution=resolution)
        deck = HotDeck(table, metric, policy, context.exact)
        deck.fill(_queue(table, n_gaps, self.importance))
        self.in_sample = deck.predictions
        if context.new_rows:
            self.donors = index_classwise(table, deck.values, lambda _: metric, exact=context.exact)

    def predict(self, rows: Rows, mode: Mode) -> Predictions:
        if mode is Mode.IN_SAMPLE:
            return self.in_sample
        return self.donors.vote(rows.values, rows.gaps, rows.classes, self._ask)

    def _ask(
        self, donors: Donors, values: Array, cells: Cells, groups: Array | None
    ) -> Predictions:
        return donors.vote(values, cells, self.policy, groups=groups)

    def report(self, labels: Sequence[Hashable], mode: Mode) -> Report:
        return Report({"importance": dict(zip(labels, self.importance.tolist(), strict=False))})


def _queue(table: Table, n_gaps: Array, importance: Array) -> Array:
    """The incomplete rows: by the total importance of their gaps, then by fewer gaps."""
    rows = np.flatnonzero(n_gaps)
    totals = np.bincount(table.gaps.row, importance[table.gaps.column], table.n_rows)[rows]
    return rows[np.lexsort((n_gaps[rows], -totals.round(9)))]


class HotDeck:
    """Fills a table's rows in the order of a queue. A row that is filled may then donate."""

    def __init__(self, table: Table, metric: Metric, policy: DonorPolicy, exact: bool) -> None:
        self.table, self.metric, self.policy, self.exact = table, metric, policy, exact
        self.values = table.values.copy()
        self.predictions = Predictions.unanswered(table.gaps.size)

    def fill(self, queue: Array) -> None:
        """Fill the rows that have a class within it, and then the rest from the whole table."""
        classes = self.table.classes
        if classes is not None:
            has_class = classes[queue] >= 0
            self._fill_within_groups(queue[has_class], classes)
            queue = queue[~has_class]
        self._fill_within_groups(queue, np.zeros(self.table.n_rows, np.int32))

    def _fill_within_groups(self, queue: Array, groups: Array) -> None:
        """`groups` gives each row's group, or -1 for a row that takes no part."""
        if not len(queue):
            return
        complete = np.flatnonzero(~np.isnan(self.values).any(axis=0) & (groups >= 0))
        sizes = np.bincount(groups[groups >= 0])
        n_complete = np.bincount(groups[complete], minlength=len(sizes))

        # Where complete rows are scarce, each gap goes to the rows of its group that have it.
        in_scarce_group = (groups >= 0) & (n_complete < MIN_COMPLETE_SHARE * sizes)[groups]
        if in_scarce_group[queue].any():
            scarce_rows = np.flatnonzero(in_scarce_group)
            self._fill_together(queue[in_scarce_group[queue]], scarce_rows, groups)
            queue, complete = queue[~in_scarce_group[queue]], complete[~in_scarce_group[complete]]
        if not len(queue):
            return

        if self.exact or len(queue) <= FEW_QUERIES or sizes.max() <= TREE_ABOVE:
            self._fill_one_by_one(queue, complete, groups)
        else:
            self._fill_in_batches(queue, complete, groups, n_complete)

    def _fill_one_by_one(self, queue: Array, complete: Array, groups: Array) -> None:
        donors = self._index(np.concatenate((complete, queue)), groups, n_queries=0)
        chosen = self._gaps_in(queue)
        found = donors.vote_in_turn(self.table.gaps.take(chosen), self.policy, groups)
        self.predictions.put(chosen, found)

    def _fill_in_batches(
        self, queue: Array, complete: Array, groups: Array, n_complete: Array
    ) -> None:
        """A search tree cannot grow row by row, so it is rebuilt after each batch."""
        order, group_starts = sort_by_group(groups[queue], len(n_complete))
        queue = queue[order]
        place_in_group = np.arange(len(queue)) - group_starts[groups[queue]]
        growth = np.log1p(place_in_group / n_complete[groups[queue]])
        batches = np.floor(growth / np.log(BATCH_GROWTH))
        for batch in range(int(batches.max()) + 1):
            candidates = np.concatenate((complete, queue[batches < batch]))
            self._fill_together(queue[batches == batch], candidates, groups)

    def _fill_together(self, rows: Array, candidates: Array, groups: Array) -> None:
        """Fill some rows at once, so that none of their fills donates to another."""
        chosen = self._gaps_in(rows)
        cells = self.table.gaps.take(chosen)
        donors = self._index(candidates, groups, n_queries=len(rows))
        found = donors.vote(self.values, cells, self.policy, groups=groups)
        self.predictions.put(chosen, found)
        self.values[cells.column, cells.row] = found.value

    def _index(self, rows: Array, groups: Array, n_queries: int) -> Donors:
        return Donors(
            self.values,
            self.values,
            self.table.n_levels,
            self.metric,
            exact=self.exact,
            rows=rows,
            groups=groups,
            n_groups=int(groups.max()) + 1,
            n_queries=n_queries,
            aggregation=self.table.aggregation,
        )

    def _gaps_in(self, rows: Array) -> Array:
        """The positions, among the table's gaps, of those in `rows`."""
        is_chosen = np.zeros(self.table.n_rows, bool)
        is_chosen[rows] = True
        return np.flatnonzero(is_chosen[self.table.gaps.row])
