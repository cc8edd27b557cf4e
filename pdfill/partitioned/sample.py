"""A sample of a partitioned table that keeps what is rare, drawn in one pass.

Every row gets a random key. The sample holds the rows with the lowest keys, both overall and
within each group that a decision depends on: a column's gaps, its observed cells, a level, a class.
The lowest keys of a union are among the lowest of its parts, so samples merge exactly.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any

import dask
import numpy as np
import pandas as pd

from ..arrays import Array
from ..columns.kinds import MAX_CODES
from ..columns.level_codecs import factorize
from ..columns.population import MIN_REPRESENTATIVE_ROWS, Population
from ..columns.reading import CATEGORICAL, ColumnData, FrameData, read_frame
from ..columns.special_rows import find_blank_rows
from ..columns.writing import same_dtype, set_column

ROWS_PER_COLUMN = MIN_REPRESENTATIVE_ROWS  # of its gaps, and of its observed cells
ROWS_PER_CLASS = 50
ROWS_PER_LEVEL = 3
MAX_LEVELS = 1000
FAN_IN = 4


@dataclass
class Sample:
    """Rows of consecutive partitions, in their order, and counts over all of those partitions."""

    frame: pd.DataFrame
    keys: Array
    positions: Array
    n_rows: int
    n_missing: Array  # by column
    n_in_leave: Array  # by column, the gaps that `leave` names
    in_leave: dict[Hashable, Array]  # by column, the rows of `frame` that it names
    n_blank_rows: int
    n_blank: Array  # by column, the gaps in blank rows that `leave` does not name

    def __sizeof__(self) -> int:
        """Dask goes by this to place tasks and to spill."""
        return int(self.frame.memory_usage().sum()) + self.keys.nbytes + self.positions.nbytes


@dataclass
class Sampler:
    """Draws `size` rows uniformly, and beyond them a bounded number per column."""

    size: int
    seed: int
    targets: list[Hashable]

    def random_keys(self, partition: int, n_rows: int) -> Array:
        return np.random.default_rng([self.seed, partition]).random(n_rows)

    def draw(
        self,
        frame: pd.DataFrame,
        frame_data: FrameData,
        masks: dict[Hashable, Array],
        keys: Array,
    ) -> Sample:
        """The sample of one partition. `masks` are those of `leave`, by column."""
        for position, data in enumerate(frame_data.values()):
            if isinstance(data.dtype, pd.SparseDtype):  # pandas 2.2's take changes their dtype
                frame = frame.copy(deep=False)
                set_column(frame, position, data.array, data.array.dtype)
        gaps = {label: data.missing for label, data in frame_data.items()}
        n_in_leave = [
            np.count_nonzero(gap & masks[label]) if label in masks else 0
            for label, gap in gaps.items()
        ]
        blank = find_blank_rows(frame_data, len(frame))
        everything = Sample(
            frame,
            keys,
            np.arange(len(frame)),
            len(frame),
            np.array([np.count_nonzero(gap) for gap in gaps.values()], np.int64),
            np.array(n_in_leave, np.int64),
            masks,
            int(np.count_nonzero(blank)),
            np.array([np.count_nonzero(blank & ~masks.get(k, np.False_)) for k in gaps], np.int64),
        )
        return self._thinned(everything, frame_data)

    def merge(self, *samples: Sample) -> Sample:
        parts = [sample for sample in samples if sample.n_rows] or [samples[0]]
        starts = np.cumsum([0, *(part.n_rows for part in parts)])
        joined = Sample(
            stacked([part.frame for part in parts]),
            np.concatenate([part.keys for part in parts]),
            np.concatenate([p.positions + start for p, start in zip(parts, starts, strict=False)]),
            int(starts[-1]),
            np.sum([part.n_missing for part in parts], axis=0),
            np.sum([part.n_in_leave for part in parts], axis=0),
            {k: np.concatenate([part.in_leave[k] for part in parts]) for k in parts[0].in_leave},
            sum(part.n_blank_rows for part in parts),
            np.sum([part.n_blank for part in parts], axis=0),
        )
        return self._thinned(joined, read_frame(joined.frame))

    def population(self, sample: Sample) -> Population:
        """The counts of the table that a sample came from."""
        if len(sample.keys) == sample.n_rows:
            return Population.of(read_frame(sample.frame), sample.n_rows, sample.in_leave)
        n_missing = dict(zip(sample.frame.columns, sample.n_missing.tolist(), strict=True))
        draw_order = np.argsort(sample.keys, kind="stable")
        return Population(
            sample.n_rows,
            n_missing,
            sample.n_blank_rows,
            sample.positions,
            sample.in_leave,
            draw_order,
            self.size,
        )

    def _thinned(self, sample: Sample, frame_data: FrameData) -> Sample:
        order = np.argsort(sample.keys, kind="stable")
        kept = np.zeros(len(order), bool)
        kept[order[: self.size]] = True
        if len(order) > self.size:
            for label, data in frame_data.items():
                kept[self._rare_rows(data, order, label in self.targets)] = True
        rows = np.flatnonzero(kept)
        frame = sample.frame.take(rows)
        frame.attrs = {}
        return replace(
            sample,
            frame=frame,
            keys=sample.keys[rows],
            positions=sample.positions[rows],
            in_leave={label: mask[rows] for label, mask in sample.in_leave.items()},
        )

    def _rare_rows(self, data: ColumnData, order: Array, is_target: bool) -> Array:
        """The first rows in `order` that lack a column, that have it, and of each of its levels."""
        missing = data.missing[order]
        gaps, observed = order[missing], order[~missing]
        parts = [gaps[:ROWS_PER_COLUMN], observed[:ROWS_PER_COLUMN]]
        if data.family is not None:
            parts.append(self._of_each_level(data, observed, is_target))
        return np.concatenate(parts)

    def _of_each_level(self, data: ColumnData, rows: Array, is_target: bool) -> Array:
        """The first few of `rows` in each of the first levels to appear."""

        def codes(rows: Array) -> Array:
            return factorize(replace(data, array=data.array.take(rows)))[0]

        # Numbers need only show whether they are too many to be codes.
        most = MAX_LEVELS if data.family in CATEGORICAL else MAX_CODES + 1
        if is_target:
            most = self.size
        elif codes(rows[: 2 * most]).max(initial=0) >= most:
            return rows[: 2 * most]
        found = codes(rows)
        quota = ROWS_PER_LEVEL
        if is_target:
            quota = np.clip(self.size // (found.max(initial=0) + 1), 1, ROWS_PER_CLASS)
        return np.asarray(rows[(found < most) & (ranks_within(found) < quota)])


def reduced(parts: list[Any], merge: Callable[..., Any]) -> Any:
    """Merge neighbours a few at a time, so that no task holds more than a few parts."""
    merging = dask.delayed(merge, pure=False)
    while len(parts) > 1:
        parts = [merging(*parts[start : start + FAN_IN]) for start in range(0, len(parts), FAN_IN)]
    return parts[0].compute()


def ranks_within(groups: Array) -> Array:
    """For each item, how many before it are of its group."""
    return np.asarray(pd.Series(groups).groupby(groups, sort=False).cumcount())


def stacked(frames: list[pd.DataFrame]) -> pd.DataFrame:
    dtypes = frames[0].dtypes.tolist()
    if all(all(map(same_dtype, frame.dtypes.tolist(), dtypes)) for frame in frames):
        return pd.concat(frames)
    columns = zip(*([cells for _, cells in frame.items()] for frame in frames), strict=True)
    joined = pd.DataFrame(
        dict(enumerate(pd.concat(_alike(pieces), ignore_index=True) for pieces in columns)),
        pd.RangeIndex(sum(map(len, frames))),
    )
    index = frames[0].index.append([frame.index for frame in frames[1:]])  # it may hold keys
    return joined.set_axis(frames[0].columns, axis=1).set_axis(index)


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
