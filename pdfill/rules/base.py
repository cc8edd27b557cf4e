"""What every kind of rule can do: be discovered, deduce values, and repair fills."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from ..arrays import Array
from ..columns.kinds import Column
from ..predictions import Distribution
from ..table import Table


@dataclass
class ColumnFills:
    """Encoded values for the gaps of one column, in some rows."""

    rows: Array
    values: Array
    distributions: list[Distribution] = field(default_factory=list)  # if the model gave any


Fills = dict[int, ColumnFills]  # by the column's position in the table


class Rule(ABC):
    """A law that the fitted rows keep. `values` are the rows being filled, as `[column, row]`."""

    @classmethod
    @abstractmethod
    def discover(cls, table: Table, columns: Sequence[Column]) -> list[Self]:
        """The rules of this kind that hold in the table."""

    def deduce(self, values: Array) -> Fills:
        """The values that follow from the rule. In a gap, they then count as observed."""
        return {}

    def repair(self, values: Array, fills: Fills) -> None:  # noqa: B027  (a rule may only deduce)
        """Change the values in `fills` as little as it takes for the rule to hold."""
