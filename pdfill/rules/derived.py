"""Columns that follow from others. Their draws are computed, so that a repair moves no input."""

from collections.abc import Iterable, Mapping

import numpy as np

from ..arrays import Array
from .base import Subset
from .deduction import follow
from .equation import Equation
from .guesses import Guesses
from .keys import Key
from .rulebook import Rulebook


def inputs_of(book: Rulebook, n_features: int) -> dict[int, tuple[int, ...]]:
    """For each feature that an equation or a key gives, the features that it takes."""
    inputs: dict[int, tuple[int, ...]] = {}
    for rule in sorted(book.rules.values(), key=lambda rule: isinstance(rule, Key)):
        if max(rule.columns) >= n_features:
            continue
        if isinstance(rule, Equation):
            subject, others = rule.terms[0].column, [term.column for term in rule.terms[1:]]
        elif isinstance(rule, Key):
            subject, others = rule.value, [rule.key]
        else:
            continue
        if subject not in inputs and subject not in reachable(inputs, others):
            inputs[subject] = tuple(others)
    return inputs


def reachable(links: Mapping[int, Iterable[int]], starts: Iterable[int]) -> set[int]:
    """The `starts`, and every column that a chain of `links` leads to from them."""
    seen, waiting = set[int](), set(starts)
    while waiting := waiting - seen:
        seen |= waiting
        waiting = {other for column in waiting for other in links.get(column, ())}
    return seen


def recompute(
    book: Rulebook,
    known: Array,
    rows: Mapping[int, Array],
    guesses: Mapping[int, Guesses],
    n_features: int,
) -> None:
    """Replace the guesses of derived columns by what follows from the other guesses."""
    derived = inputs_of(book, n_features).keys() & guesses.keys()
    if not derived:
        return
    guessed = np.unique(np.concatenate([rows[column] for column in derived]))
    values = Subset(known, guessed)
    for column in book.by_column.keys() & guesses.keys() - derived:
        _, places, own = np.intersect1d(guessed, rows[column], True, return_indices=True)
        values[column][places] = guesses[column].possible(guesses[column].values)[own]

    def open_rows(column: int) -> Array:
        places = guessed.searchsorted(rows[column]) if column in derived else np.empty(0, np.intp)
        return places[np.isnan(values[column][places])]

    numbers = {number for column in derived for number in book.by_column[column]}
    for _, column, places in follow(book, values, numbers, open_rows, verify=False):
        guesses[column].values[rows[column].searchsorted(guessed[places])] = values[column][places]
