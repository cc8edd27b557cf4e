"""Puts a column of any kind on one axis of a plot."""

from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..columns.reading import ColumnData
from ..errors import FillError
from .distribution_plot import MAX_LEVELS
from .drawing import name_ticks
from .scales import Scale
from .views import counted

JITTER = 0.3  # of the space between levels


def place_on_axis(
    axes: Any, name: str, data: ColumnData, kind: str | None, jitter: float = JITTER
) -> Array:
    """Set up one axis for a column, and give each row's place on it."""
    if scale := Scale.of(data, kind):
        scale.apply(axes, name)
        return scale.numbers
    if data.family is None:
        raise FillError("against names a column whose values cannot be drawn. Pass another.")
    codes, levels = pd.factorize(data.present, sort=kind == "ordinal")
    shown = np.sort(np.argsort(-np.bincount(codes), kind="stable")[:MAX_LEVELS])
    names = levels[shown].tolist()
    if len(shown) < len(levels):
        names.append(f"({counted(len(levels) - len(shown), 'other')})")
    slanted = {"rotation": 30, "ha": "right"} if name == "x" else {}
    name_ticks(getattr(axes, f"{name}axis"), names, 12, **slanted)
    places = np.full(len(data.missing), np.nan)
    places[~data.missing] = np.where(np.isin(codes, shown), shown.searchsorted(codes), len(shown))
    return places + np.random.default_rng(ord(name)).uniform(-jitter, jitter, len(places))
