"""Fits an equation to some columns, and confirms that the table keeps it."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from math import exp, log
from typing import NamedTuple, TypeVar

import numpy as np

from ..arrays import Array
from ..kernels.stepwise import MAX_TRIMMED_SHARE, MAX_UNEXPLAINED, MIN_SPARE_ROWS, OUTLYING
from ..kernels.work import one_blas_thread
from .base import Subset, allowed_exceptions
from .equation import FLOAT_ERROR, Equation, Term
from .evidence import Evidence

MIN_STEPS_FOR_LOG = 10  # rounding swamps the logarithm of a smaller fraction

MIN_T_SQUARED = 30  # of a term that matters
SIMPLE_WITHIN = (0.02, 1e-3, 1e-5)  # how far coefficients may move to simple numbers, in turn
MAX_DENOMINATOR = 12
STANDARD_ERRORS = 4  # how far a constant may move to a simple number
MAX_LOG = 500  # the exponential of more could overflow
MAX_LOSS = 1.05  # of the residuals' size, from simple numbers
EXACT = 1e-9  # residuals over the spread of the terms
SLACK_MARGIN = 1.1
# Evidence against chance: the rows that would break the law if one column were shuffled.
MIN_ROWS, MIN_ROWS_PER_TERM = 5, 1.5
MAX_FINE_STEP = 0.03  # in standard deviations; finer rounding says as much as none
MIN_ROUNDED_ROWS, MIN_ROUNDED_ROWS_PER_TERM = 20, 5

Law = TypeVar("Law", bound=Equation)


class Variable(NamedTuple):
    """A column of the sample or its logarithm, and the rounding error of each cell."""

    column: int
    logged: bool
    cells: Array
    errors: Array

    @classmethod
    def of(cls, evidence: Evidence, column: int, *, logged: bool) -> "Variable":
        numbers, described = evidence.numbers[column], evidence.columns[column]
        errors = described.rounding_error(numbers)
        if not logged:
            return cls(column, False, numbers, errors)
        least = 0 if described.step == 1 else MIN_STEPS_FOR_LOG * described.step
        sizes = np.where(np.abs(numbers) > least, np.abs(numbers), np.nan)
        return cls(column, True, np.log(sizes), errors / sizes)


def standardised(variables: Sequence[Variable]) -> tuple[Array, Array]:
    """`[variable, row]`, and the variance that rounding gives each. A constant is all NaN."""
    cells = np.array([variable.cells for variable in variables])
    errors = np.array([variable.errors for variable in variables])
    present = ~np.isnan(cells)
    counts = np.maximum(present.sum(axis=1), 1)
    cells -= (np.sum(cells, axis=1, where=present) / counts)[:, None]
    variances = np.sum(cells**2, axis=1, where=present) / counts
    variances[variances < 1e-200] = np.nan
    noise = np.sum(errors**2, axis=1, where=present) / (3 * counts * variances)
    return cells / np.sqrt(variances)[:, None], np.nan_to_num(noise)


@one_blas_thread
def fit_equation(kind: type[Law], evidence: Evidence, variables: list[Variable]) -> Law | None:
    """The equation that gives the first variable from some of the others, if one holds."""
    while True:
        cells = np.array([variable.cells for variable in variables])
        cells = cells[:, ~np.isnan(cells).any(axis=0)]
        if len(variables) < 2 or cells.shape[1] < len(variables) + MIN_SPARE_ROWS:
            return None
        cells, coefficients, t_squared = _regress(cells)
        if t_squared.min() >= MIN_T_SQUARED:
            break
        del variables[1 + int(t_squared.argmin())]
    spreads, least_error = cells.std(axis=1), float((coefficients @ cells).std())
    if least_error**2 > MAX_UNEXPLAINED * np.max(np.abs(coefficients) * spreads) ** 2:
        return None
    coefficients = _simplified(cells, coefficients, least_error + EXACT * spreads[0])
    terms = tuple(
        Term(variable.column, float(coefficient), variable.logged, float(spread))
        for variable, coefficient, spread in zip(variables, coefficients, spreads, strict=True)
    )
    columns = evidence.pick(*sorted(variable.column for variable in variables))
    law = kind(columns, terms, 0.0, slack=1.0).normalised(evidence)
    if law is None:
        return None
    rows = {variable.column: row for variable, row in zip(variables, cells, strict=True)}
    sums = np.sum([term.coefficient * rows[term.column] for term in law.terms], axis=0)
    constant = _constant(sums, is_product=all(term.logged for term in terms))
    return confirmed(replace(law, constant=constant), evidence)


def _regress(cells: Array) -> tuple[Array, Array, Array]:
    """Regress the first row on the others, without the exceptions.

    Gives the cells that were used, each row's coefficient, and the squared t of the others'.
    """
    n_allowed = 1 + MAX_TRIMMED_SHARE * cells.shape[1]
    while True:
        centred = cells - cells.mean(axis=1, keepdims=True)
        lengths = np.sqrt((centred**2).sum(axis=1)).clip(1e-150)
        unit = centred / lengths[:, None]
        orthogonal, triangle = np.linalg.qr(unit[1:].T)
        triangle[np.diag_indices_from(triangle)] += 1e-14  # a term may copy another
        inverse = np.linalg.inv(triangle)
        slopes = inverse @ (unit[0] @ orthogonal)
        squares = (unit[0] - slopes @ unit[1:]) ** 2
        variance = max(squares.sum(), EXACT**2) / (cells.shape[1] - len(cells))
        is_exception = squares > OUTLYING * variance
        n_allowed -= np.count_nonzero(is_exception)
        if not is_exception.any() or n_allowed < 0:
            break
        cells = cells[:, ~is_exception]
    t_squared = slopes**2 / (variance * (inverse**2).sum(axis=1))
    return cells, np.append(1, -slopes * lengths[0] / lengths[1:]), t_squared


def _simple(number: float, within: float) -> float:
    """The simplest number that is near enough: 3, 1/12, 2.54 and the like."""
    candidates = [round(number), 1 / (round(1 / number) or 1) if number else 0.0]
    candidates.append(float(Fraction(number).limit_denominator(MAX_DENOMINATOR)))
    candidates += [float(f"{number:.{digits}g}") for digits in range(1, 7)]
    return next((float(c) for c in candidates if abs(c - number) <= within), number)


def _simplified(cells: Array, coefficients: Array, least_error: float) -> Array:
    """Simple coefficients, if they fit the cells as well."""
    for within in SIMPLE_WITHIN:
        simple = np.array([_simple(c, within * abs(c)) for c in coefficients.tolist()])
        if (simple @ cells).std() <= MAX_LOSS * least_error:
            return simple
    return coefficients


def _constant(sums: Array, *, is_product: bool) -> float:
    """The simplest constant that the rows' sums allow. That of a product is its factor's log."""
    mean, error = float(sums.mean()), float(sums.std())
    if abs(mean) <= error + FLOAT_ERROR:
        return 0.0
    within = STANDARD_ERRORS * error / len(sums) ** 0.5 + FLOAT_ERROR * abs(mean)
    if is_product and abs(mean) < MAX_LOG:
        return log(_simple(exp(mean), min(within, 0.5) * exp(mean)))
    return _simple(mean, within)


def _tightest(law: Law, values: Array) -> Law | None:
    """The equation with the least room for rounding that the rows need; None if none is enough."""
    residuals, stored, rounded = np.array(-law.constant), np.array(0.0), []
    with np.errstate(divide="ignore", invalid="ignore"):
        for term in law.terms:
            numbers, column = law.numbers(term.column, values), law.columns[term.column]
            residuals = residuals + term.coefficient * term.of(numbers)
            slope = np.abs(term.coefficient / (numbers if term.logged else np.array(1.0)))
            stored = stored + slope * column.rounding_error(numbers, rounded=False)
            rounded.append(slope * column.rounding_error(np.array(0.0)))
        usable = np.isfinite(residuals + stored)
        if not usable.any():
            return None
        n_allowed = allowed_exceptions(int(usable.sum()))
        # No column was rounded; or only one, which was computed from the others; or all were.
        finest_first = np.argsort([np.median(e[usable] if e.ndim else e) for e in rounded])
        for chosen in ([], *([place] for place in finest_first), range(len(rounded))):
            ratios = (np.abs(residuals) / (stored + sum(rounded[place] for place in chosen)))[
                usable
            ]
            if np.count_nonzero(ratios > SLACK_MARGIN) <= n_allowed:
                terms = tuple(
                    t._replace(rounded=place in chosen) for place, t in enumerate(law.terms)
                )
                slack = SLACK_MARGIN * float(ratios[ratios <= SLACK_MARGIN].max(initial=0))
                return replace(law, terms=terms, slack=slack)
    return None


def _is_finely_rounded(law: Equation) -> bool:
    steps = (law.columns[t.column].step / t.spread for t in law.terms if t.rounded and not t.logged)
    return not law.terms[-1].logged and max(steps, default=0) < MAX_FINE_STEP


def confirmed(candidate: Law, evidence: Evidence) -> Law | None:
    """The equation, as tight as the whole table allows; None if it fails there, or is chance."""
    if (law := _tightest(candidate, evidence.values)) is None:
        return None
    shuffled = Subset(evidence.sample, np.arange(evidence.sample.shape[1]))
    first = max(law.terms, key=lambda term: abs(term.coefficient) * term.spread).column
    tested = np.flatnonzero(law.tested(shuffled))
    shuffled[first][tested] = np.roll(shuffled[first][tested], 1)
    needed = MIN_ROUNDED_ROWS + MIN_ROUNDED_ROWS_PER_TERM * len(law.terms)
    if not law.allows_rounding or _is_finely_rounded(law):
        needed = int(MIN_ROWS + MIN_ROWS_PER_TERM * len(law.terms))
    return law if np.count_nonzero(law.broken(shuffled)) >= needed else None
