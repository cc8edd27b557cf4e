"""Forward selection, to find the few columns of which another is an exact linear function.

Each fit is on the rows that have the columns chosen so far, so no row need be complete.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from .jit import helper, kernel, summing_helper
from .work import in_chunks

MIN_GAIN = 7.0  # of a further term: the squared t statistic of its coefficient
MIN_SPARE_ROWS = 5  # beyond one for each term
ROUNDING_MARGIN = 2.0  # on the variance that rounding explains
MAX_UNEXPLAINED = 0.02  # share of the variance, in a law that holds only up to rounding
MIN_SHARE_OF_ROUNDING = 0.25  # a column that explains so much shows that it was no rounding
EXACT = 1e-11  # share of the variance
OUTLYING = 16.0  # a squared residual of so many variances may be an exception
MAX_TRIMMED_SHARE = 0.02


class Workspace(NamedTuple):
    rows: Array  # 1 for the rows in use, else 0
    residual: Array
    rest: Array  # [column, row]: what the terms so far leave of each column; 0 in its gaps
    basis: Array  # [term, row]: the terms, made orthonormal over the rows in use
    triangle: Array  # [term, term or target]: their coordinates in that basis
    coefficients: Array


@summing_helper
def _dot(first: Array, second: Array) -> float:
    total = 0.0
    for row in range(len(first)):
        total += first[row] * second[row]
    return total


@summing_helper
def _weighted_dot(first: Array, second: Array, weights: Array) -> float:
    total = 0.0
    for row in range(len(first)):
        total += first[row] * second[row] * weights[row]
    return total


@helper
def _orthogonalise(cells: Array, term: int, space: Workspace, result: Array) -> float:
    """Take the mean and the first `term` terms out of `cells`, and give the sum of squares left."""
    mean = _dot(cells, space.rows) / _dot(space.rows, space.rows)
    for row in range(len(cells)):
        result[row] = (cells[row] - mean) * space.rows[row]
    for earlier in range(term):
        along = space.triangle[earlier, term] = _dot(result, space.basis[earlier])
        for row in range(len(cells)):
            result[row] -= along * space.basis[earlier, row]
    return _dot(result, result)


@helper
def _fit(values: Array, target: int, terms: Array, n_terms: int, space: Workspace) -> float:
    """Regress the target on the terms, and give the sum of the squared residuals."""
    for term in range(n_terms):
        length = np.sqrt(_orthogonalise(values[terms[term]], term, space, space.basis[term]))
        space.triangle[term, term] = length = length if length > 1e-7 else np.inf
        for row in range(values.shape[1]):
            space.basis[term, row] /= length
    squares = _orthogonalise(values[target], n_terms, space, space.residual)
    for term in range(n_terms - 1, -1, -1):
        along = space.triangle[term, n_terms]
        for later in range(term + 1, n_terms):
            along -= space.triangle[term, later] * space.coefficients[later]
        space.coefficients[term] = along / space.triangle[term, term]
    return squares


@helper
def _best_term(present: Array, n_terms: int, squares: float, space: Workspace) -> tuple[int, float]:
    """The column that explains most of the residual, and what share; -1 if none clearly does."""
    best, best_share = -1, 0.0
    for column in range(len(present)):
        rest, has = space.rest[column], present[column]
        n_rows = _dot(has, space.rows)
        if n_rows < n_terms + MIN_SPARE_ROWS + 2:
            continue
        if n_terms:
            last = space.basis[n_terms - 1]
            along = _dot(rest, last) / (_weighted_dot(last, last, has) + 1e-12)
            for row in range(len(rest)):
                rest[row] -= along * last[row] * has[row]
        mean = _dot(rest, space.rows) / n_rows
        spread = _weighted_dot(rest, rest, space.rows) - n_rows * mean**2
        product = _dot(rest, space.residual) - mean * _dot(has, space.residual)
        there = max(_weighted_dot(space.residual, space.residual, has), 1e-3 * squares)
        share = product**2 / (spread * there) if spread > 1e-13 * n_rows else 0.0
        if share > best_share and share * (n_rows - n_terms) > MIN_GAIN * (1 - share):
            best, best_share = column, share
    return best, best_share


@helper
def _explain(
    values: Array, present: Array, noise: Array, target: int, terms: Array, space: Workspace
) -> int:
    """List the terms that give the target, and count them; 0 if none do."""
    for row in range(values.shape[1]):
        space.rows[row] = present[target, row]
        for column in range(len(values)):
            space.rest[column, row] = values[column, row] if column != target else 0.0
    n_terms, n_trimmed = int(np.intp(0)), 0  # the cast saves compiling the helpers for a literal 0
    while True:
        n_rows = _dot(space.rows, space.rows)
        if n_rows <= n_terms + MIN_SPARE_ROWS:
            return 0
        squares = _fit(values, target, terms, n_terms, space)
        variance, rounding = squares / (n_rows - n_terms - 1), noise[target]
        for term in range(n_terms):
            rounding += space.coefficients[term] ** 2 * noise[terms[term]]
        if variance <= EXACT:
            return n_terms
        best, share = _best_term(present, n_terms, squares, space)
        is_rounding = variance <= min(ROUNDING_MARGIN * rounding, MAX_UNEXPLAINED)
        if is_rounding and (share < MIN_SHARE_OF_ROUNDING or n_terms == len(terms)):
            return n_terms
        if best >= 0 and n_terms < len(terms):
            terms[n_terms] = best
            n_terms += 1
            for row in range(values.shape[1]):
                space.rows[row] *= present[best, row]
                space.rest[best, row] = 0.0
            continue
        before = n_trimmed
        for row in range(values.shape[1]):
            if space.residual[row] ** 2 > OUTLYING * variance:
                space.rows[row] = 0.0
                n_trimmed += 1
        if n_trimmed == before or n_trimmed > 1 + MAX_TRIMMED_SHARE * n_rows:
            return 0


@kernel
def _explain_each(
    values: Array, present: Array, noise: Array, first: int, terms: Array, space: Workspace
) -> None:
    for i in range(len(terms)):
        n_terms = _explain(values, present, noise, first + i, terms[i], space)
        terms[i, n_terms:] = -1


def explain_each(values: Array, noise: Array, max_terms: int) -> Array:
    """`[column, term]`: the columns that give each column, and then -1.

    `values` are standardised, and `noise` is the variance that rounding gives each column.
    """
    n_columns, n_rows = values.shape
    present = (~np.isnan(values)).astype(np.float64)
    known, terms = np.where(np.isnan(values), 0, values), np.empty((n_columns, max_terms), np.intp)

    def task(start: int, stop: int) -> None:
        space = Workspace(
            np.empty(n_rows),
            np.empty(n_rows),
            np.empty(values.shape),
            np.empty((max_terms, n_rows)),
            np.empty((max_terms, max_terms + 1)),
            np.empty(max_terms),
        )
        _explain_each(known, present, noise, start, terms[start:stop], space)

    in_chunks("finding rules", task, n_columns, 10 * values.size)
    return terms
