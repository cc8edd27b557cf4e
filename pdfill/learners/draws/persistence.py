"""How a yes or no hangs together within groups and over time."""

from typing import NamedTuple, Self

import numpy as np

from ...arrays import Array
from ...kernels.persistence import N_CLUES, clues_ahead, clues_in_turn
from .neighbours import Neighbours, likeness_in_groups

MIN_CORRELATION, MAX_CORRELATION = 0.01, 0.995


class Persistence(NamedTuple):
    shape: Array  # as the kernels take it

    @classmethod
    def of(cls, panel: Neighbours, rows: Array, answers: Array) -> Self:
        """Measure how alike neighbouring answers are, and any two answers of one group."""
        along = panel.line.spread(rows, answers)
        line, share = panel.line.take(~np.isnan(along)), float(answers.mean())
        scores = (along[~np.isnan(along)] - share) / np.sqrt(share * (1 - share))

        in_group = likeness_in_groups(line.groups, scores)
        in_group = np.clip(in_group, MIN_CORRELATION, MAX_CORRELATION)
        prior_rows = 1 / in_group - 1 if panel.places.has_groups else np.inf

        is_next = (np.diff(line.groups) == 0) & np.isfinite(line.times[1:])
        memory = panel.step
        if is_next.any():
            changes = np.diff(scores)[is_next]
            in_turn = np.clip(1 - np.mean(changes**2) / 2, MIN_CORRELATION, MAX_CORRELATION)
            apart = np.mean(line.times[1:][is_next] - line.times[:-1][is_next]) or panel.step
            memory = apart / -np.log(in_turn)
        return cls(np.array([share, prior_rows, memory]))

    def clues(
        self,
        panel: Neighbours,
        answers: Array,
        rows: Array,
        weights: Array | None = None,
        hurdles: Array | None = None,
    ) -> Array:
        """`[clue, row]` for some rows, given the answers along the line.

        With `hurdles`, each of those rows also knows the draws of the ones before it.
        """
        line, clues = panel.line, np.zeros((N_CLUES, len(answers)))
        arguments = line.groups, line.times, self.shape, answers
        if not panel.places.past_only:
            clues_ahead(*arguments, clues)
        weights = np.zeros(N_CLUES) if weights is None else weights
        clues_in_turn(*arguments, weights, panel.informing(rows, hurdles), clues)
        return clues[:, panel.positions[rows]]
