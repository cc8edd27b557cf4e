"""Measures a fitted model on a batch of new rows, by hiding some of their own cells."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd

from ..arrays import Array, row_hashes, rows_by_column, scattered
from ..holdout import Hidden, find_shapes, hide_like
from ..predictions import HiddenCells
from ..rules.deduction import deduce
from ..table import GapFacts
from .fitted import FittedFill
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
    read = scattered(batch.rows.n_rows, MAX_ROWS_READ)
    features = batch.observed[: fitted.encoder.n_features, read]
    was_fitted = pd.Index(row_hashes(features)).isin(fitted.lone_rows)
    if was_fitted.mean() > MAX_FITTED_SHARE:
        return None
    read = read[~was_fitted & ~batch.rows.blank[read]]
    sample = read[scattered(len(read), MAX_TRIAL_ROWS)]
    masks = list(_masks(fitted, batch, sample))
    if not masks:
        return {}
    cells, scored, _ = (np.hstack(parts) for parts in zip(*masks, strict=True))
    has_trial = scored.any(axis=0)
    rows = np.tile(sample, len(masks))[has_trial]
    return dict(_run(fitted, batch, rows, cells[:, has_trial], scored[:, has_trial]))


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
    # A new row is filled on its own, so it makes no difference whether its neighbours have gaps.
    shapes = find_shapes(values, GapFacts(staying=staying), columns, random, with_clumps=False)
    masks = hide_like(shapes, values.take(sample, axis=1), sample, HIDDEN_SHARE, random)
    yield from islice(masks, min(MAX_MASKS, MAX_TRIAL_ROWS // len(sample)))


def _run(
    fitted: FittedFill, batch: Batch, rows: Array, cells: Array, scored: Array
) -> Iterator[tuple[int, HiddenCells]]:
    """Fill the rows without their hidden cells, as far as the model. Rules deduce first."""
    if not len(rows):
        return
    truth = batch.deduced.values.take(rows, axis=1)
    shown = truth.copy()
    shown[: len(cells)][cells] = np.nan
    shown = deduce(batch.book, shown, learning=False)[1].values
    query = fitted.encoder.rows(fitted.taming.apply(shown))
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
        if len(chosen) >= MIN_CELLS:
            parts = truth[column], guesses[column], doubts, rows
            yield column, HiddenCells(*(part[chosen] for part in parts))
