"""Chooses the observed cells to hide. A mask never takes the last one of a column."""

from collections.abc import Callable, Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from ..arrays import GOLDEN_RATIO, Array
from ..errors import FillError
from ..places import Places
from .shapes import GapShapes, Layer

Random = np.random.Generator
MIN_CELLS_FOR_FOLDS = 3
MAX_HIDDEN_SHARE = 0.3  # of a column, by one layer; a higher `rate` lifts it
TURN_ROWS = 16  # in a series, the columns that are hidden together change after so many
MAX_RUN_SHARE = 0.3  # of a group, for one of the runs that `draw_runs` makes up
MAX_RUN_ROWS = 24


class Hidden(NamedTuple):
    """Masks and groups over `values[column, row]`."""

    cells: Array
    scored: Array  # those that stand for real gaps; the others only keep them company
    units: Array  # equal for the cells of a column that were hidden as one key or run


def draw_masks(
    values: Array, columns: Array, rate: float, mechanism: str, random: Random
) -> Iterator[Array]:
    """Endless masks over `values[column, row]`, each on about `rate` of the cells of `columns`."""
    observed = ~np.isnan(values)
    for chosen in _MECHANISMS[mechanism](values, columns, rate, random):
        hidden = np.zeros(values.shape, bool)
        hidden[columns] = chosen
        yield _of_observed(hidden, observed)


