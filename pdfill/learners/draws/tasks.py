"""Which rows each step learns from, and which it draws for."""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from ...arrays import Array
from .neighbours import Around
from .steps import Step


class Task(NamedTuple):
    """A step's rows in one table."""

    step: Step
    known: Array
    gaps: Array  # the rows that are drawn
    written: Array  # those, and the rows that share a key with them or with a known row
    leaders: Array | None  # for each written row, the row whose value it takes


def tasks_of(steps_in_turn: list[Step], around: Around, values: Array) -> list[Task]:
    """The rows of each step among the encoded `values`."""
    missing, tasks = np.isnan(values), []
    n_context = around.panel.n_context if around.panel else values.shape[1]
    for column, group in groupby(steps_in_turn, lambda step: step.column):
        steps = list(group)
        known = np.flatnonzero(~missing[column, :n_context]).astype(np.int32)
        gaps = np.flatnonzero(missing[column]).astype(np.int32)
        sets = [step.unseen for step in steps]
        if steps[0].key not in around.by_key:
            shares = share_out(gaps, sets, missing)
            tasks += [
                Task(s, known, rows, rows, None) for s, rows in zip(steps, shares, strict=True)
            ]
            continue
        leaders = around.by_key[steps[0].key].leaders(~missing[column])
        known, own = known[leaders[known] == known], leaders[gaps]
        shares = share_out(np.unique(own), sets, missing)
        for step, rows in zip(steps, shares, strict=True):
            is_led = np.isin(own, rows)
            tasks.append(Task(step, known, rows[missing[column, rows]], gaps[is_led], own[is_led]))
    return tasks


def share_out(gaps: Array, sets: list[frozenset[int]], missing: Array) -> list[Array]:
    """For each set of columns, the `gaps` whose rows lack all of it, and no earlier set."""
    shares = []
    for unseen in sets:
        lacks_all = missing[np.array(list(unseen), np.intp)[:, None], gaps].all(axis=0)
        shares.append(gaps[lacks_all])
        gaps = gaps[~lacks_all]
    return shares
