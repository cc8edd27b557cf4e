"""Finds a fill's rows and columns in a frame that pandas has worked on since."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Array, row_hashes
from .provenance import Provenance

MIN_SURPRISE = 10.0  # in nats, that other rows would hold the same values by chance
MIN_CHANGE_RATE = 0.7  # from row to row, over that of chance; with less, like rows lie together


@dataclass(frozen=True)
class Match:
    """Columns are given as their position in the fill's result, and their position now."""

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
            if is_whole or is_vouched or _tell_rows_apart(fill, match, rows):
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
    """None if a renamed column could be either of two."""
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


def _tell_rows_apart(fill: Provenance, match: Match, rows: Array) -> bool:
    """Whether the unchanged columns show that no other rows have taken the place of these."""
    classes = pd.factorize(row_hashes(fill.fingerprints[list(match.same)].astype(float)))[0]
    sizes = np.bincount(classes)
    shares = sizes / len(classes)
    is_shuffled = np.count_nonzero(np.diff(classes)) >= (
        MIN_CHANGE_RATE * (1 - shares @ shares) * (len(classes) - 1)
    )
    if is_shuffled and -np.log(shares[classes[rows]]).sum() >= MIN_SURPRISE:
        return True
    has_gap = np.full(len(sizes), fill.refusal is not None)  # those of an earlier fill are unknown
    for step in fill.steps:
        if step.position in match.columns:
            has_gap[classes[step.gaps.rows]] = True
    return bool(match.same) and not (has_gap & (sizes > 1))[classes[rows]].any()


def _reordered(fill: Provenance, labels: pd.Index, prints: Array) -> Match | None:
    same = _by_label(fill, labels)
    if len(same) < len(fill.columns) or prints.shape[1] != len(fill.index):
        return None
    both = fill.fingerprints, prints[list(same.values())]
    then, now = (np.sort(row_hashes(part.astype(float))) for part in both)
    return Match(None, same, {}) if np.array_equal(then, now) else None
