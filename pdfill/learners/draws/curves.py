"""Finds the quantities that are better drawn through a response."""

import numpy as np

from ...arrays import Array
from .amounts import WIDE, Amounts
from .fitting import Effort, Known
from .regression import Posterior
from .responses import Likelihood, Response
from .terms import Terms

MIN_CURVATURE = 6.0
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


def find_responses(
    cells: Array, known: dict[int, Array], predictors: dict[int, Terms], wanted: set[int], seed: int
) -> dict[int, Response]:
    """Choose a response, a column that follows it along a curve, for each `wanted` quantity.

    A quantity gets none if that would not help its draws. `known` are the rows
    that observe each quantity.
    """
    random = np.random.default_rng(seed)
    fits = {c: _with_pairs(Response(c, predictors[c]), cells, known[c], random) for c in known}
    curvatures = _curvatures(fits)
    strongest = {}
    for (outcome, column), curvature in sorted(curvatures.items(), key=lambda item: item[1]):
        needed = max(MIN_CURVATURE, MIN_CURVATURE_RATIO * curvatures.get((column, outcome), 0))
        if column in wanted and curvature > needed and fits[outcome].noise > MIN_UNEXPLAINED:
            strongest[column] = Response(outcome, fits[outcome].terms)
    return {
        column: response
        for column, response in strongest.items()
        if _draws_better(cells, column, known[column], fits[column].terms, response, random)
    }


def _with_pairs(
    response: Response, cells: Array, rows: Array, random: np.random.Generator
) -> Posterior:
    """A column's regression, after a few searches for squares and products."""
    for _ in range(N_SEARCHES + 1):
        fit = Likelihood.fit(response, cells, rows, Effort(random, seeks_pairs=True))
        if not len(fit.next_terms.pairs):
            break
        response = Response(response.column, fit.next_terms)
    return fit.posterior


def _curvatures(fits: dict[int, Posterior]) -> dict[tuple[int, int], float]:
    """By outcome and predictor, the summed squared t statistics of that predictor's products."""
    curvatures: dict[tuple[int, int], float] = {}
    for outcome, fit in fits.items():
        evidence = (fit.mode**2 / fit.variances)[fit.terms.n_linear :]
        for pair, strength in zip(fit.terms.pairs, evidence.tolist(), strict=True):
            for source in set(fit.terms.sources[pair - 1].tolist()):
                curvatures[outcome, source] = curvatures.get((outcome, source), 0) + strength
    return curvatures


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
    """For each row, a kernel estimate of the density of its `draws[turn, row]` at its value."""
    width = BANDWIDTH * draws.std(axis=0) + 1e-6
    kernels = np.exp(-(((draws - values) / width) ** 2) / 2)
    return np.asarray(kernels.mean(axis=0) / (width * np.sqrt(2 * np.pi)))
