"""The audit's cell-by-cell view, given only while it still describes the frame."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from ..errors import AuditError
from ..kernels.jit import Array
from ..table.storage import objects
from .record import KEY, LEFT, SOURCES, Trail

_REMEDY = (
    "summary and steps still hold. Take cells or mask from the frame that the fill returned, "
    "before it is filtered, sorted, overwritten or saved."
)


def checked(trails: tuple[Trail | None, ...], frame: pd.DataFrame | None) -> list[Trail]:
    """The trails, if `frame` has the rows that every one of them describes."""
    kept = [trail for trail in trails if trail is not None]
    if frame is None or not kept or len(kept) < len(trails):
        raise AuditError(f"Cell detail is kept in memory only, and this audit has none. {_REMEDY}")
    for trail in kept:
        change = _change_since(trail, frame)
        if change and trail is not kept[-1]:
            raise AuditError(
                f"Since an earlier fill in this chain, {change}. {_REMEDY} To audit the last "
                f"fill alone, call df.attrs.pop({KEY!r}) before it."
            )
        if change:
            raise AuditError(f"Since the fill, {change}. {_REMEDY}")
    return kept


def _change_since(trail: Trail, frame: pd.DataFrame) -> str | None:
    if not (frame.index.equals(trail.frame.index) and frame.columns.is_unique):
        return "the frame's rows or labels have changed"
    now = dict(frame.items())
    for label, then in trail.frame.items():
        gaps = trail.gaps.get(label)
        if gaps is not None and len(gaps.fills):
            rows = gaps.rows[gaps.source != LEFT]
            if label not in now or not _same(now[label].array.take(rows), gaps.fills):
                return f"the fills in column {label!r} have moved or changed"
        # Under a fresh index, sorted rows show as a column with its old values in a new order.
        if label in now and not then.equals(now[label]) and _is_reordered(then, now[label]):
            return "the frame's rows have been reordered"
    return None


def _same(now: object, fills: object) -> bool:
    a, b = (pd.Series(side, dtype=side.dtype, copy=False) for side in (now, fills))  # type: ignore[attr-defined]
    return bool(a.equals(b) or (not a.isna().any() and a.astype(object).equals(b.astype(object))))


def _is_reordered(then: pd.Series, now: pd.Series) -> bool:
    a, b = (
        pd.util.hash_array(
            np.asarray(side.astype(str), object) if side.dtype == object else side.array
        )
        for side in (then, now)
    )
    return not np.array_equal(a, b) and np.array_equal(np.sort(a), np.sort(b))


def sources(trails: list[Trail], frame: pd.DataFrame) -> Array:
    """`[row, column]`: the position in SOURCES of each gap's source, and -1 elsewhere."""
    codes = np.full(frame.shape, -1, np.int8)
    for position, label in enumerate(frame.columns):
        for trail in trails:
            if (gaps := trail.gaps.get(label)) is not None:
                codes[gaps.rows, position] = gaps.source
    return codes


def label_index(labels: list[Hashable]) -> pd.Index:
    """An index of column labels in which a tuple stays one label."""
    return pd.Index(objects(labels), name="column", tupleize_cols=False)


def cell_table(trails: list[Trail], frame: pd.DataFrame) -> pd.DataFrame:
    parts = []
    for position, label in enumerate(frame.columns):
        found = [(trail, trail.gaps[label]) for trail in trails if label in trail.gaps]
        for trail, gaps in found:
            written = gaps.source != LEFT
            value = np.full(len(written), np.nan, object)
            value[written] = pd.Series(gaps.fills, dtype=gaps.fills.dtype).astype(object)
            donor = np.full(len(written), None)
            donors = trail.donor_index.take(gaps.donor[gaps.donor >= 0])
            donor[gaps.donor >= 0] = donors.to_flat_index().astype(object)
            # A gap that a later step met again is that step's to report.
            shown = written | (trail is found[-1][0])
            part = gaps.rows, np.full(len(written), position), value, gaps.source, gaps.n_donors
            parts.append([item[shown] for item in (*part, donor)])
    nothing = [np.empty(0, dtype) for dtype in (int, int, object, int, int, object)]
    rows, columns, values, source, n_donors, donor = map(
        np.concatenate, zip(nothing, *parts, strict=True)
    )
    return pd.DataFrame(
        {
            "row": frame.index.to_flat_index().take(rows),
            "column": pd.Series(objects(frame.columns.tolist())[columns], dtype=object),
            "value": pd.Series(values, dtype=object),
            "source": pd.Categorical.from_codes(source, SOURCES),
            "n_donors": n_donors,
            "donor": pd.Series(donor, dtype=object),
        }
    )
