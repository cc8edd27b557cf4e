"""The plot of a multiple imputation: each column's chains, and its draws."""

from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..arrays import scattered
from ..columns.reading import ColumnData, FrameData, read
from ..columns.roles import named_columns
from ..errors import FillError, listing
from .distribution_plot import draw_distributions
from .drawing import OBSERVED, message_figure, new_figure
from .extras import plot_extra
from .mixing import Traces
from .provenance import FilledGaps
from .render import COLOURS, harmless

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_COLUMNS = 8
MAX_DRAWS = 100_000  # of one column, over all the imputations


def plot_chains(
    frame_data: FrameData,
    kinds: Mapping[Hashable, str],
    imputations: Sequence[Mapping[Hashable, FilledGaps]],
    traces: Traces,
    columns: Any,
) -> "Figure":
    drawn = sorted(traces.by_column, key=lambda label: -len(imputations[0][label].fills))
    shown = drawn[:MAX_COLUMNS]
    if columns is not None:
        shown = named_columns("columns", columns, list(frame_data))
        if others := [label for label in shown if label not in traces.by_column]:
            raise FillError(
                f"columns names {listing(others)}, where nothing was drawn. "
                f"The drawn columns are [{listing(drawn)}]."
            )
    if not shown:
        return message_figure("Nothing was drawn")
    figure, r_hats = new_figure(7, 0.5 + 1.7 * len(shown)), dict(traces.r_hats().items())
    for label, (left, right) in zip(
        shown, figure.subplots(len(shown), 2, squeeze=False), strict=True
    ):
        trace, name = traces.by_column[label], harmless(label, 22)
        left.plot(1 + np.arange(trace.shape[1]), trace.T, color=COLOURS["filled"], alpha=0.4)
        left.xaxis.get_major_locator().set_params(integer=True)
        left.set_yticks([])  # the chains work on a scale of their own
        left.set_title(f"{name}: R-hat {r_hats[label]:.2f}", fontsize=10, parse_math=False)
        _draw_values(right, frame_data[label], kinds[label], [own[label] for own in imputations])
        title = f"{name}: {len(imputations[0][label].fills):,} filled"
        right.set_title(title, fontsize=10, parse_math=False)
        for axes in (left, right):
            axes.spines[["top", "right"]].set_visible(False)
            axes.tick_params(labelsize=8)
        left.set_ylabel("mean draw", fontsize=8)
    left.set_xlabel("round", fontsize=8)
    patch = plot_extra("matplotlib.patches").Patch
    key = [patch(color=OBSERVED, label="observed"), patch(color=COLOURS["filled"], label="drawn")]
    figure.legend(handles=key, loc="outside lower center", ncols=2, frameon=False)
    if columns is None and len(shown) < len(drawn):
        figure.suptitle(f"The {len(shown)} of {len(drawn):,} columns with the most fills")
    return figure


def _draw_values(axes: Any, data: ColumnData, kind: str, gaps: list[FilledGaps]) -> None:
    fills = [own.fills.take(scattered(len(own.fills), MAX_DRAWS // len(gaps) + 1)) for own in gaps]
    parts = [pd.Series(part, dtype=data.dtype) for part in (data.present, *fills)]
    values = pd.concat(parts, ignore_index=True)
    draw_distributions(axes, read(values), kind, np.arange(len(values)) >= len(data.present))
