"""The whole table that some rows stand for: all of a pandas frame, or a sample of a Dask one."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..arrays import Array
from .reading import FrameData
from .special_rows import count_records, find_blank_rows

MIN_REPRESENTATIVE_ROWS = 512


@dataclass(frozen=True)
class Population:
    """The whole table's size and gap counts, for when only a sample of its rows is at hand."""

    n_rows: int
    n_missing: dict[Hashable, int]
    n_blank_rows: int
    positions: Array  # of the rows at hand, in the whole table
    in_leave: Mapping[Hashable, Array]  # by column, the rows at hand that `leave` names
    # A sample lists its rows in the random order of their draw. The first `n_uniform` are there
    # by chance alone, and the rest for being rare.
    draw_order: Array | None = None
    n_uniform: int = 0

    @classmethod
    def of(
        cls, frame_data: FrameData, n_rows: int, in_leave: Mapping[Hashable, Array] | None = None
    ) -> Self:
        """For rows that are the whole table."""
        n_records = count_records(frame_data, n_rows)
        n_missing = {
            label: int(np.count_nonzero(data.missing[:n_records]))
            for label, data in frame_data.items()
        }
        n_blank_rows = int(np.count_nonzero(find_blank_rows(frame_data, n_rows)[:n_records]))
        return cls(n_records, n_missing, n_blank_rows, np.arange(n_rows), in_leave or {})

    def representative(self, chosen: Array) -> Array:
        """Of the rows at hand where `chosen` is true, those that fairly stand for all such rows."""
        if self.draw_order is None:
            return np.flatnonzero(chosen[: self.n_rows])
        in_order = chosen[self.draw_order]
        size = max(MIN_REPRESENTATIVE_ROWS, np.count_nonzero(in_order[: self.n_uniform]))
        return np.asarray(self.draw_order[in_order][:size])
