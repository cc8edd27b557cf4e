"""Recognises a file that was read wrongly, from the frame that it gave. Nothing is re-parsed."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

from . import text
from .kinds import IDENTIFIER, Column
from .storage import Reading

_PREAMBLE = re.compile(r"sep=.?|```\w*")
_TOTALS = {"total", "totals", "grand total", "sum"}
_CURES = {
    "dates": "read the file with parse_dates=",
    "numbers": "convert it with pd.to_numeric",
}


def layout_notes(
    columns: dict[Hashable, Column], readings: dict[Hashable, Reading], n_records: int
) -> dict[Hashable, str]:
    notes = {}
    has_text = [label for label, reading in readings.items() if reading.family == "text"]
    for label in has_text:
        reading = readings[label]
        if _ends_in_total(reading, n_records) and any(r.missing.any() for r in readings.values()):
            notes[label] = (
                f"ends in {reading.array[n_records - 1]!r}. If that row holds totals, it distorts "
                "the fills: read the file with skipfooter=1"
            )
        elif columns[label].reason == IDENTIFIER and reading.missing[:n_records].any():
            sort = text.looks_like(reading.present[: text.ENOUGH].tolist())
            if sort:
                notes[label] = f"holds {sort} as text. To have it filled, {_CURES[sort]}"
    if 0 < len(readings) <= 2:
        label, reading = next(iter(readings.items()))
        if note := _unsplit_note(label, reading, alone=len(readings) == 1):
            notes[label] = note
    return notes


def _ends_in_total(reading: Reading, n_records: int) -> bool:
    last = reading.array[n_records - 1] if n_records > 2 else None
    if not (isinstance(last, str) and text.folded(last).rstrip(":") in _TOTALS):
        return False
    return np.count_nonzero(pd.Series(reading.array).isin([last])) == 1


def _unsplit_note(label: Hashable, reading: Reading, *, alone: bool) -> str | None:
    if not isinstance(label, str):
        return None
    if _PREAMBLE.fullmatch(label):
        return "is a line above the file's header. Read the file with skiprows=1"
    for mark in ";\t|" * alone:
        split_row = reading.family == "text" and mark in str(reading.array[0])
        if label.count(mark) + split_row > 1 and mark in label:
            return f"looks like a whole file in one column. Read the file with sep={mark!r}"
    return None
