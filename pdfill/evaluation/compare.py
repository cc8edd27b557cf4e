"""Runs methods on the same hidden cells, and ranks them."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any, get_args

import numpy as np
import pandas as pd

from ..arrays import Array
from ..audit.warning import warn_of
from ..choices import By, Kinds, Labels, Mechanism, Order
from ..columns.encoder import TableEncoder
from ..columns.panel_options import PanelOptions
from ..columns.reading import FrameData, read_frame
from ..columns.roles import ColumnRoles, labels_of, make_roles, named_columns
from ..columns.survey import learn_encoder
from ..engine import FillOptions, FillSpec
from ..engine.gap_facts import gap_facts
from ..engine.laws import Laws, with_panel
from ..engine.panels import Panel
from ..engine.support import Support
from ..engine.taming import tame_fitted_rows
from ..errors import FillError, check_choice, check_count, check_number, suggestion
from ..holdout import draw_masks, draw_runs, find_shapes, hide_like
from ..imputer import Imputer
from ..methods import IMPUTERS, imputer_class
from ..rules.deduction import Deduced
from ..rules.rulebook import discover
from ..table import Table
from .ranking import rank_by_column, rank_methods
from .trial import INTERPOLATE, Trial


def compare(
    frame: pd.DataFrame,
    *,
    methods: Any,
    rate: float,
    repeats: int,
    mechanism: Mechanism | None,
    by_column: bool,
    max_rows: int | None,
    by: By,
    order: Order,
    target: Labels,
    subset: Labels,
    ignore: Labels,
    kinds: Kinds,
    random_state: int | None,
    n_jobs: int | None,
    progress: bool | None,
) -> pd.DataFrame:
    """See `FillAccessor.compare`."""
    check_number("rate", rate, 0, 0.95, above_low=True)
    check_count("repeats", repeats)
    check_count("max_rows", max_rows, 2, optional=True)
    if mechanism is not None:
        check_choice("mechanism", mechanism, get_args(Mechanism))
    check_count("random_state", random_state, 0, optional=True)
    options = FillOptions(n_jobs=n_jobs, progress=progress)
    roles = make_roles(labels_of(frame), target=target, subset=subset, ignore=ignore, kinds=kinds)
    keys = PanelOptions.checked(by, order, may_search=True)
    frame_data = read_frame(frame)
    encoder, values = learn_encoder(frame_data, frame.index, keys.added_to(roles, frame))
    laws = Laws(encoder, values, discover(encoder, values)[0], [], Deduced(values))
    laws = with_panel(laws, keys, frame, frame_data)
    imputers = _imputers(methods, encoder.n_targets, random_state)
    if laws.panel and (methods is None or laws.panel.keys.is_named):
        imputers.setdefault(INTERPOLATE, INTERPOLATE)
    panels = {
        name: _panel_for(imputer, laws, frame, frame_data) for name, imputer in imputers.items()
    }

    random = np.random.default_rng(random_state)
    whole = encoder.table(tame_fitted_rows(encoder, laws.deduced, as_predictors=False))
    whole = whole.at(laws.panel and laws.panel.places)
    if mechanism in (None, "patterns") and whole.gaps.size:
        whole = replace(whole, gap_facts=gap_facts(laws, whole, Support.of(whole), fills_all=False))
    in_frame, whole = np.flatnonzero(~whole.blank), whole.without_blank_rows()
    rows = whole.trial_rows(max_rows or len(frame), int(random.integers(2**32)))
    table = whole.part(whole.values.take(rows, axis=1))
    columns = _columns_to_hide(encoder, table, roles, imputers.values())
    for panel in filter(None, (laws.panel, *panels.values())):
        columns = np.setdiff1d(columns, panel.keys.key_columns)
    if not len(columns):
        raise _nothing_hidden()
    scores = []
    with options.execution("compare"):
        masks = _masks(whole, rows, columns, rate, mechanism, random)
        for hidden, scored in islice(masks, repeats):
            if not scored.any():
                continue
            trial = Trial(encoder, table, hidden, scored)
            for name, imputer in imputers.items():
                places = own.places.take(in_frame[rows]) if (own := panels[name]) else None
                scores += [row | {"method": name} for row in trial.run(imputer, places)]
    if not scores:
        raise _nothing_hidden()

    warn_of({}, encoder.notes(has_gaps=True))
    if by_column:
        return rank_by_column(pd.DataFrame(scores), [column.label for column in encoder.used])
    return rank_methods(pd.DataFrame(scores))


def _panel_for(imputer: Any, laws: Laws, frame: pd.DataFrame, data: FrameData) -> Panel | None:
    """The groups and the order that a method is given: its own, or those of the call."""
    if imputer == INTERPOLATE:
        if laws.panel is None:
            raise FillError("'interpolate' needs groups or an order. Name them in by= or order=.")
        return laws.panel
    if not isinstance(imputer, Imputer):
        return None
    own, shared = PanelOptions.of(imputer, may_search=True), laws.panel
    if own.by is not None or (imputer.finds_panels and (own.order is not None or own.past_only)):
        own = replace(PanelOptions.of(imputer, may_search=imputer.finds_panels), limit=None)
        return with_panel(laws, own, frame, data).panel
    names_groups = shared and set(shared.keys.named) & set(shared.keys.by_labels)
    return shared if imputer.finds_panels or names_groups else None


def _masks(
    whole: Table,
    rows: Array,
    columns: Array,
    rate: float,
    mechanism: Mechanism | None,
    random: np.random.Generator,
) -> Iterator[tuple[Array, Array]]:
    """Endless masks over some rows: of the cells to hide, and of those among them to score."""
    values, facts = whole.values.take(rows, axis=1), whole.gap_facts
    gapped = [c for c in columns.tolist() if len(facts.rows_to_fill(c, np.isnan(whole.values[c])))]
    places = whole.places and whole.places.take(rows)
    if mechanism == "patterns" and not gapped:
        raise FillError(
            "mechanism='patterns' copies the frame's own gaps, and the columns to score have none "
            "to fill. Pass mechanism='random'."
        )
    if mechanism in (None, "patterns") and gapped:
        shapes = find_shapes(whole.values, facts, gapped, random)
        while True:
            yield next(hide_like(shapes, values, rows, rate, random, None, places))[:2]
    if mechanism == "runs" or (mechanism is None and places and places.times is not None):
        masks = draw_runs(values, columns, rate, places, random)
    else:
        masks = draw_masks(values, columns, rate, mechanism or "random", random)
    for hidden in masks:
        yield hidden, hidden


def _imputers(methods: Any, n_targets: int, random_state: int | None) -> dict[Hashable, Any]:
    """The `methods` parameter, as imputers by name."""
    if methods is None:
        guessing = [name for name in IMPUTERS if not imputer_class(name).draws]
        methods = [m for m in guessing if n_targets < 2 or not imputer_class(m).uses_classes]
    if isinstance(methods, str) or not isinstance(methods, Iterable) or hasattr(methods, "fit"):
        methods = [methods]
    if not isinstance(methods, Mapping):
        methods = {_default_name(method): method for method in methods}
    if not methods:
        raise FillError("methods is empty. Pass names or imputers, or None for every method.")
    return {name: _imputer(method, random_state) for name, method in methods.items()}


def _default_name(method: Any) -> str:
    if isinstance(method, str):
        return method
    name = " ".join(repr(method).split())
    return f"sklearn {name}" if type(method).__module__.startswith("sklearn.") else name


def _imputer(method: Any, random_state: int | None) -> Any:
    if isinstance(method, str):
        if method == INTERPOLATE:
            return method
        if method not in IMPUTERS:
            raise FillError(
                f"methods names {method!r}, which is no method. {suggestion(method, IMPUTERS)}"
            )
        return imputer_class(method)(random_state=random_state)
    if isinstance(method, type) or not hasattr(method, "fit_transform"):
        raise FillError(f"methods holds {method!r}. Pass names, or instances of imputers.")
    if isinstance(method, Imputer):
        FillSpec.of(method)  # checks its parameters before any method runs
    return method


def _columns_to_hide(
    encoder: TableEncoder, table: Table, roles: ColumnRoles, imputers: Iterable[Any]
) -> Array:
    """The features in `subset` that every method may fill, and that have a cell to spare."""
    labels = list(encoder.columns)
    fillable = set(labels if roles.subset is None else roles.subset)
    for imputer in imputers:
        if isinstance(imputer, Imputer):
            fillable -= {*named_columns("target", imputer.target, labels)}
            fillable -= {*named_columns("ignore", imputer.ignore, labels)}
    has_spare = np.flatnonzero(table.n_observed[: table.n_features] > 1)
    return np.array([column for column in has_spare if encoder.used[column].label in fillable], int)


def _nothing_hidden() -> FillError:
    return FillError(
        "No cell could be hidden: the frame has too few usable observed cells. "
        "Raise rate, or see what df.fill.profile() says of its columns."
    )
