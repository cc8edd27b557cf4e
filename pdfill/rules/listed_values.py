"""Where a schema lists the values that a quantity may take, a fill is one that was observed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..arrays import Array
from ..columns.kinds import Column
from ..table import Table
from .base import Fills, Rule


@dataclass(frozen=True)
class ListedValues(Rule):
    column: int
    allowed: Array  # in ascending order

    @classmethod
    def discover(cls, table: Table, columns: Sequence[Column]) -> list[Self]:
        return [
            cls(position, column.allowed)
            for position, column in enumerate(columns)
            if column.allowed is not None
        ]

    def repair(self, values: Array, fills: Fills) -> None:
        if self.column in fills:
            fill = fills[self.column]
            midpoints = self.allowed[:-1] / 2 + self.allowed[1:] / 2
            fill.values = self.allowed[np.searchsorted(midpoints, fill.values)]
