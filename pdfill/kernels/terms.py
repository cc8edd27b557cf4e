"""The terms of a regression, for a block of rows: features, indicators and their products."""

import numpy as np

from ..arrays import Array
from .jit import kernel

MAX_FACTOR = np.float32(3.5)  # in standard deviations; a product of far values would rule the fit


@kernel
def write_terms(
    cells: Array,
    sources: Array,
    levels: Array,
    centres: Array,
    pairs: Array,
    rows: Array,
    block: Array,
) -> None:
    """Write `block[term, row]`: a constant, the features, and the products of `pairs` of terms.

    A feature is a row of `cells`, or if it has a level, an indicator less its centre.
    """
    for i in range(len(rows)):
        block[0, i] = 1.0
    for feature in range(len(sources)):
        source, term = cells[sources[feature]], block[1 + feature]
        level, centre = levels[feature], centres[feature]
        for i in range(len(rows)):
            term[i] = source[rows[i]]
        if level == level:
            for i in range(len(rows)):
                term[i] = 2.0 * ((term[i] == level) - centre)
    for pair in range(len(pairs)):
        first, second = block[pairs[pair, 0]], block[pairs[pair, 1]]
        term = block[1 + len(sources) + pair]
        for i in range(len(rows)):
            a = min(max(first[i], -MAX_FACTOR), MAX_FACTOR)
            term[i] = a * min(max(second[i], -MAX_FACTOR), MAX_FACTOR)


@kernel
def add_terms(block: Array, coefficients: Array, sums: Array) -> None:
    """Add each row's weighted terms in turn, so that equal rows get equal sums in any block."""
    for term in range(len(coefficients)):
        values, coefficient = block[term], coefficients[term]
        for i in range(len(sums)):
            sums[i] += coefficient * values[i]
