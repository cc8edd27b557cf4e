"""Draws a yes or no: by a logistic regression, with a correction for each leaf of a tree."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit

from ...arrays import Array
from ...kernels.persistence import N_CLUES
from .context import write_clues
from .fitting import Effort, Known
from .leaves import Leaves
from .neighbours import Neighbours
from .persistence import Persistence
from .regression import Posterior, fit_logistic, information_in, sample_of
from .terms import Terms

LOG_ODDS_PER_UNIT = 2.0  # as the tree sees a prediction
PRIOR_ROWS = 0.5  # that a leaf is given, with just the answers that the regression expects


@dataclass(frozen=True)
class Answers:
    posterior: Posterior
    next_terms: Terms
    leaves: Leaves
    offsets: Array  # to the log odds, by leaf
    persistence: Persistence | None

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
        (rows, answers), persistence = known, None
        if panel:
            persistence = (earlier and earlier.persistence) or Persistence.of(panel, *known)
            clues = persistence.clues(panel, panel.line.spread(*known), rows)
            terms = write_clues(cells, rows, clues).followed_by(terms)
        terms = earlier.next_terms if earlier else terms
        last = earlier.posterior if earlier else None
        posterior = fit_logistic(terms, cells, rows, answers, effort.random, last)

        sample, next_terms = sample_of(len(rows), effort.random), terms
        block = terms.block(cells, rows[sample])
        outcomes = np.zeros((2, block.shape[1]))
        outcomes[0] = answers[sample] - expit(posterior.mode @ block[:-1])
        if effort.seeks_pairs and not panel:  # the clues change as a run is drawn
            next_terms = posterior.next_terms(block, outcomes[0], information_in(answers))
        log_odds = terms.predict(cells, rows, posterior.drawn)
        leaves = Leaves(terms)
        if effort.grows_tree:
            leaves = Leaves.grow(terms, block, log_odds[sample] / LOG_ODDS_PER_UNIT, outcomes)
        in_leaves = leaves.find(cells, rows, log_odds / LOG_ODDS_PER_UNIT)
        offsets = _offsets(in_leaves, len(leaves.nodes), log_odds, answers, effort.random)
        return cls(posterior, next_terms, leaves, offsets, persistence)

    def draw(
        self, cells: Array, rows: Array, uniforms: Array, panel: Neighbours | None, known: Known
    ) -> Array:
        """Whether each of the rows says yes."""
        if not (panel and self.persistence):
            return np.asarray(self._log_odds(cells, rows) > logit(uniforms))
        along, weights = (
            panel.line.spread(*known),
            self.posterior.drawn[1 : 1 + N_CLUES],
        )
        clues = self.persistence.clues(panel, along, rows)
        write_clues(cells, rows, clues)
        hurdles = logit(uniforms) - self._log_odds(cells, rows) + _weighted(clues, weights)
        clues = self.persistence.clues(panel, along, rows, weights, hurdles)
        return np.asarray(_weighted(clues, weights) > hurdles)

    def _log_odds(self, cells: Array, rows: Array) -> Array:
        log_odds = self.posterior.terms.predict(cells, rows, self.posterior.drawn)
        leaves = self.leaves.find(cells, rows, log_odds / LOG_ODDS_PER_UNIT)
        return np.asarray(log_odds + self.offsets[leaves])


def _weighted(clues: Array, weights: Array) -> Array:
    return np.asarray((weights[:, None] * clues).sum(axis=0))


def _offsets(
    leaves: Array, n_leaves: int, log_odds: Array, answers: Array, random: np.random.Generator
) -> Array:
    """What makes each leaf expect about as many yeses as it has, under a Bayesian bootstrap.

    Drawn coefficients alone would make a rare answer too common.
    """
    chances, weights = expit(log_odds), random.standard_exponential(len(leaves))
    # The answers that came, and those that were expected, each weighted by its surprise.
    for_yes = np.bincount(leaves, weights * answers * (1 - chances), n_leaves)
    for_no = np.bincount(leaves, weights * ~answers * chances, n_leaves)
    prior = PRIOR_ROWS * np.bincount(leaves, chances * (1 - chances), n_leaves)
    prior = prior / np.maximum(np.bincount(leaves, minlength=n_leaves), 1) + 1e-12
    return np.asarray(np.log((for_yes + prior) / (for_no + prior)))
