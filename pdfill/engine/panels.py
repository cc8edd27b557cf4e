"""The stage that gives the fitted rows their places: by the keys that are named, or found."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Array
from ..audit.record import GROUPED_BY, ORDERED_BY
from ..columns.codecs import DURATION, MOMENT
from ..columns.encoder import TableEncoder
from ..columns.index_keys import IndexLevel, shown
from ..columns.panel_keys import GroupKeys, PanelKeys, TimeKey
from ..columns.panel_options import PanelOptions
from ..errors import FillError, listing
from ..places import Places
from ..timeline import Timeline
from .panel_candidates import Candidates, Order
from .panel_search import Choices, best_pair
from .runs import long_runs


class Panel(NamedTuple):
    keys: PanelKeys
    places: Places  # of the fitted rows

    def take(self, rows: Array) -> "Panel":
        return Panel(self.keys, self.places.take(rows))

    def details(self) -> dict[str, Any]:
        """What the audit says of it."""
        keys = self.keys
        found = [label for label in keys.labels if label not in keys.named]
        details = {
            GROUPED_BY: keys.by_labels,
            ORDERED_BY: [keys.order.label] if keys.order else [],
            "found unasked": found,
        }
        return {name: list(map(shown, labels)) for name, labels in details.items() if labels}

    def check_suits_new_rows(self) -> None:
        order = self.keys.order
        is_row_numbers = order and order.label == IndexLevel(None, 0) and order.family == "int"
        needs_order = self.keys.limit or self.keys.past_only
        if is_row_numbers and needs_order and IndexLevel(None, 0) not in self.keys.named:
            raise FillError(
                "limit and direction='past' need an order, and row numbers may start again in "
                "each batch. Name a time in order=, or pass order='index' if they go on."
            )

    def long_runs(self, values: Array) -> dict[int, Array]:
        return long_runs(self.keys, values, self.places, so_far=False)


def find_panel(options: PanelOptions, frame: pd.DataFrame, candidates: Candidates) -> Panel | None:
    """The rows' groups and order, or None if they have neither."""
    if not len(frame) or (options.by is False and options.order is False):
        return None
    by, order = options.named_by(frame), options.named_order(frame)
    orders = Choices(
        candidates.order(order[0]) if order else None,
        candidates.orders(by) if options.order is None else [],
    )
    if options.needs_order and not order:
        sure = [found for found in orders.found if found.is_sure]
        orders = Choices(sure[0] if sure else _order_of_index(candidates), orders.found)
    has_order = any(orders.all())
    groupings = Choices(
        candidates.grouping(by) if by else None,
        candidates.groupings(order, has_order=has_order) if options.by is None else [],
    )
    grouping, chosen = best_pair(candidates, groupings, orders, for_draws=options.for_draws)
    if grouping is None and chosen is None:
        return None

    if isinstance(options.limit, pd.Timedelta) and chosen:
        _check_measures_time(chosen.key)
    panel = make_panel(
        candidates.encoder,
        grouping and (grouping.keys, grouping.groups),
        chosen and (chosen.key, chosen.times),
        [*by, *order],
        past_only=options.past_only,
        limit=options.limit,
    )
    if not np.any(panel.places.is_known):
        raise FillError(f"No row has all of {listing(panel.keys.labels)}. Choose other keys.")
    return panel


def make_panel(
    encoder: TableEncoder,
    by: tuple[GroupKeys, Array] | None,
    order: tuple[TimeKey, Array] | None,
    named: list[Hashable],
    *,
    past_only: bool,
    limit: Any,
) -> Panel:
    """Build a panel from its keys. Each comes paired with the fitted rows' groups or times."""
    (group_keys, groups), (time_key, times) = by or (None, None), order or (None, None)
    keys = PanelKeys(group_keys, time_key, named, past_only, limit)
    features = {column.label for column in encoder.used}
    columns = tuple(encoder.positions[key] for key in keys.labels if key in features)
    keys = replace(keys, key_columns=columns)
    places = keys.places_of(groups, times)
    if isinstance(limit, pd.Timedelta):
        keys = replace(keys, step=Timeline(places).usual_step())
    return Panel(keys, places)


def _order_of_index(candidates: Candidates) -> Order:
    """Runs and the past mean nothing without an order, so here plain row numbers serve as one."""
    index = candidates.index
    if not (index.dtype.kind in "iu" and index.is_monotonic_increasing and index.is_unique):
        raise FillError(
            "limit and direction='past' need an order, and no time was found in this frame. "
            "Name its column or index level in order=."
        )
    return candidates.order(IndexLevel(index.name, 0))


def _check_measures_time(key: TimeKey) -> None:
    if key.codec.measures not in (MOMENT, DURATION):
        raise FillError(
            f"limit is a Timedelta, but the order, {key.label!r}, holds no dates or durations. "
            "Pass a number of rows, or convert it with pd.to_datetime or .to_timestamp()."
        )
