"""Turns a target column into classes."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from .column import CIRCULAR, EncodedColumn
from .kinds import MAX_CODES

ROWS_PER_CLASS = 20


@dataclass
class Classes:
    """The classes of a target: one for each of its values, or one for each quartile."""

    marks: Array  # encoded: each class's value, or the upper edge of its quartile
    cut: bool  # whether they are quartiles

    @classmethod
    def learn(cls, column: EncodedColumn, encoded: Array) -> "Classes":
        observed = encoded[~np.isnan(encoded)]
        distinct = np.unique(observed)
        too_many = len(distinct) > max(MAX_CODES, len(observed) / ROWS_PER_CLASS)
        if column.kind in ("numeric", CIRCULAR) or (column.kind == "integer" and too_many):
            quartiles = np.quantile(observed, [0.25, 0.5, 0.75, 1], method="lower")
            return cls(np.unique(quartiles), cut=True)
        return cls(distinct, cut=False)

    def of(self, encoded: Array) -> Array:
        """Each row's class; -1 where the target is missing, or is a value that was not fitted."""
        place = np.searchsorted(self.marks, encoded).clip(max=len(self.marks) - 1)
        known = ~np.isnan(encoded) if self.cut else self.marks[place] == encoded
        return np.where(known, place, -1).astype(np.int32)
