"""How a quantity's residuals hang together within groups and over time."""

from typing import NamedTuple, Self

import numpy as np

from ...arrays import Array
from ...kernels.drift import Shape, expect_in_turn, look_ahead, whiten
from .neighbours import Line, Neighbours

SAMPLE_ROWS = 3000
N_STRETCHES = 8
N_FIRST_PROPOSALS, N_PROPOSALS = 100, 24
PROPOSAL_SIZES = (2.0, 0.7, 0.2)
# The parameters: the logarithms of the level's, the slope's and the drift's variance, over that of
# the noise; that of the drift's memory in steps; and the level's correlation with the slope.
PRIOR_MEANS = np.array([-1.0, -3.0, -1.0, 1.0, 0.0])
PRIOR_SPREADS = np.array([3.0, 3.0, 4.0, 2.5, 1.0])
MAX_LOGARITHM = 12.0
# The same variances, in those of the column. A few groups alone would allow them any size.
LIKELY_VARIANCES = np.array([0.5, 0.25, 4.0])


class Drift(NamedTuple):
    parameters: Array
    is_present: Array  # of the level, the slope and the drift
    step: float
    times: tuple[float, float]  # their mean and deviation

    @classmethod
    def unknown(cls, panel: Neighbours) -> Self:
        has_groups, has_order = panel.places.has_groups, panel.places.times is not None
        is_present = np.array([has_groups, has_groups and has_order, has_order])
        return cls(PRIOR_MEANS, is_present, panel.step, panel.time_scale())

    @property
    def variances(self) -> Array:
        return np.asarray(np.exp(self.parameters[:3]) * self.is_present)

    @property
    def shape(self) -> Shape:
        prior, variances = np.zeros((4, 3)), self.variances
        np.fill_diagonal(prior[1:], variances)
        prior[1, 1] = prior[2, 0] = np.tanh(self.parameters[4]) * np.sqrt(variances[:2].prod())
        return Shape(prior, float(np.exp(self.parameters[3]) * self.step), *self.times)

    def whiten(self, line: Line, block: Array) -> float:
        state, steps = np.empty((4, 3)), np.empty((len(line.rows), 7))
        return whiten(line.groups, line.times, self.shape, state, steps, block)

    def redrawn(self, line: Line, residuals: Array, random: np.random.Generator) -> "Drift":
        """A draw from the posterior, given residuals along a line, by Metropolis's method."""
        if len(residuals) > SAMPLE_ROWS:
            starts = np.arange(N_STRETCHES) * len(residuals) // N_STRETCHES
            sample = (starts[:, None] + np.arange(SAMPLE_ROWS // N_STRETCHES)).ravel()
            line, residuals = line.take(sample), residuals[sample]
        size = N_FIRST_PROPOSALS if self.parameters is PRIOR_MEANS else N_PROPOSALS
        moves = random.normal(size=(size, 5)) * np.resize(PROPOSAL_SIZES, size)[:, None]
        moves *= random.random(moves.shape) < 0.5
        moves[::4, :3] = moves[::4, :1]  # the noise alone changes, if all variances move alike
        current, height = self, self._log_posterior(line, residuals)
        for move, allowance in zip(moves, random.standard_exponential(size), strict=True):
            proposed = self._replace(
                parameters=np.minimum(current.parameters + move, MAX_LOGARITHM)
            )
            proposed_height = proposed._log_posterior(line, residuals)
            if proposed_height > height - allowance:
                current, height = proposed, proposed_height
        return current

    def _log_posterior(self, line: Line, residuals: Array) -> float:
        white = residuals[None].copy()
        log_determinant = self.whiten(line, white)
        noise = white[0] @ white[0] / len(residuals) + 1e-30
        scores = (self.parameters - PRIOR_MEANS) / PRIOR_SPREADS
        penalty = scores @ scores + noise * self.variances @ (1 / LIKELY_VARIANCES)
        return float(-(len(residuals) * np.log(noise) + log_determinant + penalty) / 2)

    def expect(
        self, panel: Neighbours, residuals: Array, rows: Array, shocks: Array | None = None
    ) -> Array:
        """The mean and the deviation of the residuals in some rows, given those along the line.

        With `shocks`, each of those rows also knows the draws of the ones before it.
        """
        line = panel.line
        arguments = line.groups, line.times, self.shape, residuals
        ahead, expected = np.zeros((len(residuals) + 1, 4, 3)), np.empty((2, len(residuals)))
        if not panel.places.past_only:
            look_ahead(*arguments, ahead)
        informing = panel.informing(rows, shocks)
        expect_in_turn(*arguments, ahead, informing, np.empty((3, 4, 3)), expected)
        return expected[:, panel.positions[rows]]
