"""What each model of a chain is fitted with."""

from typing import NamedTuple

import numpy as np

from ...arrays import Array


class Known(NamedTuple):
    """The rows that a model learns from, and their outcomes."""

    rows: Array
    outcomes: Array


class Effort(NamedTuple):
    """What a fit does in this round."""

    random: np.random.Generator
    seeks_pairs: bool = False
    grows_tree: bool = True
    for_new_rows: bool = False  # whether models are wanted even where no gap needs them
