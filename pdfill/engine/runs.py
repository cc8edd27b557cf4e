"""Finds the runs of gaps that are longer than `limit`."""

import numpy as np
import pandas as pd

from ..arrays import Array
from ..columns.panel_keys import PanelKeys
from ..places import Places

SLACK = 0.1  # of a step, since clocks jitter and months differ in length


def long_runs(keys: PanelKeys, values: Array, places: Places, *, so_far: bool) -> dict[int, Array]:
    """By column, a mask of the rows that lie in such a run.

    With `so_far`, a run ends at the row that is judged, so that no later row bears on it.
    """
    rows, found = places.in_order(), {}
    if keys.limit is None or places.times is None or not len(rows):
        return {}
    times, groups = places.times[rows], places.groups[rows]
    follows_on = np.append(False, np.diff(groups) == 0)  # a row of its own group
    for column, cells in enumerate(values):
        gaps = np.flatnonzero(np.isnan(cells[rows]))
        starts_run = (np.diff(gaps, prepend=-2) > 1) | ~follows_on[gaps]
        run_numbers = np.cumsum(starts_run) - 1
        firsts = gaps[starts_run][run_numbers]
        lasts = gaps if so_far else gaps[np.roll(starts_run, -1)][run_numbers]
        if isinstance(keys.limit, pd.Timedelta):
            before = np.where(follows_on[firsts], times[firsts - 1], times[firsts] - keys.step)
            nexts = (lasts + 1) % len(rows)
            after = np.where(
                follows_on[nexts] & (not so_far), times[nexts], times[lasts] + keys.step
            )
            # Three missing hours lie between observations that are four hours apart.
            is_long = after - before > keys.limit_in_time + keys.step * (1 + SLACK)
        else:
            is_long = lasts - firsts >= keys.limit
        if is_long.any():
            found[column] = np.zeros(len(cells), bool)
            found[column][rows[gaps[is_long]]] = True
    return found
