"""How a quantity's residuals hang together within groups and over time."""

from typing import NamedTuple, Self

import numpy as np

from ...arrays import Array
from ...kernels.drift import expect_in_turn, look_ahead, whiten
from .neighbours import Line, Neighbours

SAMPLE_ROWS = 4000
N_STRETCHES = 8
N_FIRST_PROPOSALS, N_PROPOSALS = 60, 15
PROPOSAL_SIZES = (2.0, 0.7, 0.2)
PRIOR_MEANS, PRIOR_SPREADS = np.array([-1.0, -1.0, 1.0]), np.array([3.0, 4.0, 2.5])
MAX_LOGARITHM = 12.0


class Drift(NamedTuple):
    logarithms: Array  # of the level's and the drift's variance, and of its memory in steps
    units: Array  # what each is multiplied by; 0 if the rows have no groups, or no order

    @classmethod
    def unknown(cls, panel: Neighbours) -> Self:
        places = panel.places
        return cls(PRIOR_MEANS, np.array([places.has_groups, places.times is not None, panel.step]))

    @property
    def shape(self) -> Array:
        return np.asarray(np.exp(self.logarithms) * self.units)

    def whiten(self, line: Line, block: Array) -> float:
        gains = np.empty((len(line.rows), 5))
        return whiten(line.groups, line.times, self.shape, gains, block)

    def redrawn(self, line: Line, residuals: Array, random: np.random.Generator) -> "Drift":
        """A draw from the posterior, given residuals along a line, by Metropolis's method."""
        if len(residuals) > SAMPLE_ROWS:
            starts = np.arange(N_STRETCHES) * len(residuals) // N_STRETCHES
            sample = (starts[:, None] + np.arange(SAMPLE_ROWS // N_STRETCHES)).ravel()
            line, residuals = line.take(sample), residuals[sample]
        size = N_FIRST_PROPOSALS if self.logarithms is PRIOR_MEANS else N_PROPOSALS
        moves = random.normal(size=(size, 3)) * np.resize(PROPOSAL_SIZES, size)[:, None]
        moves[1::2, 0] = moves[1::2, 1]  # the noise alone changes, if both variances move alike
        current, height = self, self._log_posterior(line, residuals)
        for move, allowance in zip(moves, random.standard_exponential(size), strict=True):
            proposed = Drift((current.logarithms + move).clip(max=MAX_LOGARITHM), self.units)
            proposed_height = proposed._log_posterior(line, residuals)
            if proposed_height > height - allowance:
                current, height = proposed, proposed_height
        return current

    def _log_posterior(self, line: Line, residuals: Array) -> float:
        white = residuals[None].copy()
        log_determinant = self.whiten(line, white)
        squares, priors = white[0] @ white[0], (self.logarithms - PRIOR_MEANS) / PRIOR_SPREADS
        return (
            float(-len(residuals) * np.log(squares + 1e-30) - log_determinant - priors @ priors) / 2
        )

    def expect(
        self, panel: Neighbours, residuals: Array, rows: Array, shocks: Array | None = None
    ) -> Array:
        """The mean and the deviation of the residuals in some rows, given those along the line.

        With `shocks`, each of those rows also knows the draws of the ones before it.
        """
        line = panel.line
        arguments = line.groups, line.times, self.shape, residuals
        ahead, expected = np.zeros((len(residuals), 5)), np.empty((2, len(residuals)))
        if not panel.places.past_only:
            look_ahead(*arguments, ahead)
        informing = np.nan if shocks is None else np.where(rows < panel.n_context, shocks, np.nan)
        expect_in_turn(*arguments, ahead, line.spread(rows, np.asarray(informing)), expected)
        return expected[:, panel.positions[rows]]
