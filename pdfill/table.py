"""The frame as methods see it: one float64 array, with NaN for a gap."""

from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Self

import numpy as np

from .arrays import Array, Cells
from .kernels.distance import PARTIAL, Metric
from .kernels.donors import Donors
from .kernels.groups import group_deviations
from .kernels.vote import ZERO_OR_MEAN, aggregations_for, vote_groups
from .places import NewBatch, Places

NOMINAL_WEIGHT = 2.0  # the mean squared difference of two standardised values


class Role(Enum):
    """What a column is there for. A table lists its features first."""

    FEATURE = auto()  # informs the fill, and is filled by the method
    TARGET = auto()  # guides the fill


@dataclass(frozen=True)
class Rows:
    """Encoded rows to fill. Ordinal columns hold ranks, and nominal ones hold codes."""

    values: Array  # [column, row]
    classes: Array | None  # by row, from the target; -1 where it is missing
    gaps: Cells  # what a model is asked for: the NaNs of the features
    blank: Array  # by row: whether it has no value at all, nor a place
    places: Places | None  # if the rows have groups or an order
    batch: NewBatch | None  # that new rows with places are part of
    imputation: int = field(default=0, kw_only=True)  # which of several draws is asked for
    label_hashes: Array | None = field(default=None, kw_only=True)  # of new rows that get draws

    @property
    def n_rows(self) -> int:
        return int(self.values.shape[1])

    def with_fills(self, fills: Array) -> Array:
        """A copy of the values, with one of `fills` in each of the gaps."""
        filled = self.values.copy()
        filled[self.gaps.column, self.gaps.row] = fills
        return filled

    def select(self, chosen: Array) -> "Rows":
        """The rows where the mask `chosen` is true."""
        gaps = self.gaps.take(chosen[self.gaps.row])
        new_positions = np.cumsum(chosen, dtype=np.int32) - 1
        return Rows(
            self.values.compress(chosen, axis=1),
            None if self.classes is None else self.classes[chosen],
            Cells(new_positions[gaps.row], gaps.column),
            self.blank[chosen],
            self.places and self.places.take(chosen),
            self.batch and replace(self.batch, asked=self.batch.asked[chosen]),
            imputation=self.imputation,
            label_hashes=None if self.label_hashes is None else self.label_hashes[chosen],
        )

    def seeded_as(self, other: "Rows") -> Self:
        """These rows, with the imputation number and the label hashes of `other`."""
        return replace(self, imputation=other.imputation, label_hashes=other.label_hashes)

    def at(self, places: Places | None, batch: NewBatch | None = None) -> Self:
        """These rows with their groups and times. A row that has those is not blank."""
        if places is None:
            return self
        return replace(self, places=places, batch=batch, blank=self.blank & ~places.is_known)


def make_rows(values: Array, n_features: int, classes: Array | None = None) -> Rows:
    missing = np.isnan(values)
    row, column = np.divmod(np.flatnonzero(missing[:n_features].T), max(1, n_features))
    gaps = Cells(row.astype(np.int32), column.astype(np.int32))
    return Rows(values, classes, gaps, np.asarray(missing.all(axis=0)), None, None)


@dataclass(frozen=True)
class GapFacts:
    """What the values alone do not say of the gaps. Trials go by it, to hide cells like them."""

    keys: Array = field(default_factory=lambda: np.empty((0, 0)))  # [key, row]
    key_of: dict[int, int] = field(default_factory=dict)  # by column, the key that determines it
    staying: dict[int, Array] = field(default_factory=dict)  # by column and row: gets no guess
    times: tuple[int, ...] = ()  # the features that may give the rows an order
    places: Places | None = None
    inputs: dict[int, tuple[int, ...]] = field(default_factory=dict)  # of each derived column

    def rows_to_fill(self, column: int, missing: Array) -> Array:
        return np.flatnonzero(missing & ~self.staying.get(column, np.False_))

    def of_first_columns(self, size: int) -> "GapFacts":
        inputs = {c: own for c, own in self.inputs.items() if max(c, *own) < size}
        return replace(self, inputs=inputs)

    def take(self, rows: Array) -> "GapFacts":
        keys = self.keys[:, rows] if len(self.keys) else self.keys
        staying = {column: mask[rows] for column, mask in self.staying.items()}
        places = self.places and self.places.take(rows)
        return replace(self, keys=keys, staying=staying, places=places)


