"""Gaps that should stay: those that mean "has none", found by two rules or named by the user."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..errors import FillError, suggestion
from ..kernels.jit import Array
from .storage import objects

MOSTLY_EMPTY = "more than half empty"

LEAST_GAPS = 20
SHARE_OF_GAPS = 0.95
SHARE_OF_OBSERVED = 0.01
GLANCE = 21  # rows that rule out most columns before any is read in full


class Explanation(NamedTuple):
    """A column's gaps go with this encoded value of another column."""

    column: int
    value: float

    def applies(self, values: Array, rows: Array) -> Array:
        """Which gaps it covers. Where the other column is itself missing, it may."""
        other = values[self.column, rows]
        return np.asarray((other == self.value) | np.isnan(other))


def explain(values: Array, gaps: Array, observed: Array) -> Explanation | None:
    """The column of `values` that best explains why rows `gaps` lack what rows `observed` have."""
    if len(gaps) < LEAST_GAPS:
        return None

    def glance(rows: Array) -> Array:
        return values[:, rows[np.arange(GLANCE) * len(rows) // GLANCE]]

    # Rows where the other column is itself missing speak neither for it nor against it.
    seen = np.sort(glance(gaps), axis=1)
    n_seen = np.count_nonzero(~np.isnan(seen), axis=1, keepdims=True)
    common = np.take_along_axis(seen, n_seen // 2, axis=1)
    likely = (seen == common).sum(1) > n_seen[:, 0] / 2
    likely &= (glance(observed) == common).sum(1) < 6
    best, most = None, SHARE_OF_GAPS * LEAST_GAPS - 1e-9
    for column in np.flatnonzero(likely):
        holds, known = values[column] == common[column], ~np.isnan(values[column])
        n_explained = int(np.count_nonzero(holds[gaps]))
        if (
            n_explained > most
            and n_explained >= max(SHARE_OF_GAPS * known[gaps].sum() - 1e-9, len(gaps) / 2)
            and holds[observed].sum() <= SHARE_OF_OBSERVED * known[observed].sum()
            and known[observed].mean() >= 0.5
        ):
            best, most = Explanation(int(column), float(common[column, 0])), n_explained
    return best


def leave_masks(
    leave: Any, frame: pd.DataFrame, labels: Sequence[Hashable], *, new_rows: bool
) -> dict[Hashable, Array]:
    """The user's `leave`, as a row mask for each column that it concerns."""
    if callable(leave):
        leave, new_rows = leave(frame.copy()), False
    if leave is None:
        return {}
    if not isinstance(leave, Mapping | pd.DataFrame):
        return dict.fromkeys(labels, _row_mask(leave, frame, "leave", new_rows))
    masks = {}
    for label, mask in leave.items():
        if label not in labels:
            raise FillError(
                f"leave names {label!r}, which is no column. {suggestion(label, labels)}"
            )
        called = callable(mask)
        mask = mask(frame.copy()) if called else mask
        masks[label] = _row_mask(mask, frame, f"leave[{label!r}]", new_rows and not called)
    return masks


def _row_mask(mask: Any, frame: pd.DataFrame, name: str, new_rows: bool) -> Array:
    remedy = "Pass a callable, which is given the frame: leave=lambda d: d['kids'] == 0."
    aligned = isinstance(mask, pd.Series) and mask.index.equals(frame.index)
    if new_rows and not aligned:
        raise FillError(f"{name} is a mask over the fitted rows, and these are others. {remedy}")
    if isinstance(mask, pd.Series) and not aligned:
        if not (mask.index.is_unique and frame.index.isin(mask.index).all()):
            raise FillError(f"{name} has an index that does not match the frame's. {remedy}")
        mask = mask.reindex(frame.index)
    if isinstance(mask, list | tuple):
        mask = objects(mask)
    if np.ndim(mask) != 1 or len(mask) != len(frame):
        raise FillError(
            f"{name} needs one True or False for each of the {len(frame):,} rows, but has "
            f"shape {np.shape(mask)}. {remedy}"
        )
    mask = pd.Series(mask)
    if len(mask) and pd.api.types.infer_dtype(mask) != "boolean":
        raise FillError(f"{name} must hold True and False, but holds {mask.dtype} values. {remedy}")
    return np.asarray(mask.to_numpy(bool, na_value=False))
