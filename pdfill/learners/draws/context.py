"""The features that a row gets from its group, its neighbours in time and its season."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Array
from ...kernels.persistence import N_CLUES
from ..bridge.peers import Peers
from ..bridge.seasons import MAX_HARMONICS, Clock
from .neighbours import Neighbours
from .terms import Terms

MAX_AVERAGED = 8
MAX_LAGGED = 3
MAX_FACT_MEANS = 20
# The rows that a chain's cells need for them. The last ones hold the clues of a yes or no.
N_CONTEXT_ROWS = MAX_AVERAGED + 2 * MAX_LAGGED + 2 + 2 * MAX_HARMONICS + N_CLUES
MAX_TREND = 4.0  # in standard deviations of the fitted times


@dataclass(frozen=True)
class Context:
    """What one column takes from the other rows."""

    column: int
    averaged: Terms  # the features whose mean in the group counts
    prior_rows: Array  # for each, how many rows the table's mean counts for beside the group's
    lagged: Terms  # those whose values just before and after count
    times: tuple[float, float] | None = None  # their mean and deviation, if no column holds them
    clock: Clock | None = None
    peers: Peers | None = None

    def write(self, cells: Array, neighbours: Neighbours) -> Terms:
        """Put the features in the spare rows of `cells`, and give them as terms."""
        first, features = len(cells) - N_CONTEXT_ROWS, self._features(cells, neighbours)
        for row, feature in enumerate(features, first):
            cells[row] = feature
        return Terms.of_quantities(list(range(first, first + len(features))))

    def _features(self, cells: Array, neighbours: Neighbours) -> list[Array]:
        rows, places = np.arange(cells.shape[1], dtype=np.int32), neighbours.places
        features = []
        if self.peers:
            features.append(
                np.nan_to_num(self.peers.means[self.column, self.peers.look_up(places)])
            )
        if self.times and places.times is not None:
            trend = np.nan_to_num((places.times - self.times[0]) / self.times[1])
            features.append(trend.clip(-MAX_TREND, MAX_TREND))
        if self.clock and places.times is not None:
            features += self.clock.waves(places.times)
        features += map(neighbours.means, self.averaged.block(cells, rows)[1:-1], self.prior_rows)
        for values in self.lagged.block(cells, rows)[1:-1]:
            features.append(values[neighbours.before])
            if not places.past_only:
                features.append(values[neighbours.after])
        return features


def write_clues(cells: Array, rows: Array, clues: Array) -> Terms:
    """Put the clues of some rows in the last rows of `cells`, and give them as terms."""
    cells[-N_CLUES:, rows] = clues
    return Terms.of_quantities(list(range(len(cells) - N_CLUES, len(cells))))
