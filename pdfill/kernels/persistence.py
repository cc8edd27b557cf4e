"""What a yes or no in the rows before, after and around a row says of its own, in log odds.

Rows come sorted by group and time. `shape` holds the share of yeses, the number of rows that this
share counts for within a group, and the time in which an answer's bearing fades to 1/e.
"""

import numpy as np

from ..arrays import Array
from .jit import helper, kernel

N_CLUES = 3
MAX_MEMORY = 0.999


@helper
def _log_odds_ratio(chance: float, share: float) -> float:
    return np.log(chance * (1 - share) / (share * (1 - chance)))


@helper
def _clue(answer: float, earlier: float, later: float, shape: Array) -> float:
    """As in a Markov chain of two states."""
    if answer != answer or later == np.inf:
        return 0.0
    memory = MAX_MEMORY * np.exp((earlier - later) / shape[2])
    return _log_odds_ratio(shape[0] + memory * (answer - shape[0]), shape[0])


@kernel
def clues_ahead(groups: Array, times: Array, shape: Array, answers: Array, clues: Array) -> None:
    """For each row: the later yeses of its group, the next answer's clue, and the later answers."""
    n_yes, n_answers, answer, answer_time = 0.0, 0.0, np.nan, np.inf
    for i in range(len(groups) - 1, -1, -1):
        if i + 1 < len(groups) and groups[i] != groups[i + 1]:
            n_yes, n_answers, answer = 0.0, 0.0, np.nan
        clues[0, i], clues[2, i] = n_yes, n_answers
        clues[1, i] = _clue(answer, times[i], answer_time, shape)
        if answers[i] == answers[i]:
            answer, answer_time = answers[i], times[i]
            n_yes, n_answers = n_yes + answer, n_answers + 1


@kernel
def clues_in_turn(
    groups: Array,
    times: Array,
    shape: Array,
    answers: Array,
    weights: Array,
    hurdles: Array,
    clues: Array,
) -> None:
    """Turn `clues_ahead` into the clues of the last answer, the next one and the group's share.

    A row with no answer but a hurdle says yes if its weighted clues clear that, and the rows after
    it count that as known.
    """
    n_yes, n_answers, last, last_time = 0.0, 0.0, np.nan, -np.inf
    for i in range(len(groups)):
        if i > 0 and groups[i] != groups[i - 1]:
            n_yes, n_answers, last = 0.0, 0.0, np.nan
        clues[2, i] = (n_yes + clues[0, i] + shape[0] * shape[1]) / (
            n_answers + clues[2, i] + shape[1]
        )
        clues[2, i] = _log_odds_ratio(clues[2, i], shape[0]) if shape[1] < np.inf else 0.0
        clues[0, i] = _clue(last, last_time, times[i], shape)
        answer = answers[i]
        if answer != answer and hurdles[i] == hurdles[i]:
            total = weights[0] * clues[0, i] + weights[1] * clues[1, i] + weights[2] * clues[2, i]
            answer = 1.0 * (total > hurdles[i])
        if answer == answer:
            last, last_time = answer, times[i]
            n_yes, n_answers = n_yes + answer, n_answers + 1
