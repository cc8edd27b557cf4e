"""Runs methods on the same hidden cells, and ranks them."""

import time
import warnings
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numba.core.event import install_timer
from sklearn.base import clone

from .errors import FillError, FillWarning, check_choice, check_count, check_number, suggestion
from .holdout import MECHANISMS, hide, score
from .imputer import Imputer
from .kernels.jit import Array
from .kernels.work import job
from .methods import IMPUTERS, imputer_class
from .report.warning import warn_of
from .table.arrays import Table
from .table.plan import Plan, survey
from .table.request import named_columns
from .table.storage import objects

MOST_ONE_HOT = 30


def compare(
    frame: pd.DataFrame,
    *,
    methods: Any,
    rate: float,
    repeats: int,
    mechanism: str,
    by_column: bool,
    max_rows: int | None,
    target: Any,
    subset: Any,
    ignore: Any,
    kinds: Any,
    random_state: int | None,
    n_jobs: int | None,
    progress: bool | None,
) -> pd.DataFrame:
    """See `FillAccessor.compare`."""
    check_number("rate", rate, 0, 0.95, above_low=True)
    check_count("repeats", repeats)
    check_count("max_rows", max_rows, 2, optional=True)
    check_choice("mechanism", mechanism, MECHANISMS)
    Imputer(random_state=random_state, n_jobs=n_jobs, progress=progress).check_parameters()
    _, plan, values = survey(frame, target=target, subset=subset, ignore=ignore, kinds=kinds)
    imputers = _imputers(methods, plan, random_state)
    random = np.random.default_rng(random_state)
    table = plan.table(values)[0].sample(max_rows or len(frame), int(random.integers(2**32)))
    labels = list(plan.columns)
    scored = set(labels if subset is None else named_columns("subset", subset, labels))
    for imputer in imputers.values():  # what one method may not fill is hidden from none
        if isinstance(imputer, Imputer):
            scored -= {*named_columns("target", imputer.target, labels)}
            scored -= {*named_columns("ignore", imputer.ignore, labels)}
    usable = table.n_observed[: table.n_features] > 1
    columns = np.array([i for i in np.flatnonzero(usable) if plan.used[i].label in scored], int)

    rows = []
    with job("compare", n_jobs, progress):
        for repeat in range(repeats if len(columns) else 0):
            trial = Trial(plan, table, hide(table.values, columns, rate, mechanism, random))
            for name, imputer in imputers.items() if trial.hidden.any() else ():
                rows += [row | {"method": name, "repeat": repeat} for row in trial.run(imputer)]
    if not rows:
        raise FillError(
            "No cell could be hidden: the frame has too few usable observed cells. "
            "Raise rate, or see what df.fill.profile() says of its columns."
        )
    warn_of({}, plan.notes(has_gaps=True))
    return _ranking(pd.DataFrame(rows), [column.label for column in plan.used], by_column)


def _imputers(methods: Any, plan: Plan, random_state: int | None) -> dict[Hashable, Any]:
    if methods is None:
        methods = [m for m in IMPUTERS if plan.n_labels < 2 or not imputer_class(m).uses_classes]
    if isinstance(methods, str) or not isinstance(methods, Iterable) or hasattr(methods, "fit"):
        methods = [methods]
    pairs = methods.items() if isinstance(methods, Mapping) else [(None, m) for m in methods]
    imputers: dict[Hashable, Any] = {}
    for name, method in pairs:
        if name is None:
            name = method if isinstance(method, str) else " ".join(repr(method).split())
            name = f"sklearn {name}" if type(method).__module__.startswith("sklearn.") else name
        if isinstance(method, str):
            if method not in IMPUTERS:
                raise FillError(
                    f"methods names {method!r}, which is no method. {suggestion(method, IMPUTERS)}"
                )
            method = imputer_class(method)(random_state=random_state)
        if isinstance(method, type) or not hasattr(method, "fit_transform"):
            raise FillError(f"methods holds {method!r}. Pass names, or instances of imputers.")
        if isinstance(method, Imputer):
            method.check_parameters()
        imputers[name] = method
    if not imputers:
        raise FillError("methods is empty. Pass names or imputers, or None for every method.")
    return imputers


