"""Brings a record up to date with a frame that pandas has worked on since the fill."""

from collections.abc import Hashable, Mapping
from dataclasses import replace

import pandas as pd

from ..arrays import Array
from ..columns.reading import FrameData, read_frame
from ..errors import AuditError, listing
from . import sealing
from .cells import CellDetail, has_edited_fills
from .content import n_written, recounted, without_removed
from .fingerprints import checksum, fingerprints
from .following import Match, follow
from .history import History
from .provenance import Provenance
from .record import ADD_THEM_UP, INCOMPLETE, Record

_REMEDY = (
    "Take cells or mask from the frame that the fill returned, or keep its index when you sort or "
    "filter it."
)


def trace(record: str, frame: pd.DataFrame) -> History:
    """The record for the rows and columns that the frame has. Raises AuditError if in doubt."""
    history = History.as_filled(record, frame)
    if not frame.columns.is_unique:
        raise _not_of_this_frame("The frame has repeated column labels")
    if isinstance(record, Record):
        return _in_memory(history, record.provenance, frame)
    return _from_file(history, read_frame(frame), len(frame))


def _not_of_this_frame(why: str) -> AuditError:
    return AuditError(
        f"{why}, so the fill's counts may not be true of it. audit(as_filled=True) gives them as "
        "they were. Sorting and filtering are followed in memory, while the index is kept and "
        f"its labels are unique. {ADD_THEM_UP}"
    )


def _from_file(history: History, frame_data: FrameData, n_rows: int) -> History:
    """Such a record has no cells to count again, so it holds only for all of the fill's rows."""
    content, entries = history.content, history.content["columns"]
    n_filled = max((entry["rows"] for entry in entries), default=n_rows)
    # Format 1 was documented to outlast a filter, and the files that have it must still open.
    may_be_filtered = content["format"] == 1 and n_rows <= content["steps"][-1]["rows"]
    if n_rows != n_filled and not may_be_filtered:
        raise _not_of_this_frame(f"The fill had {n_filled:,} rows, and this frame has {n_rows:,}")
    if n_rows < n_filled:
        history = _remark(
            history, f"These are the fill's counts; the frame now has {n_rows:,} rows."
        )
    then = {entry["label"]: entry["checksum"] for entry in entries if "checksum" in entry}
    read = {label: frame_data[label] for label in then if label in frame_data}
    now = dict(zip(read, map(checksum, read.values(), fingerprints(read, n_rows)), strict=True))
    if then and not any(now[label] == then[label] for label in now):
        raise _not_of_this_frame("None of this frame's columns is known to be the fill's")
    # A label may have gone to another of the fill's columns.
    passed_on = {k for k in now if now[k] != then[k] and now[k] in then.values()}
    present = frame_data.keys() - passed_on
    kept = {e["label"]: e for e in entries if e["label"] in present}
    changed = [k for k, entry in kept.items() if entry["left"] != frame_data[k].missing.sum()]
    if changed and n_rows == n_filled:
        history = _remark_on_changes(history, changed)
    names = {
        e["label"]: sealing.removed(n) for n, e in enumerate(entries) if e["label"] not in kept
    }
    return _relabelled(history, names, has_new_columns=len(kept) < len(frame_data))


def _in_memory(history: History, fill: Provenance, frame: pd.DataFrame) -> History:
    prints = fingerprints(read_frame(frame), len(frame))
    match = follow(fill, frame, prints)
    if match is None:
        raise _not_of_this_frame("The frame's rows or columns cannot be matched to the fill's")
    if fill.refusal and len(frame) < len(fill.index):
        raise _not_of_this_frame("The frame has lost rows, and an earlier fill has no cell detail")

    then, now = fill.columns.tolist(), frame.columns.tolist()
    names: dict[Hashable, Hashable] = {label: sealing.removed(n) for n, label in enumerate(then)}
    names |= {then[old]: now[new] for old, new in match.columns.items()}
    history = _relabelled(history, names, has_new_columns=len(match.columns) < len(now))
    if match.changed:
        history = _remark_on_changes(history, [now[new] for new in match.changed.values()])
    if match.rows is None:
        refusal = f"Since the fill, the rows were reordered under a new index. {_REMEDY}"
        return replace(history, cells=refusal)
    if fill.refusal:
        return replace(history, cells=fill.refusal)

    cells = CellDetail.of(fill, match, frame)
    history = _counted_again(history, cells)
    if len(frame) < len(fill.index):
        remark = "Counts are for the rows that remain; errors and rules are of the whole fill."
        history = _remark(history, remark)
    if history.content.get(INCOMPLETE):
        refusal = f"A filled column is gone, and a new one may hold its fills. {_REMEDY}"
        return replace(history, cells=refusal)
    return replace(history, cells=_why_edited(fill, match, cells, frame, prints) or cells)


def _remark(history: History, remark: str) -> History:
    return replace(history, remarks=(*history.remarks, remark))


def _remark_on_changes(history: History, labels: list[Hashable]) -> History:
    return _remark(history, f"Changed since the fill: {listing(labels)}.")


def _relabelled(
    history: History, names: Mapping[Hashable, Hashable], *, has_new_columns: bool
) -> History:
    """The history under the labels that its columns have now, without those that are gone."""
    names = {old: new for old, new in names.items() if old != new}
    content = history.content
    if names:
        # A rule's example is not relabelled, and its text cannot tell a label 2 from the number.
        rules = [
            rule if names.keys().isdisjoint(rule["columns"]) else rule | {"example": ""}
            for rule in content["rules"]
            if all(isinstance(label, str) or label not in names for label in rule["columns"])
        ]
        content = sealing.renamed(content | {"rules": rules}, names)
        history = replace(history, text=None)
    if lost := [entry for entry in content["columns"] if sealing.is_removed(entry["label"])]:
        history = _remark(history, f"Not counted: {len(lost):,} of the fill's columns, now gone.")
        if has_new_columns and any(map(n_written, lost)):  # it may have been renamed and changed
            content = content | {INCOMPLETE: True}
    return replace(history, content=without_removed(content))


def _counted_again(history: History, cells: CellDetail) -> History:
    counts, n_rows = cells.outcomes(), len(cells.index)
    entries = [recounted(e, n_rows, counts[e["label"]]) for e in history.content["columns"]]
    return replace(history, content=history.content | {"columns": entries})


def _why_edited(
    fill: Provenance, match: Match, cells: CellDetail, frame: pd.DataFrame, prints: Array
) -> str | None:
    for old, new in match.changed.items():
        then = fill.fingerprints[old, match.rows]
        if has_edited_fills(cells, new, frame.iloc[:, new], then, prints[new]):
            return f"Since the fill, column {frame.columns[new]!r} has moved or changed. {_REMEDY}"
    return None
