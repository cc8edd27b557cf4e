"""Random numbers that depend on a row's seed and their purpose, and on no other row."""

from typing import NamedTuple, Self

import numpy as np

from ...arrays import Array
from ...kernels.matching import write_uniforms


class Dice(NamedTuple):
    seeds: Array  # by row
    purpose: int = 0

    @classmethod
    def of(cls, n_rows: int, random: np.random.Generator) -> Self:
        return cls(random.integers(2**64, size=n_rows, dtype=np.uint64))

    def fork(self, number: int) -> "Dice":
        """Other dice for the same rows."""
        return Dice(self.seeds, (self.purpose * 1_000_003 + number + 1) % 2**62)

    def uniforms(self, rows: Array, n_each: int = 1) -> Array:
        """`[turn, row]`, strictly between 0 and 1."""
        found = np.empty((n_each, len(rows)))
        write_uniforms(self.seeds, rows, self.purpose, found)
        return found
