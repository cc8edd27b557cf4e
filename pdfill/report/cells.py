"""The audit's cell-by-cell view, given only while it still describes the frame."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..errors import AuditError
from ..kernels.jit import Array
from ..table.storage import objects
from .record import KEY, LEFT, SOURCES, Gaps, Trail
from .unmoved import change_since

_REMEDY = (
    "summary and steps still hold. Take cells or mask from the frame that the fill returned, "
    "before it is filtered, sorted, overwritten or saved."
)


def label_index(labels: list[Hashable]) -> pd.Index:
    """An index of column labels in which a tuple stays one label."""
    return pd.Index(objects(labels), dtype=object, name="column", tupleize_cols=False)


class _Part(NamedTuple):
    """One column's gaps in one step."""

    position: int
    gaps: Gaps
    donors: pd.Index  # the labels of the donors that `gaps` has
    is_last: bool


@dataclass
class CellDetail:
    """The gaps of a chain of fills, with none of the frame's observed values."""

    index: pd.Index
    columns: pd.Index
    parts: list[_Part]

    @classmethod
    def checked(cls, trails: tuple[Trail | None, ...], frame: pd.DataFrame | None) -> "CellDetail":
        """Raises AuditError unless `frame` has the rows that every trail describes."""
        kept = [trail for trail in trails if trail is not None]
        alone = f" To audit the last fill alone, call df.attrs.pop({KEY!r}) before it."
        if frame is None or not kept or len(kept) < len(trails):
            raise AuditError(
                "This audit has no cell detail, which does not follow a frame into a file or "
                f"pickle. {_REMEDY}{alone if kept else ''}"
            )
        for trail in reversed(kept):
            change = change_since(trail, frame)
            if change and trail is kept[-1]:
                raise AuditError(f"Since the fill, {change}. {_REMEDY}")
            if change:
                raise AuditError(f"Since an earlier fill in this chain, {change}. {_REMEDY}{alone}")
        parts = []
        for position, label in enumerate(frame.columns):
            found = [trail for trail in kept if label in trail.gaps]
            for trail in found:
                gaps = trail.gaps[label]
                donors = trail.donor_index.take(gaps.donor[gaps.donor >= 0]).to_flat_index()
                parts.append(_Part(position, gaps, donors, trail is found[-1]))
        return cls(frame.index, frame.columns, parts)

    def sources(self) -> Array:
        """`[row, column]`: the position in SOURCES of each gap's source, and -1 elsewhere."""
        codes = np.full((len(self.index), len(self.columns)), -1, np.int8, order="F")
        for part in self.parts:
            codes[part.gaps.rows, part.position] = part.gaps.source
        return codes

    def written(self) -> Array:
        sources = self.sources()
        return np.asarray((sources >= 0) & (sources != LEFT))

    def table(self) -> pd.DataFrame:
        nothing = [np.empty(0, dtype) for dtype in (int, int, object, int, int, object)]
        rows, columns, values, source, n_donors, donor = map(
            np.concatenate, zip(nothing, *map(_fields, self.parts), strict=True)
        )
        return pd.DataFrame(
            {
                "row": self.index.to_flat_index().take(rows),
                "column": pd.Series(objects(self.columns.tolist())[columns], dtype=object),
                "value": pd.Series(values, dtype=object),
                "source": pd.Categorical.from_codes(source, SOURCES),
                "n_donors": n_donors,
                "donor": pd.Series(donor, dtype=object),
            }
        )


def _fields(part: _Part) -> list[Array]:
    gaps = part.gaps
    written = gaps.source != LEFT
    value, donor = np.full(len(written), np.nan, object), np.full(len(written), None)
    value[written] = pd.Series(gaps.fills, dtype=gaps.fills.dtype).astype(object)
    donor[gaps.donor >= 0] = part.donors.astype(object)
    shown = written | part.is_last  # a gap that a later step met again is that step's to report
    position = np.full(len(written), part.position)
    return [f[shown] for f in (gaps.rows, position, value, gaps.source, gaps.n_donors, donor)]
