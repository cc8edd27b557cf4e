"""What one fill did, as counts that add up over the partitions of a table."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..arrays import Array
from ..reasons import Reason
from .provenance import SOURCE_NAMES, Source


@dataclass(frozen=True)
class ColumnCounts:
    """What became of one column's gaps."""

    label: Hashable
    kind: str
    filled: int
    fallback: int
    left: int
    reasons: tuple[Reason, ...]  # why gaps were not filled; without gaps, why it was ignored
    error: float | None  # on hidden cells, if the method measures it

    @classmethod
    def of(
        cls,
        label: Hashable,
        kind: str,
        sources: Array,
        reasons: Iterable[Reason],
        error: float | None,
    ) -> Self:
        """From the source of each gap."""
        n_by_source = np.bincount(sources, minlength=len(SOURCE_NAMES)).tolist()
        fallback, left = n_by_source[Source.FALLBACK], n_by_source[Source.LEFT]
        filled = len(sources) - fallback - left
        return cls(label, kind, filled, fallback, left, tuple(reasons), error)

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
        )


@dataclass(frozen=True)
class FillCounts:
    n_rows: int
    columns: list[ColumnCounts]

    def __add__(self, other: "FillCounts") -> "FillCounts":
        """The counts of one fill over the rows of both."""
        columns = [a + b for a, b in zip(self.columns, other.columns, strict=True)]
        return FillCounts(self.n_rows + other.n_rows, columns)
