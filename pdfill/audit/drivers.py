"""How well the other columns' values predict that a column is missing, and which do most."""

from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from ..arrays import Array, scattered
from ..kernels import forest

MIN_ROWS = 10  # with the gap, and as many without
MAX_ROWS = 2000  # of each
SAMPLE_ROWS = 5000  # that bins are cut on
N_FOLDS = 3
N_BINS = 5
MAX_LEVELS = 32
MAX_PREDICTORS = 10
N_TREES = 40
SPLITS_TRIED = 6
MIN_STANDARD_ERRORS = 3.0  # above an AUC of one half, for any driver to be named
MIN_SHARE_OF_STRONGEST = 0.2
MAX_DRIVERS = 3


class Drivers(NamedTuple):
    auc: float
    columns: list[int]  # the strongest first


class Predictors:
    """The columns as ranks or codes. Gaps take random values, so that only values can tell."""

    def __init__(self, values: Array, nominal: Array) -> None:
        self.values, self.nominal = values, nominal
        sample = values[:, scattered(values.shape[1], SAMPLE_ROWS)]
        self.ascending = [np.sort(own[~np.isnan(own)]) for own in sample]

    def at(self, rows: Array, partners: Array, random: np.random.Generator) -> Array:
        """The features of some rows, each also lacking what its partner lacks.

        A random value is at odds with its row, which would show trees where the other gaps are.
        """
        features = np.zeros((len(self.values), len(rows)), np.float32)
        for column, known in enumerate(self.ascending):
            if len(known):
                own = self.values[column, rows]
                is_gap = np.isnan(own + self.values[column, partners])
                own = np.where(is_gap, random.choice(known, len(rows)), own)
                ranks = N_BINS * known.searchsorted(own) / (len(known) + 1)
                features[column] = own if self.nominal[column] else ranks
        return features


def find_drivers(predictors: Predictors, missing: Array, own_column: int | None) -> Drivers:
    """By cross-validated trees. A driver is a column without which their AUC falls."""
    random = np.random.default_rng(0)
    sides = [np.flatnonzero(missing == side) for side in (True, False)]
    others = np.flatnonzero(np.arange(len(predictors.values)) != own_column)
    if min(map(len, sides)) < MIN_ROWS or not len(others):
        return Drivers(np.nan, [])
    rows = np.concatenate([random.permutation(side)[:MAX_ROWS] for side in sides])
    is_gap = missing[rows]
    of_gaps, of_others = (random.choice(side, len(rows)) for side in sides)
    features = predictors.at(rows, np.where(is_gap, of_others, of_gaps), random)[others]
    nominal, folds = predictors.nominal[others], np.arange(len(rows)) % N_FOLDS
    auc, falls = 0.0, np.zeros(len(others))
    for fold in range(N_FOLDS):
        held = folds == fold
        chosen = _screen(features[:, ~held], is_gap[~held])
        own_auc, own_falls = _held_out(features[chosen], nominal[chosen], is_gap, held, random)
        auc += own_auc / N_FOLDS
        falls[chosen] += own_falls
    n_gaps = np.count_nonzero(is_gap)
    by_chance = np.sqrt((len(rows) + 1) / (12 * n_gaps * (len(rows) - n_gaps)))
    if auc < 0.5 + MIN_STANDARD_ERRORS * by_chance:
        return Drivers(auc, [])
    strongest = np.argsort(-falls, kind="stable")[:MAX_DRIVERS]
    is_strong = falls[strongest] >= MIN_SHARE_OF_STRONGEST * falls.max()
    return Drivers(auc, list(others[strongest[is_strong]].tolist()))


def _screen(features: Array, is_gap: Array) -> Array:
    """The features whose bins differ most in their share of gaps."""
    bins = np.minimum(features, MAX_LEVELS - 1).astype(np.intp)
    bins += MAX_LEVELS * np.arange(len(bins))[:, None]
    scores = np.tile((is_gap - is_gap.mean()) / is_gap.std(), len(bins))
    counts, sums = (
        np.bincount(bins.ravel(), weights, len(bins) * MAX_LEVELS).reshape(len(bins), -1)
        for weights in (None, scores)
    )
    n_bins = np.count_nonzero(counts, axis=1)
    surplus = ((sums**2 / np.maximum(counts, 1)).sum(axis=1) - n_bins) / np.sqrt(n_bins)
    return np.argsort(-surplus, kind="stable")[:MAX_PREDICTORS]


def _held_out(
    features: Array, nominal: Array, is_gap: Array, held: Array, random: np.random.Generator
) -> tuple[float, Array]:
    """The AUC on the `held` rows, and how far it falls when each feature is shuffled."""
    outcomes = is_gap[~held].astype(np.float32)
    data = forest.TrainingSet(features.compress(~held, axis=1), nominal, outcomes)
    settings = forest.Settings(SPLITS_TRIED, max(MIN_ROWS, len(outcomes) // 12), 0)
    trees = forest.grow_forest(data, settings, N_TREES, len(outcomes), 0)

    def auc_with(shuffled: int | None) -> float:
        rows = np.ascontiguousarray(features[:, held].T)
        if shuffled is not None:
            rows[:, shuffled] = random.permutation(rows[:, shuffled])
        ranks, truth = rankdata(forest.predict(trees, nominal, rows, 0)[:, 0]), is_gap[held]
        return float(0.5 + (ranks[truth].mean() - ranks[~truth].mean()) / len(ranks))

    auc = auc_with(None)
    return auc, auc - np.array([auc_with(feature) for feature in range(len(features))])
