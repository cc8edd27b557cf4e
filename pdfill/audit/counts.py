"""What one fill did, as counts that add up over the partitions of a table."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field, replace

from ..columns.column import CIRCULAR
from ..reasons import Reason
from .drift import BatchCounts
from .loss import Loss


def has_levels(kind: str) -> bool:
    """Whether a column's fills are right or wrong, rather than near or far."""
    return kind not in ("numeric", "integer", CIRCULAR)


@dataclass
class ColumnCounts:
    """What became of one column's gaps."""

    label: Hashable
    kind: str
    filled: int = 0
    fallback: int = 0
    left: int = 0
    reasons: tuple[Reason, ...] = ()  # why gaps were not filled; without gaps, why it was ignored
    loss: Loss | None = None  # if the method measures it
    batch: BatchCounts | None = None  # of new rows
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
            loss=self.loss + other.loss if self.loss and other.loss else self.loss or other.loss,
            batch=self.batch and other.batch and self.batch + other.batch,
        )


@dataclass(frozen=True)
class FillCounts:
    n_rows: int
    columns: list[ColumnCounts]
    # Cells, by a rule's number.
    deduced: Counter[int] = field(default_factory=Counter)
    repaired: Counter[int] = field(default_factory=Counter)
    min_rows_for_error: int = 0

    def __add__(self, other: "FillCounts") -> "FillCounts":
        """The counts of one fill over the rows of both."""
        columns = [a + b for a, b in zip(self.columns, other.columns, strict=True)]
        return replace(
            self,
            n_rows=self.n_rows + other.n_rows,
            columns=columns,
            deduced=self.deduced + other.deduced,
            repaired=self.repaired + other.repaired,
        )
