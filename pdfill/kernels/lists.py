"""The vote, or each level's share of it, for lists of neighbours that were found earlier."""

import numpy as np

from ..arrays import Array
from .jit import kernel
from .vote import MEAN, MODE, vote


@kernel
def _vote_lists(
    values: Array,
    aggregation: int,
    nearest: Array,
    distances: Array,
    power: float,
    tally: Array,
    result: Array,
) -> None:
    for i in range(len(nearest)):
        count = 0
        for donor in nearest[i]:
            count += donor >= 0
        donors, found = nearest[i, :count], distances[i, :count]
        result[i] = vote(values, donors, found, aggregation, power, tally)[0]


def vote_lists(
    values: Array, n_levels: int, nearest: Array, distances: Array, power: float, shares: bool
) -> Array:
    """`[list, 1]` votes, or `[list, level]` shares; NaN for an empty list."""
    nearest, distances = np.ascontiguousarray(nearest), np.ascontiguousarray(distances)
    # A level's share is the mean vote on its indicator. Only the listed donors' values matter.
    given, places = values[nearest].ravel(), np.arange(nearest.size, dtype=np.int32)
    places = np.where(nearest >= 0, places.reshape(nearest.shape), np.int32(-1))
    result = np.empty((n_levels if shares else 1, len(nearest)))
    aggregation, tally = MODE if n_levels and not shares else MEAN, np.zeros(n_levels)
    for level, votes in enumerate(result):
        column = (given == level).astype(np.float64) if shares else given
        _vote_lists(column, aggregation, places, distances, power, tally, votes)
    return np.ascontiguousarray(result.T)
