"""Screens every pair of columns for a law. Most pairs are ruled out within their first rows.

Values are `[column, row]`, with the rows in a random order.
"""

import numpy as np

from ..arrays import Array
from .jit import helper, kernel
from .work import in_chunks

# A pair is dropped once it has more exceptions than this, in the rows seen so far.
FREE_EXCEPTIONS = 3
EXCEPTIONS_PER_ROW = 0.03
EXCEPTIONS_PER_CHANCE = 0.1  # for each row that chance would make one; it matters in sparse columns
PAIR_NS = 300  # roughly, for one that is soon dropped


@helper
def _count_agreement(
    cells: Array, rows: Array, n_rows: int, starts: Array, rate: float
) -> tuple[int, int]:
    """How often a cell equals the last one of its group, and how often it differs."""
    last, n_same, n_other = np.nan, 0, 0
    for i in range(n_rows):
        value = cells[rows[i]]
        last = np.nan if starts[i] else last
        if not np.isnan(value):
            n_same += value == last
            n_other += value != last and not np.isnan(last)
            last = value
            if n_other > FREE_EXCEPTIONS + rate * n_same:
                return 0, n_other
    return n_same, n_other


@kernel
def _screen_keys(
    values: Array,
    rates: Array,
    first: int,
    orders: Array,
    rows: Array,
    starts: Array,
    counts: Array,
) -> None:
    for key in range(first, first + len(orders)):
        cells, order, n_rows = values[key], orders[key - first], 0
        for i in range(len(order)):  # list only the rows that share their key
            follows = i > 0 and cells[order[i]] == cells[order[i - 1]]
            if follows or (i + 1 < len(order) and cells[order[i]] == cells[order[i + 1]]):
                rows[n_rows], starts[n_rows] = order[i], not follows
                n_rows += 1
        for column in range(len(values)):
            if column != key:
                found = _count_agreement(values[column], rows, n_rows, starts, rates[column])
                counts[0, key, column], counts[1, key, column] = found


def screen_keys(values: Array, chances: Array) -> Array:
    """`[agreeing or differing, key, column]`: counts of the rows that repeat a key.

    None agree in a pair that was dropped. `chances` are those that two cells of a column differ.
    """
    n_columns, n_rows = values.shape
    counts = np.zeros((2, n_columns, n_columns), np.int32)
    rates = np.minimum(EXCEPTIONS_PER_ROW, EXCEPTIONS_PER_CHANCE * chances)

    def task(start: int, stop: int) -> None:
        keys = values[start:stop]  # without NaN, numpy sorts them several times as fast
        orders = np.where(np.isnan(keys), np.inf, keys).argsort(axis=1)
        rows, starts = np.empty(n_rows, np.intp), np.empty(n_rows, np.bool_)
        _screen_keys(values, rates, start, orders, rows, starts, counts)

    in_chunks("finding rules", task, n_columns, 20 * n_rows + PAIR_NS * n_columns)
    return counts


@kernel
def _screen_orders(
    numbers: Array, comparable: Array, n_shifts: int, start: int, stop: int, counts: Array
) -> None:
    n_rows = numbers.shape[1]
    for first in range(start, stop):
        for second in range(len(numbers)):
            if not comparable[first, second]:
                continue
            lesser, greater, n_kept, n_broken = numbers[first], numbers[second], 0, 0
            for row in range(n_rows):
                n_kept += lesser[row] < greater[row]
                n_broken += lesser[row] > greater[row]
                if n_broken > FREE_EXCEPTIONS + EXCEPTIONS_PER_CHANCE * n_kept:
                    n_kept = 0
                    break
            n_by_chance = 0
            for shift in range(1, n_shifts + 1 if n_kept else 0):
                for row in range(n_rows - shift):
                    n_by_chance += lesser[row] > greater[row + shift]
            counts[0, first, second], counts[1, first, second] = n_broken, n_by_chance


def screen_orders(numbers: Array, comparable: Array, n_shifts: int) -> Array:
    """`[as they are or shifted, lesser, greater]`: counts of the rows that break an order.

    The second count is over `n_shifts` other pairings of the rows; it is 0 for a dropped pair.
    """
    counts = np.zeros((2, len(numbers), len(numbers)), np.int32)

    def task(start: int, stop: int) -> None:
        _screen_orders(numbers, comparable, n_shifts, start, stop, counts)

    in_chunks("finding rules", task, len(numbers), PAIR_NS * len(numbers))
    return counts


@kernel
def _screen_combinations(
    states: Array, n_states: Array, first: int, table: Array, most_expected: Array
) -> None:
    for second in range(first):
        height, width = n_states[first], n_states[second]
        # The last row and column count the gaps, and are then overwritten with the totals.
        table[: height + 1, : width + 1] = 0
        for row in range(states.shape[1]):
            table[states[first, row], states[second, row]] += 1
        table[height, : width + 1] = 0
        table[: height + 1, width] = 0
        for i in range(height):
            for j in range(width):
                table[i, width] += table[i, j]
                table[height, j] += table[i, j]
                table[height, width] += table[i, j]
        for i in range(height):
            for j in range(width):
                expected = table[i, width] * table[height, j] / max(1, table[height, width])
                if table[i, j] <= EXCEPTIONS_PER_ROW * expected:
                    most_expected[second] = max(most_expected[second], expected)


def screen_combinations(states: Array, n_states: Array) -> Array:
    """`[later, earlier]`: the most rows expected of a pair of states that has next to none.

    `states` count from 0, and a gap is its column's `n_states`.
    """
    most_expected, size = np.zeros((len(states), len(states))), n_states.max(initial=0) + 1

    def task(start: int, stop: int) -> None:
        table = np.empty((size, size), np.int64)
        for first in range(start, stop):
            _screen_combinations(states, n_states, first, table, most_expected[first])

    in_chunks("finding rules", task, len(states), states.size / 2)
    return most_expected
