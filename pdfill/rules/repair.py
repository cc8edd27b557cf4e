"""Turns a method's guesses into possible values that keep the rules, by the least change."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ..arrays import Array
from ..columns.column import EncodedColumn
from ..kernels.vote import ZERO_OR_MEAN, aggregations_for, vote_groups
from .base import Subset
from .guesses import Guesses
from .mending import mend
from .rulebook import Rulebook

CHUNK_ROWS = 4096
MAX_KEY_ROUNDS = 3


@dataclass
class Repaired:
    values: dict[int, Array]  # by column, in the order of its guesses
    n_changed: Counter[int] = field(default_factory=Counter)  # cells, by a rule's number


def repair(
    book: Rulebook,
    known: Array,
    rows: Mapping[int, Array],
    guesses: Mapping[int, Guesses],
    *,
    together: bool,
    are_draws: bool = False,
) -> Repaired:
    """`known` is `[column, row]`, and `rows` are those of each column's guesses.

    With `together`, the rows that share a new key get one value. Otherwise each is on its own.
    If the guesses `are_draws`, that value is the first row's, since a vote would lose their spread.
    """
    result = Repaired({column: own.possible(own.values) for column, own in guesses.items()})
    for part in book.parts():
        if columns := [column for column in part.by_column if len(rows.get(column, ()))]:
            own = {column: guesses[column] for column in columns}
            _Repair(part, known, rows, own, result).run(together, are_draws)
    return result


def vote_by_key(column: EncodedColumn, guesses: Array, groups: Array, n_groups: int) -> Array:
    """One value for each group, from its rows' guesses."""
    n_levels = np.array([column.codec.n_levels * column.is_unordered])
    has_spike = column.possible.keeps_spike and column.possible.spike == 0
    how = np.where(has_spike, ZERO_OR_MEAN, aggregations_for(n_levels))
    return np.asarray(vote_groups(guesses[None], n_levels, groups, n_groups, how)[0][0])


class _Repair:
    """The repair of one set of linked rules."""

    def __init__(
        self,
        book: Rulebook,
        known: Array,
        rows: Mapping[int, Array],
        guesses: dict[int, Guesses],
        result: Repaired,
    ) -> None:
        self.book, self.known, self.guesses, self.result = book, known, guesses, result
        self.rows = {column: rows[column] for column in guesses}
        self.filled = {column: known[column] for column in book.by_column}
        has_guess = np.zeros(known.shape[1], bool)
        for column in guesses:
            self.filled[column] = known[column].copy()
            self.filled[column][rows[column]] = result.values[column]
            has_guess[rows[column]] = True
        self.guessed_rows = np.flatnonzero(has_guess)

    def run(self, together: bool, are_draws: bool) -> None:
        """Mend the broken rows. Rows of one new key may then differ, so that takes more rounds."""
        blamed: dict[int, list[Array]] = {}  # by rule, the rows in which it called for a change
        if together:
            self._pool_by_key(blamed, are_draws)
        book = self.book
        for _ in range(MAX_KEY_ROUNDS if together and book.keys else 1):
            broken = self._broken_rows(book)
            for number, rows in broken.items():
                blamed.setdefault(number, []).append(rows)
            if broken:
                self._mend(book, np.unique(np.concatenate(list(broken.values()))))
            elif book is not self.book:
                break
            if together:
                book = self.book.extended(Subset(self.filled, self.guessed_rows))
                if book is self.book:
                    break
        self._report(blamed)

    def _pool_by_key(self, blamed: dict[int, list[Array]], are_draws: bool) -> None:
        """Give the rows of a key that never shows its value the vote of their guesses."""
        for number, rule in self.book.keys.items():
            if rule.value not in self.guesses:
                continue
            own, rows = self.guesses[rule.value], self.rows[rule.value]
            groups, keys = pd.factorize(self.known[rule.key, rows])
            pooled = groups >= 0
            if np.count_nonzero(pooled) == len(keys):
                continue
            if are_draws:
                votes = own.values[pooled][np.unique(groups[pooled], return_index=True)[1]]
            else:
                votes = vote_by_key(own.column, own.values, groups, len(keys))
            own.values[pooled], own.level_shares = votes[groups[pooled]], None
            self.filled[rule.value][rows] = own.possible(own.values)
            blamed[number] = [rows[pooled]]

    def _broken_rows(self, book: Rulebook) -> dict[int, Array]:
        """By a rule's number, the rows in which a guess breaks it."""
        broken, rows = {}, self.guessed_rows
        filled, known = Subset(self.filled, rows), Subset(self.known, rows)
        for number, rule in book.rules.items():
            if rule.columns.keys().isdisjoint(self.guesses):
                continue
            places = np.flatnonzero(rule.broken(filled))
            if len(places) and len(places := places[~rule.exempts(Subset(known, places))]):
                broken[number] = rows[places]
        return broken

    def _mend(self, book: Rulebook, rows: Array) -> None:
        for start in range(0, len(rows), CHUNK_ROWS):
            chunk = rows[start : start + CHUNK_ROWS]
            guesses = {column: self._guesses_in(column, chunk) for column in self.guesses}
            guesses = {c: own for c, own in guesses.items() if not np.isnan(own.values).all()}
            mended = mend(book, Subset(self.known, chunk), guesses)
            for column in guesses:
                self.filled[column][chunk] = mended[column]

    def _guesses_in(self, column: int, rows: Array) -> Guesses:
        own = self.rows[column]
        places = own.searchsorted(rows).clip(max=len(own) - 1)
        return self.guesses[column].take(np.where(own[places] == rows, places, -1))

    def _report(self, blamed: dict[int, list[Array]]) -> None:
        is_changed = {}
        for column, rows in self.rows.items():
            is_changed[column] = np.zeros(self.known.shape[1], bool)
            is_changed[column][rows] = self.filled[column][rows] != self.result.values[column]
            self.result.values[column] = self.filled[column][rows]
        for number, parts in blamed.items():
            rows = np.unique(np.concatenate(parts))
            for column in self.book.rules[number].columns.keys() & is_changed.keys():
                self.result.n_changed[number] += int(np.count_nonzero(is_changed[column][rows]))
