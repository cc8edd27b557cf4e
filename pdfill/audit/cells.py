"""The audit's cell-by-cell view."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array, objects
from .content import OUTCOMES
from .following import Match
from .mixed_frame import MixedFrame
from .provenance import SOURCE_NAMES, ColumnStep, FilledGaps, Provenance, Source

MIN_UNCHANGED_SHARE = 0.5  # of an edited column, for its rows to be taken as unmoved


def label_index(labels: list[Hashable]) -> pd.Index:
    """An index of column labels in which a tuple stays one label."""
    return pd.Index(objects(labels), dtype=object, name="column", tupleize_cols=False)


@dataclass
class CellDetail:
    """The gaps that a frame had, each once, with none of its observed values."""

    index: pd.Index
    columns: pd.Index
    steps: list[ColumnStep]

    @classmethod
    def of(cls, fill: Provenance, match: Match, frame: pd.DataFrame) -> "CellDetail":
        """A fill's gaps, at the places that they have in the frame."""
        rows_now, columns = np.full(len(fill.index), -1), match.columns
        rows_now[match.rows] = np.arange(len(frame))
        steps = [
            ColumnStep(columns[position], gaps.moved(rows_now[gaps.rows]), donor_labels)
            for position, gaps, donor_labels in fill.steps
            if position in columns
        ]
        return cls(frame.index, frame.columns, sorted(steps, key=lambda step: step.position))

    @classmethod
    def joined(cls, parts: Sequence["CellDetail"]) -> "CellDetail":
        """One below the other; or side by side, if they are other columns of the same rows."""
        first, others = parts[0], parts[1:]
        every_label = first.columns.append([part.columns for part in others])
        is_beside = every_label.is_unique and all(p.index.equals(first.index) for p in others)
        columns, steps, start = every_label.unique(), [], 0
        for part in parts:
            positions = columns.get_indexer(part.columns).tolist()
            for position, gaps, donor_labels in part.steps:
                moved = gaps.moved(gaps.rows.astype(np.intp) + start)
                steps.append(ColumnStep(positions[position], moved, donor_labels))
            start += 0 if is_beside else len(part.index)
        index = first.index if is_beside else first.index.append([part.index for part in others])
        return cls(index, columns, sorted(steps, key=lambda step: step.position))

    @property
    def is_assessed(self) -> bool:
        """Whether any of the fills came with an interval or a probability."""
        return any(step.gaps.is_assessed for step in self.steps)

    def still_written(
        self, positions: Mapping[Hashable, int], later: Mapping[Hashable, FilledGaps]
    ) -> list[ColumnStep]:
        """The written cells that a `later` fill did not find empty, at its result's `positions`."""
        steps, labels = [], self.columns.tolist()
        for position, gaps, donor_labels in self.steps:
            label, is_kept = labels[position], gaps.source != Source.LEFT
            if label in later:
                is_kept &= ~np.isin(gaps.rows, later[label].rows)
            if label in positions and is_kept.any():
                kept = gaps.moved(np.where(is_kept, gaps.rows, -1))
                steps.append(ColumnStep(positions[label], kept, donor_labels))
        return steps

    def outcomes(self) -> dict[Hashable, dict[str, int]]:
        """By column, how many gaps were filled, went to the fallback and were left."""
        counts = np.zeros((len(self.columns), len(SOURCE_NAMES)), int)
        for step in self.steps:
            counts[step.position] += np.bincount(step.gaps.source, minlength=len(SOURCE_NAMES))
        fallback, left = counts[:, Source.FALLBACK], counts[:, Source.LEFT]
        table = np.column_stack((counts.sum(axis=1) - fallback - left, fallback, left)).tolist()
        return {
            label: dict(zip(OUTCOMES, row, strict=True))
            for label, row in zip(self.columns, table, strict=True)
        }

    def sources(self) -> Array:
        """`[row, column]`: the code of each gap's source, and -1 for an observed cell."""
        codes = np.full((len(self.index), len(self.columns)), -1, np.int8, order="F")
        for step in self.steps:
            codes[step.gaps.rows, step.position] = step.gaps.source
        return codes

    def written(self) -> Array:
        sources = self.sources()
        return np.asarray((sources >= 0) & (sources != Source.LEFT))

    def table(self) -> pd.DataFrame:
        nothing = [np.empty(0, dtype) for dtype in (int, int, object, int, int, object, float)]
        rows, columns, values, source, n_donors, donor, probability = map(
            np.concatenate, zip(nothing, *map(_fields, self.steps), strict=True)
        )
        # "rule" is a category only of a fill in which a rule deduced something.
        source_names = SOURCE_NAMES[: max(Source.LEFT, source.max(initial=0)) + 1]
        table = self._places(rows, columns) | {
            "value": pd.Series(values, dtype=object),
            "source": pd.Categorical.from_codes(source, source_names),
            "n_donors": n_donors,
            "donor": pd.Series(donor, dtype=object),
        }
        if self.is_assessed:
            table["probability"] = probability
        return MixedFrame(table)

    def intervals(self, level: float) -> pd.DataFrame:
        rows, columns, lows, highs = [np.empty(0, int)], [np.empty(0, int)], [], []
        for position, gaps, _ in self.steps:
            if gaps.bands is not None:
                places, low, high = gaps.bands.bounds(level)
                rows.append(gaps.rows[places])
                columns.append(np.full(len(places), position))
                lows.append(low)
                highs.append(high)
        ends = {"low": _joined_values(lows), "high": _joined_values(highs)}
        return MixedFrame(self._places(np.concatenate(rows), np.concatenate(columns)) | ends)

    def _places(self, rows: Array, columns: Array) -> dict[str, Any]:
        return {
            "row": self.index.to_flat_index().take(rows),
            "column": pd.Series(objects(self.columns.tolist())[columns], dtype=object),
        }


def _fields(step: ColumnStep) -> list[Array]:
    """One step's part of each column of the table of cells."""
    gaps = step.gaps
    written, size = gaps.source != Source.LEFT, len(gaps.rows)
    value, donor = np.full(size, np.nan, object), np.full(size, None)
    value[written] = _series(gaps.fills).astype(object)
    donors = step.donor_labels.take(gaps.donor[gaps.donor >= 0])
    donor[gaps.donor >= 0] = donors.to_flat_index().astype(object)
    probability = np.full(size, np.nan) if gaps.probability is None else gaps.probability
    position = np.full(size, step.position)
    return [gaps.rows, position, value, gaps.source, gaps.n_donors, donor, probability]


def _series(array: Any) -> pd.Series:
    return pd.Series(array, dtype=array.dtype, copy=False)


def _joined_values(arrays: list[Any]) -> pd.Series:
    """The values of several columns as one, in a dtype that holds them all."""
    parts = [_series(array) for array in arrays if len(array)]
    return pd.concat(parts, ignore_index=True) if parts else pd.Series([], dtype=float)


def has_edited_fills(
    cells: CellDetail, position: int, now: pd.Series, old: Array, new: Array
) -> bool:
    """Whether a changed column's cells have moved, or its fills were overwritten.

    `old` and `new` are its fingerprints.
    """
    steps = [step.gaps for step in cells.steps if step.position == position]
    if np.array_equal(np.sort(old), np.sort(new)):  # its values were put in another order
        return True
    written = [gaps for gaps in steps if len(gaps.fills)]
    if written and np.mean((old == new) | (old == 0)) < MIN_UNCHANGED_SHARE:
        return True
    return not all(
        _series(now.array.take(gaps.written_rows()))
        .astype(object)
        .equals(_series(gaps.fills).astype(object))
        for gaps in written
    )
