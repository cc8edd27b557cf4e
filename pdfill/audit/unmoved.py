"""Tells whether a frame still has the rows that a fill returned, with the fills in place."""

from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from .provenance import Provenance


def change_since(provenance: Provenance, frame: pd.DataFrame) -> str | None:
    """What has happened to `frame` that would make the provenance point at wrong cells."""
    if not (frame.index.equals(provenance.frame.index) and frame.columns.is_unique):
        return "the frame's rows or labels have changed"
    now = {label: series.array for label, series in frame.items()}
    unchanged = []
    for label, series in provenance.frame.items():
        if label in now and _same(now[label], series.array):
            unchanged.append(series.array)
            continue
        gaps = provenance.gaps.get(label)
        if gaps is not None and len(gaps.fills):
            rows = gaps.written_rows()
            if label not in now or not _same(now[label].take(rows), series.array.take(rows)):
                return f"the fills in column {label!r} have moved or changed"
        # Under a fresh index, sorted rows show as a column with its old values in a new order.
        if label in now and _is_reordered(series.array, now[label]):
            return "the frame's rows have been reordered"
    untouched = len(unchanged) == len(now) == provenance.frame.shape[1]
    if (
        untouched
        or _index_vouches(frame.index, provenance)
        or _tell_rows_apart(unchanged, provenance)
    ):
        return None
    return "the index was rebuilt, and the columns no longer show whether rows have moved"


def _series(array: Any) -> pd.Series:
    return pd.Series(array, dtype=array.dtype, copy=False)


def _same(now: Any, then: Any) -> bool:
    """Equal values and gaps, though a schema may have changed the dtype."""
    a, b = _series(now), _series(then)
    if a.dtype == b.dtype:
        return bool(a.equals(b))
    return bool(a.dropna().astype(object).equals(b.dropna().astype(object)))


def _hashes(array: Any) -> Array:
    series = _series(array)
    if series.dtype.kind not in "biufmM" or series.dtype == np.longdouble:  # pandas cannot hash it
        series = series.astype(object).astype(str)
    return np.asarray(pd.util.hash_pandas_object(series, index=False))


def _is_reordered(then: Any, now: Any) -> bool:
    a, b = _hashes(then), _hashes(now)
    return not np.array_equal(a, b) and np.array_equal(np.sort(a), np.sort(b))


def _index_vouches(index: pd.Index, provenance: Provenance) -> bool:
    """Whether it is the fill's own index, or has labels that `reset_index` could not give."""
    fresh = pd.RangeIndex(len(index))
    return bool(index.is_(provenance.frame.index) or (index.is_unique and not index.equals(fresh)))


def _tell_rows_apart(arrays: list[Any], provenance: Provenance) -> bool:
    """Whether no row with a gap has a twin in these columns, which could have taken its place."""
    hashes = np.zeros(len(provenance.frame), np.uint64)
    for array in arrays:
        hashes = pd.util.hash_array(hashes) ^ _hashes(array)
    twinned = pd.Index(hashes).duplicated(keep=False)
    return not any(twinned[gaps.rows].any() for gaps in provenance.gaps.values())