@dataclass
class Trial:
    """One mask. Every imputer is given the same encoded values, so they are scored alike."""

    plan: Plan
    truth: Table
    hidden: Array

    def __post_init__(self) -> None:
        self.shown = self.truth.like(np.where(self.hidden, np.nan, self.truth.values))

    def run(self, imputer: Any) -> list[dict[str, Any]]:
        fill = self._by_pdfill if isinstance(imputer, Imputer) else self._by_other
        one_off: list[float] = []  # compiling or loading kernels
        start = time.perf_counter()
        with install_timer("numba:compiler_lock", one_off.append):
            filled = fill(clone(imputer, safe=False))
        seconds = time.perf_counter() - start - sum(one_off)
        return [
            self._scores(column, filled[column, self.hidden[column]]) | {"seconds": seconds}
            for column in np.flatnonzero(self.hidden.any(1)).tolist()
        ]

    def _scores(self, column: int, fills: Array) -> dict[str, Any]:
        truth = self.truth.values[column, self.hidden[column]]
        typical, answered = np.full(len(truth), self.shown.typical[column]), np.isfinite(fills)
        voted, deviation = bool(self.truth.levels[column]), self.truth.deviation[column]
        if self.plan.used[column].kind == "integer":
            fills, typical = np.rint(fills), np.rint(typical)
        own, simple, true = (
            score(truth, values, deviation, voted=voted)
            for values in (np.where(answered, fills, typical), typical, truth)
        )
        return {
            "column": column,
            "loss": own.loss,
            "simple_loss": simple.loss,
            "nrmse": np.nan if voted else own.loss,
            "accuracy": 1 - own.loss if voted else np.nan,
            "answered": answered.sum(),
            "cells": len(truth),
            "spread": own.spread,
            "true_spread": true.spread,
        }

    def _by_pdfill(self, imputer: Imputer) -> Array:
        used = [self.plan.used[i] for i in np.flatnonzero(self.shown.n_observed)]
        labels, everything = [column.label for column in used], list(self.plan.columns)
        index = pd.Index(objects(labels), tupleize_cols=False)
        frame = pd.DataFrame(self.shown.values[self.shown.n_observed > 0].T, columns=index)
        targets = named_columns("target", imputer.target, everything)
        ignored = named_columns("ignore", imputer.ignore, everything)
        kinds = {column.label: column.kind for column in used} | dict(imputer.kinds or {})
        imputer.set_params(
            target=targets or [column.label for column in self.plan.targets],
            ignore=[label for label in ignored if label in labels],
            subset=[self.plan.used[i].label for i in np.flatnonzero(self.hidden.any(1))],
            kinds={label: kinds[label] for label in labels},
            fallback="keep",
            leave=None,
            schema=None,
        )
        with warnings.catch_warnings(action="ignore", category=FillWarning):
            result = imputer._fill_fitted(frame)
        filled = self.shown.values.copy()
        filled[self.shown.n_observed > 0] = result.to_numpy().T
        return filled

    def _by_other(self, imputer: Any) -> Array:
        """Other imputers take numbers only: nominal columns go one-hot, and codes are rounded."""
        table, parts = self.shown, {}
        for column in np.flatnonzero(table.n_observed).tolist():
            values, n_levels = table.values[column, :, None], table.levels[column]
            if table.nominal[column] and n_levels <= MOST_ONE_HOT:
                parts[column] = np.where(np.isnan(values), np.nan, values == np.arange(n_levels))
            else:
                parts[column] = values + self._origin(column)
        given = np.hstack(list(parts.values()))
        result = np.asarray(imputer.fit_transform(given.copy()), np.float64)
        observed = ~np.isnan(given)
        if result.shape != given.shape or not np.allclose(result[observed], given[observed], 1e-5):
            raise FillError(
                f"{imputer!r} changes observed values or columns, so its fills cannot be scored. "
                "Pass an imputer that returns the table in its own units, with no indicators."
            )
        filled, edges = table.values.copy(), np.cumsum([part.shape[1] for part in parts.values()])
        for column, part in zip(parts, np.split(result, edges[:-1], axis=1), strict=True):
            if table.nominal[column] and table.levels[column] <= MOST_ONE_HOT:
                filled[column] = np.where(np.isnan(part).any(1), np.nan, part.argmax(1))
            else:
                values = part[:, 0] - self._origin(column)
                filled[column] = np.rint(values) if table.levels[column] else values
        return filled

    def _origin(self, column: int) -> float:
        """What encoding took off a column of numbers."""
        fitted = self.plan.used[column]
        return float(getattr(fitted.codec, "origin", 0)) if fitted.family in ("int", "float") else 0


def _ranking(scores: pd.DataFrame, labels: list[Hashable], by_column: bool) -> pd.DataFrame:
    def summarise(keys: list[str]) -> pd.DataFrame:
        groups = scores.groupby(keys, sort=False)
        means = groups[scores.columns.difference(["method", "column"])].mean()
        perfect = (means["loss"] == 0) & (means["simple_loss"] == 0)
        means["error"] = (means["loss"] / means["simple_loss"]).mask(perfect, 1.0)
        means["coverage"] = means["answered"] / means["cells"]
        means["spread"] = means["spread"] / means["true_spread"].where(means["true_spread"] > 0)
        return means[["error", "nrmse", "accuracy", "coverage", "spread", "seconds"]]

    ranking = summarise(["method"]).sort_values("error", kind="stable")
    if not by_column:
        return ranking
    table = summarise(["method", "column"]).sort_index(level="column").loc[ranking.index]
    columns = pd.Index(objects(labels), tupleize_cols=False)
    codes = [
        ranking.index.get_indexer(table.index.get_level_values(0)),
        table.index.get_level_values(1),
    ]
    index = pd.MultiIndex([ranking.index, columns], codes, names=["method", "column"])
    return table.set_axis(index)
