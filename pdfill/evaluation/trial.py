"""Runs imputers on one mask. All are given the same encoded values, so they are scored alike."""

import time
from typing import Any

import numpy as np
import pandas as pd
from numba.core.event import install_timer
from sklearn.base import clone

from ..arrays import Array, objects
from ..circular import Circular
from ..columns.column import EncodedColumn
from ..columns.encoder import TableEncoder
from ..columns.roles import named_columns
from ..engine import FillSpec, check_input, fit_and_fill
from ..errors import FillError
from ..holdout import score
from ..imputer import Imputer
from ..learners.bridge.interpolation import interpolate
from ..places import Places
from ..table import Table

MAX_ONE_HOT_LEVELS = 30
INTERPOLATE = "interpolate"  # the baseline of a panel or a series
GROUP, TIME = "group of the trial", "time of the trial"


def _kind_of(column: EncodedColumn) -> str | Circular:
    return Circular(column.period) if column.period else column.kind


def _with_places(frame: pd.DataFrame, imputer: Imputer, places: Places | None) -> pd.DataFrame:
    """The frame with the places as its index. The imputer is told to use those, and no others."""
    keys: dict[str, Any] = {"by": False, "order": False, "limit": None}
    levels = {}
    if places and places.has_groups:
        keys["by"], levels[GROUP] = GROUP, np.where(places.groups < 0, np.nan, places.groups)
    if places and places.times is not None:
        keys["order"], levels[TIME] = TIME, places.times
    imputer.set_params(**{name: key for name, key in keys.items() if hasattr(imputer, name)})
    return frame.set_axis(pd.MultiIndex.from_frame(pd.DataFrame(levels))) if levels else frame


class Trial:
    def __init__(self, encoder: TableEncoder, truth: Table, hidden: Array, scored: Array) -> None:
        self.encoder, self.truth, self.scored = encoder, truth, scored
        self.shown = truth.like(np.where(hidden, np.nan, truth.values))
        self.deviations = truth.deviations()
        self.scored_columns = np.flatnonzero(scored.any(axis=1)).tolist()

    def run(self, imputer: Any, places: Places | None) -> list[dict[str, Any]]:
        """The scores of each column that has hidden cells."""
        one_off: list[float] = []  # compiling or loading kernels
        start = time.perf_counter()
        with install_timer("numba:compiler_lock", one_off.append):
            if isinstance(imputer, Imputer):
                filled = self._fill_by_pdfill(clone(imputer), places)
            elif imputer == INTERPOLATE:
                filled = interpolate(self.shown.at(places))
            else:
                filled = self._fill_by_other(clone(imputer, safe=False))
        seconds = time.perf_counter() - start - sum(one_off)
        return [
            self._scores(column, filled[column, self.scored[column]]) | {"seconds": seconds}
            for column in self.scored_columns
        ]

    def _scores(self, column: int, fills: Array) -> dict[str, Any]:
        truth = self.truth.values[column, self.scored[column]]
        baseline = np.full(len(truth), self.shown.mean_or_mode[column])
        answered, has_levels = np.isfinite(fills), bool(self.truth.n_levels[column])
        if self.encoder.used[column].kind == "integer":
            fills, baseline = np.rint(fills), np.rint(baseline)
        fills = np.where(answered, fills, baseline)
        scored = score(truth, fills, baseline, self.deviations[column], has_levels=has_levels)
        return scored._asdict() | {
            "column": column,
            "nrmse": np.nan if has_levels else scored.loss,
            "accuracy": 1 - scored.loss if has_levels else np.nan,
            "answered": answered.sum(),
            "cells": len(truth),
        }

    def _fill_by_pdfill(self, imputer: Imputer, places: Places | None) -> Array:
        present = self.shown.n_observed > 0
        used = [self.encoder.used[column] for column in np.flatnonzero(present)]
        labels, every_label = [column.label for column in used], list(self.encoder.columns)
        # As the users' numbers, in which the rules between columns hold.
        numbers = [
            c.codec.to_numbers(v) for c, v in zip(used, self.shown.values[present], strict=True)
        ]
        frame = pd.DataFrame(
            np.array(numbers).T, columns=pd.Index(objects(labels), tupleize_cols=False)
        )
        frame = _with_places(frame, imputer, places)
        targets = named_columns("target", imputer.target, every_label)
        ignored = named_columns("ignore", imputer.ignore, every_label)
        own_kinds = dict(imputer.kinds or {})
        imputer.set_params(
            target=targets or [column.label for column in self.encoder.targets],
            ignore=[label for label in ignored if label in labels],
            subset=[self.encoder.used[column].label for column in self.scored_columns],
            kinds={column.label: own_kinds.get(column.label, _kind_of(column)) for column in used},
            fallback="keep",
            leave=None,
            schema=None,
        )
        _, result = fit_and_fill(FillSpec.of(imputer), check_input(frame, None), new_rows=False)
        filled = self.shown.values.copy()
        filled[present] = [
            c.codec.from_numbers(v) for c, v in zip(used, result.frame.to_numpy().T, strict=True)
        ]
        return filled

    def _fill_by_other(self, imputer: Any) -> Array:
        """Other imputers take numbers only: nominal columns go one-hot, and codes are rounded."""
        columns = np.flatnonzero(self.shown.n_observed).tolist()
        parts = [self._as_numbers(column) for column in columns]
        given = np.hstack(parts)
        result = np.asarray(imputer.fit_transform(given.copy()), np.float64)
        observed = ~np.isnan(given)
        if result.shape != given.shape or not np.allclose(result[observed], given[observed], 1e-5):
            raise FillError(
                f"{imputer!r} changes observed values or columns, so its fills cannot be scored. "
                "Pass an imputer that returns the table in its own units, with no indicators."
            )
        filled, edges = self.shown.values.copy(), np.cumsum([part.shape[1] for part in parts])
        for column, part in zip(columns, np.split(result, edges[:-1], axis=1), strict=True):
            filled[column] = self._from_numbers(column, part)
        return filled

    def _as_numbers(self, column: int) -> Array:
        values = self.shown.values[column, :, None]
        if not self._is_one_hot(column):
            return np.asarray(values + self._origin(column))
        return np.where(np.isnan(values), np.nan, values == np.arange(self.shown.n_levels[column]))

    def _from_numbers(self, column: int, numbers: Array) -> Array:
        if self._is_one_hot(column):
            return np.where(np.isnan(numbers).any(axis=1), np.nan, numbers.argmax(axis=1))
        values = numbers[:, 0] - self._origin(column)
        return np.rint(values) if self.shown.n_levels[column] else values

    def _is_one_hot(self, column: int) -> bool:
        return bool(
            self.shown.nominal[column] and self.shown.n_levels[column] <= MAX_ONE_HOT_LEVELS
        )

    def _origin(self, column: int) -> float:
        """What encoding took off a column of numbers."""
        fitted = self.encoder.used[column]
        return float(getattr(fitted.codec, "origin", 0)) if fitted.family in ("int", "float") else 0
