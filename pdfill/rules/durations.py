"""One time follows another closely, as a discharge follows its admission.

Methods then see the time between the two, which stays the same for rows beyond the fitted dates.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ..arrays import Array
from ..columns.codecs import DURATION, MOMENT, NUMBER
from .base import MAX_EXCEPTION_SHARE, Rule, Values
from .evidence import Evidence

MIN_ROWS = 10
MAX_SPREAD = 1.05  # of the time between, over that of the later time
MAX_SPREAD_IN_ANY_ORDER = 0.5  # the same, where either may come first
ROUNDING = 1e-10  # in days


@dataclass(frozen=True, eq=False)
class Duration(Rule):
    kind = "order"
    start: int
    end: int
    shortest: float  # in days
    longest: float
    usual: float

    @classmethod
    def discover(cls, evidence: Evidence) -> Iterator[Self]:
        """For each time, the earlier one that it follows most closely. Earlier ones come first."""
        times = [
            position
            for position in evidence.numbers
            if evidence.columns[position].measures not in (NUMBER, DURATION)
            and not evidence.columns[position].has_levels
            and not np.isnan(evidence.numbers[position]).all()
        ]
        times.sort(key=lambda position: float(np.nanmean(evidence.numbers[position])))
        for place, end in enumerate(times):
            spreads = {start: _relative_spread(evidence, start, end) for start in times[:place]}
            start = min(spreads, key=spreads.__getitem__, default=None)
            if start is not None and spreads[start] < np.inf:
                yield cls._between(evidence, start, end)

    @classmethod
    def _between(cls, evidence: Evidence, start: int, end: int) -> Self:
        columns = evidence.pick(start, end)
        days = cls(columns, start, end, 0, 0, 0).days(evidence.values)
        is_outlier = [c.possible.is_outlier(evidence.values[p]) for p, c in columns.items()]
        days = days[~(np.isnan(days) | is_outlier[0] | is_outlier[1])]
        if np.mean(days < 0) <= MAX_EXCEPTION_SHARE:
            days = days[days >= 0]
        return cls(columns, start, end, days.min(), days.max(), float(np.median(days)))

    def days(self, values: Values) -> Array:
        return np.asarray(self.numbers(self.end, values) - self.numbers(self.start, values))

    def text(self) -> str:
        verb = "follows" if self.shortest >= 0 else "lies near"
        return f"{self.name(self.end)} {verb} {self.name(self.start)}"

    def example(self) -> str:
        if self.columns[self.end].measures != MOMENT:
            return f", by {self.shortest:g} to {self.longest:g} periods"
        if self.longest - self.shortest >= 2:
            return f", by {self.shortest:.3g} to {self.longest:.4g} days"
        low, high = (pd.Timedelta(days=d).round("s") for d in (self.shortest, self.longest))
        return f", by {low} to {high}"

    def broken(self, values: Values) -> Array:
        days = self.days(values)
        is_reversed = (days < 0) & (self.shortest >= 0)
        return is_reversed | (days < self.shortest - ROUNDING) | (days > self.longest + ROUNDING)

    def bounds(self, column: int, values: Values, guess: Array) -> tuple[Array, Array]:
        codec = self.columns[column].codec
        if column == self.end:
            start = self.numbers(self.start, values)
            low, high = start + self.shortest, start + self.longest
        else:
            end = self.numbers(self.end, values)
            low, high = end - self.longest, end - self.shortest
        return codec.from_numbers(low), codec.from_numbers(high)


def _relative_spread(evidence: Evidence, start: int, end: int) -> float:
    """The standard deviation of `end - start`, divided by that of `end`.

    It is infinite if `end` does not follow `start` closely enough for a rule.
    """
    days = evidence.numbers[end] - evidence.numbers[start]
    ends, days = evidence.numbers[end][~np.isnan(days)], days[~np.isnan(days)]
    is_comparable = evidence.columns[start].measures == evidence.columns[end].measures
    if not is_comparable or len(days) < MIN_ROWS or not ends.std():
        return np.inf
    is_ordered = np.mean(days < 0) <= MAX_EXCEPTION_SHARE
    spread = float(days.std() / ends.std())
    return spread if spread <= (MAX_SPREAD if is_ordered else MAX_SPREAD_IN_ANY_ORDER) else np.inf
