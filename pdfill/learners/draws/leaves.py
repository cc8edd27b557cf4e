"""Sorts rows into leaves, within which a regression's residuals are alike."""

from typing import NamedTuple, Self

import numpy as np

from ...arrays import Array
from ...kernels.residual_tree import MIN_LEAF_ROWS, N_BINS, find_leaves, grow_tree
from .terms import Terms

MIN_GAIN = 12.0  # of a split, in variances of a residual
MAX_FEATURES = 24


class Leaves(NamedTuple):
    """A tree over a regression's prediction and its best features. A leaf goes by its node."""

    terms: Terms
    nodes: Array = np.full((1, 5), -1, np.int32)

    @classmethod
    def grow(cls, terms: Terms, block: Array, predictions: Array, outcomes: Array) -> Self:
        """`block` holds the terms in some rows. Its constant is replaced by the predictions."""
        terms, n_rows = terms.take(slice(MAX_FEATURES)), len(predictions)
        size, block[0] = terms.n_linear, predictions
        nodes = np.empty((1 + 2 * (n_rows // MIN_LEAF_ROWS), 5), np.int32)
        rows = np.arange(n_rows, dtype=np.uint32)
        bins, counts = np.empty((n_rows, size), np.uint8), np.empty((size, N_BINS, 3))
        n_nodes = grow_tree(block[:size], outcomes, MIN_GAIN, rows, bins, counts, nodes)
        return cls(terms, nodes[:n_nodes].copy())

    def find(self, cells: Array, rows: Array, predictions: Array) -> Array:
        leaves = np.zeros(len(rows), np.int32)

        def route(block: Array, part: slice) -> None:
            block[0] = predictions[part]
            find_leaves(block, self.nodes, leaves[part])

        if len(self.nodes) > 1:
            self.terms.map_blocks(cells, rows, route)
        return leaves
