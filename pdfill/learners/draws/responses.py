"""Columns that respond to a quantity along a curve, or to its product with another.

If y follows the square of x, then x given y has two peaks, which no regression of x can give. So x
is drawn without y, several times, and one draw is kept by how well it explains y.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ...arrays import Array
from ...kernels.terms import MAX_FACTOR
from .amounts import WIDE, Amounts, Effort, Known
from .regression import Posterior, fit_linear, sample_of
from .terms import Terms

N_CANDIDATES = 16
MIN_CURVATURE = 6.0  # the summed squared t statistics of the products that hold the quantity
MIN_CURVATURE_RATIO = 0.7  # over that of the quantity's own regression on the response
MIN_UNEXPLAINED = 0.03  # with less, few candidates would come near enough
N_SEARCHES = 2
N_FOLDS = 2
N_TRIED = 48
BANDWIDTH = 0.35  # in standard deviations of the draws
MIN_DENSITY = 0.01  # so that one far value does not decide
# In standard errors on held-out cells, against a direct model with few donors and with many.
MAX_LOSSES = np.array([1.0, 2.5])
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
    """Whether held-out cells are about as likely through the response as by `terms`, or more."""
    effort, rows, gains = Effort(random), random.permutation(rows), []
    for fold in range(N_FOLDS):
        held = rows[fold::N_FOLDS][:MAX_HELD_OUT].copy()
        kept = np.delete(rows, slice(fold, None, N_FOLDS))
        known, truth = Known(kept, cells[column, kept]), cells[column, held]
        uniforms = np.repeat((np.arange(N_TRIED)[:, None] + 0.5) / N_TRIED, len(held), axis=1)
        direct = Amounts.fit(terms, cells, known, None, None, effort)
        without = Amounts.fit(terms.without(response.column), cells, known, None, None, effort)
        tried = without.candidates(cells, held, uniforms, WIDE)
        likelihood = Likelihood.fit(response, cells, kept, effort)
        weights = np.exp(likelihood.log_weights(cells, column, held, np.vstack((truth, tried))))
        through = _density(tried, truth) * weights[0] / (weights[1:].mean(axis=0) + 1e-300)
        # Few donors follow a lumpy column better, and many a smooth one.
        rivals = [_density(direct.candidates(cells, held, uniforms, w), truth) for w in (1, WIDE)]
        gains.append(np.log((through + MIN_DENSITY) / (np.array(rivals) + MIN_DENSITY)))
    gain = np.hstack(gains)
    return bool((gain.mean(axis=1) > -MAX_LOSSES * gain.std(axis=1) / np.sqrt(gain.shape[1])).all())


def _density(draws: Array, values: Array) -> Array:
    """That of each row's `draws[turn, row]` at its value, by a Gaussian kernel."""
    width = BANDWIDTH * draws.std(axis=0) + 1e-6
    kernels = np.exp(-(((draws - values) / width) ** 2) / 2)
    return np.asarray(kernels.mean(axis=0) / (width * np.sqrt(2 * np.pi)))
