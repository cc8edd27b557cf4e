"""Moves guesses onto all of a row's equations at once, by the least weighted change."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..arrays import Array
from ..kernels.work import one_blas_thread
from .base import Values
from .equation import Equation

MAX_ROUNDS = 12
MAX_FACTOR = 3.0  # by which a column under a logarithm may change in one round
SETTLED = 1e-7  # a step that is smaller, in the cell's own uncertainty, ends the rounds
CHUNK_CELLS = 2_000_000  # of the gradients


@one_blas_thread
def project(
    equations: Sequence[Equation],
    values: Values,
    doubts: Mapping[int, Array],
    ranges: Mapping[int, tuple[Array, Array]],
) -> None:
    """Change `values` in place, within `ranges`.

    `doubts` say how unsure each cell is: 0 for one that must not move, and 1 for a guess that is
    no better than its column's mean.
    """
    columns = {p: column for equation in equations for p, column in equation.columns.items()}
    terms = [term for equation in equations for term in equation.terms]
    scales = {term.column: term for term in sorted(terms, key=lambda term: term.logged)}
    numbers = np.array([column.codec.to_numbers(values[p]) for p, column in columns.items()])
    deviations, ends = np.empty(numbers.shape), np.empty((2, *numbers.shape))
    for place, (position, column) in enumerate(columns.items()):
        term = scales[position]  # under a logarithm, a guess is unsure in proportion to its size
        deviations[place] = doubts[position] * term.spread
        deviations[place] *= np.abs(numbers[place]) if term.logged else 1
        ends[:, place] = [column.codec.to_numbers(end) for end in ranges[position]]
    deviations[np.isnan(numbers)] = 0

    system = _System(equations, list(columns))
    moving, size = np.flatnonzero(deviations.any(axis=0)), CHUNK_CELLS // system.linear.size + 1
    for start in range(0, len(moving), size):
        rows = moving[start : start + size]
        low, high = np.sort(ends[:, :, rows], axis=0).transpose(0, 2, 1)
        numbers[:, rows] = system.solve(numbers[:, rows].T, deviations[:, rows].T, low, high).T
    for place, (position, column) in enumerate(columns.items()):
        moved = deviations[place] > 0
        values[position][moved] = column.codec.from_numbers(numbers[place, moved])


class _System:
    """Equations as matrices `[equation, column]`. Its arrays are `[row, column]`."""

    def __init__(self, equations: Sequence[Equation], positions: list[int]) -> None:
        self.linear, self.logged = np.zeros((2, len(equations), len(positions)))
        self.constants = np.array([equation.constant for equation in equations])
        for row, equation in enumerate(equations):
            for term in equation.terms:
                matrix = self.logged if term.logged else self.linear
                matrix[row, positions.index(term.column)] = term.coefficient

    def solve(self, numbers: Array, deviations: Array, low: Array, high: Array) -> Array:
        """Newton's method. A cell that reaches an end of its range stays there."""
        numbers, deviations, rows = numbers.copy(), deviations.copy(), np.arange(len(numbers))
        under_log = self.logged.any(axis=0)
        for _ in range(MAX_ROUNDS):
            before = numbers[rows]
            step = self._step(before, deviations[rows])
            with np.errstate(divide="ignore", invalid="ignore"):
                factors = np.where(under_log & (before != 0), step / before, 0)
            excess = np.fmax(factors / (MAX_FACTOR - 1), factors / (1 / MAX_FACTOR - 1))
            after = before + step / np.fmax.reduce(excess, axis=1, initial=1)[:, None]
            inside = np.where(deviations[rows] > 0, after.clip(low[rows], high[rows]), before)
            is_moving = (np.abs(step) > SETTLED * deviations[rows]).any(axis=1)
            numbers[rows] = inside
            deviations[rows] *= inside == after
            rows = rows[is_moving]
            if not len(rows):
                break
        return numbers

    def _step(self, numbers: Array, deviations: Array) -> Array:
        """The least change that meets the equations, to first order."""
        is_gap, is_zero = np.isnan(numbers), numbers == 0
        known = np.where(is_gap, 0, numbers)
        divisors = np.where(is_gap | is_zero, 1, numbers)
        residuals = np.einsum("rc,ec->re", known, self.linear) - self.constants
        residuals += np.einsum("rc,ec->re", np.log(np.abs(divisors)), self.logged)
        gradients = (self.linear + self.logged / divisors[:, None, :]) * deviations[:, None, :]
        lengths = np.sqrt((gradients**2).sum(axis=2))
        is_idle = (is_gap @ (self.linear != 0).T) | ((is_gap | is_zero) @ (self.logged != 0).T)
        lengths[is_idle | (lengths == 0)] = np.inf
        gradients /= lengths[:, :, None]
        # Equations that share their only guesses are met on average.
        normal = gradients @ gradients.transpose(0, 2, 1) + 1e-9 * np.eye(len(self.constants))
        multipliers = np.linalg.solve(normal, -(residuals / lengths)[:, :, None])
        return np.asarray((gradients * multipliers).sum(axis=1) * deviations)
