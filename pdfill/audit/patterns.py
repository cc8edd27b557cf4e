"""Where a frame's gaps are, as counts that add up over its partitions."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Array
from ..columns.reading import FrameData

MAX_BANDS = 400
WORD = 64


@dataclass
class GapPatterns:
    """Gaps by pattern, and by band of neighbouring rows. It holds no label and no value."""

    words: Array  # [word, pattern]: a bit per column, set where the pattern lacks it
    pattern_rows: Array
    band_gaps: Array  # [band, column]
    band_rows: Array

    @classmethod
    def of(cls, frame_data: FrameData, n_rows: int) -> "GapPatterns":
        masks = [data.missing for data in frame_data.values()]
        words = np.zeros((len(masks) // WORD + 1, n_rows), np.uint64)
        starts = _band_starts(n_rows)
        band_gaps = np.zeros((len(starts), len(masks)), np.int64)
        for column, mask in enumerate(masks):
            gaps = np.flatnonzero(mask)
            words[column // WORD, gaps] |= np.uint64(1 << column % WORD)
            band_gaps[:, column] = np.diff(np.searchsorted(gaps, starts), append=len(gaps))
        patterns = _tally(words, np.ones(n_rows, np.int64))
        return cls(*patterns, band_gaps, np.diff(starts, append=n_rows))

    @classmethod
    def total(cls, parts: Iterable["GapPatterns"]) -> "GapPatterns":
        """The counts of one or more partitions that have the same columns, in row order."""
        parts = list(parts)
        patterns = _tally(
            np.hstack([part.words for part in parts]),
            np.hstack([part.pattern_rows for part in parts]),
        )
        gaps = np.vstack([part.band_gaps for part in parts])
        rows = np.hstack([part.band_rows for part in parts])
        starts = np.unique(np.searchsorted(np.cumsum(rows), _band_starts(rows.sum()), "right"))
        return cls(*patterns, np.add.reduceat(gaps, starts), np.add.reduceat(rows, starts))

    @property
    def n_rows(self) -> int:
        return int(self.band_rows.sum())

    @property
    def missing(self) -> Array:
        return np.asarray(self.band_gaps.sum(0))

    @property
    def n_complete(self) -> int:
        return int(self.pattern_rows[~self.words.any(0)].sum())

    def commonest(self, most: int) -> tuple[Array, Array]:
        """`[pattern, column]`, True where it is missing, and each pattern's number of rows."""
        chosen = np.argsort(-self.pattern_rows, kind="stable")[:most]
        word, bit = np.divmod(np.arange(self.band_gaps.shape[1]), WORD)
        bits = self.words[:, chosen][word].T >> bit.astype(np.uint64)
        return (bits & np.uint64(1)).astype(bool), self.pattern_rows[chosen]


def _band_starts(n_rows: int) -> Array:
    n_bands = min(n_rows, MAX_BANDS)
    return np.arange(n_bands) * n_rows // max(n_bands, 1)


def _tally(words: Array, rows: Array) -> tuple[Array, Array]:
    totals = pd.Series(rows).groupby(list(words), sort=False).sum()
    return totals.index.to_frame().to_numpy(np.uint64).T, totals.to_numpy()
