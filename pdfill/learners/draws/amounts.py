"""Draws a quantity: a regression's prediction, plus the residual of a row like it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...arrays import Array
from .donors import Donors
from .drift import Drift
from .fitting import Effort, Known
from .leaves import Leaves
from .neighbours import Neighbours
from .regression import Posterior, fit_linear, sample_of
from .terms import Terms

WIDE = 8  # times the usual number of donors, which is enough to reach the tails
MAX_RESIDUAL = 4.0  # in standard deviations, as the tree sees it


@dataclass(frozen=True)
class Amounts:
    posterior: Posterior
    next_terms: Terms
    leaves: Leaves
    donors: Donors | None  # a chain drops them after its draw, to save memory
    drift: Drift | None

    @classmethod
    def fit(
        cls,
        terms: Terms,
        cells: Array,
        known: Known,
        panel: Neighbours | None,
        earlier: Self | None,
        effort: Effort,
    ) -> Self:
        terms, drift = earlier.next_terms if earlier else terms, None
        if panel:
            order = np.argsort(panel.positions[known.rows])
            known = Known(known.rows[order], known.outcomes[order])
            posterior, drift = _fit_with_drift(terms, cells, known, panel, earlier, effort.random)
        else:
            posterior = fit_linear(terms, cells, *known, effort.random)
        rows, sample = known.rows, sample_of(len(known.rows), effort.random)
        predictions = terms.predict(cells, rows, posterior.mode)
        residuals = known.outcomes - predictions
        if panel and drift:
            means, deviations = drift.expect(panel, panel.line.spread(rows, residuals), rows)
            predictions, residuals = predictions + means, (residuals - means) / deviations

        block, next_terms = terms.block(cells, rows[sample]), terms
        if effort.seeks_pairs:
            next_terms = posterior.next_terms(block, residuals[sample], len(rows))
        leaves = Leaves(terms)
        if effort.grows_tree:
            outcomes = _sizes(residuals[sample] / np.sqrt(posterior.noise))
            leaves = Leaves.grow(terms, block, predictions[sample], outcomes)
        # The rows that were fitted lie closer to the regression than a gap's value will.
        residuals *= np.sqrt(len(rows) / max(len(rows) - posterior.n_effective, 1))
        in_leaves = leaves.find(cells, rows, predictions)
        donors = Donors(in_leaves, len(leaves.nodes), predictions, residuals, effort.random)
        return cls(posterior, next_terms, leaves, donors, drift)

    def candidates(self, cells: Array, rows: Array, uniforms: Array, width: int) -> Array:
        """A draw for each of `uniforms[turn, row]`, among `width` times the usual donors."""
        predictions = self.posterior.terms.predict(cells, rows, self.posterior.drawn)
        return np.asarray(predictions + self._shocks(cells, rows, predictions, uniforms, width))

    def draw(
        self, cells: Array, rows: Array, uniforms: Array, panel: Neighbours | None, known: Known
    ) -> tuple[Array, Array]:
        """The predictions for some rows, and their draws."""
        terms, coefficients = self.posterior.terms, self.posterior.drawn
        predictions = terms.predict(cells, rows, coefficients)
        if not (panel and self.drift):
            shocks = self._shocks(cells, rows, predictions, uniforms[None], 1)[0]
            return predictions, predictions + shocks
        residuals = known.outcomes - terms.predict(cells, known.rows, coefficients)
        along = panel.line.spread(known.rows, residuals)
        centres = predictions + self.drift.expect(panel, along, rows)[0]
        # The gaps of a run have much the same centre, and would share a few donors.
        shocks = self._shocks(cells, rows, centres, uniforms[None], WIDE)[0]
        means, deviations = self.drift.expect(panel, along, rows, shocks)
        return centres, predictions + means + deviations * shocks

    def _shocks(
        self, cells: Array, rows: Array, predictions: Array, uniforms: Array, width: int
    ) -> Array:
        assert self.donors is not None
        leaves = self.leaves.find(cells, rows, predictions)
        return self.donors.pick(leaves, predictions, uniforms, width)


def _sizes(residuals: Array) -> Array:
    """Residuals and their absolute values, so that a tree sees both bias and spread."""
    outcomes = np.empty((2, len(residuals)))
    np.minimum(np.abs(residuals), MAX_RESIDUAL, out=outcomes[1])
    np.copysign(outcomes[1], residuals, out=outcomes[0])
    return outcomes


def _fit_with_drift(
    terms: Terms,
    cells: Array,
    known: Known,
    panel: Neighbours,
    earlier: Amounts | None,
    random: np.random.Generator,
) -> tuple[Posterior, Drift]:
    """Draw the drift given the last coefficients, and new ones by generalised least squares."""
    last = earlier.posterior if earlier else fit_linear(terms, cells, *known, random)
    line = panel.line.take(panel.positions[known.rows])
    residuals = known.outcomes - last.terms.predict(cells, known.rows, last.drawn)
    drift = ((earlier and earlier.drift) or Drift.unknown(panel)).redrawn(line, residuals, random)

    def whiten(block: Array, part: slice) -> None:
        drift.whiten(line.take(part), block)

    return fit_linear(terms, cells, *known, random, whiten), drift
