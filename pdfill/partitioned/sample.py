"""A sample of a partitioned table that keeps what is rare, drawn in one pass.

Every row gets a random key. The sample holds the rows with the lowest keys, both overall and
within each group that a rule depends on: a column's gaps, its observed cells, a level, a class.
The lowest keys of a union are among the lowest of its parts, so samples merge exactly.
"""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..kernels.jit import Array
from ..table.codecs import factorize
from ..table.kinds import MOST_CODES
from ..table.storage import LABELS, Reading, read
from ..table.write import same_dtype, set_column

ROWS_PER_COLUMN = 512  # of its gaps, and of its observed cells
ROWS_PER_CLASS = 50
ROWS_PER_LEVEL = 3
MOST_LEVELS = 1000


@dataclass
class Sample:
    """Rows of consecutive partitions, in their order, and counts over all of those partitions."""

    frame: pd.DataFrame
    keys: Array
    positions: Array
    n_rows: int
    missing: Array  # per column
    unexcused: Array  # per column, the gaps that `leave` does not cover

    def __sizeof__(self) -> int:
        """Dask goes by this to place tasks and to spill."""
        return int(self.frame.memory_usage().sum()) + self.keys.nbytes + self.positions.nbytes

    @property
    def is_whole(self) -> bool:
        return len(self.keys) == self.n_rows


@dataclass
class Sampler:
    """Draws `size` rows uniformly, and beyond them a bounded number per column."""

    size: int
    seed: int
    targets: list[Hashable]

    def draw(
        self,
        frame: pd.DataFrame,
        readings: dict[Hashable, Reading],
        masks: dict[Hashable, Array],
        partition: int,
    ) -> Sample:
        for position, reading in enumerate(readings.values()):
            if isinstance(reading.dtype, pd.SparseDtype):  # pandas 2.2's take changes their dtype
                frame = frame.copy(deep=False)
                set_column(frame, position, reading.array, reading.array.dtype)
        gaps = {label: reading.missing for label, reading in readings.items()}
        unexcused = [gap & ~masks[label] if label in masks else gap for label, gap in gaps.items()]
        everything = Sample(
            frame,
            np.random.default_rng([self.seed, partition]).random(len(frame)),
            np.arange(len(frame)),
            len(frame),
            np.array([np.count_nonzero(gap) for gap in gaps.values()], np.int64),
            np.array([np.count_nonzero(gap) for gap in unexcused], np.int64),
        )
        return self._thinned(everything, readings)

    def merge(self, *samples: Sample) -> Sample:
        parts = [sample for sample in samples if sample.n_rows] or [samples[0]]
        starts = np.cumsum([0, *(part.n_rows for part in parts)])
        joined = Sample(
            _stacked([part.frame for part in parts]),
            np.concatenate([part.keys for part in parts]),
            np.concatenate([p.positions + start for p, start in zip(parts, starts, strict=False)]),
            int(starts[-1]),
            np.sum([part.missing for part in parts], axis=0),
            np.sum([part.unexcused for part in parts], axis=0),
        )
        return self._thinned(joined, {label: read(cells) for label, cells in joined.frame.items()})

    def _thinned(self, sample: Sample, readings: dict[Hashable, Reading]) -> Sample:
        order = np.argsort(sample.keys)
        kept = np.zeros(len(order), bool)
        kept[order[: self.size]] = True
        for label, reading in readings.items() if len(order) > self.size else ():
            missing = reading.missing[order]
            observed = order[~missing]
            kept[order[missing][:ROWS_PER_COLUMN]] = kept[observed[:ROWS_PER_COLUMN]] = True
            if reading.family is not None:
                kept[self._of_each_level(reading, observed, label in self.targets)] = True
        rows = np.flatnonzero(kept)
        frame = sample.frame.take(rows).reset_index(drop=True)
        frame.attrs = {}
        return replace(
            sample, frame=frame, keys=sample.keys[rows], positions=sample.positions[rows]
        )

    def _of_each_level(self, reading: Reading, rows: Array, is_target: bool) -> Array:
        """The first few of `rows` in each of the first levels to appear."""

        def codes(rows: Array) -> Array:
            return factorize(replace(reading, array=reading.array.take(rows)))[0]

        # Numbers need only show whether they are too many to be codes.
        most = MOST_LEVELS if reading.family in LABELS else MOST_CODES + 1
        most = self.size if is_target else most
        if not is_target and codes(rows[: 2 * most]).max(initial=0) >= most:
            return rows[: 2 * most]
        found = codes(rows)
        quota = ROWS_PER_LEVEL
        if is_target:
            quota = np.clip(self.size // (found.max(initial=0) + 1), 1, ROWS_PER_CLASS)
        return np.asarray(rows[(found < most) & (ranks_within(found) < quota)])


def ranks_within(groups: Array) -> Array:
    """For each item, how many before it are of its group."""
    return np.asarray(pd.Series(groups).groupby(groups, sort=False).cumcount())


def _stacked(frames: list[pd.DataFrame]) -> pd.DataFrame:
    columns = zip(*([cells for _, cells in frame.items()] for frame in frames), strict=True)
    stacked = pd.DataFrame(
        dict(enumerate(pd.concat(_alike(pieces), ignore_index=True) for pieces in columns)),
        pd.RangeIndex(sum(map(len, frames))),
    )
    return stacked.set_axis(frames[0].columns, axis=1)


def _alike(pieces: tuple[pd.Series, ...]) -> list[pd.Series]:
    """One column's pieces, such that neither an empty one nor its own categories widen it."""
    if all(same_dtype(piece.dtype, pieces[0].dtype) for piece in pieces):
        return list(pieces)
    model = next((piece for piece in pieces if piece.count()), pieces[0]).iloc[:0]
    alike: list[Any] = [p if p.count() else model.reindex(p.index) for p in pieces]
    if all(isinstance(piece.dtype, pd.CategoricalDtype) for piece in alike):
        levels = model.cat.categories.append([piece.cat.categories for piece in alike]).unique()
        alike = [piece.cat.set_categories(levels) for piece in alike]
    return alike
