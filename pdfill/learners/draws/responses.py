"""Columns that respond to a quantity along a curve, or to its product with another.

If y follows the square of x, then x given y has two peaks, which no regression of x can give. So x
is drawn without y, several times, and one draw is kept by how well it explains y.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import softmax

from ...arrays import Array
from ...kernels.terms import MAX_FACTOR
from .amounts import Amounts, Effort, Known
from .regression import Posterior, fit_linear, sample_of
from .terms import Terms

N_CANDIDATES = 16
MIN_CURVATURE = 8.0  # the summed squared t statistics of the products that hold the quantity
MIN_CURVATURE_RATIO = 0.7  # over that of the quantity's own regression on the response
MIN_UNEXPLAINED = 0.03  # with less, few candidates would come near enough
N_SEARCHES = 2
N_FOLDS = 2
N_TRIED = 32
MAX_HELD_OUT = 500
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
        posterior, sample = fit_linear(terms, cells, *known, effort.random), sample_of(len(rows))
        block = terms.block(cells, rows[sample])
        residuals = known.outcomes[sample] - posterior.mode @ block[:-1]
        if effort.seeks_pairs:
            terms = posterior.next_terms(block, residuals, len(rows))
        excess = np.mean(residuals**4) / (np.mean(residuals**2) ** 2 + 1e-30) - 3
        return cls(response.column, posterior, terms, 4 + 6 / max(excess, 6 / MAX_DEGREES))

    def log_weights(self, cells: Array, column: int, rows: Array, candidates: Array) -> Array:
        """How well each of `candidates[turn, row]` for a column explains the response."""
        own, at = cells[:, rows], []
        for value in (-1, 0, 1):
            own[column] = value
            places = np.arange(len(rows), dtype=np.int32)
            at.append(
                self.posterior.terms.predict(
                    np.ascontiguousarray(own), places, self.posterior.drawn
                )
            )
        slope, bend = (at[2] - at[0]) / 2, (at[2] + at[0]) / 2 - at[1]
        expected = at[1] + slope * candidates + bend * np.minimum(candidates**2, MAX_FACTOR**2)
        squares = (own[self.column] - expected) ** 2 / self.posterior.noise
        return np.asarray(-(self.degrees + 1) / 2 * np.log1p(squares / (self.degrees - 2)))


def choose(candidates: Array, log_weights: Array, uniforms: Array) -> Array:
    """One of `candidates[turn, row]` for each row, by its weight."""
    running = np.exp(log_weights - log_weights.max(axis=0)).cumsum(axis=0)
    turns = np.count_nonzero(running < uniforms * running[-1], axis=0)
    return np.asarray(candidates[turns, np.arange(len(turns))])


def find_responses(
    cells: Array, known: dict[int, Array], predictors: dict[int, Terms], wanted: set[int], seed: int
) -> dict[int, Response]:
    """For each `wanted` quantity, any other whose regression it bends, if that helps its draws.

    `known` are the rows that observe each quantity.
    """
    effort = Effort(np.random.default_rng(seed), seeks_pairs=True)
    curvatures: dict[tuple[int, int], float] = {}  # by outcome and predictor
    fits = {}
    for column, rows in known.items():
        response = Response(column, predictors[column])
        for _ in range(N_SEARCHES + 1):
            fit = Likelihood.fit(response, cells, rows, effort)
            if not len(fit.next_terms.pairs):
                break
            response = Response(column, fit.next_terms)
        fits[column] = posterior = fit.posterior
        evidence = (posterior.mode**2 / posterior.variances)[posterior.terms.n_linear :]
        for pair, strength in zip(posterior.terms.pairs, evidence.tolist(), strict=True):
            for source in set(posterior.terms.sources[pair - 1].tolist()):
                curvatures[column, source] = curvatures.get((column, source), 0) + strength

    strongest = {}
    for (outcome, column), curvature in sorted(curvatures.items(), key=lambda item: item[1]):
        needed = max(MIN_CURVATURE, MIN_CURVATURE_RATIO * curvatures.get((column, outcome), 0))
        if column in wanted and curvature > needed and fits[outcome].noise > MIN_UNEXPLAINED:
            strongest[column] = Response(outcome, fits[outcome].terms)
    return {
        column: response
        for column, response in strongest.items()
        if _draws_better(cells, column, known[column], fits[column].terms, response, effort.random)
    }


def _draws_better(
    cells: Array,
    column: int,
    rows: Array,
    terms: Terms,
    response: Response,
    random: np.random.Generator,
) -> bool:
    """Whether draws through the response come nearer to held-out cells than those by `terms`."""
    effort, rows = Effort(random), random.permutation(rows)
    without = terms.without(response.column)
    gains = []
    for fold in range(N_FOLDS):
        held = rows[fold::N_FOLDS][:MAX_HELD_OUT].copy()
        kept = np.delete(rows, slice(fold, None, N_FOLDS))
        known, uniforms = Known(kept, cells[column, kept]), random.random((N_TRIED, len(held)))
        direct = Amounts.fit(terms, cells, known, None, None, effort)
        plain = direct.candidates(cells, held, uniforms)
        tried = Amounts.fit(without, cells, known, None, None, effort).candidates(
            cells, held, uniforms
        )
        likelihood = Likelihood.fit(response, cells, kept, effort)
        weights = softmax(likelihood.log_weights(cells, column, held, tried), axis=0)
        truth, even = cells[column, held], np.full(plain.shape, 1 / N_TRIED)
        gains.append(_ranked_score(plain, even, truth) - _ranked_score(tried, weights, truth))
    return bool(np.concatenate(gains).sum() > 0)


def _ranked_score(draws: Array, weights: Array, truth: Array) -> Array:
    """Each row's continuous ranked probability score, which is lowest for its true distribution."""
    order = draws.argsort(axis=0)
    draws, weights = (np.take_along_axis(part, order, axis=0) for part in (draws, weights))
    below = weights.cumsum(axis=0)[:-1]
    spread = (below * (1 - below) * np.diff(draws, axis=0)).sum(axis=0)
    spread /= np.maximum(1 - (weights**2).sum(axis=0), 0.1)  # since the draws are few
    return np.asarray((weights * np.abs(draws - truth)).sum(axis=0) - spread)
