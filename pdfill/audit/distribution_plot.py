"""Draws the distribution of a column's filled values over that of its observed ones."""

from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..columns.reading import ColumnData
from .drawing import OBSERVED, name_ticks, percent_tick
from .render import COLOURS
from .scales import Scale
from .views import counted

MAX_LEVELS = 10
MIN_BINS, MAX_BINS = 10, 40


def draw_distributions(axes: Any, data: ColumnData, kind: str | None, is_fill: Array) -> None:
    """The observed and the filled each add up to 100%."""
    if scale := Scale.of(data, kind):
        _draw_histograms(axes, scale, is_fill)
    else:
        _draw_levels(axes, data, is_fill[~data.missing], ordered=kind != "nominal")


def _draw_histograms(axes: Any, scale: Scale, is_fill: Array) -> None:
    """The far tails are gathered in the end bins, or one outlier would flatten the rest."""
    finite = np.isfinite(scale.numbers)
    numbers, is_fill = scale.numbers[finite].clip(scale.low, scale.high), is_fill[finite]
    edges = scale.edges(int(np.clip(1.5 * np.sqrt(is_fill.sum()), MIN_BINS, MAX_BINS)))
    observed, filled = (
        np.histogram(part, edges)[0] / max(len(part), 1)
        for part in (numbers[~is_fill], numbers[is_fill])
    )
    axes.stairs(observed, edges, fill=True, color=OBSERVED)
    axes.stairs(filled, edges, color=COLOURS["filled"], linewidth=2)
    axes.yaxis.set_major_formatter(percent_tick)
    scale.apply(axes, "x")


def _draw_levels(axes: Any, data: ColumnData, is_fill: Array, *, ordered: bool) -> None:
    codes, levels = pd.factorize(data.present, sort=ordered)
    shares = np.array(
        [
            np.bincount(part, minlength=len(levels)) / max(len(part), 1)
            for part in (codes[~is_fill], codes[is_fill])
        ]
    )
    shown = np.argsort(-shares.max(0), kind="stable")[:MAX_LEVELS]
    shown = np.sort(shown) if ordered else shown
    names, heights = levels[shown].tolist(), shares[:, shown]
    if len(shown) < len(levels):
        names.append(f"({counted(len(levels) - len(shown), 'other')})")
        heights = np.column_stack([heights, np.delete(shares, shown, axis=1).sum(1)])
    for offset, height, colour in zip(
        (-0.2, 0.2), heights, (OBSERVED, COLOURS["filled"]), strict=True
    ):
        axes.barh(np.arange(len(names)) + offset, height, 0.4, color=colour)
    name_ticks(axes.yaxis, names, 16)
    axes.invert_yaxis()
    axes.xaxis.set_major_formatter(percent_tick)
