"""The table as methods see it, and what a method hands back."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

from ..kernels.distance import PARTIAL, Metric
from ..kernels.donors import Cells, Donors, Votes
from ..kernels.groups import group_deviations
from ..kernels.jit import Array
from ..kernels.vote import vote_groups
from ..lazy import lazy


def gaps_of(values: Array) -> Cells:
    """The NaNs of `values[column, row]`."""
    flat = np.flatnonzero(np.isnan(values).T)
    row, column = np.divmod(flat, max(1, len(values)))
    return Cells(row.astype(np.int32), column.astype(np.int32))


def with_fills(values: Array, cells: Cells, fills: Array) -> Array:
    filled = values.copy()
    filled[cells.column, cells.row] = fills
    return filled


@dataclass
class Table:
    """`values[column, row]` in float64, NaN for a gap. The last `n_labels` columns are targets.

    Ordinal columns hold ranks. Nominal ones hold codes, the commonest level first.
    """

    values: Array
    levels: Array  # per column; 0 for a quantity
    nominal: Array
    n_labels: int = 0
    classes: Array | None = None  # per row; -1 where the label is missing

    @property
    def n_rows(self) -> int:
        return int(self.values.shape[1])

    @property
    def n_features(self) -> int:
        return len(self.values) - self.n_labels

    @property
    def n_classes(self) -> int:
        return 1 if self.classes is None else int(self.classes.max(initial=0)) + 1

    def like(self, values: Array, classes: Array | None = None) -> "Table":
        """Other rows with the same columns."""
        return Table(
            np.ascontiguousarray(values), self.levels, self.nominal, self.n_labels, classes
        )

    def part(self, values: Array) -> "Table":
        """Some of this table's cells, on its scale."""
        part = self.like(values)
        vars(part).update(low=self.low, high=self.high)
        return part

    @lazy
    def level_shares(self) -> dict[int, Array]:
        """For each column with levels, each level's share of its observed cells."""
        shares = {}
        for column in np.flatnonzero(self.levels).tolist():
            codes = self.values[column, ~np.isnan(self.values[column])].astype(np.intp)
            shares[column] = np.bincount(codes, minlength=self.levels[column]) / max(1, len(codes))
        return shares

    def sample_rows(self, size: int, seed: int) -> Array:
        """At most `size` rows, in their order."""
        if self.n_rows <= size:
            return np.arange(self.n_rows)
        return np.sort(np.random.default_rng(seed).choice(self.n_rows, size, replace=False))

    def sample(self, size: int, seed: int) -> "Table":
        if self.n_rows <= size:
            return self
        return self.part(self.values.take(self.sample_rows(size, seed), axis=1))

    def without_labels(self) -> "Table":
        keep = slice(self.n_features)
        bare = Table(self.values[keep], self.levels[keep], self.nominal[keep], 0, self.classes)
        if "gaps" in vars(self):
            vars(bare)["gaps"] = self.gaps
        return bare

    @lazy
    def gaps(self) -> Cells:
        """The cells that a method is asked for: every gap outside the targets."""
        return gaps_of(self.values[: self.n_features])

    @lazy
    def n_observed(self) -> Array:
        return self.n_rows - np.count_nonzero(np.isnan(self.values), axis=1)

    @lazy
    def low(self) -> Array:
        return np.fmin.reduce(self.values, axis=1)

    @lazy
    def high(self) -> Array:
        return np.fmax.reduce(self.values, axis=1)

    @lazy
    def varies(self) -> Array:
        return self.high > self.low

    @lazy
    def scale(self) -> Array:
        """What puts `value - low` on unit scale."""
        return np.divide(1, self.high - self.low, out=np.zeros(len(self.low)), where=self.varies)

    @lazy
    def typical(self) -> Array:
        """Each column's mean, or its mode if it has levels."""
        return vote_groups(self.values, self.levels, np.zeros(self.n_rows, np.int32), 1)[0][:, 0]

    @lazy
    def deviation(self) -> Array:
        return group_deviations(self.values, self.low, np.zeros(self.n_rows, np.int32), 1)[0]

    def metric(
        self, weights: Array | None = None, *, missing: float = PARTIAL, resolution: float = 0.0
    ) -> Metric:
        """Differences on unit scale, under one or more rows of `weights`."""
        weights = np.atleast_2d(1.0 if weights is None else weights) * self.varies
        return Metric(
            self.low,
            self.scale,
            self.nominal,
            np.ascontiguousarray(weights),
            float(missing),
            float(resolution),
        )

    @lazy
    def standard_weights(self) -> Array:
        """The weights that standardise each column, and make a nominal mismatch add 2."""
        variance = (self.deviation * self.scale) ** 2
        return np.where(self.nominal, 2.0, 1 / np.where(variance > 0, variance, 1))

    def donors(self, metric: Metric, *, exact: bool, **options: Any) -> Donors:
        """This table's rows as donors of their observed values."""
        return Donors(self.values, self.values, self.levels, metric, exact=exact, **options)


class Occasion(Enum):
    """Which rows a call fills."""

    FITTED = auto()
    NEW = auto()
    NEW_WITH_LABELS = auto()


class Report(NamedTuple):
    """A method's part of the audit."""

    details: dict[str, Any]
    errors: dict[int, float]  # by column, on hidden cells, if the method measures them


@dataclass
class Model(ABC):
    """One method on one table. It learns lazily, so each call pays only for what it needs."""

    table: Table = field(repr=False)
    exact: bool

    def fill_fitted(self) -> Votes:
        """An answer for each of `table.gaps`."""
        return self.fill_new(self.table)

    @abstractmethod
    def fill_new(self, rows: Table) -> Votes:
        """An answer for each of `rows.gaps`. No row's answer may depend on another of `rows`."""

    def details(self, labels: Sequence[Hashable]) -> dict[str, Any]:
        """What the method learned, in plain types, given the columns' labels."""
        return {}

    def report(self, labels: Sequence[Hashable], occasion: Occasion) -> Report:
        return Report(self.details(labels), {})
