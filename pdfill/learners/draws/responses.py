"""Columns that respond to a quantity along a curve, or to its product with another.

If y follows the square of x, then x given y has two peaks, which no regression of x can give. So x
is drawn without y, several times, and one draw is kept by how well it explains y.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ...arrays import Array
from ...kernels.terms import MAX_FACTOR
from .fitting import Effort, Known
from .regression import Posterior, fit_linear, sample_of
from .terms import Terms

N_CANDIDATES = 16
MAX_DEGREES = 100.0


class Response(NamedTuple):
    column: int
    terms: Terms  # of its regression


@dataclass(frozen=True)
class Likelihood:
    """A response's regression, with residuals that follow Student's t."""

    column: int
    posterior: Posterior
    next_terms: Terms
    degrees: float

    @classmethod
    def fit(cls, response: Response, cells: Array, rows: Array, effort: Effort) -> Self:
        terms, known = response.terms, Known(rows, cells[response.column, rows])
        posterior, sample = (
            fit_linear(terms, cells, *known, effort.random),
            sample_of(len(rows), effort.random),
        )
        block = terms.block(cells, rows[sample])
        residuals = known.outcomes[sample] - posterior.mode @ block[:-1]
        if effort.seeks_pairs:
            terms = posterior.next_terms(block, residuals, len(rows))
        excess = np.mean(residuals**4) / (np.mean(residuals**2) ** 2 + 1e-30) - 3
        return cls(response.column, posterior, terms, 4 + 6 / max(excess, 6 / MAX_DEGREES))

    def log_weights(self, cells: Array, column: int, rows: Array, candidates: Array) -> Array:
        """How well each of `candidates[turn, row]` for a column explains the response."""
        own, places = cells.take(rows, axis=1), np.arange(len(rows), dtype=np.int32)
        at = []  # the regression is a parabola in the column, which three points give
        for value in (-1, 0, 1):
            own[column] = value
            at.append(self.posterior.terms.predict(own, places, self.posterior.drawn))
        slope, bend = (at[2] - at[0]) / 2, (at[2] + at[0]) / 2 - at[1]
        expected = at[1] + slope * candidates + bend * np.minimum(candidates**2, MAX_FACTOR**2)
        squares = (own[self.column] - expected) ** 2 / self.posterior.noise
        return np.asarray(-(self.degrees + 1) / 2 * np.log1p(squares / (self.degrees - 2)))


def choose(candidates: Array, log_weights: Array, uniforms: Array) -> Array:
    """One of `candidates[turn, row]` for each row, by its weight."""
    running = np.exp(log_weights - log_weights.max(axis=0)).cumsum(axis=0)
    turns = np.count_nonzero(running < uniforms * running[-1], axis=0)
    return np.asarray(candidates[turns, np.arange(len(turns))])
