"""Mends the rows that break a rule: first onto their equations, and then column by column."""

from collections.abc import Mapping

import numpy as np

from ..arrays import Array
from .base import Subset, Values
from .equation import Equation
from .guesses import Guesses
from .projection import project
from .rulebook import Rulebook
from .search import Search

SPIKE_DOUBT = 1e-3  # a guess of "none" moves only if nothing else can


def mend(book: Rulebook, known: Subset, guesses: dict[int, Guesses]) -> Values:
    """Rows whose guesses are settled. One that a first order of columns fails gets a second."""
    exempt = {number: rule.exempts(known) for number, rule in book.rules.items()}
    exempt = {number: rows for number, rows in exempt.items() if rows.any()}
    starts, order = _starts(book, known, guesses), _settling_order(book, guesses)
    values = Search(book, known, guesses, starts, exempt).settle(order)
    n_broken = _count_broken(book, values, exempt)
    if len(rows := np.flatnonzero(n_broken)):
        exempt = {number: mask[rows] for number, mask in exempt.items()}
        guesses = {column: own.take(rows) for column, own in guesses.items()}
        starts = {column: start[rows] for column, start in starts.items()}
        again = Search(book, Subset(known, rows), guesses, starts, exempt).settle(order[::-1])
        is_better = _count_broken(book, again, exempt) < n_broken[rows]
        for column in guesses:
            values[column][rows[is_better]] = again[column][is_better]
    return values


def _starts(book: Rulebook, known: Subset, guesses: dict[int, Guesses]) -> dict[int, Array]:
    """The guesses, moved onto the equations but not yet rounded."""
    values = Subset(known, np.arange(len(known.rows)))
    guessed = {column: np.zeros(len(known.rows), bool) for column in book.by_column}
    for column, own in guesses.items():
        guessed[column] = ~np.isnan(own.values)
        values[column][guessed[column]] = own.values[guessed[column]]
    equations = book.only(n for n, rule in book.rules.items() if isinstance(rule, Equation))
    for part in equations.parts():
        doubts = {column: 0.0 * guessed[column] for column in part.by_column}
        ranges = {column: (values[column], values[column]) for column in part.by_column}
        for column in part.by_column.keys() & guesses.keys():
            own, possible = guesses[column], guesses[column].column.possible
            at_spike = possible.keeps_spike & (own.values == possible.spike)
            doubts[column] = guessed[column] * np.where(at_spike, SPIKE_DOUBT, own.doubt())
            ranges[column] = (
                np.where(own.unbounded, possible.limits[0], possible.low),
                np.where(own.unbounded, possible.limits[1], possible.high),
            )
        project([r for r in part.rules.values() if isinstance(r, Equation)], values, doubts, ranges)
    for rule in book.rules.values():
        rule.repair(values, guessed)
    return {column: np.where(guessed[column], values[column], np.nan) for column in guesses}


def _settling_order(book: Rulebook, guesses: dict[int, Guesses]) -> list[int]:
    """Keys go first, the finest first, as they settle other columns.

    Then the coarsest go first, so that the finest are left to make equations come out.
    """
    keys = {rule.key for rule in book.keys.values()}

    def rank(column: int) -> tuple[int, float]:
        possible = guesses[column].column.possible
        if column in keys:
            return -possible.n_distinct, 0.0
        step = possible.rounding.step
        if possible.listed is not None:
            step = (possible.high - possible.low) / len(possible.listed)
        return 0, -step / book.spreads[column]

    return sorted(guesses, key=rank)


def _count_broken(book: Rulebook, values: Values, exempt: Mapping[int, Array]) -> Array:
    masks = (
        rule.badly_broken(values) & ~exempt.get(n, np.False_) for n, rule in book.rules.items()
    )
    return np.asarray(sum(mask.astype(int) for mask in masks))
