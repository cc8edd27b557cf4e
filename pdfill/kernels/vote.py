"""The one vote: a mean or a mode over a list of donors."""

import numpy as np

from ..arrays import Array, sort_by_group
from .jit import helper, kernel
from .work import in_chunks

# Aggregations: how the values of donors become one value.
MEAN, MODE, UNANIMOUS = 0, 1, 2
ZERO_OR_MEAN = 3  # zero if most donors have it, and else the mean of the others
UNRANKED = np.empty(0, np.float32)  # in place of distances, where all donors are equally near


@helper
def vote(
    column: Array, donors: Array, distances: Array, aggregation: int, power: float, tally: Array
) -> tuple[float, int, int]:
    """The value that `donors` give, how many of them have one, and the nearest of those.

    A donor weighs `distance ** -power`; donors at distance 0, if any, then decide alone.
    Without `distances`, all are equally near. `tally` is zeros, one per level, and stays so.
    """
    ranked = len(distances) > 0
    count, nearest, least = 0, -1, np.inf
    for i in range(len(donors)):
        has_value = not np.isnan(column[donors[i]])
        count += has_value
        distance = distances[i] if ranked else 0.0
        # Nearer donors are rare and gaps are not, so this order of tests is the predictable one.
        if (distance < least or (distance == least and donors[i] < nearest)) and has_value:
            nearest, least = donors[i], distance
    if count == 0:
        return np.nan, 0, -1

    # Summing differences from one donor returns its value exactly when all agree.
    anchor, shift, total, top, zeros = column[nearest], 0.0, 0.0, 0.0, 0.0
    for i in range(len(donors)):
        value = column[donors[i]]
        if np.isnan(value):
            continue
        weight = 1.0
        if power > 0 and distances[i] > least:
            weight = (least / distances[i]) ** power
        if aggregation == MODE:
            tally[int(value)] += weight
            top = max(top, tally[int(value)])
        elif aggregation == UNANIMOUS and value != anchor:
            return np.nan, 0, -1
        elif aggregation == ZERO_OR_MEAN and value == 0:
            zeros += weight
            continue
        shift += weight * (value - anchor)
        total += weight
    if zeros > total or (zeros == total and anchor == 0):
        return 0.0, count, nearest
    if aggregation != MODE:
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


def aggregations_for(n_levels: Array) -> Array:
    """How each column is voted, from its number of levels (0 for a quantity)."""
    return np.where(n_levels > 0, MODE, MEAN)


def new_tally(n_levels: Array) -> Array:
    return np.zeros(n_levels.max(initial=0))


@kernel
def _vote_groups(
    values: Array,
    aggregation: Array,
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
                values[column], donors, unranked, aggregation[column], 0.0, tally
            )


def vote_groups(
    values: Array, n_levels: Array, groups: Array, n_groups: int, aggregation: Array | None = None
) -> tuple[Array, Array]:
    """Each group's vote in each column, and its number of voters, as `[column, group]`."""
    members, bounds = sort_by_group(groups, n_groups)
    result = np.empty((len(values), n_groups))
    counts = np.empty(result.shape, np.int32)
    by_column = aggregations_for(n_levels) if aggregation is None else aggregation

    def task(start: int, stop: int) -> None:
        part = slice(start, stop)
        tally = new_tally(n_levels)
        _vote_groups(
            values[part],
            by_column[part],
            members,
            bounds,
            UNRANKED,
            tally,
            result[part],
            counts[part],
        )

    in_chunks("voting", task, len(values), 3 * len(members))
    return result, counts
