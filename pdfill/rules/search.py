"""Settles the guesses of rows that break a rule, one column at a time.

Each candidate for a cell is judged with all that it implies for the rest of its row.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from ..arrays import Array
from .base import Subset, Values
from .deduction import follow
from .guesses import Guesses
from .rulebook import Rulebook

# What a candidate costs, in the units of `Guesses.change`.
BROKEN_EXACT_RULE = 1e8
BROKEN_RULE = 1e6
OUT_OF_RANGE = 1e3
UNLIKELY_VALUE = 25.0  # one in a hole, or one that a column of few values never took
NEAR_MISS = 2.0  # of a product, by no more than its columns' rounding
MAX_EASY_CHANGE = 3.0  # a key that would change its row's guesses by more is not taken at once
MAX_LEVELS_TRIED = 48


class Search:
    def __init__(
        self,
        book: Rulebook,
        known: Values,
        guesses: Mapping[int, Guesses],
        starts: Mapping[int, Array],
        exempt: Mapping[int, Array],
    ) -> None:
        """`starts` are the guesses to try first. `exempt` masks rows, by a rule's number."""
        self.book, self.guesses, self.starts, self.exempt = book, guesses, starts, exempt
        self.keys = {rule.key for rule in book.keys.values()}
        self.n_rows = len(next(iter(starts.values())))
        self.values = Subset(known, np.arange(self.n_rows))

    def settle(self, order: list[int]) -> Subset:
        for column in order:
            rows = self._open_rows(column, self.values, np.arange(self.n_rows))
            if len(rows):
                self.values[column][rows] = self._choose(column, rows)
                self._follow(column, self.values, np.arange(self.n_rows))
        return self.values

    def _open_rows(self, column: int, values: Values, rows: Array) -> Array:
        """The places in `values`, whose rows are `rows`, that still wait for their guess."""
        if column not in self.guesses:
            return np.empty(0, np.intp)
        return np.flatnonzero(np.isnan(values[column]) & ~np.isnan(self.starts[column][rows]))

    def _follow(self, column: int, values: Values, rows: Array) -> dict[int, Array]:
        """Deduce what follows from a column, and give the places written in each column."""
        written: dict[int, list[Array]] = {}
        numbers = self.book.by_column[column]
        steps = follow(
            self.book, values, numbers, lambda c: self._open_rows(c, values, rows), verify=False
        )
        for _, other, places in steps:
            written.setdefault(other, []).append(places)
        return {other: np.concatenate(parts) for other, parts in written.items()}

    def _choose(self, column: int, rows: Array) -> Array:
        """The cheapest candidates. Further ones are tried only where those so far fall short."""
        best, least = np.empty(len(rows)), np.full(len(rows), np.inf)
        waiting = np.arange(len(rows))
        for propose in (self._own_guess, self._nearby, self._anywhere):
            if not (proposed := list(propose(column, rows[waiting]))):
                continue
            candidates = np.column_stack(proposed)
            faults, changes = self._costs(column, rows[waiting], candidates)
            chosen = np.arange(len(waiting)), (faults + changes).argmin(axis=1)
            is_better = (faults + changes)[chosen] < least[waiting]
            best[waiting[is_better]] = candidates[chosen][is_better]
            least[waiting[is_better]] = (faults + changes)[chosen][is_better]
            is_settled = is_better & (faults[chosen] == 0)
            if column in self.keys:
                is_settled &= changes[chosen] <= MAX_EASY_CHANGE
            waiting = waiting[~is_settled]
            if not len(waiting):
                return best
        # Where a rule cannot be kept, as by a negative remainder, come as near to it as may be.
        if len(waiting := waiting[least[waiting] >= BROKEN_RULE]):
            stuck = rows[waiting]
            nearest = self.guesses[column].possible(self._allowed(column, stuck), stuck)
            faults = self._costs(column, stuck, nearest[:, None])[0][:, 0]
            is_as_good = faults // BROKEN_RULE <= least[waiting] // BROKEN_RULE
            best[waiting[is_as_good]] = nearest[is_as_good]
        return best

    def _own_guess(self, column: int, rows: Array) -> Iterator[Array]:
        yield self.guesses[column].possible(self.starts[column][rows], rows)

    def _allowed(self, column: int, rows: Array) -> Array:
        """The guesses, moved within the rules' bounds."""
        values, start = Subset(self.values, rows), self.starts[column][rows]
        allowed = start
        for number in reversed(self.book.by_column[column]):  # so equations have the last word
            if bounds := self.book.rules[number].bounds(column, values, start):
                allowed = np.fmin(np.fmax(allowed, bounds[0]), bounds[1])
        return allowed

    def _nearby(self, column: int, rows: Array) -> Iterator[Array]:
        """What the rules suggest, and the values around the nearest one that they allow."""
        guesses, values = self.guesses[column], Subset(self.values, rows)
        for number in self.book.by_column[column]:
            suggested = self.book.rules[number].suggest(column, values, self.starts[column][rows])
            if suggested is not None:
                yield suggested
        if guesses.column.is_unordered:
            return
        allowed = self._allowed(column, rows)
        nearest, possible = guesses.possible(allowed, rows), guesses.column.possible
        yield from (nearest, possible.next_to(nearest, 1), possible.next_to(nearest, -1))
        recordable = guesses.column.recordable(allowed)
        step = possible.rounding.step or possible.recorded.error * np.abs(recordable)
        yield from (guesses.column.recordable(recordable + shift * step) for shift in (0, 1, -1))

    def _anywhere(self, column: int, rows: Array) -> Iterator[Array]:
        described = self.guesses[column].column
        values = described.possible.typical
        if described.has_levels:  # nominal ones come commonest first
            values = np.arange(min(described.codec.n_levels, MAX_LEVELS_TRIED), dtype=float)
        else:
            values = np.append(values, described.possible.high)
        yield np.broadcast_to(values, (len(rows), len(values)))

    def _costs(self, column: int, rows: Array, candidates: Array) -> tuple[Array, Array]:
        """`[row, candidate]`: the faults that each candidate leads to, and its changes."""
        repeated = np.repeat(rows, candidates.shape[1])
        values = Subset(self.values, repeated)
        values[column] = candidates.ravel()
        written = self._follow(column, values, repeated) | {column: np.arange(len(repeated))}
        faults, changes = np.zeros((2, len(repeated)))
        is_touched: dict[int, Array] = {}  # by rule
        for other, places in written.items():
            guesses, cells = self.guesses[other], values[other][places]
            changes[places] += guesses.change(cells, repeated[places], self.book.spreads[other])
            faults[places] += _impossibility(guesses, cells, repeated[places])
            is_written = np.zeros(len(repeated), bool)
            is_written[places] = True
            for number in self.book.by_column[other]:
                is_touched[number] = is_touched.get(number, False) | is_written
        for number, touched in is_touched.items():
            rule = self.book.rules[number]
            broken = rule.broken(values) & touched
            if number in self.exempt:
                broken &= ~self.exempt[number][repeated]
            if len(places := np.flatnonzero(broken)):
                cost = BROKEN_EXACT_RULE if rule.is_exact else BROKEN_RULE
                is_bad = rule.badly_broken(Subset(values, places))
                faults[places] += np.where(is_bad, cost, NEAR_MISS)
        return faults.reshape(candidates.shape), changes.reshape(candidates.shape)


def _impossibility(guesses: Guesses, values: Array, rows: Array) -> Array:
    possible = guesses.column.possible
    is_outside = (values < possible.low) | (values > possible.high)
    is_unlikely = np.abs(guesses.possible(values, rows) - values) > 1e-9 * np.abs(values)
    return np.asarray(is_unlikely * np.where(is_outside, OUT_OF_RANGE, UNLIKELY_VALUE))
