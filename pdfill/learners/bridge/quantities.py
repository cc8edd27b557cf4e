"""Learns how far a number lies from the line between its anchors, by ridge regression and trees."""

from typing import NamedTuple

import numpy as np

from ...arrays import Array
from ...timeline import Anchors
from .features import N_LEVEL_FEATURES, Index, Reach, features_of
from .forests import grow, predict
from .helpers import Helpers
from .ridge import Examples, Ridge, fit_ridge, fit_sparse_ridge
from .scene import Scene
from .spreads import SpreadModel
from .surroundings import Cells
from .windows import Series

HELPER_SPARSITY, FEATURE_SPARSITY = 1.0, 0.5
INTERACTION_LEEWAY = 0.5
MAX_TREE_HELPERS = 8
JITTER = 0.5  # in standard errors of a group's mean


class Predicted(NamedTuple):
    """In the column's scaled units."""

    by_ridge: Array
    by_trees: Array
    spreads: Array


class QuantityModel:
    """Two indices sum up the helpers: one fitted to the column's levels, and one to its changes.

    The indices' movements, with the column's own, then predict each cell's deviation.
    """

    def __init__(
        self, scene: Scene, helpers: Helpers, lessons: Cells, folds: Array, seed: int
    ) -> None:
        self.helpers = helpers
        anchors, truth = scene.track.around(lessons.spots), scene.truth(lessons)
        lessons = _jittered(scene, anchors, lessons, seed)
        line, reach = scene.line(anchors, lessons), Reach.of(anchors, helpers.clock.step)
        # Errors count in the column's own units. Far cells would otherwise drown the near ones.
        slopes = scene.surroundings.scales.slope(scene.column, line)
        weights = (slopes / slopes.max()) ** 2 / np.exp(reach.log_steps / 2) + 1e-12
        examples = Examples(truth - line, weights, folds)

        terms = helpers.terms(lessons.completed, lessons.spots.times)
        leeway = helpers.leeway(len(terms))
        self.by_level = fit_ridge(terms, Examples(truth, np.ones(len(truth)), folds), leeway)[0]
        self.by_change = self._fit_changes(scene, anchors, lessons, terms, examples)
        features = self._features(scene, self.indices(scene), anchors, lessons)

        self.usual_reach = float(reach.log_steps.mean())
        design = self._with_interactions(features, reach, scene)
        leeway = np.where(np.arange(len(design)) < len(features), 1, INTERACTION_LEEWAY)
        self.ridge, held_out = fit_sparse_ridge(design, examples, leeway, FEATURE_SPARSITY)
        self.held_out = line + held_out

        volatility = scene.volatility(anchors)
        self.spreads = SpreadModel(line, reach, volatility, examples.outcomes - held_out, folds)
        spreads = self.spreads.predict(line, reach, volatility)
        for_trees = self._for_trees(features, held_out, spreads, reach, lessons)
        self.forest = grow(for_trees, examples.outcomes / spreads, 0, seed)

    def _fit_changes(
        self, scene: Scene, anchors: Anchors, lessons: Cells, terms: Array, examples: Examples
    ) -> Ridge:
        """Regress the column's deviations from its line on those of the helpers from theirs."""
        changes = terms - self._lines_of_terms(scene, anchors)
        changes *= scene.is_comparable(anchors, lessons)
        line = scene.line(anchors, lessons)
        # These are no part of the index, but the helpers must not get the credit for them.
        others = [scene.own.mean(anchors, 2) - line, scene.group_mean(anchors, lessons) - line]
        design = np.vstack((changes, *others, scene.peer_deviation(anchors, lessons)[0]))
        leeway = self.helpers.leeway(len(design))
        ridge = fit_sparse_ridge(design, examples, leeway, HELPER_SPARSITY)[0]
        # Only differences of this index are used, so its terms need no limits.
        return Ridge(ridge.coefficients[: len(terms)], np.full(len(terms), np.inf))

    def _lines_of_terms(self, scene: Scene, anchors: Anchors) -> Array:
        completed, track = scene.surroundings.completed, scene.track
        if not anchors.is_timed.all():  # group means take every observed cell, a term at a time
            terms = self.helpers.each_term(completed, scene.surroundings.spots.times)
            return np.array(
                [Series.of(1.0 * term[track.positions]).line(anchors) for term in terms]
            )
        at_anchors = (
            self.helpers.terms(completed.take(track.positions[ranks], axis=1), track.times[ranks])
            for ranks in (anchors.before, anchors.after)
        )
        return anchors.between(*at_anchors)

    def indices(self, scene: Scene) -> list[Series]:
        """Both indices at the scene's observed cells."""
        return [Series.of(values) for values in scene.along(self._indices_of)]

    def _indices_of(self, completed: Array, times: Array) -> Array:
        terms = self.helpers.terms(completed, times)
        return np.array([self.by_change.predict(terms), self.by_level.predict(terms)], np.float32)

    def _features(
        self, scene: Scene, indices: list[Series], anchors: Anchors, cells: Cells
    ) -> Array:
        change, level = self._indices_of(cells.completed, cells.spots.times)
        both = Index(indices[0], change), Index(indices[1], level)
        return features_of(scene, anchors, cells, *both, self.helpers.clock.step)

    def _with_interactions(self, features: Array, reach: Reach, scene: Scene) -> Array:
        if not scene.has_order:
            return features
        farther = reach.log_steps - self.usual_reach
        return np.vstack((features, features * farther, features * reach.is_one_sided))

    def _for_trees(
        self, features: Array, by_ridge: Array, spreads: Array, reach: Reach, cells: Cells
    ) -> Array:
        moves = np.vstack((by_ridge, features[N_LEVEL_FEATURES:])) / spreads
        helpers = cells.completed[self.helpers.columns[:MAX_TREE_HELPERS]]
        times = np.nan_to_num(cells.spots.times) / self.helpers.clock.step
        return np.vstack((moves, features[0], *reach[:2], helpers, times))

    def predict(
        self, scene: Scene, indices: list[Series], anchors: Anchors, cells: Cells
    ) -> Predicted:
        line, reach = scene.line(anchors, cells), Reach.of(anchors, self.helpers.clock.step)
        features = self._features(scene, indices, anchors, cells)
        by_ridge = self.ridge.predict(self._with_interactions(features, reach, scene))
        spreads = self.spreads.predict(line, reach, scene.volatility(anchors))
        for_trees = self._for_trees(features, by_ridge, spreads, reach, cells)
        by_trees = predict(self.forest, for_trees, 0)[:, 0] * spreads
        return Predicted(line + by_ridge, line + by_trees, spreads)


def _jittered(scene: Scene, anchors: Anchors, lessons: Cells, seed: int) -> Cells:
    """The lessons, with a little noise for their groups' means.

    A lesson's own cell is left out of that mean. Without the noise, a model that knows the group
    could work the cell out from how the mean moved, which it cannot do for a gap.
    """
    spread = np.std(scene.truth(lessons) - scene.own.mean(anchors))
    noise = np.random.default_rng(seed).normal(size=len(lessons.positions))
    return lessons._replace(jitter=JITTER * spread * noise / np.sqrt(anchors.n_observed))
