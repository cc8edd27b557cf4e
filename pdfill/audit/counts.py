"""What one fill did, as counts that add up over the partitions of a table."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field, replace

from ..reasons import Reason


@dataclass
class ColumnCounts:
    """What became of one column's gaps."""

    label: Hashable
    kind: str
    filled: int = 0
    fallback: int = 0
    left: int = 0
    reasons: tuple[Reason, ...] = ()  # why gaps were not filled; without gaps, why it was ignored
    error: float | None = None  # on hidden cells, if the method measures it
    findings: tuple[str, ...] = ()

    @property
    def missing(self) -> int:
        return self.filled + self.fallback + self.left

    def __add__(self, other: "ColumnCounts") -> "ColumnCounts":
        with_gaps = [counts for counts in (self, other) if counts.missing] or [self]
        return replace(
            self,
            filled=self.filled + other.filled,
            fallback=self.fallback + other.fallback,
            left=self.left + other.left,
            reasons=tuple(dict.fromkeys(r for counts in with_gaps for r in counts.reasons)),
            findings=tuple(dict.fromkeys(self.findings + other.findings)),
        )


@dataclass(frozen=True)
class FillCounts:
    n_rows: int
    columns: list[ColumnCounts]
    # Cells, by a rule's number.
    deduced: Counter[int] = field(default_factory=Counter)
    repaired: Counter[int] = field(default_factory=Counter)

    def __add__(self, other: "FillCounts") -> "FillCounts":
        """The counts of one fill over the rows of both."""
        columns = [a + b for a, b in zip(self.columns, other.columns, strict=True)]
        return FillCounts(
            self.n_rows + other.n_rows,
            columns,
            self.deduced + other.deduced,
            self.repaired + other.repaired,
        )
