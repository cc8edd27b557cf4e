"""The trees that the bridge grows, on features that are all numbers."""

import numpy as np

from ...arrays import Array
from ...kernels import forest

N_TREES = 20
MAX_TREE_ROWS = 5000
SPLITS_TRIED = 8
MIN_SPLIT_ROWS = 20


def grow(features: Array, outcomes: Array, n_classes: int, seed: int) -> forest.Forest:
    """Grow a forest on `features[feature, row]`. With `n_classes` of 0, it predicts a number."""
    is_nominal = np.zeros(len(features), bool)
    data = forest.TrainingSet(
        np.ascontiguousarray(features, np.float32), is_nominal, outcomes.astype(np.float32)
    )
    settings = forest.Settings(SPLITS_TRIED, MIN_SPLIT_ROWS, n_classes)
    return forest.grow_forest(data, settings, N_TREES, min(len(outcomes), MAX_TREE_ROWS), seed)


def predict(trees: forest.Forest, features: Array, n_classes: int) -> Array:
    rows = np.ascontiguousarray(features.T, np.float32)
    return forest.predict(trees, np.zeros(len(features), bool), rows, n_classes)
