"""Deduces the values that follow from the rules and a row's other cells."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from ..arrays import Array
from .base import Subset, Values
from .rulebook import Rulebook


@dataclass(frozen=True)
class Deduced:
    """Encoded rows with all that the rules deduce, which then counts as observed."""

    values: Array
    rule_numbers: dict[int, Array] = field(default_factory=dict)  # by column and row, or -1

    def take(self, rows: Array) -> "Deduced":
        numbers = {column: by_row[rows] for column, by_row in self.rule_numbers.items()}
        return Deduced(self.values.take(rows, axis=1), numbers)


def follow(
    book: Rulebook,
    values: Values,
    numbers: Iterable[int],
    open_rows: Callable[[int], Array],
    *,
    verify: bool,
) -> Iterator[tuple[int, int, Array]]:
    """Write what follows from some rules into `values`, and then what follows from that.

    `open_rows` gives the rows in which a column may be written. With `verify`, a value is left
    out if exact rules disagree on it, or if it had to be cut to its column's limits. Yields each
    rule's number, with the column and the rows that it wrote.
    """
    waiting, still_open = dict.fromkeys(numbers), {}
    while waiting:
        number = min(waiting)
        del waiting[number]
        rule = book.rules[number]
        for column in rule.deducible:
            if column not in still_open:
                still_open[column] = open_rows(column)
            rows = still_open[column]
            if not len(rows):
                continue
            subset = Subset(values, rows)
            found = subset[column] = rule.deduce(column, subset)
            is_found = ~np.isnan(found)
            if verify and is_found.any():
                for other in map(book.rules.__getitem__, book.by_column[column]):
                    if other.is_exact or rule.is_approximate:
                        is_found &= ~other.broken(subset)
            if is_found.any():
                values[column][rows[is_found]] = found[is_found]
                still_open[column] = rows[~is_found]
                waiting |= dict.fromkeys(n for n in book.by_column[column] if n != number)
                yield number, column, rows[is_found]


class _CopyOnWrite(dict[int, Array]):
    def __init__(self, source: Array) -> None:
        self.source = source

    def __missing__(self, column: int) -> Array:
        self[column] = self.source[column].copy()
        return self[column]


def deduce(book: Rulebook, observed: Array, *, learning: bool) -> tuple[Rulebook, Deduced]:
    """All that follows for the gaps of some rows.

    With `learning`, a value that one row deduces for its key also goes to that key's other rows,
    and the rules that are returned know it.
    """
    values, rule_numbers = _CopyOnWrite(observed), {}

    def gaps(column: int) -> Array:
        return np.flatnonzero(np.isnan(values[column]))

    numbers = [number for number, rule in book.rules.items() if rule.deducible]
    while numbers:
        is_changed = np.zeros(observed.shape[1], bool)
        for number, column, rows in follow(book, values, numbers, gaps, verify=True):
            if column not in rule_numbers:
                rule_numbers[column] = np.full(observed.shape[1], -1, np.int16)
            rule_numbers[column][rows], is_changed[rows] = number, True
        before = book
        if learning and is_changed.any():
            book = book.extended(Subset(values, np.flatnonzero(is_changed)))
        numbers = [
            number for number, rule in book.rules.items() if rule is not before.rules[number]
        ]
    if not rule_numbers:
        return book, Deduced(observed)
    completed = observed.copy()
    for column in rule_numbers:
        completed[column] = values[column]
    return book, Deduced(completed, rule_numbers)
