"""Measures a fitted model on a batch of new rows, by hiding some of their own cells."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd

from ..arrays import Array, row_hashes, rows_by_column, scattered
from ..holdout import Hidden, find_shapes, hide_like
from ..places import Places
from ..predictions import HiddenCells
from ..table import GapFacts
from .fitted import FittedFill
from .new_places import EncodedRows, deduce_new_rows, model_rows
from .stages import Batch

HIDDEN_SHARE = 0.15
MAX_TRIAL_ROWS = 2000  # over all the masks
MAX_MASKS = 6
MAX_ROWS_READ = 50_000
MIN_CELLS = 3
MAX_FITTED_SHARE = 0.5  # of the rows; with more, the batch is the fitted table again
MAX_OUTLIER_SHARE = 0.02  # of a column's hidden cells; more far values are the batch's own


def measure_batch(fitted: FittedFill, batch: Batch) -> dict[int, HiddenCells] | None:
    """The hidden cells of each column to fill, or None if the rows are those of the fit.

    A model knows the fitted rows by heart, so those cannot test it.
    """
    read = _sample(batch, np.arange(batch.rows.n_rows), MAX_ROWS_READ)
    features = batch.observed[: fitted.encoder.n_features, read]
    was_fitted = pd.Index(row_hashes(features)).isin(fitted.lone_rows)
    if was_fitted.mean() > MAX_FITTED_SHARE:
        return None
    sample = _sample(batch, read[~was_fitted & ~batch.rows.blank[read]], MAX_TRIAL_ROWS)
    trials = [(sample, hidden) for hidden in _masks(fitted, batch, sample)]
    if trials and not _context_of(batch):  # each row is filled on its own, so one call does all
        joined = Hidden(*map(np.hstack, zip(*(hidden for _, hidden in trials), strict=True)))
        has_trial = joined.scored.any(axis=0)
        rows = np.tile(sample, len(trials))[has_trial]
        trials = [(rows, Hidden(*(part[:, has_trial] for part in joined)))]
    by_column: dict[int, list[Array]] = {}
    for rows, hidden in trials:
        for column, tested in _run(fitted, batch, rows, hidden):
            by_column.setdefault(column, []).append(tested)
    joined_cells = {column: np.hstack(parts) for column, parts in by_column.items()}
    return {
        c: HiddenCells(*cells) for c, cells in joined_cells.items() if len(cells[0]) >= MIN_CELLS
    }


def _context_of(batch: Batch) -> Places | None:
    """The rows' places, if they inform one another."""
    return batch.rows.places if batch.rows.batch and batch.rows.batch.is_context else None


def _sample(batch: Batch, rows: Array, size: int) -> Array:
    places = _context_of(batch)
    return rows[places.take(rows).sample(size, 0) if places else scattered(len(rows), size)]


def _masks(fitted: FittedFill, batch: Batch, sample: Array) -> Iterator[Hidden]:
    values, staying = batch.rows.values, {}
    for label, gaps in batch.selection.items():
        position = fitted.encoder.positions.get(label, len(values))
        if position < fitted.encoder.n_features and gaps.totals.n_wanted:
            is_guessed = gaps.wanted & ~fitted.support.lacking(position, values, gaps.rows)
            staying[position] = np.ones(batch.rows.n_rows, bool)
            staying[position][gaps.rows[is_guessed]] = False
    columns = [c for c, stays in staying.items() if (np.isnan(values[c]) & ~stays).any()]
    if not (columns and len(sample)):
        return
    random = np.random.default_rng([fitted.context.seed, 3])
    # Runs make no difference to a row that is filled on its own.
    facts = GapFacts(staying=staying, places=_context_of(batch))
    shapes = find_shapes(values, facts, columns, random, with_clumps=facts.places is not None)
    places = facts.places and facts.places.take(sample)
    masks = hide_like(
        shapes, values.take(sample, axis=1), sample, HIDDEN_SHARE, random, None, places
    )
    yield from islice(masks, min(MAX_MASKS, MAX_TRIAL_ROWS // len(sample)))


def _run(
    fitted: FittedFill, batch: Batch, rows: Array, hidden: Hidden
) -> Iterator[tuple[int, Array]]:
    """Fill the rows without their hidden cells, as far as the model. Rules deduce first.

    Yields each column, and the fields of its `HiddenCells` as the rows of one array.
    """
    if not len(rows):
        return
    cells, scored, units = hidden
    truth = batch.deduced.values.take(rows, axis=1)
    shown, places = truth.copy(), batch.rows.places and batch.rows.places.take(rows)
    shown[: len(cells)][cells] = np.nan
    shown = deduce_new_rows(fitted, batch.book, shown, places).values
    query = model_rows(fitted, EncodedRows(shown, places))
    found = fitted.model.predict(query, batch.mode)
    guesses, by_column = query.with_fills(found.value), found.distributions_by_column()
    is_far = fitted.taming.apply(truth) != truth[: len(cells)]
    for column, its_rows in rows_by_column(scored).items():
        doubts = np.full(len(rows), np.nan)  # stays so where a rule deduced the cell
        for part in by_column.get(column, []):
            doubts[part.rows] = part.doubts
        chosen = its_rows[~np.isnan(doubts[its_rows] + guesses[column, its_rows])]
        if is_far[column, its_rows].mean() <= MAX_OUTLIER_SHARE:
            chosen = chosen[~is_far[column, chosen]]
        yield column, np.array([truth[column], guesses[column], doubts, units[column]])[:, chosen]
