"""The `leave` parameter: gaps that the user wants kept."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array, objects
from ..errors import FillError, suggestion
from .roles import named_columns


def leave_masks(
    leave: Any, frame: pd.DataFrame, labels: Sequence[Hashable], *, new_rows: bool
) -> dict[Hashable, Array]:
    """The user's `leave`, as a row mask for each column that it concerns.

    A mask that was given outright describes the fitted rows, so `new_rows` must have its index.
    """
    if callable(leave):
        leave, new_rows = leave(frame.copy()), False
    if leave is None or isinstance(leave, bool | np.bool_):
        return {}
    if names_columns(leave):
        return dict.fromkeys(named_columns("leave", leave, list(labels)), np.ones(len(frame), bool))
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


def names_columns(leave: Any) -> bool:
    """Whether `leave` is one value or a list of labels, and not a mask."""
    if isinstance(leave, list | tuple | set | frozenset | pd.Index):
        return not any(
            item is None or item is pd.NA or pd.api.types.is_bool(item) for item in leave
        )
    return pd.api.types.is_scalar(leave)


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
