"""k-means with centres chosen by greatest distance (Zhao, Wang and Huang)."""

from collections.abc import Hashable, Sequence
from math import isqrt

import numpy as np

from ..arrays import Array
from ..errors import check_count, check_number
from ..imputer import Imputer, parameters
from ..kernels.donors import Donors
from ..kernels.sweep import farthest_pair, nearest_centre
from ..kernels.vote import vote_groups
from ..model import FitContext, Mode, Model, Report
from ..predictions import Predictions
from ..public import public
from ..table import Rows, Table

MAX_SAMPLE_ROWS = 50_000  # under approximate search
PAIR_SWEEPS = 4
OUTLIER_IQRS = 1.5
ROUNDING_MARGIN = 1 + 1e-6  # for distances in float32 that lie on a limit


@public
@parameters
class KMeansMaxDistImputer(Imputer):
    """Cluster the rows, incomplete ones too, and fill each gap from its cluster.

    Far-apart rows become the centres, so their number need not be given.

    Parameters
    ----------
    separation : float, default 0.5
        A row becomes a centre if it is farther from every centre than this share of the greatest
        distance between rows. The paper takes 0.5 to 1; less gives more clusters.
    n_clusters : int, optional
        A fixed number of centres, in place of `separation`.
    max_iter : int, default 20
        The most rounds of assigning rows and voting centres again. 0 keeps the first centres.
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
    n_iter_ : int
        The rounds that were run.

    See Also
    --------
    KNNImputer : Fills from each row's own neighbours, for a lower error.

    Examples
    --------
    >>> train = pd.DataFrame({"cm": [150.5, 190.5], "kg": [50.5, 90.5]})
    >>> imputer = pdfill.KMeansMaxDistImputer().fit(train)
    >>> imputer.transform(pd.DataFrame({"cm": [152.5], "kg": [None]}))["kg"].tolist()
    [50.5]
    """

    separation: float = 0.5
    n_clusters: int | None = None
    max_iter: int = 20

    method = "kmeans_maxdist"
    skips_blank_rows = True

    def check_parameters(self) -> None:
        check_number("separation", self.separation, 0, 1, above_low=True)
        check_count("n_clusters", self.n_clusters, optional=True)
        check_count("max_iter", self.max_iter, 0)

    def fit_model(self, table: Table, context: FitContext) -> "KMeansMaxDist":
        return KMeansMaxDist(table, context, self.separation, self.n_clusters, self.max_iter)

    @property
    def n_iter_(self) -> int:
        return self.fitted_.model.count_iterations()


class KMeansMaxDist(Model):
    def __init__(
        self,
        table: Table,
        context: FitContext,
        separation: float,
        n_clusters: int | None,
        max_iter: int,
    ) -> None:
        self.table, self.metric, self.exact = table, table.metric(), context.exact
        values = table.values
        if not context.exact and table.n_rows > MAX_SAMPLE_ROWS:
            values = values.take(table.sample_rows(MAX_SAMPLE_ROWS, context.seed), axis=1)
        everyone = self._laid_out(values)
        eligible = self._eligible_rows(values, everyone)
        first_centres = self._first_centres(values, eligible, separation, n_clusters)

        # Centres are `[column, cluster]`. A row that shares no column with any is in cluster -1.
        self.centres = values.take(first_centres, axis=1)
        self.clusters, self.n_rounds = nearest_centre(everyone, self.centres)[0], 0
        while self.n_rounds < max_iter:
            before = self.clusters
            self.centres = vote_groups(values, table.n_levels, before, len(first_centres))[0]
            self.clusters = nearest_centre(everyone, self.centres)[0]
            self.n_rounds += 1
            if np.array_equal(before, self.clusters):
                break
        if len(self.clusters) < table.n_rows:
            self.clusters = self._assign(table.values)
        self.votes, self.n_voters = vote_groups(
            table.values, table.n_levels, self.clusters, len(first_centres), table.aggregation
        )

    def predict(self, rows: Rows, mode: Mode) -> Predictions:
        clusters = self.clusters if mode is Mode.IN_SAMPLE else self._assign(rows.values)
        cluster, column = clusters[rows.gaps.row], rows.gaps.column
        predictions = Predictions.of(np.where(cluster >= 0, self.votes[column, cluster], np.nan))
        predictions.n_donors[:] = self.n_voters[column, cluster]
        return predictions

    def report(self, labels: Sequence[Hashable], mode: Mode) -> Report:
        sizes = np.bincount(self.clusters + 1)[1:]
        return Report({"n_clusters": int(np.count_nonzero(sizes))})

    def count_iterations(self) -> int:
        return self.n_rounds

    def _laid_out(self, values: Array, rows: Array | None = None) -> Donors:
        """Rows in the search's blocks, to be measured against centres. They give no values."""
        n_levels = self.table.n_levels
        return Donors(
            values, values[:0], n_levels, self.metric, exact=self.exact, rows=rows, n_queries=0
        )

    def _assign(self, values: Array) -> Array:
        return nearest_centre(self._laid_out(values), self.centres)[0]

    def _eligible_rows(self, values: Array, everyone: Donors) -> Array:
        """The rows that may become centres: mostly observed, and no outliers."""
        middle = self.table.mean_or_mode[:, None].copy()
        distances = np.sqrt(nearest_centre(everyone, middle)[1], dtype=float)
        measured = np.isfinite(distances)
        eligible = measured & (np.count_nonzero(np.isnan(values), axis=0) < len(values) / 2)
        if eligible.any():
            lower, upper = np.quantile(distances[measured], [0.25, 0.75])
            eligible &= distances <= (upper + OUTLIER_IQRS * (upper - lower)) * ROUNDING_MARGIN
        return np.flatnonzero(eligible) if eligible.sum() >= 2 else np.arange(len(eligible))

    def _first_centres(
        self, values: Array, rows: Array, separation: float, n_clusters: int | None
    ) -> Array:
        """The two of `rows` farthest apart, then each time the one farthest from all so far."""
        candidates = self._laid_out(values, rows)

        def distances_from(place: int) -> Array:
            return nearest_centre(candidates, values[:, rows[place], None].copy())[1]

        if self.exact:
            span, first, second = farthest_pair(candidates)
        else:
            second = 0
            for _ in range(PAIR_SWEEPS):
                first = second
                span, second = _farthest(distances_from(first))
        if span <= 0 or n_clusters == 1:
            return rows[:1]
        places, nearest = [first, second], distances_from(first)
        limit = 0 if n_clusters else separation**2 * span * ROUNDING_MARGIN  # a squared distance
        while len(places) < (n_clusters or isqrt(self.table.n_rows)):
            nearest = np.minimum(nearest, distances_from(places[-1]))
            distance, place = _farthest(nearest)
            if distance <= limit:
                break
            places.append(place)
        return rows[places]


def _farthest(distances: Array) -> tuple[float, int]:
    """The greatest distance that could be measured, and its place."""
    measured = np.where(distances < np.inf, distances, -1)
    return float(measured.max()), int(measured.argmax())
