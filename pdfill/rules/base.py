"""What every kind of rule can do."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self

import numpy as np

from ..arrays import Array
from ..columns.column import EncodedColumn

if TYPE_CHECKING:
    from .evidence import Evidence

MAX_EXCEPTION_SHARE = 0.005


def allowed_exceptions(n_rows: float, share: float = MAX_EXCEPTION_SHARE) -> float:
    """How many rows may break a rule: a share of them, plus one standard deviation.

    The margin keeps a rule with just that share from being lost when some cells are missing.
    """
    expected = share * n_rows
    return expected + expected**0.5 if expected >= 1 else 0


class Values(Protocol):
    """Encoded cells, as an array for each column's position. NaN is a cell that is not known."""

    def __getitem__(self, column: int, /) -> Any: ...


class Subset(dict[int, Array]):
    """Some rows of other values. A column is copied when it is first read."""

    def __init__(self, source: Values, rows: Array) -> None:
        self.source, self.rows = source, rows

    def __missing__(self, column: int) -> Array:
        self[column] = self.source[column].take(self.rows)
        return self[column]


@dataclass(frozen=True, eq=False)
class Rule(ABC):
    """A law that the fitted rows keep. It needs only `discover`, `broken` and `text`.

    The other methods help the repair to the nearest row that keeps it.
    """

    kind: ClassVar[str]
    is_exact: ClassVar[bool] = False  # whether it leaves a cell one value; such a rule prevails
    max_exception_share: ClassVar[float] = MAX_EXCEPTION_SHARE
    columns: dict[int, EncodedColumn]  # by position

    @classmethod
    @abstractmethod
    def discover(cls, evidence: "Evidence") -> Iterable[Self]:
        """The rules of this kind that hold, and not by chance."""

    @abstractmethod
    def broken(self, values: Values) -> Array:
        """A mask of the rows that break the rule. A row that lacks one of its cells does not."""

    @abstractmethod
    def text(self) -> str:
        """The rule in plain words. They reach files, so they quote no cell."""

    def badly_broken(self, values: Values) -> Array:
        """A mask of the rows that break the rule by more than rounding could explain."""
        return self.broken(values)

    def example(self) -> str:
        """What to add to `text` in memory, where values may be quoted."""
        return ""

    def tested(self, values: Values) -> Array:
        """A mask of the rows that could have broken the rule."""
        return np.asarray(~np.any([np.isnan(values[column]) for column in self.columns], axis=0))

    def tally(self, fitted: Values) -> tuple[int, int]:
        """Count the fitted rows that could have broken the rule, and those that do."""
        return int(self.tested(fitted).sum()), int(self.broken(fitted).sum())

    def narrow_possible_values(self) -> None:  # noqa: B027
        """Change its columns' possible values, once the rule is known to hold."""

    def exempts(self, known: Values) -> Array:
        """A mask of the rows whose fills need not keep the rule."""
        return self.broken(known)

    @property
    def deducible(self) -> tuple[int, ...]:
        """The columns that `deduce` may know."""
        return ()

    @property
    def is_approximate(self) -> bool:
        """Whether what it deduces may be off by a rounding error."""
        return False

    def deduce(self, column: int, values: Values) -> Array:
        """What follows for a column that the rows lack, and NaN where nothing does."""
        raise NotImplementedError

    def bounds(self, column: int, values: Values, guess: Array) -> tuple[Array, Array] | None:
        """The least and greatest value that the rule allows; NaN where it sets none."""
        return None

    def suggest(self, column: int, values: Values, guess: Array) -> Array | None:
        """`[row, rank]`: values that may keep the rule, the likeliest first."""
        return None

    def repair(self, values: Values, guessed: Mapping[int, Array]) -> None:  # noqa: B027
        """Change the guesses in place, before they are settled one column at a time."""

    def numbers(self, column: int, values: Values) -> Array:
        return self.columns[column].codec.to_numbers(values[column])

    def name(self, column: int) -> str:
        return repr(self.columns[column].label)

    def shown(self, column: int, encoded: float) -> str:
        """One value of a column, as a user would write it."""
        value = self.columns[column].codec.decode(np.array([encoded])).tolist()[0]
        if isinstance(value, float):
            return f"{value:g}"
        return repr(value) if isinstance(value, str) else str(value)
