"""The audit's plot: filled values beside the observed ones, alone or against another column."""

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..arrays import Array, scattered
from ..columns.reading import ColumnData, read
from ..columns.roles import named_columns
from ..errors import FillError, listing
from .axis import place_on_axis
from .cells import CellDetail
from .distribution_plot import draw_distributions
from .drawing import OBSERVED, message_figure, new_figure
from .extras import plot_extra
from .render import COLOURS, harmless
from .series_plot import LEVEL, SeriesRows, draw_over_time

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_PANELS = 16
MAX_POINTS = 3000  # observed, and as many filled


def plot_fills(
    frame: pd.DataFrame,
    cells: CellDetail,
    kinds: Mapping[Hashable, str],
    columns: Any,
    against: Hashable,
    series: SeriesRows | None,
) -> "Figure":
    """A panel per column. In a histogram, the observed and the filled each add up to 100%."""
    written = cells.written()
    labels, n_written = frame.columns.tolist(), written[series.rows if series else ...].sum(0)
    filled = [i for i in np.argsort(-n_written, kind="stable") if n_written[i]]
    others = [] if series else named_columns("against", against, labels)
    if len(others) > 1:
        raise FillError(f"against names {listing(others)}. Pass the label of one column.")
    shown = [i for i in filled if labels[i] not in others][:MAX_PANELS]
    if columns is not None:
        shown = [labels.index(label) for label in named_columns("columns", columns, labels)]
        if unfilled := [labels[i] for i in shown if not n_written[i]]:
            raise FillError(
                f"columns names {listing(unfilled)}, where nothing was filled. "
                f"The filled columns are [{listing(labels[i] for i in filled)}]."
            )
    if not shown:
        return message_figure("Nothing was filled")
    across = 3 if 4 < len(shown) <= 9 else min(len(shown), 4)
    if series:
        across = 1 if len(shown) <= 4 else 2
    down, has_intervals = (len(shown) + across - 1) // across, False
    figure = new_figure(8 if series else max(2.9 * across, 4), 0.4 + 2.1 * down)
    for panel, position in enumerate(shown, 1):
        axes, label = figure.add_subplot(down, across, panel), labels[position]
        data, kind = read(frame.iloc[:, position]), kinds.get(label)
        if series:
            has_intervals |= draw_over_time(
                axes, series, data, kind, cells, position, written[:, position]
            )
        elif others:
            other = read(frame.iloc[:, labels.index(others[0])])
            _draw_points(axes, (other, data), (kinds.get(others[0]), kind), written[:, position])
            axes.set_xlabel(harmless(others[0], 28), fontsize=8, parse_math=False)
        else:
            draw_distributions(axes, data, kind, written[:, position])
        title = f"{harmless(label, 22)}: {n_written[position]:,} filled"
        axes.set_title(title, fontsize=10, parse_math=False)
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=8)
    patch = plot_extra("matplotlib.patches").Patch
    key = [patch(color=OBSERVED, label="observed"), patch(color=COLOURS["filled"], label="filled")]
    if has_intervals:
        key.append(patch(color=COLOURS["filled"], alpha=0.35, label=f"{LEVEL:.0%} interval"))
    figure.legend(handles=key, loc="outside lower center", ncols=len(key), frameon=False)
    if series and series.title:
        figure.suptitle(series.title, parse_math=False)
    elif columns is None and len(shown) == MAX_PANELS < len(filled):
        figure.suptitle(f"The {len(shown)} of {len(filled):,} columns with the most fills")
    return figure


def _draw_points(
    axes: Any, pair: tuple[ColumnData, ColumnData], kinds: tuple[str | None, ...], is_fill: Array
) -> None:
    x, y = (place_on_axis(axes, *each) for each in zip("xy", pair, kinds, strict=True))
    is_shown = np.isfinite(x) & np.isfinite(y)
    for chosen, colour in ((~is_fill, OBSERVED), (is_fill, COLOURS["filled"])):
        rows = np.flatnonzero(chosen & is_shown)
        rows = rows[scattered(len(rows), MAX_POINTS)]
        size = np.clip(2000 / (1 + len(rows)), 3, 14)
        axes.scatter(x[rows], y[rows], size, colour, linewidths=0, alpha=0.7)
