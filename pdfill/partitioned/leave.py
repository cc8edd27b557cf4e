"""`leave` for a partitioned table: each partition gets its own part of every mask."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import dask.dataframe as dd
import pandas as pd

from ..columns.leave import names_columns
from ..errors import FillError

_REMEDY = (
    "Pass a callable, which is given each partition (leave=lambda d: d['kids'] == 0), "
    "or a Dask mask made from this frame."
)


class _MaskNumber(NamedTuple):
    """Stands for a Dask mask, whose partition a task gets as an argument."""

    number: int


@dataclass
class _ByLabel:
    """A pandas mask. As a callable's answer, it is matched to a partition by its index."""

    mask: Any

    def __call__(self, partition: pd.DataFrame) -> Any:
        return self.mask


def _each(leave: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(leave, Mapping):
        return {label: change(mask) for label, mask in leave.items()}
    return change(leave)


def split(leave: Any, frame: dd.DataFrame, *, new_rows: bool) -> tuple[Any, list[Any]]:
    """The part of `leave` that can travel with the model, and its Dask masks."""
    lazy: list[Any] = []

    def travelling(mask: Any) -> Any:
        if isinstance(mask, dd.Series | dd.DataFrame):
            if mask.divisions != frame.divisions:
                raise FillError(f"leave is partitioned differently from the frame. {_REMEDY}")
            lazy.append(mask)
            return _MaskNumber(len(lazy) - 1)
        if mask is None or callable(mask) or (mask is leave and names_columns(leave)):
            return mask
        if new_rows:
            raise FillError(
                f"leave is a mask over the fitted rows, and these are others. {_REMEDY}"
            )
        if not (isinstance(mask, pd.Series | pd.DataFrame) and frame.known_divisions):
            raise FillError(
                f"leave is a {type(mask).__name__}, which cannot be matched to this frame's "
                f"partitions: that takes a pandas index and known divisions. {_REMEDY}"
            )
        return _ByLabel(mask)

    return _each(leave, travelling), lazy


def joined(leave: Any, masks: Sequence[Any]) -> Any:
    """`leave` for one partition, given that partition of each Dask mask."""
    return _each(leave, lambda mask: masks[mask.number] if isinstance(mask, _MaskNumber) else mask)
