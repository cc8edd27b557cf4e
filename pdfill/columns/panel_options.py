"""The parameters `by`, `order`, `limit` and `direction`, checked and matched to a frame."""

import datetime as dt
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Self, get_args

import numpy as np
import pandas as pd

from ..choices import Direction
from ..errors import FillError, check_choice, listing
from .index_keys import keys_by_name
from .roles import ColumnRoles, named_columns

PANEL_PARAMETERS = ("by", "order", "limit", "direction")


@dataclass(frozen=True)
class PanelOptions:
    """What the user asked for as to groups and time.

    For `by` and `order`, None means "look for one", and False "use none".
    """

    by: Any = False
    order: Any = False
    limit: int | pd.Timedelta | None = None
    past_only: bool = False
    for_draws: bool = False  # which ask other things of the keys that are found

    @classmethod
    def of(cls, imputer: Any, *, may_search: bool) -> Self:
        """Read and check an imputer's options. Not every imputer has all four parameters."""
        given = {
            name: getattr(imputer, name) for name in PANEL_PARAMETERS if hasattr(imputer, name)
        }
        return replace(cls.checked(**given, may_search=may_search), for_draws=imputer.draws)

    @classmethod
    def checked(
        cls,
        by: Any = False,
        order: Any = False,
        limit: Any = None,
        direction: str = "both",
        *,
        may_search: bool,
    ) -> Self:
        check_choice("direction", direction, get_args(Direction))
        for name, value in (("by", by), ("order", order)):
            if _is(value, True) or isinstance(value, pd.Series | pd.DataFrame) or callable(value):
                raise FillError(
                    f"{name} takes the label of a column or an index level, None or False, but got "
                    f"a {type(value).__name__}. Add the values to the frame, and pass their label."
                )
        limit, past_only = _checked_limit(limit), direction == "past"
        needs_order = limit is not None or past_only
        if needs_order and _is(order, False):
            raise FillError("limit and direction='past' need an order, so order cannot be False.")
        if _is(by, False) or (by is None and not may_search):
            by = False
        if _is(order, False) or (order is None and not (may_search or needs_order)):
            order = False
        return cls(by, order, limit, past_only)

    @property
    def needs_order(self) -> bool:
        return self.limit is not None or self.past_only

    def named_by(self, frame: pd.DataFrame) -> list[Hashable]:
        return _named_keys("by", self.by, frame)

    def named_order(self, frame: pd.DataFrame) -> list[Hashable]:
        """The one key that `order` names, or none."""
        keys = _named_keys("order", self.order, frame)
        if len(keys) > 1:
            raise FillError(
                f"order names {listing(keys)}, but takes one label. Combine them in one column "
                "first, for example with pd.to_datetime(df[['year', 'month', 'day']])."
            )
        if keys and keys[0] in self.named_by(frame):
            raise FillError(f"{keys[0]!r} is in both by and order. Take it out of one of them.")
        return keys

    def added_to(self, roles: ColumnRoles, frame: pd.DataFrame) -> ColumnRoles:
        """The roles with the named keys, which no other parameter may keep out of the fill."""
        by, order = self.named_by(frame), self.named_order(frame)
        for parameter, kept_out in (("ignore", roles.ignore), ("target", roles.targets)):
            if both := [key for key in (*by, *order) if key in kept_out]:
                raise FillError(
                    f"{listing(both)} is in {parameter}, which keeps it out of a fill, and in by "
                    "or order, which use it. Take it out of one of them."
                )
        return replace(
            roles, by=frozenset(by), order=frozenset(order), judges_runs=self.needs_order
        )


def _is(value: object, flag: bool) -> bool:
    return isinstance(value, bool | np.bool_) and bool(value) == flag


def _checked_limit(limit: Any) -> int | pd.Timedelta | None:
    if limit is None:
        return None
    if isinstance(limit, dt.timedelta | np.timedelta64 | str):
        with suppress(ValueError):
            if not str(limit).isdigit() and (span := pd.Timedelta(limit)) > pd.Timedelta(0):
                return span
    elif isinstance(limit, Integral) and not isinstance(limit, bool) and int(limit) > 0:
        return int(limit)
    raise FillError(
        f"limit={limit!r} is not allowed. Pass a number of rows of at least 1, a positive "
        "Timedelta such as pd.Timedelta(hours=3), or None."
    )


def _named_keys(parameter: str, names: Any, frame: pd.DataFrame) -> list[Hashable]:
    """Labels of columns, and index levels."""
    if names is None or names is False:
        return []
    known = keys_by_name(frame)
    found = named_columns(parameter, names, list(known), "column or index level")
    return [known[name] for name in found]
