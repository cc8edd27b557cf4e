"""The audit's plot of one series: its values over time, with the fills and their intervals."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Array
from ..columns.index_keys import keys_by_name, shown
from ..columns.panel_keys import as_likely_times, read_key
from ..columns.reading import NUMBERS, ColumnData, read, read_frame
from ..errors import AuditError, FillError, listing
from .axis import place_on_axis
from .cells import CellDetail
from .drawing import OBSERVED
from .record import GROUPED_BY, ORDERED_BY
from .render import COLOURS, harmless
from .scales import Scale, numbers_of

LEVEL = 0.9
MAX_MARKED_ROWS = 200  # a longer series is drawn as a line, without a dot for each value


def is_order(label: Hashable, details: Mapping[str, Any], frame: pd.DataFrame) -> bool:
    """Whether a label names the fill's order."""
    key = keys_by_name(frame).get(label, label) if isinstance(label, Hashable) else None
    return shown(key) in details.get(ORDERED_BY, [])


def _keys_of(frame: pd.DataFrame, names: Sequence[Hashable]) -> list[ColumnData]:
    """The cells of the columns and index levels that the audit's details name."""
    frame_data, known = read_frame(frame), keys_by_name(frame)
    if lost := [name for name in names if name not in known]:
        raise AuditError(f"The plot of a series needs {listing(lost)}, which the frame has lost.")
    return [read_key(known[name], frame_data, frame.index) for name in names]


class SeriesRows(NamedTuple):
    """The rows of one group that have a time."""

    times: ColumnData  # of all the frame's rows
    rows: Array
    label: Hashable  # of the order
    title: str

    @classmethod
    def of(
        cls, frame: pd.DataFrame, details: Mapping[str, Any], group: Hashable, written: Array
    ) -> "SeriesRows":
        """Without a `group`, it is the one with the most fills."""
        by, order = details.get(GROUPED_BY, []), details.get(ORDERED_BY, [])
        if not order or (group is not None and not by):
            lacking = "groups" if order else "order"
            raise FillError(
                f"group needs a fill by groups and time, and this one had no {lacking}."
            )
        *keys, times = _keys_of(frame, [*by, *order])
        is_shown, title = ~times.missing, ""
        if by:
            groups = pd.MultiIndex.from_arrays([key.array for key in keys])
            if group is None:
                codes, names = groups.factorize()
                group = names[np.bincount(codes, written.sum(axis=1)).argmax()]
            group = group if isinstance(group, tuple) else (group,)
            if len(group) != len(by) or not groups.isin([group]).any():
                raise FillError(f"group={listing(group)} is no value of {listing(by)}.")
            is_shown &= groups.isin([group])
            title = ", ".join(
                f"{harmless(k)}: {harmless(v)}" for k, v in zip(by, group, strict=True)
            )
        return cls(as_likely_times(times), np.flatnonzero(is_shown), order[0], title)


def draw_over_time(
    axes: Any,
    series: SeriesRows,
    data: ColumnData,
    kind: str | None,
    cells: CellDetail,
    position: int,
    is_fill: Array,
) -> bool:
    """Draw one column as a series, and return whether it has intervals."""
    x = np.full(len(data.missing), np.nan)
    if scale := Scale.of(series.times, None):
        replace(scale, even_within=None).apply(axes, "x")
    times = scale.numbers if scale else pd.factorize(series.times.array, sort=True)[0]
    x[series.rows] = times[series.rows]
    if series.times.family in NUMBERS and not (x[series.rows] % 1).any():
        axes.xaxis.get_major_locator().set_params(integer=True)
    y, rows = (
        place_on_axis(axes, "y", data, kind, jitter=0),
        series.rows[np.argsort(x[series.rows])],
    )
    _draw_series(axes, x[rows], y[rows], is_fill[rows])
    axes.set_xlabel(harmless(series.label, 28), fontsize=8, parse_math=False)
    return Scale.of(data, kind) is not None and _draw_intervals(axes, cells, position, x)


def _draw_series(axes: Any, x: Array, y: Array, is_fill: Array) -> None:
    """Draw the values as a line, with a dot on each fill. A gap that stayed breaks the line."""
    marker = "." if len(x) <= MAX_MARKED_ROWS else ""
    axes.plot(x, y, color=OBSERVED, linewidth=1, marker=marker, markersize=4)
    size = np.clip(2000 / (1 + np.count_nonzero(is_fill)), 3, 14)
    axes.scatter(x[is_fill], y[is_fill], size, COLOURS["filled"], linewidths=0, zorder=3)


def _draw_intervals(axes: Any, cells: CellDetail, position: int, x: Array) -> bool:
    """Draw a bar for each fill's interval, and return whether the column has intervals.

    `x` is each row's place on the time axis, and NaN for a row outside the series.
    """
    steps = [step.gaps for step in cells.steps if step.position == position]
    for gaps in steps:
        if gaps.bands is not None:
            places, *ends = gaps.bands.bounds(LEVEL)
            low, high = (numbers_of(read(pd.Series(end, dtype=end.dtype))) for end in ends)
            at = x[gaps.rows[places]]
            is_drawn = ~np.isnan(at) & (low <= high)  # that of a bearing may wrap around
            style = {"color": COLOURS["filled"], "alpha": 0.35, "linewidth": 1.5}
            axes.vlines(at[is_drawn], low[is_drawn], high[is_drawn], **style)
    return any(gaps.bands is not None for gaps in steps)
