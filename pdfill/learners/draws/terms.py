"""The terms of one regression, which are read from a chain's cells a block of rows at a time."""

from collections.abc import Callable
from typing import NamedTuple, Self, TypeVar

import numpy as np

from ...arrays import Array
from ...kernels.terms import add_terms, write_terms
from ...kernels.work import in_chunks

Result = TypeVar("Result")

BLOCK_ROWS = 2048  # so that a block stays in the processor's cache
NO_PAIRS = np.empty((0, 2), np.int32)


class Terms(NamedTuple):
    """A constant, some features, and some products of two features, in that order."""

    sources: Array  # by feature: its row of the cells
    levels: Array  # the level that it indicates, or NaN for a quantity
    centres: Array  # that level's share
    pairs: Array = NO_PAIRS  # of terms, among which the first feature is number 1

    @classmethod
    def of_quantities(cls, sources: list[int]) -> Self:
        size = len(sources)
        return cls(np.array(sources, np.int32), np.full(size, np.nan), np.zeros(size))

    @property
    def n_linear(self) -> int:
        return 1 + len(self.sources)

    @property
    def size(self) -> int:
        return 1 + len(self.sources) + len(self.pairs)

    def take(self, features: Array | slice) -> "Terms":
        """Some of the features, without any products."""
        return Terms(self.sources[features], self.levels[features], self.centres[features])

    def without(self, source: int) -> "Terms":
        """The terms that do not read one row of the cells."""
        is_kept = np.append(True, self.sources != source)
        pairs = (np.cumsum(is_kept) - 1)[self.pairs[is_kept[self.pairs].all(axis=1)]]
        return self.take(is_kept[1:]).with_pairs(pairs.astype(np.int32))

    def followed_by(self, other: "Terms") -> "Terms":
        """The features of both, without any products."""
        return Terms(*(np.concatenate(both) for both in zip(self[:3], other[:3], strict=True)))

    def with_pairs(self, pairs: Array) -> "Terms":
        return Terms(self.sources, self.levels, self.centres, pairs)

    def block(self, cells: Array, rows: Array) -> Array:
        """`[term, row]`, with a spare last row for an outcome."""
        block = np.empty((self.size + 1, len(rows)))
        write_terms(cells, *self, rows, block)
        return block

    def map_blocks(
        self, cells: Array, rows: Array, function: Callable[[Array, slice], Result]
    ) -> list[Result]:
        """Call `function` with each block of the rows, and the slice of them that it holds."""
        if len(rows) <= BLOCK_ROWS:
            return [function(self.block(cells, rows), slice(None))]
        parts = [slice(start, start + BLOCK_ROWS) for start in range(0, len(rows), BLOCK_ROWS)]

        def task(start: int, stop: int) -> list[Result]:
            return [function(self.block(cells, rows[part]), part) for part in parts[start:stop]]

        chunks = in_chunks(None, task, len(parts), 2 * BLOCK_ROWS * self.size)
        return [result for chunk in chunks for result in chunk]

    def predict(self, cells: Array, rows: Array, coefficients: Array) -> Array:
        sums = np.zeros(len(rows))
        self.map_blocks(cells, rows, lambda block, part: add_terms(block, coefficients, sums[part]))
        return sums
