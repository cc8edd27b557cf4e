"""The one vote: a mean or a mode over a list of donors."""

import numpy as np

from .jit import Array, helper, kernel
from .work import in_chunks

MEAN, MODE, UNANIMOUS = 0, 1, 2


@helper
def vote(
    column: Array, donors: Array, distances: Array, way: int, power: float, tally: Array
) -> tuple[float, int, int]:
    """The value that `donors` give, how many of them have one, and the nearest of those.

    A donor weighs `distance ** -power`; donors at distance 0, if any, then decide alone.
    Without `distances`, all are equally near. `tally` is zeros, one per level, and stays so.
    """
    ranked = len(distances) > 0
    count, nearest, least = 0, -1, np.inf
    for i in range(len(donors)):
        if not np.isnan(column[donors[i]]):
            count += 1
            distance = distances[i] if ranked else 0.0
            if distance < least or (distance == least and donors[i] < nearest):
                nearest, least = donors[i], distance
    if count == 0:
        return np.nan, 0, -1

    # Summing differences from one donor returns its value exactly when all agree.
    anchor, shift, total, top = column[nearest], 0.0, 0.0, 0.0
    for i in range(len(donors)):
        value = column[donors[i]]
        if np.isnan(value):
            continue
        weight = 1.0
        if power > 0 and distances[i] > least:
            weight = (least / distances[i]) ** power
        if way == MODE:
            tally[int(value)] += weight
            top = max(top, tally[int(value)])
        elif way == UNANIMOUS and value != anchor:
            return np.nan, 0, -1
        shift += weight * (value - anchor)
        total += weight
    if way != MODE:
        return anchor + shift / total, count, nearest

    winner, least = -1, np.inf
    for i in range(len(donors)):
        value = column[donors[i]]
        if not np.isnan(value) and tally[int(value)] >= top * (1 - 1e-12):
            distance = distances[i] if ranked else 0.0
            if distance < least or (distance == least and donors[i] < winner):
                winner, least = donors[i], distance
    for i in range(len(donors)):
        if not np.isnan(column[donors[i]]):
            tally[int(column[donors[i]])] = 0.0
    return column[winner], count, nearest


def ways(levels: Array) -> Array:
    """How each column is voted, from its number of levels (0 for a quantity)."""
    return np.where(levels > 0, MODE, MEAN)


def new_tally(levels: Array) -> Array:
    return np.zeros(levels.max(initial=0))


UNRANKED = np.empty(0, np.float32)


@kernel
def _vote_groups(
    values: Array,
    way: Array,
    members: Array,
    bounds: Array,
    unranked: Array,
    tally: Array,
    result: Array,
    counts: Array,
) -> None:
    for column in range(len(values)):
        for group in range(len(bounds) - 1):
            donors = members[bounds[group] : bounds[group + 1]]
            result[column, group], counts[column, group], _ = vote(
                values[column], donors, unranked, way[column], 0.0, tally
            )


def sort_by_group(groups: Array, n_groups: int) -> tuple[Array, Array]:
    """Positions ordered by group, and where each group starts. Group -1 is left out."""
    narrow = groups.astype(np.int16) if n_groups < 2**15 else groups  # a radix sort
    order = np.argsort(narrow, kind="stable").astype(np.int32)
    bounds = np.cumsum(np.bincount(groups + 1, minlength=n_groups + 1))
    return order[bounds[0] :], bounds - bounds[0]


def vote_groups(values: Array, levels: Array, groups: Array, n_groups: int) -> tuple[Array, Array]:
    """Each group's vote in each column, and its number of voters, as `[column, group]`."""
    members, bounds = sort_by_group(groups, n_groups)
    result = np.empty((len(values), n_groups))
    counts = np.empty(result.shape, np.int32)
    way = ways(levels)

    def task(start: int, stop: int) -> None:
        part = slice(start, stop)
        tally = new_tally(levels)
        _vote_groups(
            values[part], way[part], members, bounds, UNRANKED, tally, result[part], counts[part]
        )

    in_chunks("voting", task, len(values), 3 * len(members))
    return result, counts
