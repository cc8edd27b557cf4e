"""The audit's cell-by-cell view, given only while it still describes the frame."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Array, objects
from ..errors import AuditError
from .provenance import SOURCE_NAMES, FilledGaps, Provenance, Source
from .record import KEY
from .unmoved import change_since

_REMEDY = (
    "summary and steps still hold. Take cells or mask from the frame that the fill returned, "
    "before it is filtered, sorted, overwritten or saved."
)


def label_index(labels: list[Hashable]) -> pd.Index:
    """An index of column labels in which a tuple stays one label."""
    return pd.Index(objects(labels), dtype=object, name="column", tupleize_cols=False)


class ColumnStep(NamedTuple):
    """One column's gaps in one step of a chain of fills."""

    position: int
    gaps: FilledGaps
    donors: pd.Index  # the row labels of the donors in `gaps`
    is_last: bool  # whether no later step met gaps in this column


@dataclass
class CellDetail:
    """The gaps of a chain of fills, with none of the frame's observed values."""

    index: pd.Index
    columns: pd.Index
    steps: list[ColumnStep]

    @classmethod
    def checked(
        cls, provenance: tuple[Provenance | None, ...], frame: pd.DataFrame | None
    ) -> "CellDetail":
        """The cell-by-cell detail of the fills that produced `frame`.

        Raises AuditError unless `frame` still has the rows that every fill returned.
        """
        fills = [fill for fill in provenance if fill is not None]
        alone = f" To audit the last fill alone, call df.attrs.pop({KEY!r}) before it."
        if frame is None or not fills or len(fills) < len(provenance):
            raise AuditError(
                "This audit has no cell detail, which does not follow a frame into a file or "
                f"pickle. {_REMEDY}{alone if fills else ''}"
            )
        if change := change_since(fills[-1], frame):
            raise AuditError(f"Since the fill, {change}. {_REMEDY}")
        for fill in reversed(fills[:-1]):
            if change := change_since(fill, frame):
                raise AuditError(f"Since an earlier fill in this chain, {change}. {_REMEDY}{alone}")
        steps = []
        for position, label in enumerate(frame.columns):
            with_gaps = [fill for fill in fills if label in fill.gaps]
            for fill in with_gaps:
                gaps = fill.gaps[label]
                donors = fill.donor_labels.take(gaps.donor[gaps.donor >= 0]).to_flat_index()
                steps.append(ColumnStep(position, gaps, donors, fill is with_gaps[-1]))
        return cls(frame.index, frame.columns, steps)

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
        nothing = [np.empty(0, dtype) for dtype in (int, int, object, int, int, object)]
        rows, columns, values, source, n_donors, donor = map(
            np.concatenate, zip(nothing, *map(_fields, self.steps), strict=True)
        )
        # "rule" is a category only of a fill in which a rule deduced something.
        source_names = SOURCE_NAMES[: max(Source.LEFT, source.max(initial=0)) + 1]
        return pd.DataFrame(
            {
                "row": self.index.to_flat_index().take(rows),
                "column": pd.Series(objects(self.columns.tolist())[columns], dtype=object),
                "value": pd.Series(values, dtype=object),
                "source": pd.Categorical.from_codes(source, source_names),
                "n_donors": n_donors,
                "donor": pd.Series(donor, dtype=object),
            }
        )


def _fields(step: ColumnStep) -> list[Array]:
    """One step's part of each column of the table of cells."""
    gaps = step.gaps
    written = gaps.source != Source.LEFT
    value, donor = np.full(len(written), np.nan, object), np.full(len(written), None)
    value[written] = pd.Series(gaps.fills, dtype=gaps.fills.dtype).astype(object)
    donor[gaps.donor >= 0] = step.donors.astype(object)
    position = np.full(len(written), step.position)
    shown = written | step.is_last  # a gap that a later step met again is that step's to report
    fields = (gaps.rows, position, value, gaps.source, gaps.n_donors, donor)
    return [field[shown] for field in fields]
