"""Finds the rows that are no records: blank lines, and a last row of totals."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Array
from . import text
from .reading import NUMBERS, FrameData, floats

MIN_ROWS_ABOVE_TOTAL = 2
_TOTALS = {"total", "totals", "grand total", "sum", "all"}


class TotalRow(NamedTuple):
    position: int
    column: Hashable  # that the warning names
    note: str


def find_blank_rows(frame_data: FrameData, n_rows: int) -> Array:
    """A mask of the rows with nothing at all in them, in a frame of several columns."""
    blank = np.full(n_rows, len(frame_data) > 1)
    for data in frame_data.values():
        blank &= data.missing
    return blank


def count_records(frame_data: FrameData, n_rows: int) -> int:
    """The number of rows, less the empty ones that spreadsheets save below a table."""
    if not n_rows or not all(data.missing[-1] for data in frame_data.values()):
        return n_rows
    observed = [~data.missing for data in frame_data.values() if not data.missing.all()]
    if len(observed) < 2:
        return n_rows
    return int(np.flatnonzero(np.any(observed, axis=0))[-1]) + 1


def find_total_row(frame_data: FrameData, index: pd.Index) -> TotalRow | None:
    """The last record, if it is labelled "Total" and a number in it exceeds all those above."""
    last = count_records(frame_data, len(index)) - 1
    if last < MIN_ROWS_ABOVE_TOTAL:
        return None
    labelled = [data.array for data in frame_data.values() if data.family in ("text", "category")]
    word = next(filter(None, (_total_word(cells, last) for cells in (*labelled, index))), None)
    if word is None:
        return None
    for label, data in frame_data.items():
        if data.family in NUMBERS and not data.missing[last]:
            numbers = np.abs(floats(data))
            if numbers[last] > np.fmax.reduce(numbers[:last]):
                note = (
                    f"ends in a row labelled {word!r}, which seems to hold totals. That row is "
                    "kept as it is, and informs nothing. To drop it, read with skipfooter=1"
                )
                return TotalRow(last, label, note)
    return None


def _total_word(cells: Array | pd.Index, last: int) -> str | None:
    word = cells[last]
    if not (isinstance(word, str) and text.folded(word).rstrip(":") in _TOTALS):
        return None
    return word if np.count_nonzero(pd.Series(cells).isin([word])) == 1 else None
