"""A column is never observed in some region, so a row that has it lies outside that region.

A worker whose age is missing is then not given that of a toddler.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..arrays import Array
from ..columns.regions import MAX_OBSERVED_SHARE, Region
from .base import Rule, Values
from .evidence import Evidence

MAX_LEVELS_SHOWN = 5


@dataclass(frozen=True, eq=False)
class Blank(Rule):
    kind = "combination"
    max_exception_share = MAX_OBSERVED_SHARE
    blank: int
    region: Region

    @classmethod
    def discover(cls, evidence: Evidence) -> Iterator[Self]:
        for column, regions in evidence.regions.items():
            for region in regions:
                yield cls(evidence.pick(region.driver, column), column, region)

    def text(self) -> str:
        return (
            f"{self.name(self.blank)} is blank for some values of {self.name(self.region.driver)}"
        )

    def example(self) -> str:
        region, driver = self.region, self.region.driver
        if region.levels:
            shown = [self.shown(driver, level) for level in region.levels[:MAX_LEVELS_SHOWN]]
            return f": {', '.join(shown)}{' and others' if len(shown) < len(region.levels) else ''}"
        if np.isfinite(region.below):
            return f": those below {self.shown(driver, region.below)}"
        return f": those above {self.shown(driver, region.above)}"

    def tested(self, values: Values) -> Array:
        return np.asarray(~np.isnan(values[self.region.driver]))

    def broken(self, values: Values) -> Array:
        return self.region.holds(values[self.region.driver]) & ~np.isnan(values[self.blank])

    def exempts(self, known: Values) -> Array:
        return self.tested(known)  # only a fill of the driver can keep it

    def bounds(self, column: int, values: Values, guess: Array) -> tuple[Array, Array] | None:
        if column == self.blank:
            return None
        if_observed = np.where(np.isnan(values[self.blank]), np.nan, 0)
        return if_observed + self.region.below, if_observed + self.region.above
