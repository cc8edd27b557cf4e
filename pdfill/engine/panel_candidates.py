"""Lists the columns and index levels that could give a frame's rows their groups or their order."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Array
from ..columns.column import Column, EncodedColumn
from ..columns.date_text import AMBIGUOUS, looks_like_date
from ..columns.encoder import TableEncoder
from ..columns.index_keys import IndexLevel, key_levels
from ..columns.names import is_named_like_code, is_named_like_counter, is_named_like_time
from ..columns.panel_keys import GroupKeys, TimeKey, date_formats, read_key
from ..columns.reading import NUMBERS, TIMES, ColumnData, FrameData
from ..reasons import SkipReason
from ..rules.keys import Key
from ..rules.rulebook import Rulebook

MAX_ORDERS_TRIED = 4
MAX_GROUPINGS_TRIED = 12
GLANCE_ROWS = 500
MIN_RISING_SHARE = 0.62  # of the steps from row to row; groups of three rows give two thirds
MIN_AMBIGUOUS_DATES = 10  # with no day above 12; so many are no chance, but a monthly series
MIN_GROUPS = 8  # without an order
MIN_ROWS_PER_GROUP = 1.5
MAX_LEVELS_OF_CATEGORY = 31  # that the other learners can use


class Grouping(NamedTuple):
    keys: GroupKeys
    groups: Array
    is_sure: bool = True  # whether its values are surely names, and no measurements
    stands_alone: bool = True  # whether it may serve without an order


class Order(NamedTuple):
    key: TimeKey
    times: Array
    is_sure: bool = True  # whether its dtype or its name says that it is a time


@dataclass(frozen=True)
class Candidates:
    frame_data: FrameData
    index: pd.Index
    encoder: TableEncoder
    values: Array  # with what the rules deduce
    book: Rulebook

    def order(self, label: Hashable) -> Order:
        return Order(*TimeKey.learn(label, read_key(label, self.frame_data, self.index)))

    def grouping(self, labels: list[Hashable]) -> Grouping:
        cells = [read_key(label, self.frame_data, self.index) for label in labels]
        return Grouping(*GroupKeys.learn(labels, cells))

    def _usable(self, taken: list[Hashable]) -> Iterator[tuple[Hashable, ColumnData]]:
        """The index levels, and then the columns that may inform a fill."""
        labels: list[Hashable] = list(key_levels(self.index, self.frame_data))
        for label, column in self.encoder.columns.items():
            if column.ignored_as in (None, SkipReason.IDENTIFIER):
                labels.append(label)
        kept_out = {*taken, *(column.label for column in self.encoder.targets)}
        for label in labels:
            data = read_key(label, self.frame_data, self.index)
            if label not in kept_out and data.family and not data.missing.all():
                yield label, data

    def orders(self, taken: list[Hashable]) -> list[Order]:
        """Times, then numbers named like one, then numbers that mostly rise from row to row."""
        typed, named, rising = [], [], []
        for label, data in self._usable(taken):
            name = label.name if isinstance(label, IndexLevel) else label
            if data.family in TIMES or len(_date_formats(data)) == 1:
                typed.append(label)
            elif data.family in NUMBERS and is_named_like_time(name):
                named.append(label)
            elif data.family in NUMBERS and self._may_count_time(label, name, data):
                rising.append(label)
        labels = [*typed, *named, *rising][:MAX_ORDERS_TRIED]
        return [self.order(label)._replace(is_sure=label not in rising) for label in labels]

    def ambiguous_dates(self) -> dict[Hashable, str]:
        """A note for each column that might have been the order, had its dates been clear."""
        return {
            label: AMBIGUOUS
            for label, data in self._usable([])
            if len(_date_formats(data)) > 1 and len(pd.unique(data.array)) >= MIN_AMBIGUOUS_DATES
        }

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
        return list(islice(self._groupings(taken, has_order), MAX_GROUPINGS_TRIED))

    def _groupings(self, taken: list[Hashable], has_order: bool) -> Iterator[Grouping]:
        labels = [label for label, data in self._usable(taken) if data.family not in TIMES]
        levels = [label for label in labels if label not in self.encoder.columns]
        columns = [self.encoder.columns[label] for label in labels if label not in levels]
        with_facts = {r.columns[r.key].label for r in self.book.keys.values() if _is_fact(r)}
        # The last of several levels may be the order.
        names = [[level] for level in levels] + [s for s in (levels, levels[:-1]) if len(s) > 1]
        names += [[c.label] for c in columns if _is_identifier(c, c.label in with_facts)]
        for grouping in filter(_repeats, map(self.grouping, names)):
            yield grouping._replace(stands_alone=grouping.keys.n_groups >= MIN_GROUPS)
        if not has_order:
            return
        for column in columns:
            may_be_names = column.kind != "numeric" and [column.label] not in names
            if may_be_names and _repeats(grouping := self.grouping([column.label])):
                yield grouping._replace(is_sure=column.kind == "nominal", stands_alone=False)


def _repeats(grouping: Grouping) -> bool:
    return 1 < grouping.keys.n_groups <= len(grouping.groups) / MIN_ROWS_PER_GROUP


def _date_formats(data: ColumnData) -> list[str]:
    """A glance at the first cell spares most columns the search."""
    return date_formats(data) if looks_like_date(data.array[int(data.missing.argmin())]) else []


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
