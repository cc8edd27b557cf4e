"""Random fills that keep the table's distribution."""

from collections.abc import Hashable, Sequence

from ..audit.record import ROUNDS
from ..choices import By, Direction, Limit, Order
from ..errors import check_count
from ..imputer import Imputer, parameters
from ..learners.draws.chain import rounds_for
from ..learners.draws.new_rows import NewRowDraws
from ..learners.draws.own_rows import OwnRowDraws
from ..model import FitContext, Mode, Model, Report
from ..predictions import Predictions
from ..public import public
from ..table import Rows, Table


@public
@parameters
class DrawImputer(Imputer):
    """Fill each gap with a random draw from the values that its row makes likely.

    Unlike best guesses, draws keep the spread, the tails, the rare levels and the associations of
    the columns. One draw still hides how unsure it is, so for standard errors use
    ``df.fill.multiple()``.

    Parameters
    ----------
    by : labels or False, optional
        The columns or index levels that name a group, such as a patient. By default they are
        looked for, unless scikit-learn drives. False forbids that.
    order : label or False, optional
        The column or index level that orders a group's rows: numbers, times or dates. The
        default and False are as for `by`. "index" names an index that has no name.
    limit : int or Timedelta, optional
        The longest run of gaps to fill, in rows or in time. A longer run stays, whole.
    direction : {"both", "past"}, default "both"
        With "past", a row's context comes from earlier rows only.
    max_iter : int, optional
        The rounds of a chain, in each of which every gap is drawn again. By default there are
        from 4 to 12, more where more is missing.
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
    n_iter_ : int
        The rounds that the fit ran.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of str
        Their labels, if all are strings.

    See Also
    --------
    AutoImputer : The single best guess for each gap.

    Examples
    --------
    >>> df = pd.DataFrame({"coin": ["heads", "tails", None] * 50})
    >>> imputer = pdfill.DrawImputer().fit(df[:75])
    >>> sorted(imputer.transform(df[75:])["coin"][2::3].unique())
    ['heads', 'tails']
    """

    by: By = None
    order: Order = None
    limit: Limit = None
    direction: Direction = "both"
    max_iter: int | None = None

    method = "draw"
    draws = True
    finds_panels = True
    follows_trends = True
    searches = False

    def check_parameters(self) -> None:
        check_count("max_iter", self.max_iter, optional=True)

    def fit_model(self, table: Table, context: FitContext) -> Model:
        return Draws(table, context, self.max_iter)

    @property
    def n_iter_(self) -> int:
        return self.fitted_.model.count_iterations()


class Draws(Model):
    def __init__(self, table: Table, context: FitContext, max_iter: int | None) -> None:
        table = table.without_blank_rows()
        self.n_rounds = n_rounds = max_iter or rounds_for(table)
        self.by_mode: dict[Mode, OwnRowDraws | NewRowDraws] = {}
        if context.in_sample:
            self.by_mode[Mode.IN_SAMPLE] = OwnRowDraws(table, n_rounds, context.seed)
        if context.new_rows:
            informed = blind = NewRowDraws(table, n_rounds, context.seed)
            if table.n_targets:  # rows without one get models that never saw it
                blind = NewRowDraws(table.features_only(), n_rounds, context.seed)
            self.by_mode |= {Mode.NEW_ROWS: blind, Mode.NEW_ROWS_WITH_TARGET: informed}

    def predict(self, rows: Rows, mode: Mode) -> Predictions:
        return self.by_mode[mode].predict(rows)

    def report(self, labels: Sequence[Hashable], mode: Mode) -> Report:
        if mode not in self.by_mode:
            return Report()
        plan = self.by_mode[mode].plan
        keys = plan.table.places.key_columns if plan.table.places else ()
        steps = [step for step in plan.steps if step.column not in keys]
        curves = dict.fromkeys(labels[step.column] for step in steps if step.response)
        facts = dict.fromkeys(labels[step.column] for step in steps if step.key is not None)
        details = {
            ROUNDS: self.n_rounds,
            "drawn to fit a curve": list(curves),
            "drawn once for each key": list(facts),
        }
        return Report({name: found for name, found in details.items() if found})

    def count_iterations(self) -> int:
        return self.n_rounds
