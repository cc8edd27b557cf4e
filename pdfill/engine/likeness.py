"""Measures whether neighbouring rows of a panel or a series are more alike than chance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Array, scattered
from ..places import Places

SAMPLE_ROWS = 4000
MAX_COLUMNS = 30
MIN_PAIRS = 8
MIN_CORRELATION = 0.1
MIN_CORRELATION_IN_TIME = 0.2
MIN_DEVIATIONS = 4.0  # of a correlation from none, by Fisher's z; more if there are many columns
PAIRS_PER_RARE_CELL = 3  # a column that mostly holds one value has no more evidence than this


class Likeness(NamedTuple):
    overall: float  # the mean correlation of neighbours, over the columns
    shows_likeness: bool  # whether in some column they are clearly more alike than any two rows
    shows_order: bool  # the same, than any two rows of their group


def likeness(columns: Sequence[tuple[Array, bool]], places: Places) -> Likeness:
    """Each of `columns` is its cells, and whether it is nominal."""
    sample = places.sample(SAMPLE_ROWS, seed=0)
    rows = sample[places.take(sample).in_order()]
    correlations, shows_likeness, shows_order = [], False, False
    needed = np.sqrt(MIN_DEVIATIONS**2 + 2 * np.log(np.clip(len(columns), 1, MAX_COLUMNS)))
    for number in scattered(len(columns), MAX_COLUMNS).tolist():
        cells, is_nominal = columns[number]
        observed = rows[~np.isnan(cells[rows])]
        _, codes, counts = np.unique(cells[observed], return_inverse=True, return_counts=True)
        groups = np.unique(places.groups[observed], return_inverse=True)[1]
        is_pair = np.diff(groups) == 0
        if len(counts) < 2 or np.count_nonzero(is_pair) < MIN_PAIRS:
            continue
        ranks = np.cumsum(counts) - counts / 2
        scores = 1.0 * (codes == counts.argmax()) if is_nominal else ranks[codes]
        apart = np.mean(np.diff(scores)[is_pair] ** 2) / 2
        sizes, n_pairs = np.bincount(groups), int(np.count_nonzero(is_pair))
        offsets = scores - (np.bincount(groups, scores) / sizes)[groups]
        overall = 1 - apart / scores.var(ddof=1)
        correlations.append(overall)
        most = int(PAIRS_PER_RARE_CELL * n_pairs * (1 - counts.max() / len(codes)))
        shows_likeness |= _is_clear(overall, min(n_pairs, most), MIN_CORRELATION, needed)
        if within := offsets @ offsets / n_pairs:
            # The two rows of a pair are neighbours in any order, so one pair per group is free.
            n_free = min(n_pairs - int(np.count_nonzero(sizes > 1)), most)
            shows_order |= _is_clear(1 - apart / within, n_free, MIN_CORRELATION_IN_TIME, needed)
    return Likeness(float(np.mean(correlations or 0)), shows_likeness, shows_order)


def _is_clear(correlation: float, n_pairs: int, least: float, deviations: float) -> bool:
    if correlation < least or n_pairs < MIN_PAIRS:
        return False
    return bool(np.arctanh(min(correlation, 0.999)) * np.sqrt(n_pairs - 3) >= deviations)
