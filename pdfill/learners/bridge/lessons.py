"""Makes examples to learn from: observed cells, each blacked out as widely as some real gap."""

import numpy as np

from ...arrays import Array, scattered
from ...timeline import Spots, Track
from .ridge import N_FOLDS
from .surroundings import Cells, Surroundings

WANTED_LESSONS = 3000
MAX_REPEATS = 4  # of one cell, under other blackouts
STRETCHES_PER_FOLD = 4
MAX_GAPS_READ = 2000
EVERYTHING = 2**30  # a width that leaves nothing on its side

# New rows may have gaps that are unlike any of the fit.
UNLIKE_SHARE = 0.4
ONE_SIDED_SHARE = 0.6  # of those
MIN_TIMELESS_SHARE = 0.02
MAX_WIDTH = 2000


def make_lessons(
    fitted: Surroundings,
    track: Track,
    cells: Cells,
    gaps: Array,
    random: np.random.Generator,
    *,
    for_new_rows: bool,
) -> tuple[Cells, Array]:
    """Lessons on some observed `cells` of a column, and a fold for each. `gaps` are rows."""
    n_cells, has_order = len(cells.positions), fitted.places.times is not None
    repeats = np.clip(WANTED_LESSONS // max(1, n_cells), 1, MAX_REPEATS) if has_order else 1
    chosen = np.repeat(np.arange(n_cells), repeats)
    lessons = cells.take(chosen)
    if has_order:
        real = fitted.spots.take(fitted.positions[gaps[scattered(len(gaps), MAX_GAPS_READ)]])
        may_lack_time = fitted.places.has_groups and not fitted.places.past_only
        spots = _blacked_out(
            lessons.spots, _widths(track, real), random, for_new_rows, may_lack_time
        )
        lessons = lessons._replace(spots=spots)
    has_context = track.count_around(lessons.spots) > 0
    # Neighbours share their anchors, so they go in the same fold.
    folds = chosen * N_FOLDS * STRETCHES_PER_FOLD // max(1, n_cells) % N_FOLDS
    return lessons.take(has_context), folds[has_context]


def _widths(track: Track, gaps: Spots) -> Array:
    """By gap: how many more rows lack the column before and after it, and if it lacks its time."""
    anchors = track.around(gaps)
    before = gaps.left - 1 - track.positions[anchors.before]
    after = track.positions[anchors.after] - gaps.right
    widths = np.where([anchors.has_before, anchors.has_after], [before, after], EVERYTHING)
    return np.vstack((widths * anchors.is_timed, ~anchors.is_timed))[:, anchors.n_observed > 0]


def _blacked_out(
    spots: Spots, real: Array, random: np.random.Generator, for_new_rows: bool, may_lack_time: bool
) -> Spots:
    size, n_real = len(spots.times), real.shape[1]
    widths = real[:, random.integers(n_real, size=size)] if n_real else np.zeros((3, size), int)
    if for_new_rows:
        is_unlike = random.random(size) < (UNLIKE_SHARE if n_real else 1)
        widths = np.where(is_unlike, _any_widths(spots, random), widths)
        widths[:, may_lack_time & (random.random(size) < MIN_TIMELESS_SHARE)] = [[0], [0], [1]]
    n_before, n_after, is_timeless = widths
    times = np.where(is_timeless, np.nan, spots.times)
    return spots.blacked_out(n_before, n_after)._replace(times=times)


def _any_widths(spots: Spots, random: np.random.Generator) -> Array:
    """Widths of every order of size, most of them small. Many leave only the past."""
    size = len(spots.times)
    room = np.minimum([spots.left - spots.first, spots.last - spots.right], MAX_WIDTH)
    n_before, n_after = ((1.0 + room) ** (random.random(size) ** 2)).astype(int) - 1
    n_after[random.random(size) < ONE_SIDED_SHARE] = EVERYTHING
    return np.array([n_before, n_after, np.zeros(size, int)])
