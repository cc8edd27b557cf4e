"""Finds gaps that take all the rows of a key, as a failed join does, or a run of rows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Array, scattered
from ..table import GapFacts

MIN_GAPS = 4
MIN_CLUMPED_SHARE = 0.25  # of a column's gaps, beyond what chance would put in clumps
MIN_SURPRISE = 10.0  # in nats, beyond the logarithm of the number of columns
MAX_RUN_CHANCE = 0.02  # a run is long if a gap so seldom goes on that far by chance
MIN_GROUPS = 8  # fewer cannot be hidden in turn
MAX_KEYS_TRIED = 40
SCREENED_ROWS = 20_000

BY_KEYS, IN_RUNS = "by whole keys", "in runs"


class Clumps(NamedTuple):
    groups: Array  # by row: the key, or the stretch of rows, to hide whole; -1 for none
    inside: Array  # by row: whether its gap is part of a clump
    words: str
    merit: tuple[float, ...]  # to choose between those of one column


def groups_of(keys: Array) -> Array:
    return np.asarray(pd.factorize(keys)[0], np.int32)


def find_clumps(values: Array, facts: GapFacts, gaps: Mapping[int, Array]) -> dict[int, Clumps]:
    """The clumps of each column that has them. `gaps` are the rows to fill, by column."""
    gaps = {column: rows for column, rows in gaps.items() if len(rows) >= MIN_GAPS}
    if not gaps:
        return {}
    n_rows, needed = values.shape[1], MIN_SURPRISE + np.log(len(gaps))
    orders = [np.arange(n_rows), *(_in_time(values[column]) for column in facts.times)]
    best: dict[int, Clumps] = {}

    def consider(column: int, found: Clumps | None) -> None:
        if found and (column not in best or found.merit > best[column].merit):
            best[column] = found

    if places := facts.places:  # they go first, and so win where another key does as well
        in_panel = _Series.of(places.in_order(), places.groups)
        key = _Key.of(places.groups)
        for column, rows in gaps.items():
            if places.times is not None:
                consider(column, in_panel.runs(rows, needed))
            consider(column, key.whole_groups(rows, key.count(rows), needed))
    for order in orders:
        series = _Series.of(order, np.zeros(n_rows, np.int32))
        for column, rows in gaps.items():
            consider(column, series.runs(rows, needed))
    for key in islice(_keys(values, facts.keys), MAX_KEYS_TRIED):
        in_groups: list[_Series] = []
        for column, rows in gaps.items():
            n_gaps = key.count(rows)
            if key.is_uneven(n_gaps):
                consider(column, key.whole_groups(rows, n_gaps, needed))
                in_groups = in_groups or [_Series.of(order, key.groups) for order in orders]
                for series in in_groups:
                    consider(column, series.runs(rows, needed))
    return best


def _in_time(times: Array) -> Array:
    """The rows that have a time, in its order."""
    return np.argsort(times, kind="stable")[: np.count_nonzero(~np.isnan(times))]


@dataclass(frozen=True)
class _Key:
    groups: Array  # by row
    sizes: Array  # by group, after a 0 for the rows that have none

    @classmethod
    def of(cls, groups: Array) -> "_Key":
        return cls(groups, np.append(0, np.bincount(groups + 1)[1:]))

    def count(self, rows: Array) -> Array:
        """How many of `rows` each group has, in the order of `sizes`."""
        return np.bincount(self.groups[rows] + 1, minlength=len(self.sizes))

    def is_uneven(self, n_gaps: Array) -> bool:
        """Whether the gaps vary enough over the groups to lie in clumps, by Pearson's statistic."""
        chance, sizes = n_gaps.sum() / (len(self.groups) + 1), self.sizes[1:]
        dispersion = np.mean((n_gaps[1:] - sizes * chance) ** 2 / (sizes * chance)) / (1 - chance)
        # Chance gives 1. Small groups add little to that, even where they go missing whole.
        return bool(dispersion >= 1 + min(1, MIN_CLUMPED_SHARE * (sizes.mean() - 1) / 2))

    def whole_groups(self, rows: Array, n_gaps: Array, needed_surprise: float) -> Clumps | None:
        """The gaps in groups that never show the column. A group of one row tells nothing."""
        is_whole = (n_gaps == self.sizes) & (self.sizes > 0)
        telling = self.sizes[is_whole & (self.sizes > 1)]
        if len(self.sizes) <= MIN_GROUPS or not len(telling):
            return None
        chance, sizes = len(rows) / len(self.groups), self.sizes[self.sizes > 1]
        by_chance = float(np.sum(sizes * chance**sizes))
        share = (telling.sum() - by_chance) / n_gaps[self.sizes != 1].sum()
        surprise = -np.log(chance) * (telling - 1).sum() * (1 - 2 * by_chance / telling.sum())
        if share < MIN_CLUMPED_SHARE or surprise < needed_surprise:
            return None
        inside = np.zeros(len(self.groups), bool)
        inside[rows] = is_whole[self.groups[rows] + 1]
        # It wins over runs that explain as much. Of two keys, the coarser is the one joined on.
        return Clumps(self.groups, inside, BY_KEYS, (round(share, 1), 1, -len(self.sizes)))


def _keys(values: Array, keys: Array) -> Iterator[_Key]:
    """The rows' groups by each key, and then by each column whose values repeat."""
    sample = scattered(values.shape[1], SCREENED_ROWS)
    for cells in (*keys, *values):
        screened = cells[sample]
        screened = screened[~np.isnan(screened)]
        if 1 < len(pd.unique(screened)) <= len(screened) - MIN_GROUPS:
            key = _Key.of(groups_of(cells))
            if 2 * (len(key.sizes) - 1) <= key.sizes.sum():
                yield key


@dataclass(frozen=True)
class _Series:
    """The rows in some order, group after group."""

    places: Array  # by row; one is skipped between two groups, and a row outside them has -1
    steps: Array  # by row: how far it is from the start of its group

    @classmethod
    def of(cls, order: Array, groups: Array) -> "_Series":
        order = order[np.argsort(groups[order], kind="stable")]
        ordered, counter = groups[order], np.arange(len(order))
        places, steps = np.full((2, len(groups)), -1)
        places[order] = np.where(ordered < 0, -1, counter + ordered)
        steps[order] = counter - ordered.searchsorted(ordered)
        return cls(places, steps)

    def runs(self, rows: Array, needed_surprise: float) -> Clumps | None:
        n_rows, n_gaps = len(self.places), len(rows)
        rows = rows[self.places[rows] >= 0]
        rows = rows[np.argsort(self.places[rows], kind="stable")]
        starts = np.flatnonzero(np.diff(self.places[rows], prepend=-2) > 1)
        lengths = np.diff(starts, append=len(rows))
        surprises = -np.log(n_gaps / (n_rows + 1)) * (lengths - 1)
        is_long = surprises >= -np.log(MAX_RUN_CHANCE)
        share, surprise = lengths[is_long].sum() / n_gaps, surprises[is_long].sum()
        if share < MIN_CLUMPED_SHARE or surprise < needed_surprise + np.log1p(len(lengths)):
            return None
        usual = int(np.median(np.repeat(lengths[is_long], lengths[is_long])))
        length = max(1, min(usual, n_rows // MIN_GROUPS))
        first_places = self.places - np.minimum(self.places % length, self.steps)
        stretches = np.where(self.places < 0, -1, first_places)
        inside = np.zeros(n_rows, bool)
        inside[rows] = np.repeat(is_long, lengths)
        return Clumps(stretches, inside, IN_RUNS, (round(share, 1), 0, surprise))
