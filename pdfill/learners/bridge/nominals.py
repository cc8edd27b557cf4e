"""Learns whether a level is that of the cell before it, of the cell after it, or of its group."""

import numpy as np

from ...arrays import Array
from ...timeline import Anchors
from .forests import grow, predict
from .helpers import Helpers
from .surroundings import Cells, Surroundings
from .windows import Levels

NEARBY = 3  # observed cells on each side
WIDER = 12  # for a single series, whose own shares would give each lesson's level away
MAX_HELPERS = 6
N_OUTCOMES = 4  # the three candidates, and none of them


class NominalModel:
    """Trees that know no level by its name, and so learn from all of them at once."""

    def __init__(
        self,
        surroundings: Surroundings,
        column: int,
        helpers: Helpers,
        lessons: Cells,
        table_shares: Array,
        seed: int,
    ) -> None:
        self.helpers, self.table_shares = helpers, table_shares
        track, codes = surroundings.track(column)
        anchors, levels = track.around(lessons.spots), Levels(codes, len(table_shares))
        candidates, truth = _candidates(levels, anchors), codes[track.ranks[lessons.positions]]
        outcomes = np.vstack((candidates == truth, np.ones(len(truth), bool))).argmax(axis=0)
        features = self._features(surroundings, levels, anchors, lessons, candidates)
        self.forest = grow(features, outcomes, N_OUTCOMES, seed)

    def _features(
        self,
        surroundings: Surroundings,
        levels: Levels,
        anchors: Anchors,
        cells: Cells,
        candidates: Array,
    ) -> Array:
        before, after, usual = candidates
        nearest = np.minimum(anchors.since, anchors.until) / self.helpers.clock.step
        features = [before == after, before == usual, after == usual, anchors.is_between]
        features += [anchors.share, np.log1p(nearest), np.log1p(anchors.n_observed)]
        features += list(self.table_shares[candidates])
        for window in (NEARBY, None if surroundings.places.has_groups else WIDER):
            features += [levels.share_of(tried, anchors, window) for tried in candidates]
        # A level is likelier to have changed where other columns did.
        columns = self.helpers.columns[:MAX_HELPERS]
        is_nominal = surroundings.scales.is_nominal[columns, None]
        for ranks in (anchors.before, anchors.after):
            there = surroundings.completed[np.ix_(columns, anchors.track.positions[ranks])]
            apart = np.abs(cells.completed[columns] - there)
            features += list(np.where(is_nominal, apart > 0, apart) * anchors.is_timed)
        return np.array(features)

    def predict(
        self, surroundings: Surroundings, levels: Levels, anchors: Anchors, cells: Cells
    ) -> tuple[Array, Array]:
        """The candidates and their chances, both as `[candidate, cell]`."""
        candidates = _candidates(levels, anchors)
        features = self._features(surroundings, levels, anchors, cells, candidates)
        return candidates, predict(self.forest, features, N_OUTCOMES).T[:-1]


def _candidates(levels: Levels, anchors: Anchors) -> Array:
    usual = levels.commonest(anchors)
    at_anchors = levels.codes[[anchors.before, anchors.after]]
    return np.vstack((np.where(anchors.is_timed, at_anchors, usual), usual))
