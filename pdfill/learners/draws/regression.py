"""Linear and logistic regressions, each with a draw from its posterior."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ...arrays import Array
from ...kernels.posterior import solve_posterior
from .screening import ROWS_PER_PAIR, better_pairs
from .terms import Terms

ROWS_PER_SURE_FEATURE = 15  # further features are shrunk, as products are
MIN_SURE_FEATURES = 2
LINEAR_PRIOR_VARIANCE = 1.0
LOGISTIC_PRIOR_VARIANCE = 9.0
MAX_NEWTON_STEPS = 8
SETTLED_GAIN = 0.03  # by row; after a step that gains less, the next would hardly move
MAX_GAIN = 0.5  # by row; a longer step could overshoot
MIN_WEIGHT = 1e-4
MIN_EVIDENCE_TO_KEEP = 1.0  # a pair's squared t statistic
SAMPLE_ROWS = 6000  # that products are sought on, and trees grown on

Whiten = Callable[[Array, slice], object]  # decorrelates a block's rows, in place


class Posterior(NamedTuple):
    terms: Terms
    mode: Array
    drawn: Array
    variances: Array  # of the coefficients
    noise: float  # the variance of a residual
    n_effective: float  # terms, of which a shrunken one counts for less

    def next_terms(self, block: Array, residuals: Array, information: float) -> Terms:
        """These terms without needless products, and with any that the residuals call for."""
        terms, n_linear = self.terms, self.terms.n_linear
        is_needed = self.mode[n_linear:] ** 2 > MIN_EVIDENCE_TO_KEEP * self.variances[n_linear:]
        most = int(information / ROWS_PER_PAIR)
        pairs = better_pairs(block, n_linear, residuals, terms.pairs[is_needed], most)
        return terms.with_pairs(pairs)


def sample_of(n_rows: int, random: np.random.Generator) -> Array | slice:
    """Some rows in their order, one from each of as many equal stretches."""
    if n_rows <= SAMPLE_ROWS:
        return slice(None)
    return ((np.arange(SAMPLE_ROWS) + random.random(SAMPLE_ROWS)) * n_rows / SAMPLE_ROWS).astype(
        np.intp
    )


def _solve(
    terms: Terms, gram: Array, n_rows: float, random: np.random.Generator, *, is_logistic: bool
) -> Posterior:
    n_sure = min(terms.n_linear, 1 + max(MIN_SURE_FEATURES, int(n_rows / ROWS_PER_SURE_FEATURE)))
    prior = LOGISTIC_PRIOR_VARIANCE if is_logistic else LINEAR_PRIOR_VARIANCE
    found, factor = np.empty((4, terms.size)), np.empty((terms.size, terms.size))
    random.standard_normal(out=found[3])
    noise, n_effective = solve_posterior(gram, n_rows, n_sure, prior, is_logistic, factor, found)
    return Posterior(terms, found[0], found[3], noise * found[1], noise, n_effective)


def fit_linear(
    terms: Terms,
    cells: Array,
    rows: Array,
    outcomes: Array,
    random: np.random.Generator,
    whiten: Whiten | None = None,
) -> Posterior:
    def gram_of(block: Array, part: slice) -> Array:
        block[-1] = outcomes[part]
        if whiten:
            whiten(block, part)
        return np.asarray(block @ block.T)

    first, *others = terms.map_blocks(cells, rows, gram_of)
    return _solve(terms, sum(others, first), float(len(rows)), random, is_logistic=False)


def information_in(answers: Array) -> float:
    """How many rows of a quantity some yeses and noes are worth."""
    n_yes = np.count_nonzero(answers)
    return 2.0 * min(n_yes, len(answers) - n_yes)


def fit_logistic(
    terms: Terms,
    cells: Array,
    rows: Array,
    answers: Array,
    random: np.random.Generator,
    earlier: Posterior | None,
) -> Posterior:
    """By Newton's method, from the `earlier` coefficients of the terms that it shares."""
    coefficients = _warm_start(terms, answers, earlier)

    def gram_of(block: Array, part: slice) -> Array:
        log_odds = coefficients @ block[:-1]
        chances = expit(log_odds)
        weights = np.maximum(chances * (1 - chances), MIN_WEIGHT)
        block[-1] = log_odds + (answers[part] - chances) / weights
        block *= np.sqrt(weights)
        return np.asarray(block @ block.T)

    information = information_in(answers)
    for _ in range(MAX_NEWTON_STEPS):
        first, *others = terms.map_blocks(cells, rows, gram_of)
        gram = sum(others, first)
        posterior = _solve(terms, gram, information, random, is_logistic=True)
        step = posterior.mode - coefficients
        gain = step @ gram[:-1, :-1] @ step / information
        if gain < SETTLED_GAIN:
            break
        coefficients = coefficients + step * min(1, np.sqrt(MAX_GAIN / gain))
    return posterior


def _warm_start(terms: Terms, answers: Array, earlier: Posterior | None) -> Array:
    coefficients = np.zeros(terms.size)
    if earlier is None:
        coefficients[0] = np.log(answers.mean() / (1 - answers.mean()))
        return coefficients
    n_linear = terms.n_linear
    coefficients[:n_linear] = earlier.mode[:n_linear]
    is_same = (terms.pairs[:, None] == earlier.terms.pairs).all(axis=2)
    coefficients[n_linear:] = is_same @ earlier.mode[n_linear:]
    return coefficients