def draw_runs(
    values: Array, columns: Array, rate: float, places: Places | None, random: Random
) -> Iterator[Array]:
    """Endless masks that hide runs of cells in each column, along the order or else the rows."""
    observed, n_rows = ~np.isnan(values), values.shape[1]
    rows = places.in_order() if places else np.arange(n_rows)
    begins_group = np.diff(places.groups[rows] if places else 0 * rows, prepend=-1) != 0
    longest = np.clip(MAX_RUN_SHARE * len(rows) // max(1, begins_group.sum()), 2, MAX_RUN_ROWS)
    while True:
        hidden = np.zeros(values.shape, bool)
        for column in columns:
            begins_run = begins_group.copy()
            cuts = np.cumsum(random.integers(2, longest + 1, len(rows))) - random.integers(longest)
            begins_run[cuts[(cuts >= 0) & (cuts < len(rows))]] = True
            hidden[column, rows] = (random.random(len(rows) + 1) < rate)[np.cumsum(begins_run)]
        yield _of_observed(hidden, observed)


def hide_like(
    shapes: GapShapes,
    values: Array,
    rows: Array,
    rate: float,
    random: Random,
    origins: Array | None = None,
    places: Places | None = None,
) -> Iterator[Hidden]:
    """Endless masks in the shapes of a table's real gaps. Each takes other cells than the last.

    `values` are the `rows` of the table that `shapes` were found in. `origins` are as in
    `Table`: a sine would give its cosine away, and dummies one another, so those go together.
    `places` are those of the `rows`. If they have an order, hidden cells are kept apart in it,
    since two that met would make a longer run than the real gaps do.
    """
    positions = _positions_in_time(places)
    observed = ~np.isnan(values)
    origins = np.arange(len(values)) if origins is None else origins
    # Dummies that have gaps of their own keep the patterns of those.
    twins = np.where((observed == observed[origins]).all(axis=1), origins, np.arange(len(values)))
    singles = np.array(list(shapes.singles), int)
    turns = _turns(len(singles), len(rows), positions, random)
    folds = _single_folds(observed[singles], rate * np.array([*shapes.singles.values()]), turns)
    layers = [
        _layer_masks(layer, observed, rows, positions, rate, random) for layer in shapes.layers
    ]
    for fold in count():
        cells, scored = np.zeros((2, *values.shape), bool)
        units = np.tile(np.arange(len(rows), dtype=np.int32), (len(values), 1))
        cells[singles] = scored[singles] = folds == fold
        cells, scored = cells[origins], scored[origins]
        for layer, masks in zip(shapes.layers, layers, strict=True):
            own = next(masks)
            cells[layer.columns] |= own.cells
            scored[layer.columns] |= own.scored
            units[layer.columns] = np.where(own.cells, own.units, units[layer.columns])
        cells = _of_observed(cells[twins], observed)
        yield Hidden(cells, scored[twins] & cells, units[twins])


def _of_observed(hidden: Array, observed: Array) -> Array:
    hidden &= observed
    emptied = np.flatnonzero((hidden == observed).all(axis=1))
    hidden[emptied, observed[emptied].argmax(axis=1)] = False
    return hidden


def _positions_in_time(places: Places | None) -> Array | None:
    if places is None or places.times is None:
        return None
    return np.argsort(np.lexsort((places.times, places.groups)))


def _turns(n_columns: int, n_rows: int, positions: Array | None, random: Random) -> Array:
    """For each cell a number from 0 to 1. Cells with close numbers are hidden together.

    A row's numbers are evenly spread, so that a hidden cell seldom loses others that a real gap
    would have had. Those of rows at neighbouring `positions` lie far apart.
    """
    places = random.permuted(np.tile(np.arange(n_columns)[:, None], n_rows), axis=0)
    turns = places / max(1, n_columns) + random.random(n_rows)
    if positions is not None:
        turns = turns[:, positions // TURN_ROWS] + GOLDEN_RATIO * positions
    return np.asarray(turns % 1)


def _single_folds(observed: Array, rates: Array, turns: Array) -> Array:
    """The fold of each observed cell, and -1 for a gap."""
    folds = np.full(observed.shape, -1, np.int32)
    for fold_of_row, has, turn, rate in zip(folds, observed, turns, rates, strict=True):
        rows = np.flatnonzero(has)
        if len(rows) >= MIN_CELLS_FOR_FOLDS:
            fold_size = np.ceil(rate * len(rows))
            fold_of_row[rows[turn[rows].argsort()]] = np.arange(len(rows)) // fold_size
    return folds


def _layer_masks(
    layer: Layer, observed: Array, rows: Array, positions: Array | None, rate: float, random: Random
) -> Iterator[Hidden]:
    """Masks over the layer's columns: units take turns, and each copies one real pattern."""
    groups = rows if layer.groups is None else layer.groups[rows]
    has_cells = observed[layer.columns[layer.scored.any(axis=0)]].any(axis=0) & (groups >= 0)
    unit_of_row = np.full(len(rows), -1)
    distinct, first_rows, unit_of_row[has_cells] = np.unique(
        groups[has_cells], return_index=True, return_inverse=True
    )
    n_units, order = len(distinct), random.permutation(len(distinct))
    if positions is not None:
        in_time = positions[np.flatnonzero(has_cells)[first_rows]].argsort()
        order = in_time[_turns(1, n_units, np.arange(n_units), random)[0].argsort()]
    most = max(rate, MAX_HIDDEN_SHARE) / layer.patterns.mean(axis=0).max()
    n_hidden = int(np.ceil(min(rate * layer.share, most, 1) * n_units))
    # A unit goes by its first row, as a cell that is hidden alone does.
    names = np.append(np.flatnonzero(has_cells)[first_rows], 0)[unit_of_row]
    for fold in count():
        chosen = np.full(n_units + 1, -1)
        if n_units >= MIN_CELLS_FOR_FOLDS:
            turn = order.take(fold * n_hidden + np.arange(n_hidden), mode="wrap")
            chosen[turn] = random.integers(len(layer.patterns), size=n_hidden)
        pattern = chosen[unit_of_row]
        cells, scored = (m[pattern].T & (pattern >= 0) for m in (layer.patterns, layer.scored))
        yield Hidden(cells, scored, names)


def _at_random(values: Array, columns: Array, rate: float, random: Random) -> Iterator[Array]:
    while True:
        yield random.random((len(columns), values.shape[1])) < rate


def _dependent(values: Array, columns: Array, rate: float, random: Random) -> Iterator[Array]:
    """With a chance that rises or falls evenly with the rank of another column."""
    n_columns, n_rows = values.shape
    if n_columns < 2:
        raise FillError("mechanism='dependent' needs a second column. Pass mechanism='random'.")
    while True:
        chosen = np.empty((len(columns), n_rows), bool)
        for mask, column in zip(chosen, columns, strict=True):
            driver = values[(column + random.integers(1, n_columns)) % n_columns]
            slope = _centred_ranks(driver) * random.choice([-1, 1])
            mask[:] = random.random(n_rows) < rate + min(rate, 1 - rate) * slope
        yield chosen


def _centred_ranks(values: Array) -> Array:
    """Ranks from -1 to 1, and 0 for a gap."""
    ordered = np.sort(values[~np.isnan(values)])
    ranks = (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / 2
    return np.where(np.isnan(values), 0, 2 * ranks / len(ordered) - 1)


_MECHANISMS: dict[str, Callable[[Array, Array, float, Random], Iterator[Array]]] = {
    "random": _at_random,
    "dependent": _dependent,
}
