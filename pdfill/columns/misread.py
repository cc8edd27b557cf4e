"""Recognises a file that was read wrongly, from the frame that it gave. Nothing is re-parsed."""

import re
from collections.abc import Hashable

from ..reasons import SkipReason
from . import text
from .column import Column
from .reading import ColumnData, FrameData
from .special_rows import count_records

_PREAMBLE = re.compile(r"sep=.?|```\w*")
_CURES = {
    "dates": "read the file with parse_dates=",
    "numbers": "convert it with pd.to_numeric",
}


def misread_notes(columns: dict[Hashable, Column], frame_data: FrameData) -> dict[Hashable, str]:
    """By column, what looks wrong and how to read the file instead."""
    notes = {}
    for label, data in frame_data.items():
        if data.family != "text" or columns[label].ignored_as is not SkipReason.IDENTIFIER:
            continue
        has_gaps = data.missing[: count_records(frame_data, len(data.missing))].any()
        if has_gaps and (sort := text.looks_like(data.present[: text.MAX_VALUES_READ].tolist())):
            notes[label] = f"holds {sort} as text. To have it filled, {_CURES[sort]}"
    if 0 < len(frame_data) <= 2:
        label, data = next(iter(frame_data.items()))
        if note := _unsplit_note(label, data, alone=len(frame_data) == 1):
            notes[label] = note
    return notes


def _unsplit_note(label: Hashable, data: ColumnData, *, alone: bool) -> str | None:
    if not isinstance(label, str):
        return None
    if _PREAMBLE.fullmatch(label):
        return "is a line above the file's header. Read the file with skiprows=1"
    if not alone:
        return None
    first_cell = str(data.array[0]) if data.family == "text" and len(data.array) else ""
    for mark in ";\t|":
        if label.count(mark) > 1 or (mark in label and mark in first_cell):
            return f"looks like a whole file in one column. Read the file with sep={mark!r}"
    return None
