"""Finds a fill's rows and columns in a frame that pandas has worked on since.

The index suggests which of the fill's rows the frame has, and each cell's fingerprint confirms
it. Labels can mislead, as after `reset_index`. So unless the index or all the columns vouch for
a match, the unchanged columns must be varied enough that other rows could not have matched too.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Array, row_hashes
from .provenance import Provenance

MIN_SURPRISE = 10.0  # in nats, that other rows would hold the same values by chance
MAX_PATTERN = 0.25  # of the way from chance to certainty, that like rows are followed by like rows
MAX_ROUTINE_SHARE = 0.45  # of the rows, that repeat the row before or follow from it
MIN_DISTINCT_ROWS = 16  # for some of the columns to show that all the rows are there


@dataclass(frozen=True)
class Match:
    """Where the rows and columns of a fill's result are in a frame derived from it.

    `same` and `changed` map a column's position in the result to its position now, for
    the columns whose values are as they were and for those that were edited.
    """

    rows: Array | None  # by row now, its position then; None if all are there, in some order
    same: dict[int, int]  # perhaps under another label
    changed: dict[int, int]

    @property
    def columns(self) -> dict[int, int]:
        return self.same | self.changed


def follow(fill: Provenance, frame: pd.DataFrame, prints: Array) -> Match | None:
    """Where the fill's cells are in a frame with these fingerprints, if that can be told."""
    for rows, is_vouched in _possible_rows(fill.index, frame.index):
        match = _match_columns(fill, frame.columns, prints, rows)
        if match and (match.columns or fill.columns.empty):
            is_whole = len(match.same) == len(fill.columns)
            is_vouched &= bool(match.same) or frame.index.equals(fill.index)
            if is_whole or is_vouched or _tell_rows_apart(fill, match, frame.columns):
                return match
    return _reordered(fill, frame.columns, prints)


def _possible_rows(then: pd.Index, now: pd.Index) -> Iterator[tuple[Array, bool]]:
    """The rows' former positions by label and by place, and whether the index alone shows it."""
    in_place = np.arange(len(then))
    # `reset_index` gives labels from 0 up to other rows than had them.
    could_be_reset = now.dtype.kind in "iu" and bool(((now >= 0) & (now < len(then))).all())
    if now.equals(then):
        yield in_place, now.is_(then) or (now.is_unique and not could_be_reset)
        return
    if then.is_unique and now.is_unique and then.nlevels == now.nlevels:
        rows = then.get_indexer(now)
        if (rows >= 0).all():
            yield rows, not could_be_reset
    if len(now) == len(then):
        yield in_place, False


def _match_columns(fill: Provenance, labels: pd.Index, prints: Array, rows: Array) -> Match | None:
    """Pairs the fill's columns with the frame's, by label and then by their values.

    Returns None if a renamed column could be either of two.
    """
    then = fill.fingerprints.take(rows, axis=1)
    by_label = _by_label(fill, labels)
    same = {old: new for old, new in by_label.items() if np.array_equal(then[old], prints[new])}
    unmatched: dict[bytes, list[int]] = {}
    for old in range(len(then)):
        if old not in same:
            unmatched.setdefault(then[old].tobytes(), []).append(old)
    others = sorted(set(range(len(labels))).difference(same.values())) if len(rows) else []
    twins = {new: found for new in others if (found := unmatched.get(prints[new].tobytes()))}
    for new, found in twins.items():
        # A column that still stands under its label was copied, not renamed.
        moved = [old for old in found if old not in by_label or by_label[old] in twins]
        if len(moved) > 1 and any(step.position in moved for step in fill.steps):
            return None
        if moved and moved[0] not in same:
            same[moved[0]] = new
    taken = set(same.values())
    changed = {old: new for old, new in by_label.items() if old not in same and new not in taken}
    return Match(rows, same, changed)


def _by_label(fill: Provenance, labels: pd.Index) -> dict[int, int]:
    positions = {label: position for position, label in enumerate(labels)}
    return {old: positions[k] for old, k in enumerate(fill.columns) if k in positions}


def _tell_rows_apart(fill: Provenance, match: Match, labels: pd.Index) -> bool:
    """Whether the unchanged columns show that no other rows have taken the place of these."""
    witnesses = list(match.same)
    if match.changed:  # then a column under another label is likelier a coincidence
        witnesses = [old for old, new in match.same.items() if fill.columns[old] == labels[new]]
    if not witnesses:
        return False
    classes = pd.factorize(_hashes(fill.fingerprints[witnesses]))[0]
    sizes, classes_now = np.bincount(classes), classes[match.rows]
    surprise = -np.log(sizes[classes_now] / len(classes)).sum()
    if surprise >= MIN_SURPRISE and not _has_pattern(classes, sizes, match.rows):
        return True
    has_gap = np.full(len(sizes), fill.refusal is not None)  # those of an earlier fill are unknown
    for step in fill.steps:
        if step.position in match.columns:
            has_gap[classes[step.gaps.rows]] = True
    return not (has_gap & (sizes > 1))[classes_now].any()


def _has_pattern(classes: Array, sizes: Array, rows: Array | None) -> bool:
    """Whether like rows lie together or come in cycles, as a panel's units and years do.

    Other rows then hold the same values as a matter of course, unless most of `rows` break it.
    """
    steps = pd.factorize(classes[:-1] * len(sizes) + classes[1:])[0]
    n_steps = np.bincount(steps)
    is_routine = (classes[:-1] == classes[1:]) | (2 * n_steps[steps] > 1 + sizes[classes[:-1]])
    if np.append(False, is_routine)[rows].mean() < MAX_ROUTINE_SHARE:
        return False
    n_twins, by_chance = sizes @ (sizes - 1), sizes @ sizes / len(classes) ** 2
    return bool(n_steps @ (n_steps - 1) > n_twins * (by_chance + MAX_PATTERN * (1 - by_chance)))


def _reordered(fill: Provenance, labels: pd.Index, prints: Array) -> Match | None:
    """A match without row positions, if the frame holds all the same rows in some order."""
    same = _by_label(fill, labels)
    if prints.shape[1] != len(fill.index):
        return None
    then, now = _hashes(fill.fingerprints[list(same)]), _hashes(prints[list(same.values())])
    if len(same) < len(fill.columns) and len(pd.unique(then)) < MIN_DISTINCT_ROWS:
        return None
    return Match(None, same, {}) if np.array_equal(np.sort(then), np.sort(now)) else None


def _hashes(prints: Array) -> Array:
    return row_hashes(prints.astype(float))
