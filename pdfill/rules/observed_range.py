"""A fill lies between the least and the greatest value that its column was seen to take."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..arrays import Array
from ..columns.kinds import Column
from ..table import Table
from .base import Fills, Rule


@dataclass(frozen=True)
class ObservedRange(Rule):
    low: Array
    high: Array

    @classmethod
    def discover(cls, table: Table, columns: Sequence[Column]) -> list[Self]:
        return [cls(table.low, table.high)]

    def repair(self, values: Array, fills: Fills) -> None:
        for column, fill in fills.items():
            fill.values = np.minimum(np.maximum(fill.values, self.low[column]), self.high[column])
