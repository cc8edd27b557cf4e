"""Random numbers that depend on a row's seed and their purpose, and on no other row."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from ...arrays import Array, mixed_bits, row_hashes
from ...kernels.matching import write_uniforms


class Dice(NamedTuple):
    seeds: Array  # by row
    purpose: int = 0

    @classmethod
    def of_values(cls, values: Array, seed: int) -> Self:
        """Seed each row of `values[column, row]` from what it holds.

        Rows that are alike in every cell are also told apart by their turn. Otherwise a table of
        a few categories would get one draw for hundreds of rows.
        """
        hashes = row_hashes(values)
        if len(hashes) > 1:
            turns = pd.Series(hashes).groupby(hashes, sort=False).cumcount().to_numpy(np.uint64)
            hashes += mixed_bits(turns)
        return cls(hashes, seed % 2**62)

    def fork(self, number: int) -> "Dice":
        """Other dice for the same rows."""
        return Dice(self.seeds, (self.purpose * 1_000_003 + number + 1) % 2**62)

    def uniforms(self, rows: Array, n_each: int = 1) -> Array:
        """`[turn, row]`, strictly between 0 and 1."""
        found = np.empty((n_each, len(rows)))
        write_uniforms(self.seeds, rows, self.purpose, found)
        return found