@dataclass(frozen=True)
class Table(Rows):
    """All the rows that a method learns from, and an array by column for each fact about them."""

    roles: tuple[Role, ...]
    n_levels: Array  # 0 for a quantity
    nominal: Array
    n_observed: Array
    mean_or_mode: Array
    low: Array
    high: Array
    scale: Array  # what puts `value - low` between 0 and 1; 0 for a constant column
    has_spike: Array  # whether a fill is to be either 0 or a likely amount, and not their mean
    origins: Array  # the first of the columns that stand for the same cells, as sine and cosine do
    zeros: Array  # the encoded 0 of a quantity that is always above it; else -inf
    gap_facts: GapFacts = field(default_factory=GapFacts)

    @classmethod
    def of(
        cls,
        values: Array,
        n_levels: Array,
        nominal: Array,
        roles: tuple[Role, ...],
        classes: Array | None = None,
    ) -> Self:
        values = np.ascontiguousarray(values)
        n_rows = values.shape[1]
        low = np.fmin.reduce(values, axis=1, initial=np.nan)
        high = np.fmax.reduce(values, axis=1, initial=np.nan)
        votes, n_voters = vote_groups(values, n_levels, np.zeros(n_rows, np.int32), 1)
        return cls(
            **vars(make_rows(values, roles.count(Role.FEATURE), classes)),
            roles=roles,
            n_levels=n_levels,
            nominal=nominal,
            n_observed=n_voters[:, 0].astype(np.int64),
            mean_or_mode=votes[:, 0],
            low=low,
            high=high,
            scale=np.divide(1, high - low, out=np.zeros(len(low)), where=high > low),
            has_spike=np.zeros(len(values), bool),
            origins=np.arange(len(values)),
            zeros=np.full(len(values), -np.inf),
        )

    @property
    def n_columns(self) -> int:
        return len(self.values)

    @property
    def n_features(self) -> int:
        return self.roles.count(Role.FEATURE)

    @property
    def n_targets(self) -> int:
        return self.roles.count(Role.TARGET)

    @property
    def n_classes(self) -> int:
        return 1 if self.classes is None else int(self.classes.max(initial=0)) + 1

    @property
    def varies(self) -> Array:
        return self.high > self.low

    @property
    def aggregation(self) -> Array:
        """How the values of donors become a fill, by column."""
        return np.where(self.has_spike, ZERO_OR_MEAN, aggregations_for(self.n_levels))

    def like(self, values: Array) -> "Table":
        """A table of other values in the same columns."""
        table = Table.of(values, self.n_levels, self.nominal, self.roles)
        return replace(table, has_spike=self.has_spike, origins=self.origins, zeros=self.zeros)

    def part(self, values: Array) -> "Table":
        """A table of some of this one's cells, which keeps this one's range."""
        return replace(self.like(values), low=self.low, high=self.high, scale=self.scale)

    def sample_rows(self, size: int, seed: int) -> Array:
        """The positions of at most `size` rows, in their order."""
        if self.n_rows <= size:
            return np.arange(self.n_rows)
        return np.sort(np.random.default_rng(seed).choice(self.n_rows, size, replace=False))

    def trial_rows(self, size: int, seed: int) -> Array:
        """Sample rows for a trial. In a panel or a series, they keep their neighbours."""
        return self.places.sample(size, seed) if self.places else self.sample_rows(size, seed)

    def sample(self, size: int, seed: int) -> "Table":
        if self.n_rows <= size:
            return self
        rows = self.sample_rows(size, seed)
        sample = self.part(self.values.take(rows, axis=1))
        return replace(sample, gap_facts=self.gap_facts.take(rows))

    def without_blank_rows(self) -> "Table":
        if not self.blank.any():
            return self
        rows = self.select(~self.blank)
        return replace(self, **vars(rows), gap_facts=self.gap_facts.take(~self.blank))

    def features_only(self) -> "Table":
        """The table without its target columns. Its rows keep their classes."""
        features = slice(self.n_features)
        return replace(
            self,
            values=self.values[features],
            roles=self.roles[features],
            n_levels=self.n_levels[features],
            nominal=self.nominal[features],
            n_observed=self.n_observed[features],
            mean_or_mode=self.mean_or_mode[features],
            low=self.low[features],
            high=self.high[features],
            scale=self.scale[features],
            has_spike=self.has_spike[features],
            origins=self.origins[features],
            zeros=self.zeros[features],
            gap_facts=self.gap_facts.of_first_columns(self.n_features),
        )

    def without_new_levels(self, values: Array) -> Array:
        """Blank the levels of new rows that were not fitted, in place. They cannot be fills."""
        for column in np.flatnonzero(self.n_levels).tolist():
            codes = values[column]
            codes[(codes < 0) | (codes >= self.n_levels[column]) | (codes % 1 > 0)] = np.nan
        return values

    def deviations(self) -> Array:
        """Each column's standard deviation."""
        return group_deviations(self.values, self.low, np.zeros(self.n_rows, np.int32), 1)[0]

    def level_shares(self, column: int) -> Array:
        """Each level's share of a column's observed cells."""
        codes = self.values[column, ~np.isnan(self.values[column])].astype(np.intp)
        return np.bincount(codes, minlength=self.n_levels[column]) / max(1, len(codes))

    def standard_weights(self) -> Array:
        """The weights under which `metric` compares standardised columns."""
        variance = (self.deviations() * self.scale) ** 2
        return np.where(self.nominal, NOMINAL_WEIGHT, 1 / np.where(variance > 0, variance, 1))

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

    def donors(self, metric: Metric, *, exact: bool, n_queries: float = np.inf) -> Donors:
        """This table's rows as donors of their observed values."""
        return Donors(
            self.values,
            self.values,
            self.n_levels,
            metric,
            exact=exact,
            n_queries=n_queries,
            aggregation=self.aggregation,
        )
