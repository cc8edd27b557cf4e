"""Chooses the groups and the order under which neighbouring rows are most alike."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import product
from typing import Generic, TypeVar

import numpy as np
import pandas as pd

from ..arrays import Array
from ..columns.codecs import MOMENT
from ..columns.index_keys import IndexLevel
from ..columns.reading import TIMES
from ..places import Places
from .likeness import likeness
from .panel_candidates import MIN_GROUPS, Candidates, Grouping, Order

MIN_KNOWN_SHARE = 0.5  # of the rows, that have a place
MIN_UNIQUE_SHARE = 0.9  # of the rows of a group, that have a time of their own
MIN_UNIQUE_IN_SERIES = 0.5  # the same for a series, since its clock may be coarse
MIN_GRID_SHARE = 0.5  # of all pairs of a group and a time, that have a row
MIN_EVEN_SHARE = 0.5  # of the steps, that are within EVEN_TOLERANCE of the median
EVEN_TOLERANCE = 0.1
MIN_RISING_SHARE = 0.99  # of the steps within groups
# In likeness.
BONUS_OF_ORDER = 0.1
COST_OF_GROUPS = 0.05
MIN_LEAD = 0.01  # of a candidate over a likelier one

Choice = TypeVar("Choice")


@dataclass(frozen=True)
class Choices(Generic[Choice]):
    default: Choice | None  # what the user named; it needs no evidence
    found: list[Choice]  # the likeliest first

    def all(self) -> list[Choice | None]:
        return [self.default, *self.found]


def best_pair(
    candidates: Candidates, groupings: Choices[Grouping], orders: Choices[Order], *, for_draws: bool
) -> tuple[Grouping | None, Order | None]:
    """The defaults, unless neighbours are clearly alike under some that were found."""
    best, best_score = (groupings.default, orders.default), -np.inf
    if not (groupings.found or orders.found):
        return best
    for order, grouping in product(orders.all(), groupings.all()):
        keys = [*(grouping.keys.labels if grouping else []), *([order.key.label] if order else [])]
        if not keys or len(set(keys)) < len(keys):
            continue
        groups = grouping.groups if grouping else np.zeros(len(candidates.index), np.int32)
        places = Places(groups, order and order.times, grouping is not None)
        # Only those that were found are on trial.
        new_grouping = None if grouping is groupings.default else grouping
        new_order = None if order is orders.default else order
        if not _may_be_places(places, new_grouping, new_order):
            continue
        if for_draws and new_order and _is_measurement(new_order, places):
            continue
        found = likeness(_witnesses(candidates, keys), places)
        # Draws that overlook a panel bias an analysis, so for them its layout is evidence enough.
        is_ordered = found.shows_order or (for_draws and _are_visits(order, places))
        if (new_order and not is_ordered) or (new_grouping and not found.shows_likeness):
            continue
        score = found.overall + BONUS_OF_ORDER * bool(order) - COST_OF_GROUPS * bool(grouping)
        if score > best_score + MIN_LEAD:
            best, best_score = (grouping, order), score
    return best


def _witnesses(candidates: Candidates, keys: list[Hashable]) -> list[tuple[Array, bool]]:
    """The features that have gaps, or else all. Each comes with whether it is nominal.

    Other times go with any order, and what a key determines needs no help. Those are left out.
    """
    encoder, facts = candidates.encoder, {rule.value for rule in candidates.book.keys.values()}
    columns = [
        (candidates.values[position], column.is_nominal)
        for position, column in enumerate(encoder.used[: encoder.n_features])
        if column.label not in keys and position not in facts and column.family not in TIMES
    ]
    return [pair for pair in columns if np.isnan(pair[0]).any()] or columns


def _may_be_places(places: Places, grouping: Grouping | None, order: Order | None) -> bool:
    if places.is_known.mean() < MIN_KNOWN_SHARE:
        return False
    if grouping and not _may_be_groups(grouping, places):
        return False
    return order is None or _may_be_order(order, places)


def _may_be_groups(grouping: Grouping, places: Places) -> bool:
    if places.times is None:
        return grouping.stands_alone
    distinct = np.unique(places.times[places.is_known])
    n_rows, n_groups = np.count_nonzero(places.is_known), grouping.keys.n_groups
    if len(distinct) == n_rows and _is_even(distinct):  # it is one series, whatever its levels
        return False
    if n_groups * len(distinct) < MIN_UNIQUE_SHARE * n_rows:
        return False
    # Any measurement with many values makes times unique, so a number must show more.
    lies_in_blocks = np.count_nonzero(np.diff(places.groups)) < 2 * n_groups
    is_plausible = grouping.is_sure or lies_in_blocks or _fills_grid(places, n_groups)
    return bool(is_plausible) and _unique_share(places) >= MIN_UNIQUE_SHARE


def _may_be_order(order: Order, places: Places) -> bool:
    if _unique_share(places) < MIN_UNIQUE_IN_SERIES:
        return False
    if order.key.family in TIMES or isinstance(order.key.label, IndexLevel):
        return True
    times = order.times[places.is_known]
    is_even, is_sorted = _is_even(np.unique(times)), bool((np.diff(times) >= 0).all())
    if order.is_sure:  # without any of these, a "time" is likelier a duration that was measured
        return places.has_groups or is_even or is_sorted
    # A table that is merely sorted by a measurement has no order in time.
    return (is_even or not is_sorted) and _rises(order.times, places)


def _fills_grid(places: Places, n_groups: int) -> bool:
    assert places.times is not None
    times = places.times[places.is_known]
    return len(times) >= MIN_GRID_SHARE * n_groups * len(np.unique(times))


def _are_visits(order: Order | None, places: Places) -> bool:
    """Whether many groups are each seen at much the same times."""
    n_groups = int(places.groups.max()) + 1
    return bool(
        order and order.is_sure and n_groups >= MIN_GROUPS and _fills_grid(places, n_groups)
    )


def _is_measurement(order: Order, places: Places) -> bool:
    """Whether an order is rather a number that was measured in each row, as a survival time is.

    A best guess gains from such neighbours too, but draws would treat the rows as one series.
    """
    is_time = order.key.codec.measures == MOMENT or isinstance(order.key.label, IndexLevel)
    if is_time or places.groups.max() + 1 >= MIN_GROUPS:
        return False
    return not _is_even(np.unique(order.times[places.is_known]))


def _unique_share(places: Places) -> float:
    keys = places.keys()[places.is_known]
    return len(pd.unique(keys)) / len(keys)


def _is_even(ascending: Array) -> bool:
    steps = np.diff(ascending)
    usual = np.median(steps) if len(steps) else 0
    n_even = np.count_nonzero(np.abs(steps - usual) <= EVEN_TOLERANCE * usual)
    return bool(n_even > MIN_EVEN_SHARE * len(steps))


def _rises(times: Array, places: Places) -> bool:
    """Whether the times rise from row to row within each group."""
    rows = np.flatnonzero(places.is_known)
    rows = rows[np.argsort(places.groups[rows], kind="stable")]
    steps = np.diff(times[rows])[np.diff(places.groups[rows]) == 0]
    return bool(np.count_nonzero(steps > 0) >= MIN_RISING_SHARE * len(steps))
