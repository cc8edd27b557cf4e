"""What a model answers with."""

from dataclasses import dataclass, field, replace

import numpy as np

from .arrays import Array


@dataclass(frozen=True)
class HiddenCells:
    """Observed cells of one column that were hidden from a model, and what it made of them."""

    truth: Array
    guesses: Array
    doubts: Array
    units: Array  # equal for cells that were hidden as one key or run, whose errors are alike


@dataclass(frozen=True)
class Distribution:
    """How sure a model is of the gaps of one column, in some rows.

    A doubt is the model's own idea of a cell's error: its likely size for a quantity, and its
    chance for levels. Only the ratios of doubts count, since `tested` gives their scale.
    """

    column: int
    rows: Array
    doubts: Array
    tested: HiddenCells | None = None  # cells like these
    level_shares: Array | None = None  # [row, level]


@dataclass
class Predictions:
    """A prediction for each of a list of gaps."""

    value: Array  # the best guess, or NaN for no answer
    n_donors: Array
    donor: Array  # the row of the nearest donor, or -1
    prefilled: Array | None = None  # True where the value is only a pre-fill
    unbounded: Array | None = None  # True where it follows a trend, and may leave the fitted range
    from_context: Array | None = None  # the share of it that a row's group and time gave
    distributions: list[Distribution] = field(default_factory=list)
    traces: Array | None = None  # [round, column]: the mean of a chain's draws

    @classmethod
    def of(cls, values: Array) -> "Predictions":
        """Values that no donor gave."""
        return cls(values, np.zeros(len(values), np.int32), np.full(len(values), -1, np.int32))

    @classmethod
    def unanswered(cls, size: int) -> "Predictions":
        return cls.of(np.full(size, np.nan))

    def take(self, chosen: Array) -> "Predictions":
        """The predictions for some of the gaps, without the distributions."""
        return Predictions(
            self.value[chosen],
            self.n_donors[chosen],
            self.donor[chosen],
            None if self.prefilled is None else self.prefilled[chosen],
            None if self.unbounded is None else self.unbounded[chosen],
            None if self.from_context is None else self.from_context[chosen],
        )

    def distributions_by_column(self) -> dict[int, list[Distribution]]:
        by_column: dict[int, list[Distribution]] = {}
        for distribution in self.distributions:
            by_column.setdefault(distribution.column, []).append(distribution)
        return by_column

    def in_rows(self, chosen: Array) -> "Predictions":
        """Predictions made on `rows.select(chosen)`, with their rows numbered as in `rows`."""
        positions = np.flatnonzero(chosen)
        moved = [replace(part, rows=positions[part.rows]) for part in self.distributions]
        return replace(self, distributions=moved)

    def put(self, chosen: Array, other: "Predictions") -> None:
        """Replace the predictions for some of the gaps."""
        self.value[chosen] = other.value
        self.n_donors[chosen] = other.n_donors
        self.donor[chosen] = other.donor
        self.prefilled = self._with_flags(self.prefilled, chosen, other.prefilled)
        self.unbounded = self._with_flags(self.unbounded, chosen, other.unbounded)
        self.from_context = self._with_flags(self.from_context, chosen, other.from_context)
        self.distributions += other.distributions

    def _with_flags(self, flags: Array | None, chosen: Array, new: Array | None) -> Array | None:
        if new is not None:
            flags = np.zeros(len(self.value), new.dtype) if flags is None else flags
            flags[chosen] = new
        return flags
