"""Turns a target column into classes."""

from dataclasses import dataclass

import numpy as np

from ..kernels.jit import Array
from .kinds import MOST_CODES, Column

ROWS_PER_CLASS = 20


@dataclass
class Classes:
    """`marks` are encoded: the upper edges of the quartiles if `cut`, else a value per class."""

    marks: Array
    cut: bool

    @classmethod
    def learn(cls, column: Column, encoded: Array) -> "Classes":
        observed = encoded[~np.isnan(encoded)]
        distinct = np.unique(observed)
        too_many = len(distinct) > max(MOST_CODES, len(observed) / ROWS_PER_CLASS)
        if column.kind == "numeric" or (column.kind == "integer" and too_many):
            quartiles = np.quantile(observed, [0.25, 0.5, 0.75, 1], method="lower")
            return cls(np.unique(quartiles), cut=True)
        return cls(distinct, cut=False)

    def of(self, encoded: Array) -> Array:
        """Each row's class; -1 for a label that is missing or was not fitted."""
        place = np.searchsorted(self.marks, encoded).clip(max=len(self.marks) - 1)
        known = ~np.isnan(encoded) if self.cut else self.marks[place] == encoded
        return np.where(known, place, -1).astype(np.int32)
