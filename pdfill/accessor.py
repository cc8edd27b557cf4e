"""``df.fill``. All that it calls is imported on first use, to keep ``import pdfill`` cheap."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from .arguments import imputer_from, named_arguments, without_self
from .choices import (
    AddIndicator,
    Algorithm,
    By,
    Direction,
    Fallback,
    Importance,
    Kinds,
    Labels,
    Leave,
    Limit,
    Mechanism,
    Order,
    Prefill,
    Schema,
    Search,
    Strategy,
    Weights,
)
from .errors import check_count

if TYPE_CHECKING:
    from pandas.io.formats.style import Styler
    from pandera.pandas import DataFrameSchema

    from .audit.audit import Audit
    from .audit.profile import Profile
    from .imputations import Imputations
    from .imputer import Imputer


class FillAccessor:
    """Fill missing values, and see what was filled. Get it as ``df.fill`` or ``pdfill.fill(df)``.

    `auto` gives the best guess for each gap, and `multiple` gives estimates with honest errors.

    Parameters
    ----------
    frame : DataFrame
        The frame to fill. It is never changed.

    Examples
    --------
    >>> pd.DataFrame({"kg": [60.5, None, 70.5], "cm": 170.5}).fill.simple()["kg"].tolist()
    [60.5, 65.5, 70.5]
    """

    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame

    def _fill(self, method: str, arguments: dict[str, Any]) -> pd.DataFrame:
        from .engine import FillSpec, fill_frame

        return fill_frame(FillSpec.of(imputer_from(method, arguments)), self._frame)

    @named_arguments
    def auto(
        self,
        *,
        by: By = None,
        order: Order = None,
        limit: Limit = None,
        direction: Direction = "both",
        target: Labels = None,
        subset: Labels = None,
        ignore: Labels = None,
        leave: Leave = None,
        kinds: Kinds = None,
        schema: Schema = None,
        add_indicator: AddIndicator = False,
        rules: bool = True,
        fallback: Fallback = "simple",
        search: Search = "auto",
        random_state: int | None = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> pd.DataFrame:
        """Blend Gaussian mixtures, neighbours and trees, with weights measured for each column.

        This is the most accurate method. The audit gives each column's ``error`` on hidden cells.

        Parameters
        ----------
        by, order : labels or False, optional
            The columns or index levels that name a group, and the one that orders its rows. By
            default they are looked for, and False forbids that.
        limit : int or Timedelta, optional
            The longest run of gaps to fill. A longer one stays, whole.
        direction : {"both", "past"}, default "both"
            With "past", a row's context comes from earlier rows only.
        target, subset, ignore : labels, optional
            The column that guides the fill, the columns to fill, and those to pass over.
        leave, kinds, schema : optional
            Gaps to keep, kinds to use over the inferred ones, and a pandera schema to meet.
        add_indicator : bool or labels, default False
            Append a boolean ``<label>_missing`` for each column with gaps, or for those listed.
        rules : bool, default True
            Whether to find the laws and possible values of the observed rows, and keep to them.
        fallback, search, random_state, n_jobs, progress
            See ``pdfill.AutoImputer``, which explains every parameter in full.

        Returns
        -------
        DataFrame
            A filled copy, with an audit.

        Examples
        --------
        >>> df = pd.DataFrame({"x": np.linspace(0, 5, 51), "y": np.linspace(0, 10, 51)})
        >>> df.loc[25, "y"] = None
        >>> round(float(df.fill.auto().loc[25, "y"]))
        5
        """
        return self._fill("auto", locals())

    @named_arguments
    def draw(
        self,
        *,
        by: By = None,
        order: Order = None,
        limit: Limit = None,
        direction: Direction = "both",
        max_iter: int | None = None,
        target: Labels = None,
        subset: Labels = None,
        ignore: Labels = None,
        leave: Leave = None,
        kinds: Kinds = None,
        schema: Schema = None,
        add_indicator: AddIndicator = False,
        rules: bool = True,
        fallback: Fallback = "simple",
        search: Search = "auto",
        random_state: int | None = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> pd.DataFrame:
        """Fill each gap with a random draw, which keeps the spread and the associations.

        For standard errors, one draw is not enough: use `multiple`.

        Parameters
        ----------
        by, order : labels or False, optional
            The columns or index levels that name a group, and the one that orders its rows. By
            default they are looked for, and False forbids that.
        limit : int or Timedelta, optional
            The longest run of gaps to fill. A longer one stays, whole.
        direction : {"both", "past"}, default "both"
            With "past", a row's context comes from earlier rows only.
        max_iter : int, optional
            The rounds of a chain, in each of which every gap is drawn again. By default there are
            from 4 to 12, more where more is missing.
        target, subset, ignore : labels, optional
            The column that guides the fill, the columns to fill, and those to pass over.
        leave, kinds, schema : optional
            Gaps to keep, kinds to use over the inferred ones, and a pandera schema to meet.
        add_indicator : bool or labels, default False
            Append a boolean ``<label>_missing`` for each column with gaps, or for those listed.
        rules : bool, default True
            Whether to find the laws and possible values of the observed rows, and keep to them.
        fallback, search, random_state, n_jobs, progress
            See ``pdfill.DrawImputer``, which explains every parameter in full.

        Returns
        -------
        DataFrame
            A filled copy, with an audit.

        Examples
        --------
        >>> df = pd.DataFrame({"coin": ["heads", "tails", None] * 50})
        >>> sorted(df.fill.draw()["coin"][2::3].unique())
        ['heads', 'tails']
        """
        return self._fill("draw", locals())

    @named_arguments
    def multiple(
        self,
        m: int = 20,
        *,
        by: By = None,
        order: Order = None,
        limit: Limit = None,
        direction: Direction = "both",
        max_iter: int | None = None,
        target: Labels = None,
        subset: Labels = None,
        ignore: Labels = None,
        leave: Leave = None,
        kinds: Kinds = None,
        schema: Schema = None,
        add_indicator: AddIndicator = False,
        rules: bool = True,
        fallback: Fallback = "simple",
        search: Search = "auto",
        random_state: int | None = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> "Imputations":
        """Draw several fills, for estimates, tests and intervals that allow for the gaps.

        Keep the outcome of the later analysis among the columns.

        Parameters
        ----------
        m : int, default 20
            The number of filled frames.
        by, order : labels or False, optional
            The columns or index levels that name a group, and the one that orders its rows. By
            default they are looked for, and False forbids that.
        limit : int or Timedelta, optional
            The longest run of gaps to fill. A longer one stays, whole.
        direction : {"both", "past"}, default "both"
            With "past", a row's context comes from earlier rows only.
        max_iter : int, optional
            The rounds of a chain, in each of which every gap is drawn again. By default there are
            from 4 to 12, more where more is missing.
        target, subset, ignore : labels, optional
            The column that guides the fill, the columns to fill, and those to pass over.
        leave, kinds, schema : optional
            Gaps to keep, kinds to use over the inferred ones, and a pandera schema to meet.
        add_indicator : bool or labels, default False
            Append a boolean ``<label>_missing`` for each column with gaps, or for those listed.
        rules : bool, default True
            Whether to find the laws and possible values of the observed rows, and keep to them.
        fallback, search, random_state, n_jobs, progress
            See ``pdfill.DrawImputer``, which explains every parameter in full.

        Returns
        -------
        Imputations
            The filled frames. Its `pool` runs an analysis on each, and combines the results.

        Examples
        --------
        >>> df = pd.DataFrame({"kg": [60.5, None, 80.5, 72.0, 68.5] * 20})
        >>> df.fill.multiple().pool(lambda d: (d.mean(), d.sem() ** 2))["estimate"].round().tolist()
        [70.0]
        """
        arguments = without_self(locals())
        from .engine import FillSpec, fill_multiple
        from .imputations import Imputations

        check_count("m", arguments.pop("m"), 2)
        spec = FillSpec.of(imputer_from("draw", arguments))
        return Imputations(fill_multiple(spec, self._frame, int(m)))

    @named_arguments
    def covering(
        self,
        *,
        prefill: "Prefill | Imputer" = "knn",
        n_coverings: int = 10,
        target: Labels = None,
        subset: Labels = None,
        ignore: Labels = None,
        leave: Leave = None,
        kinds: Kinds = None,
        schema: Schema = None,
        add_indicator: AddIndicator = False,
        rules: bool = True,
        fallback: Fallback = "simple",
        search: Search = "auto",
        random_state: int | None = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> pd.DataFrame:
        """Pre-fill the gaps, cover each class with balls, and fill each gap again from its ball.

        Parameters
        ----------
        prefill : str or pdfill imputer, default "knn"
            "mean", "median", "knn", "weighted_knn", "soft_impute", "matrix_factorization" or
            "mice". Of an imputer, only the method and its own parameters count.
        n_coverings : int, default 10
            Random coverings whose results are voted. The paper uses 1.
        target, subset, ignore : labels, optional
            The column that guides the fill, the columns to fill, and those to pass over.
        leave, kinds, schema : optional
            Gaps to keep, kinds to use over the inferred ones, and a pandera schema to meet.
        add_indicator : bool or labels, default False
            Append a boolean ``<label>_missing`` for each column with gaps, or for those listed.
        rules : bool, default True
            Whether to find the laws and possible values of the observed rows, and keep to them.
        fallback, search, random_state, n_jobs, progress
            See ``pdfill.CoveringImputer``, which explains every parameter in full.

        Returns
        -------
        DataFrame
            A filled copy, with an audit.

        Examples
        --------
        >>> df = pd.DataFrame({"kg": [4.5, None, 30.5], "pet": ["cat", "cat", "dog"]})
        >>> df.fill.covering(target="pet", prefill="weighted_knn")["kg"].tolist()
        [4.5, 4.5, 30.5]
        """
        return self._fill("covering", locals())

    @named_arguments
    def rough_set(
        self,
        *,
        algorithm: Algorithm = "rshismia",
        n_neighbors: int = 15,
        missing_distance: float = 0.35,
        max_iter: int | None = None,
        target: Labels = None,
        subset: Labels = None,
        ignore: Labels = None,
        leave: Leave = None,
        kinds: Kinds = None,
        schema: Schema = None,
        add_indicator: AddIndicator = False,
        rules: bool = True,
        fallback: Fallback = "simple",
        search: Search = "auto",
        random_state: int | None = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> pd.DataFrame:
        """Fill each row from the nearest rows of its class, by a hybrid rough-set distance.

        Parameters
        ----------
        algorithm : {"rshismia", "roustida"}, default "rshismia"
            "roustida" fills a gap only if all rows that cannot be told from its row agree on it. It
            abstains often, and those gaps go to `fallback`.
        n_neighbors : int, default 15
            Donors per row.
        missing_distance : float, default 0.35
            A column's difference where either value is missing.
        max_iter : int, optional
            The most passes. By default they repeat until one fills nothing.
        target, subset, ignore : labels, optional
            The column that guides the fill, the columns to fill, and those to pass over.
        leave, kinds, schema : optional
            Gaps to keep, kinds to use over the inferred ones, and a pandera schema to meet.
        add_indicator : bool or labels, default False
            Append a boolean ``<label>_missing`` for each column with gaps, or for those listed.
        rules : bool, default True
            Whether to find the laws and possible values of the observed rows, and keep to them.
        fallback, search, random_state, n_jobs, progress
            See ``pdfill.RoughSetImputer``, which explains every parameter in full.

        Returns
        -------
        DataFrame
            A filled copy, with an audit.

        Examples
        --------
        >>> df = pd.DataFrame({"kg": [4.5, None, 30.5], "pet": ["cat", "cat", "dog"]})
        >>> df.fill.rough_set(target="pet")["kg"].tolist()
        [4.5, 4.5, 30.5]
        """
        return self._fill("rough_set", locals())

    @named_arguments
    def grey(
        self,
        *,
        n_neighbors: int = 1,
        resolution: float = 0.5,
        importance: Importance = "range",
        target: Labels = None,
        subset: Labels = None,
        ignore: Labels = None,
        leave: Leave = None,
        kinds: Kinds = None,
        schema: Schema = None,
        add_indicator: AddIndicator = False,
        rules: bool = True,
        fallback: Fallback = "simple",
        search: Search = "auto",
        random_state: int | None = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> pd.DataFrame:
        """Copy each row's gaps from the complete row of its class with the highest grey grade.

        Parameters
        ----------
        n_neighbors : int, default 1
            Donors per row. More lower the error, and narrow the spread.
        resolution : float, default 0.5
            The grade's distinguishing coefficient, above 0 and up to 1.
        importance : {"range", "dependency", "mutual_info"}, default "range"
            The measure of a column's importance. Rows that lack important columns go first.
        target, subset, ignore : labels, optional
            The column that guides the fill, the columns to fill, and those to pass over.
        leave, kinds, schema : optional
            Gaps to keep, kinds to use over the inferred ones, and a pandera schema to meet.
        add_indicator : bool or labels, default False
            Append a boolean ``<label>_missing`` for each column with gaps, or for those listed.
        rules : bool, default True
            Whether to find the laws and possible values of the observed rows, and keep to them.
        fallback, search, random_state, n_jobs, progress
            See ``pdfill.GreyImputer``, which explains every parameter in full.

        Returns
        -------
        DataFrame
            A filled copy, with an audit.

        Examples
        --------
        >>> df = pd.DataFrame({"cm": [150.5, 152.5, 190.5], "kg": [50.5, None, 90.5]})
        >>> df.fill.grey()["kg"].tolist()
        [50.5, 50.5, 90.5]
        """
        return self._fill("grey", locals())

    @named_arguments
    def kmeans_maxdist(
        self,
        *,
        separation: float = 0.5,
        n_clusters: int | None = None,
        max_iter: int = 20,
        target: Labels = None,
        subset: Labels = None,
        ignore: Labels = None,
        leave: Leave = None,
        kinds: Kinds = None,
        schema: Schema = None,
        add_indicator: AddIndicator = False,
        rules: bool = True,
        fallback: Fallback = "simple",
        search: Search = "auto",
        random_state: int | None = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> pd.DataFrame:
        """Cluster the rows, incomplete ones too, and fill each gap from its cluster.

        Parameters
        ----------
        separation : float, default 0.5
            A row becomes a centre if it is farther from every centre than this share of the
            greatest distance between rows. The paper takes 0.5 to 1; less gives more clusters.
        n_clusters : int, optional
            A fixed number of centres, in place of `separation`.
        max_iter : int, default 20
            The most rounds of assigning rows and voting centres again. 0 keeps the first centres.
        target, subset, ignore : labels, optional
            The column that guides the fill, the columns to fill, and those to pass over.
        leave, kinds, schema : optional
            Gaps to keep, kinds to use over the inferred ones, and a pandera schema to meet.
        add_indicator : bool or labels, default False
            Append a boolean ``<label>_missing`` for each column with gaps, or for those listed.
        rules : bool, default True
            Whether to find the laws and possible values of the observed rows, and keep to them.
        fallback, search, random_state, n_jobs, progress
            See ``pdfill.KMeansMaxDistImputer``, which explains every parameter in full.

        Returns
        -------
        DataFrame
            A filled copy, with an audit.

        Examples
        --------
        >>> df = pd.DataFrame({"cm": [150.5, 152.5, 190.5], "kg": [50.5, None, 90.5]})
        >>> df.fill.kmeans_maxdist()["kg"].tolist()
        [50.5, 50.5, 90.5]
        """
        return self._fill("kmeans_maxdist", locals())

    @named_arguments
    def dcor_order(
        self,
        *,
        n_neighbors: int = 10,
        threshold: float = 0.6,
        target: Labels = None,
        subset: Labels = None,
        ignore: Labels = None,
        leave: Leave = None,
        kinds: Kinds = None,
        schema: Schema = None,
        add_indicator: AddIndicator = False,
        rules: bool = True,
        fallback: Fallback = "simple",
        search: Search = "auto",
        random_state: int | None = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> pd.DataFrame:
        """Fill one column at a time from the rows nearest on the columns that it depends on.

        Parameters
        ----------
        n_neighbors : int, default 10
            Donors per gap. Every donor tied with the last is included.
        threshold : float, default 0.6
            The least distance correlation of a column that is used to find donors. It is lowered by
            0.1 for a gap that has no such column. 0 uses every column.
        target, subset, ignore : labels, optional
            The column that guides the fill, the columns to fill, and those to pass over.
        leave, kinds, schema : optional
            Gaps to keep, kinds to use over the inferred ones, and a pandera schema to meet.
        add_indicator : bool or labels, default False
            Append a boolean ``<label>_missing`` for each column with gaps, or for those listed.
        rules : bool, default True
            Whether to find the laws and possible values of the observed rows, and keep to them.
        fallback, search, random_state, n_jobs, progress
            See ``pdfill.DcorOrderImputer``, which explains every parameter in full.

        Returns
        -------
        DataFrame
            A filled copy, with an audit.

        Examples
        --------
        >>> df = pd.DataFrame({"cm": [150.5, 152.5, 190.5], "kg": [50.5, None, 90.5]})
        >>> df.fill.dcor_order(n_neighbors=1)["kg"].tolist()
        [50.5, 50.5, 90.5]
        """
        return self._fill("dcor_order", locals())

    @named_arguments
    def knn(
        self,
        *,
        n_neighbors: int = 10,
        weights: Weights = "uniform",
        by: By = None,
        target: Labels = None,
        subset: Labels = None,
        ignore: Labels = None,
        leave: Leave = None,
        kinds: Kinds = None,
        schema: Schema = None,
        add_indicator: AddIndicator = False,
        rules: bool = True,
        fallback: Fallback = "simple",
        search: Search = "auto",
        random_state: int | None = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> pd.DataFrame:
        """Fill each gap from the nearest rows that have it.

        Parameters
        ----------
        n_neighbors : int, default 10
            Donors per gap.
        weights : {"uniform", "distance"}, default "uniform"
            Whether donors count equally, or by the inverse of their distance.
        by : labels, optional
            The columns or index levels that name a group, which is asked before the whole table.
        target, subset, ignore : labels, optional
            The column that guides the fill, the columns to fill, and those to pass over.
        leave, kinds, schema : optional
            Gaps to keep, kinds to use over the inferred ones, and a pandera schema to meet.
        add_indicator : bool or labels, default False
            Append a boolean ``<label>_missing`` for each column with gaps, or for those listed.
        rules : bool, default True
            Whether to find the laws and possible values of the observed rows, and keep to them.
        fallback, search, random_state, n_jobs, progress
            See ``pdfill.KNNImputer``, which explains every parameter in full.

        Returns
        -------
        DataFrame
            A filled copy, with an audit.

        Examples
        --------
        >>> df = pd.DataFrame({"cm": [150.5, 152.5, 190.5], "kg": [50.5, None, 90.5]})
        >>> df.fill.knn(n_neighbors=1)["kg"].tolist()
        [50.5, 50.5, 90.5]
        """
        return self._fill("knn", locals())

    @named_arguments
    def simple(
        self,
        *,
        strategy: Strategy = "mean",
        by: By = None,
        target: Labels = None,
        subset: Labels = None,
        ignore: Labels = None,
        leave: Leave = None,
        kinds: Kinds = None,
        schema: Schema = None,
        add_indicator: AddIndicator = False,
        rules: bool = True,
        fallback: Fallback = "simple",
        search: Search = "auto",
        random_state: int | None = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> pd.DataFrame:
        """Fill each gap with its column's mean or median, or its mode if it has levels.

        Parameters
        ----------
        strategy : {"mean", "median"}, default "mean"
            What numeric and integer columns take.
        by : labels, optional
            The columns or index levels that name a group, which is asked before the whole table.
        target, subset, ignore : labels, optional
            The column that guides the fill, the columns to fill, and those to pass over.
        leave, kinds, schema : optional
            Gaps to keep, kinds to use over the inferred ones, and a pandera schema to meet.
        add_indicator : bool or labels, default False
            Append a boolean ``<label>_missing`` for each column with gaps, or for those listed.
        rules : bool, default True
            Whether to find the laws and possible values of the observed rows, and keep to them.
        fallback, search, random_state, n_jobs, progress
            See ``pdfill.SimpleImputer``, which explains every parameter in full.

        Returns
        -------
        DataFrame
            A filled copy, with an audit.

        Examples
        --------
        >>> pd.DataFrame({"kg": [60.5, None, 70.5], "eyes": ["blue", "blue", None]}).fill.simple()
             kg  eyes
        0  60.5  blue
        1  65.5  blue
        2  70.5  blue
        """
        return self._fill("simple", locals())

    def using(self, imputer: "Imputer", *, use_target: bool = False) -> pd.DataFrame:
        """Fill with an imputer: transform with a fitted one, or fill in-sample with another.

        Columns are matched by label, and any that the imputer was not fitted on pass through.

        Parameters
        ----------
        imputer : pdfill imputer
            It is not changed, so an unfitted one stays unfitted.
        use_target : bool, default False
            Whether a fitted imputer reads the target column.

        Returns
        -------
        DataFrame
            A filled copy, with an audit.

        Examples
        --------
        >>> imputer = pdfill.SimpleImputer().fit(pd.DataFrame({"kg": [60.5, 70.5]}))
        >>> pd.DataFrame({"kg": [None, 80.5]}).fill.using(imputer)["kg"].tolist()
        [65.5, 80.5]
        """
        from .engine import fill_using

        return fill_using(imputer, self._frame, use_target=use_target)

    def compare(
        self,
        methods: Any = None,
        *,
        rate: float = 0.2,
        repeats: int = 1,
        mechanism: Mechanism | None = None,
        by_column: bool = False,
        max_rows: int | None = 20_000,
        by: By = None,
        order: Order = None,
        target: Labels = None,
        subset: Labels = None,
        ignore: Labels = None,
        kinds: Kinds = None,
        random_state: int | None = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> pd.DataFrame:
        """Hide observed cells, let each method fill the same ones, and rank the methods.

        Parameters
        ----------
        methods : list or dict, optional
            Method names or imputers, scikit-learn's too; a dict names them. All by default.
        rate : float, default 0.2
            The share of observed cells to hide.
        repeats : int, default 1
            Masks to average over.
        mechanism : {"random", "dependent", "patterns", "runs"}, optional
            Hide cells at random, depending on other columns' values, as this frame lacks them, or
            in runs. "patterns" is the default if there are gaps to fill, and scores only the
            columns that have them. Else it is "runs" if the rows have an order, or "random".
        by_column : bool, default False
            Give a row per method and column.
        max_rows : int or None, default 20,000
            Larger frames are sampled.
        by, order : labels or False, optional
            As for `auto`. They go to each method that takes them, and "interpolate" joins those.
        target, subset, ignore, kinds, random_state, n_jobs, progress
            As for a fill. Cells are hidden in `subset` only, and never in `target`.

        Returns
        -------
        DataFrame
            Best first. ``error``: relative to mean/mode fill, which scores 1. ``nrmse``: of
            quantities, over their standard deviation. ``accuracy``: of levels. ``coverage``: the
            share filled without fallback. ``spread``: that of the fills over that of the hidden
            values, where 1 is right. ``seconds``: per fill.

        Examples
        --------
        >>> df = pd.DataFrame({"x": np.linspace(0, 3, 99), "y": np.linspace(0, 3, 99) ** 2})
        >>> df.fill.compare(["simple", "dcor_order"]).index.tolist()
        ['dcor_order', 'simple']
        """
        arguments = without_self(locals())
        from .evaluation.compare import compare

        return compare(self._frame, **arguments)

    def audit(self, *, as_filled: bool = False) -> "Audit":
        """What the fills did to the rows and columns that this frame has.

        Parameters
        ----------
        as_filled : bool, default False
            Give the fill's own counts, whatever has become of the frame since, and no cell detail.

        Returns
        -------
        Audit

        Raises
        ------
        AuditError
            If the frame carries no record of a fill, or its counts may not be true of this frame.

        Examples
        --------
        >>> pd.DataFrame({"kg": [60.5, None], "cm": [1.5, 2]}).fill.simple().fill.audit().summary
                   kind  missing  filled  fallback  left reason  share
        column
        kg      numeric        1       1         0     0           0.5
        cm      numeric        0       0         0     0           0.0
        """
        from .audit.audit import Audit
        from .audit.record import record_of

        return Audit(record_of(self._frame), self._frame, as_filled=as_filled)

    def highlight(self, *, max_rows: int | None = 100) -> "Styler":
        """This frame as a Styler, with each former gap coloured by its source.

        Parameters
        ----------
        max_rows : int or None, default 100
            Of a frame with more rows, it shows the first that had gaps.

        Returns
        -------
        Styler

        Raises
        ------
        AuditError
            Wherever ``audit().mask`` does.

        Examples
        --------
        >>> styler = pd.DataFrame({"kg": [60.5, None]}).fill.simple().fill.highlight()
        >>> "background-color" in styler.to_html()
        True
        """
        from .audit.highlight import highlight

        return highlight(self._frame, max_rows)

    def profile(
        self,
        *,
        target: Labels = None,
        subset: Labels = None,
        ignore: Labels = None,
        kinds: Kinds = None,
    ) -> "Profile":
        """The gaps that this frame has now, and what a fill would leave or ignore.

        Parameters
        ----------
        target, subset, ignore, kinds : optional
            As for a fill. The notes go by them.

        Returns
        -------
        Profile

        Examples
        --------
        >>> pd.DataFrame({"kg": [60.5, None], "cm": [1.5, 2]}).fill.profile().patterns
          missing  rows  share
        0      ()     1    0.5
        1   (kg,)     1    0.5
        """
        from .audit.profile import profile_frame

        return profile_frame(self._frame, target=target, subset=subset, ignore=ignore, kinds=kinds)

    def schema(self) -> "DataFrameSchema":
        """A pandera schema of this frame: its dtypes, observed ranges and levels.

        Returns
        -------
        DataFrameSchema
            Only the columns whose gaps a fill would leave are nullable.

        Examples
        --------
        >>> schema = pd.DataFrame({"kg": [60.5, None, 70.5]}).fill.schema()
        >>> [check.error for check in schema.columns["kg"].checks]
        ['greater_than_or_equal_to(60.5)', 'less_than_or_equal_to(70.5)']
        """
        from .engine import FillSpec, preview
        from .schema.infer import infer_schema

        spec = FillSpec.of(imputer_from("knn", {}))
        return infer_schema(self._frame, *preview(spec, self._frame))


pd.api.extensions.register_dataframe_accessor("fill")(FillAccessor)
