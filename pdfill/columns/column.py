"""What was learned of one column."""

from collections.abc import Hashable
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from ..arrays import Array
from ..reasons import SkipReason
from .codecs import Codec
from .possible import PossibleValues

IGNORED = "ignored"
CIRCULAR = "circular"
SMALL_FRAME = 20  # rows or levels; too few to judge a column by
MIN_DISTINCT_IF_ROUNDED = 20  # fewer whole numbers are counts or codes, and so exact


@dataclass(frozen=True)
class ColumnConstraints:
    """What a schema says of a column."""

    kind: str | None = None
    order: tuple[Any, ...] | None = None  # an ordered dtype's levels
    listed: bool = False  # only certain values are allowed
    nullable: bool = True


@dataclass
class Column:
    """A column of the frame, whether or not a fill can use it."""

    label: Hashable
    dtype: Any
    family: str | None
    kind: str = IGNORED
    ignored_as: SkipReason | None = None
    constraints: ColumnConstraints = field(default_factory=ColumnConstraints)
    # These two quote the column's values, so they go into warnings and never into the audit.
    parse_warning: str | None = None
    spelling_warning: str | None = None


@dataclass(kw_only=True)
class EncodedColumn(Column):
    """A column that has a row of the encoded values. If it is ignored, it is only a key."""

    codec: Codec
    possible: PossibleValues
    period: float | None = None  # of a circular column
    missing_codes: tuple[float, ...] = ()  # numbers that stand for "missing"
    continuous: bool = False  # whether the user asked for unrounded fills
    named_like_code: bool = False  # whether that alone kept it from being a quantity

    @property
    def has_levels(self) -> bool:
        return self.codec.n_levels > 0

    @property
    def is_nominal(self) -> bool:
        """Whether its values are only ever equal or different."""
        return self.kind in ("nominal", IGNORED)

    @property
    def is_unordered(self) -> bool:
        """Whether it is nominal and not boolean. A boolean can be averaged as 0 and 1."""
        return self.is_nominal and not self.measures

    @property
    def measures(self) -> str | None:
        """What its values measure, if they can be added and compared."""
        is_code = self.is_nominal and self.family != "bool"
        return None if is_code or self.period else self.codec.measures

    def without_values(self) -> Column:
        return Column(**{shared.name: getattr(self, shared.name) for shared in fields(Column)})

    def recordable(self, encoded: Array) -> Array:
        """Round values as the column is recorded, and keep them to its dtype and its sign.

        They may lie outside the observed range.
        """
        possible, codec = self.possible, self.codec
        if self.kind == "ordinal" and codec.measures:  # the codes between two ranks are numbers too
            rounded = codec.from_numbers(self._rounded_numbers(codec.to_numbers(encoded)))
        else:
            rounded = possible.rounding.round(encoded)
        return possible.within_limits(rounded)

    def _rounded_numbers(self, numbers: Array) -> Array:
        quantity = getattr(self.codec, "quantity", self.codec)
        return quantity.to_numbers(self.possible.recorded.round(quantity.from_numbers(numbers)))

    @property
    def step(self) -> float:
        """The step that its numbers are recorded in, or 0."""
        quantity = getattr(self.codec, "quantity", self.codec)
        return self.possible.recorded.step * abs(quantity.unit_number)

    def rounding_error(self, numbers: Array, *, rounded: bool = True) -> Array:
        """How far each number may be from the true one, as stored and perhaps `rounded`."""
        is_count = self.step == 1 and self.possible.n_distinct < MIN_DISTINCT_IF_ROUNDED
        return np.asarray(
            (self.step / 2 if rounded and not is_count else 0)
            + self.possible.recorded.error * np.abs(numbers)
        )
