"""Recognises a file that was read wrongly, from the frame that it gave. Nothing is re-parsed."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

from ..reasons import SkipReason
from . import text
from .kinds import Column
from .reading import ColumnData, FrameData

_PREAMBLE = re.compile(r"sep=.?|```\w*")
_TOTALS = {"total", "totals", "grand total", "sum"}
_CURES = {
    "dates": "read the file with parse_dates=",
    "numbers": "convert it with pd.to_numeric",
}


def misread_notes(
    columns: dict[Hashable, Column], frame_data: FrameData, n_records: int
) -> dict[Hashable, str]:
    """By column, what looks wrong and how to read the file instead."""
    notes = {}
    has_text = [label for label, data in frame_data.items() if data.family == "text"]
    for label in has_text:
        data = frame_data[label]
        if _ends_in_total(data, n_records) and _has_gaps(frame_data):
            notes[label] = (
                f"ends in {data.array[n_records - 1]!r}. If that row holds totals, it distorts "
                "the fills: read the file with skipfooter=1"
            )
        elif columns[label].ignored_as is SkipReason.IDENTIFIER and data.missing[:n_records].any():
            sort = text.looks_like(data.present[: text.MAX_VALUES_READ].tolist())
            if sort:
                notes[label] = f"holds {sort} as text. To have it filled, {_CURES[sort]}"
    if 0 < len(frame_data) <= 2:
        label, data = next(iter(frame_data.items()))
        if note := _unsplit_note(label, data, alone=len(frame_data) == 1):
            notes[label] = note
    return notes


def _has_gaps(frame_data: FrameData) -> bool:
    return any(data.missing.any() for data in frame_data.values())


def _ends_in_total(data: ColumnData, n_records: int) -> bool:
    last = data.array[n_records - 1] if n_records > 2 else None
    if not (isinstance(last, str) and text.folded(last).rstrip(":") in _TOTALS):
        return False
    return np.count_nonzero(pd.Series(data.array).isin([last])) == 1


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
