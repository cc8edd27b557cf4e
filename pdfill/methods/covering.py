"""Constructive covering (Yan, Wu, Zhao and Zhang, 2019; doi 10.11992/tis.201906015)."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Array, Cells
from ..choices import Prefill
from ..engine import FillSpec
from ..errors import FillError, check_count, listing
from ..imputer import Imputer, parameters
from ..kernels.covers import draw_coverings, vote_covers
from ..kernels.distance import MAX_DIFFERENCE, Metric
from ..kernels.donors import Donors
from ..kernels.search import DonorPolicy
from ..model import FitContext, Mode, Model, Report
from ..predictions import Predictions
from ..public import public
from ..table import Rows, Table
from .kmeans_maxdist import KMeansMaxDistImputer
from .prefills import PREFILLS, FitModel

NEAREST_CENTRE = DonorPolicy(1, probes=16)


@public
@parameters
class CoveringImputer(Imputer):
    """Pre-fill the gaps, cover each class with balls, and fill each gap again from its ball.

    Without a target, the classes are the clusters of `KMeansMaxDistImputer`.

    Parameters
    ----------
    prefill : str or pdfill imputer, default "knn"
        "mean", "median", "knn", "weighted_knn", "soft_impute", "matrix_factorization" or "mice".
        Of an imputer, only the method and its own parameters count.
    n_coverings : int, default 10
        Random coverings whose results are voted. The paper uses 1.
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
    RoughSetImputer : Also fills from rows of the same class, and is faster.

    Examples
    --------
    >>> pets = pd.DataFrame({"kg": [4.5, None, 30.5, 31.5], "pet": ["cat", "cat", "dog", "dog"]})
    >>> pdfill.CoveringImputer(target="pet", n_coverings=1).fit_transform(pets)["kg"].tolist()
    [4.5, 4.5, 30.5, 31.5]
    """

    prefill: Prefill | Imputer = "knn"
    n_coverings: int = 10

    method = "covering"
    uses_classes = True
    skips_blank_rows = True

    def check_parameters(self) -> None:
        check_count("n_coverings", self.n_coverings)
        if isinstance(self.prefill, Imputer):
            FillSpec.of(self.prefill)  # checks its parameters
        elif not (isinstance(self.prefill, str) and self.prefill in PREFILLS):
            raise FillError(
                f"prefill={self.prefill!r} is not allowed. "
                f"Pass one of {listing(PREFILLS)}, or a pdfill imputer."
            )

    def fit_model(self, table: Table, context: FitContext) -> Model:
        prefill = self.prefill
        fit_prefill = prefill.fit_model if isinstance(prefill, Imputer) else PREFILLS[prefill]
        return Covering(table, context, fit_prefill, self.n_coverings)


class Covering(Model):
    def __init__(
        self, table: Table, context: FitContext, fit_prefill: FitModel, n_coverings: int
    ) -> None:
        self.table, self.context = table, context
        self.covers: Covers | None = None  # with only one class, the pre-fill stands
        if not (context.in_sample or context.new_rows):
            return
        has_gaps = table.gaps.size > 0  # the covers are drawn on the pre-filled table
        prefill = fit_prefill(table, replace(context, in_sample=has_gaps))
        self.prefills = _prefills(prefill, table, table, Mode.IN_SAMPLE)
        if context.new_rows:
            self.prefill = prefill
        del prefill  # else its index would stay in memory beside that of the covers
        classes = _classes(table, context)
        if np.count_nonzero(np.bincount(classes + 1)[1:]) > 1:
            self.covers = Covers(table, context, self.prefills, classes, n_coverings)

    def predict(self, rows: Rows, mode: Mode) -> Predictions:
        table, covers = self.table, self.covers
        in_sample = mode is Mode.IN_SAMPLE
        prefills = self.prefills if in_sample else _prefills(self.prefill, table, rows, mode)
        if covers is None:
            return replace(Predictions.of(prefills), prefilled=np.ones(len(prefills), bool))
        owners = covers.owners_of(rows, prefills, mode)
        return vote_covers(
            covers.balls,
            table.values,
            table.n_levels,
            table.aggregation,
            owners,
            rows.gaps,
            prefills,
        )

    def report(self, labels: Sequence[Hashable], mode: Mode) -> Report:
        if mode is Mode.IN_SAMPLE and not self.context.in_sample:
            return Report()
        return Report({"n_covers": self.covers.n_per_covering if self.covers else 0})


def _prefills(prefill: Model, table: Table, rows: Rows, mode: Mode) -> Array:
    """A pre-fill for every gap, inside the observed range."""
    if not rows.gaps.size:
        return np.empty(0)
    columns = rows.gaps.column
    fills = prefill.predict(rows, mode).value.clip(table.low[columns], table.high[columns])
    unanswered = np.isnan(fills)
    fills[unanswered] = table.mean_or_mode[columns[unanswered]]
    return fills


def _classes(table: Table, context: FitContext) -> Array:
    if table.classes is not None and table.n_classes > 1:
        return table.classes
    return KMeansMaxDistImputer().fit_model(table.features_only(), context).clusters


class Covers:
    """Random coverings of the pre-filled rows, which are first lifted onto a sphere."""

    def __init__(
        self, table: Table, context: FitContext, prefills: Array, classes: Array, n_coverings: int
    ) -> None:
        self.table, features = table, slice(table.n_features)
        lifted = self._with_squared_norms(table, prefills)
        self.squared_radius = float(lifted[-1].max())
        self._lift(lifted)
        metric = Metric(
            np.append(table.low[features], 0),
            np.append(table.scale[features], 1 / np.sqrt(self.squared_radius or 1)),
            np.append(table.nominal[features], False),
            np.append(table.varies[features], self.squared_radius)[None],
            missing=0.0,
        )
        # `owners[covering, row]` is the centre that took the row, or -1 if it has no class.
        self.balls, self.owners = draw_coverings(
            _class_donors(lifted, classes, metric, context.exact),
            table.values,
            table.n_levels,
            table.aggregation,
            n_coverings,
            context.seed,
        )
        is_centre = self.owners == np.arange(table.n_rows)
        self.n_per_covering = round(np.count_nonzero(is_centre) / n_coverings)
        if context.new_rows or (classes[table.gaps.row] < 0).any():
            # A centre offers itself to each covering that it is in, as if that were a column.
            self.centres = Donors(
                lifted,
                np.where(is_centre, 0.0, np.nan),
                np.zeros(n_coverings, int),
                metric,
                exact=context.exact,
                rows=np.flatnonzero(is_centre.any(axis=0)),
                distance_offsets=self.balls.radii.max() - self.balls.radii,
            )

    def owners_of(self, rows: Rows, prefills: Array, mode: Mode) -> Array:
        """`[covering, row]`: the centre of each incomplete row's cover.

        A row that no cover took goes to the one with the least distance minus radius.
        """
        n_coverings, owners = len(self.owners), self.owners
        if mode is not Mode.IN_SAMPLE:
            owners = np.full((n_coverings, rows.n_rows), -1, np.int32)
        incomplete = rows.gaps.row[rows.gaps.row_bounds()[:-1]]
        outside = incomplete[owners[0, incomplete] < 0]
        if not len(outside):
            return owners
        lifted = self._with_squared_norms(rows, prefills)
        self._lift(lifted)
        coverings = np.arange(n_coverings)
        cells = Cells(np.repeat(outside, n_coverings), np.tile(coverings, len(outside)))
        nearest = self.centres.vote(lifted, cells, NEAREST_CENTRE).donor
        owners = owners.copy()
        owners[:, outside] = nearest.reshape(len(outside), n_coverings).T
        return owners

    def _with_squared_norms(self, rows: Rows, prefills: Array) -> Array:
        """The pre-filled features, and below them each row's squared length on unit scale."""
        table, n_features = self.table, self.table.n_features
        values = np.zeros((n_features + 1, rows.n_rows))
        values[:n_features] = rows.values[:n_features]
        values[rows.gaps.column, rows.gaps.row] = prefills
        for column in np.flatnonzero(~table.nominal[:n_features]):
            unit = (values[column] - table.low[column]) * table.scale[column]
            values[-1] += unit.clip(-MAX_DIFFERENCE, MAX_DIFFERENCE) ** 2  # a new row may be far
        return values

    def _lift(self, values: Array) -> None:
        """Turn the squared lengths into the heights that put the rows on the sphere."""
        values[-1] = np.sqrt((self.squared_radius - values[-1]).clip(0))


def _class_donors(lifted: Array, classes: Array, metric: Metric, exact: bool) -> Donors:
    """The rows that have a class, as donors of it."""
    values, rows = classes[None].astype(np.float64), np.flatnonzero(classes >= 0)
    return Donors(lifted, values, np.zeros(1, int), metric, exact=exact, rows=rows)
