"""Looks for the groups and the order of a frame's rows, where the user has not named them."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from ..arrays import Array
from ..columns.column import Column, EncodedColumn
from ..columns.encoder import TableEncoder
from ..columns.index_keys import IndexLevel, key_levels
from ..columns.names import is_named_like_code, is_named_like_counter, is_named_like_time
from ..columns.panel_keys import ISO_DATE, GroupKeys, TimeKey, as_times, read_key
from ..columns.reading import NUMBERS, TIMES, ColumnData, FrameData
from ..places import Places
from ..reasons import SkipReason
from ..rules.keys import Key
from ..rules.rulebook import Rulebook
from .likeness import Likeness, likeness

MAX_ORDERS_TRIED = 4
MAX_GROUPINGS_TRIED = 12
GLANCE_ROWS = 500
MIN_RISING_SHARE = 0.62  # of the steps from row to row, for a number to be looked at
MIN_RISING_IN_GROUPS = 0.99
MIN_KNOWN_SHARE = 0.5  # of the rows, that have a place
MIN_UNIQUE_SHARE = 0.9  # of the rows of a group, that have a time of their own
MIN_UNIQUE_IN_SERIES = 0.5  # the same without groups, since a clock may be coarse
MIN_EVEN_SHARE = 0.5  # of the steps, that are of the usual length
MIN_GROUPS = 8  # without an order; fewer are levels, which every learner can use
MAX_LEVELS_OF_CATEGORY = 31  # that the other learners can use
MIN_GRID_SHARE = 0.5  # of all pairs of a group and a time, that have a row
MIN_GAIN = 0.05  # in likeness, that groups must add to an order
MIN_LEAD = 0.01  # in likeness, of a candidate over a likelier one


class Grouping(NamedTuple):
    keys: GroupKeys
    groups: Array
    is_sure: bool  # whether its values are surely names, and no measurements
    stands_alone: bool  # whether it may serve without an order


class Order(NamedTuple):
    key: TimeKey
    times: Array
    is_sure: bool  # whether its dtype or its name says that it is a time


Choice = TypeVar("Choice")
Pair = tuple[Grouping | None, Order | None]


@dataclass(frozen=True)
class Choices(Generic[Choice]):
    default: Choice | None  # what the user named; it needs no evidence
    found: list[Choice]  # the likeliest first

    def all(self) -> list[Choice | None]:
        return [self.default, *self.found]


@dataclass(frozen=True)
class PanelSearch:
    frame_data: FrameData
    index: pd.Index
    encoder: TableEncoder
    values: Array  # with what the rules deduce
    book: Rulebook

    def best(self, groupings: Choices[Grouping], orders: Choices[Order]) -> Pair:
        """The pair under which neighbours are most alike, if they clearly are under any."""
        best, best_score = (groupings.default, orders.default), -np.inf
        if not (groupings.found or orders.found):
            return best
        for order in orders.all():
            for grouping in groupings.all():
                found = self._measure(grouping, order, groupings, orders)
                if found is None:
                    continue
                # An order is preferred to none, and groups must earn their place beside it.
                score = found.overall + MIN_GAIN * (2 * bool(order) - bool(grouping))
                if score > best_score + MIN_LEAD:
                    best, best_score = (grouping, order), score
        return best

    def _measure(
        self,
        grouping: Grouping | None,
        order: Order | None,
        groupings: Choices[Grouping],
        orders: Choices[Order],
    ) -> Likeness | None:
        """How alike neighbours are under a pair, if it is fit to be chosen."""
        keys = [*(grouping.keys.labels if grouping else []), *([order.key.label] if order else [])]
        if not keys or len(set(keys)) < len(keys):
            return None
        groups = grouping.groups if grouping else np.zeros(len(self.index), np.int32)
        places = Places(groups, order and order.times, grouping is not None)
        tries_groups, tries_order = grouping is not groupings.default, order is not orders.default
        if places.is_known.mean() < MIN_KNOWN_SHARE:
            return None
        if tries_groups and grouping and not _may_be_groups(grouping, places):
            return None
        if tries_order and order and not _may_be_order(order, places):
            return None
        found = likeness(self._witnesses(keys), places)
        if (tries_order and not found.shows_order) or (tries_groups and not found.shows_likeness):
            return None
        return found

    def _witnesses(self, keys: list[Hashable]) -> list[tuple[Array, bool]]:
        """The features that have gaps, or else all. Each comes with whether it is nominal.

        Other times go with any order, and what a key determines needs no help. Those are left out.
        """
        left_out = {rule.value for rule in self.book.keys.values()}
        left_out |= {p for p, column in enumerate(self.encoder.used) if column.family in TIMES}
        columns = [
            (self.values[position], column.is_nominal)
            for position, column in enumerate(self.encoder.used[: self.encoder.n_features])
            if column.label not in keys and position not in left_out
        ]
        return [pair for pair in columns if np.isnan(pair[0]).any()] or columns

    def _usable(self) -> Iterator[tuple[Hashable, ColumnData]]:
        """The index levels, and then the columns that may inform a fill."""
        for level in key_levels(self.index, self.frame_data):
            yield level, read_key(level, self.frame_data, self.index)
        kept_out = {column.label for column in self.encoder.targets}
        for label, column in self.encoder.columns.items():
            if column.ignored_as in (None, SkipReason.IDENTIFIER) and label not in kept_out:
                yield label, self.frame_data[label]

    def orders(self, taken: list[Hashable]) -> list[Order]:
        """Times, then numbers named like one, then numbers that mostly rise from row to row."""
        ranked = []
        for label, data in self._usable():
            name = label.name if isinstance(label, IndexLevel) else label
            if label in taken or data.missing.all():
                continue
            if data.family in TIMES or (_begins_with_date(data) and as_times(data)):
                ranked.append((0, label, data))
            elif data.family in NUMBERS and is_named_like_time(name):
                ranked.append((1, label, data))
            elif data.family in NUMBERS and self._may_count_time(label, name, data):
                ranked.append((2, label, data))
        ranked.sort(key=lambda entry: entry[0])
        chosen = ranked[:MAX_ORDERS_TRIED]
        return [Order(*TimeKey.learn(label, data), rank < 2) for rank, label, data in chosen]

    def _may_count_time(self, label: Hashable, name: Hashable, data: ColumnData) -> bool:
        if isinstance(label, IndexLevel):
            return name is None or self.index.nlevels > 1 or not is_named_like_counter(name)
        if data.missing.any() or label not in self.encoder.positions:
            return False
        steps = np.diff(self.values[self.encoder.positions[label], :GLANCE_ROWS])
        rises = np.count_nonzero(steps > 0) >= max(2, MIN_RISING_SHARE * np.count_nonzero(steps))
        return bool(rises) and not (is_named_like_counter(name) or is_named_like_code(name))

    def groupings(self, taken: list[Hashable], *, has_order: bool) -> list[Grouping]:
        """Index levels and identifiers, and with an order any column whose values repeat."""
        with_facts = {r.columns[r.key].label for r in self.book.keys.values() if _is_fact(r)}
        ranked, levels = [], []
        for label, data in self._usable():
            column = self.encoder.columns.get(label)
            if label in taken or data.family in (None, *TIMES) or data.missing.all():
                continue
            if column is None:
                levels.append(label)
                ranked.append((0, [label], True, True))
            elif _is_identifier(column, label in with_facts):
                ranked.append((1, [label], True, True))
            elif has_order and column.kind != "numeric":
                ranked.append((2, [label], column.kind == "nominal", False))
        if len(levels) > 1:
            ranked += [(0, levels, True, True), (0, levels[:-1], True, True)][: len(levels) - 1]
        ranked.sort(key=lambda entry: entry[0])
        found = (self._grouping(*entry[1:]) for entry in ranked)
        return list(islice(filter(None, found), MAX_GROUPINGS_TRIED))

    def _grouping(self, labels: list[Hashable], is_sure: bool, alone: bool) -> Grouping | None:
        cells = [read_key(label, self.frame_data, self.index) for label in labels]
        keys, groups = GroupKeys.learn(labels, cells)
        n_groups = keys.codes.shape[1]
        if n_groups < 2 or 1.5 * n_groups > len(groups):
            return None
        return Grouping(keys, groups, is_sure, alone and n_groups >= MIN_GROUPS)


def _begins_with_date(data: ColumnData) -> bool:
    first = data.array[int(data.missing.argmin())]
    return isinstance(first, str) and bool(ISO_DATE.fullmatch(first.strip()))


def _is_fact(rule: Key) -> bool:
    """Whether a key determines something else than its own bands, or itself in other units."""
    values = pd.factorize(rule.values)[0] if rule.columns[rule.value].is_nominal else rule.values
    steps = np.diff(values)
    return bool((steps > 0).any() and (steps < 0).any())


def _is_identifier(column: Column, has_facts: bool) -> bool:
    """Whether a column names things, and the other learners make little of it."""
    if column.ignored_as is SkipReason.IDENTIFIER:
        return True
    if not isinstance(column, EncodedColumn) or column.kind == "numeric":
        return False
    if column.is_nominal:
        return column.codec.n_levels > MAX_LEVELS_OF_CATEGORY
    return has_facts or is_named_like_code(column.label) or is_named_like_counter(column.label)


def _unique_share(places: Places) -> float:
    keys = places.keys()[places.is_known]
    return len(pd.unique(keys)) / len(keys)


def _may_be_groups(grouping: Grouping, places: Places) -> bool:
    if places.times is None:
        return grouping.stands_alone
    distinct = np.unique(places.times[places.is_known])
    n_rows, n_groups = np.count_nonzero(places.is_known), grouping.keys.codes.shape[1]
    if len(distinct) == n_rows and _is_even(distinct):  # it is one series, whatever its levels
        return False
    if n_groups * len(distinct) < MIN_UNIQUE_SHARE * n_rows:
        return False
    lies_in_blocks = np.count_nonzero(np.diff(places.groups)) < 2 * n_groups
    fills_grid = n_rows >= MIN_GRID_SHARE * n_groups * len(distinct)
    return (grouping.is_sure or lies_in_blocks or fills_grid) and (
        _unique_share(places) >= MIN_UNIQUE_SHARE
    )


def _may_be_order(order: Order, places: Places) -> bool:
    if _unique_share(places) < MIN_UNIQUE_IN_SERIES:
        return False
    times = order.times[places.is_known]
    if order.key.family in TIMES or (order.is_sure and places.has_groups):
        return True
    if isinstance(order.key.label, IndexLevel) or _is_even(np.unique(times)):
        return order.is_sure or isinstance(order.key.label, IndexLevel) or _rises(places)
    # A table that is sorted by a measurement has no order in time.
    is_sorted = bool((np.diff(times) >= 0).all())
    return is_sorted if order.is_sure else not is_sorted and _rises(places)


def _is_even(ascending: Array) -> bool:
    steps = np.diff(ascending)
    usual = np.median(steps) if len(steps) else 0
    return bool(
        np.count_nonzero(np.abs(steps - usual) <= 0.1 * usual) > MIN_EVEN_SHARE * len(steps)
    )


def _rises(places: Places) -> bool:
    """Whether the times rise from row to row within each group."""
    assert places.times is not None
    rows = np.flatnonzero(places.is_known)
    rows = rows[np.argsort(places.groups[rows], kind="stable")]
    steps = np.diff(places.times[rows])[np.diff(places.groups[rows]) == 0]
    return bool(np.count_nonzero(steps > 0) >= MIN_RISING_IN_GROUPS * len(steps))
