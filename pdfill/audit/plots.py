"""The plots. Each returns its pyplot figure, and draws counts, so rows cost little."""

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..columns.reading import NUMBERS, TIMES, ColumnData, floats, read, times
from ..columns.roles import named_columns
from ..errors import FillError, listing
from .extras import plot_extra
from .patterns import GapPatterns
from .render import COLOURS, harmless
from .views import counted, percent

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_LINES = 100  # columns, where each takes a line
MAX_PATTERNS = 12
MAX_PANELS = 16
MAX_LEVELS = 10
MIN_BINS, MAX_BINS = 10, 40
LINE_INCHES = 0.2
OBSERVED = "#b4b4b4"


def _figure(width: float, height: float) -> "Figure":
    pyplot = plot_extra("matplotlib.pyplot")
    figure: Figure = pyplot.figure(figsize=(width, height), layout="constrained")
    return figure


def _name_ticks(axis: Any, labels: Iterable[object], most: int = 28, **style: Any) -> None:
    names = [harmless(label, most) for label in labels]
    axis.set_ticks(range(len(names)), names, parse_math=False, fontsize=8, **style)
    axis.set_tick_params(length=0)


def _percent_tick(share: float, _: object) -> str:
    return f"{100 * share:.3g}%"


def _message(text: str) -> "Figure":
    figure = _figure(4, 1)
    figure.text(0.5, 0.5, text, ha="center", va="center")
    return figure


def plot_gaps(labels: list[Hashable], counts: GapPatterns) -> "Figure":
    """A line per column that has gaps: where they lie, and which patterns it is part of."""
    missing, n_rows = counts.missing, counts.n_rows
    n_gapped = int(np.count_nonzero(missing))
    if not n_gapped:
        return _message(f"No gaps in {counted(n_rows, 'row')}")
    shown = np.argsort(-missing, kind="stable")[: min(n_gapped, MAX_LINES)]
    figure = _figure(10, 1.7 + LINE_INCHES * max(len(shown), 4))
    matrix, patterns = figure.subplots(1, 2, width_ratios=[2, 1])
    title = f"Gaps in {n_gapped:,} of {counted(len(labels), 'column')}"
    if len(shown) < n_gapped:
        title += f"; the {len(shown)} with the most are shown"
    figure.suptitle(title)
    colors = plot_extra("matplotlib.colors")
    shades = colors.LinearSegmentedColormap.from_list("", ["#fbe3d0", COLOURS["missing"]])
    # A band with no gap is left blank, so that a single gap among many rows still shows.
    shares = np.ma.masked_equal(counts.band_gaps[:, shown].T / counts.band_rows, 0)
    lines = np.arange(len(shown) + 1) - 0.5
    edges = np.append(0, np.cumsum(counts.band_rows))
    mesh = matrix.pcolormesh(edges, lines, shares, cmap=shades, vmin=0, rasterized=True)
    matrix.hlines(lines, 0, n_rows, color="white", linewidth=1.5)
    matrix.set(xlabel="row position", xlim=(0, n_rows), ylim=(lines[-1], lines[0]))
    matrix.xaxis.set_major_formatter("{x:,.0f}")
    matrix.locator_params(axis="x", integer=True, nbins=5)
    names = [f"{harmless(labels[i], 28)}  {percent(missing[i] / n_rows)}" for i in shown]
    _name_ticks(matrix.yaxis, names, 40)
    key = matrix.inset_axes((0.7, 1, 0.3, 0.3 / max(len(shown), 4)))
    figure.colorbar(mesh, key, location="top", ticks=[0, shares.max()])
    key.xaxis.set_major_formatter(_percent_tick)
    key.tick_params(labelsize=7, length=0)
    matrix.set_title("Share missing, along the rows", fontsize=10, loc="left")

    lacking, rows = counts.commonest(MAX_PATTERNS)
    x, y = np.indices((len(rows), len(shown))).reshape(2, -1)
    dots = np.where(lacking[:, shown].ravel(), COLOURS["missing"], "#e8e8e8")
    patterns.scatter(x, y, c=dots, marker="s", s=60)
    patterns.set(xlabel="rows", xlim=(-0.7, len(rows) - 0.3), ylim=matrix.get_ylim(), yticks=[])
    patterns.set_title(f"{len(rows)} of {counted(len(counts.pattern_rows), 'pattern')}", size=10)
    _name_ticks(patterns.xaxis, [f"{count:,}" for count in rows], rotation=90)
    patterns.spines[:].set_visible(False)
    return figure


def plot_fills(
    frame: pd.DataFrame, written: Array, summary: pd.DataFrame, columns: Any
) -> "Figure":
    """A panel per column, in which the observed and the filled values each add up to 100%."""
    labels, n_written = frame.columns.tolist(), written.sum(0)
    filled = [i for i in np.argsort(-n_written, kind="stable") if n_written[i]]
    shown = filled[:MAX_PANELS]
    if columns is not None:
        shown = [labels.index(label) for label in named_columns("columns", columns, labels)]
        if unfilled := [labels[i] for i in shown if not n_written[i]]:
            raise FillError(
                f"columns names {listing(unfilled)}, where nothing was filled. "
                f"The filled columns are [{listing(labels[i] for i in filled)}]."
            )
    if not shown:
        return _message("Nothing was filled")
    across = 3 if 4 < len(shown) <= 9 else min(len(shown), 4)
    down = (len(shown) + across - 1) // across
    figure = _figure(max(2.9 * across, 4), 0.4 + 2.1 * down)
    kinds = dict(summary["kind"].items())
    for panel, position in enumerate(shown, 1):
        axes, label = figure.add_subplot(down, across, panel), labels[position]
        data = read(frame.iloc[:, position])
        is_fill = written[~data.missing, position]
        has_levels = kinds[label] in ("ordinal", "nominal") or data.family not in NUMBERS + TIMES
        if has_levels or not _draw_histograms(axes, data, is_fill):
            _draw_levels(axes, data, is_fill, ordered=kinds[label] != "nominal")
        title = f"{harmless(label, 22)}: {n_written[position]:,} filled"
        axes.set_title(title, fontsize=10, parse_math=False)
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=8)
    patch = plot_extra("matplotlib.patches").Patch
    key = [patch(color=OBSERVED, label="observed"), patch(color=COLOURS["filled"], label="filled")]
    figure.legend(handles=key, loc="outside lower center", ncols=2, frameon=False)
    if columns is None and len(shown) < len(filled):
        figure.suptitle(f"The {len(shown)} of {len(filled):,} columns with the most fills")
    return figure


def _draw_histograms(axes: Any, data: ColumnData, is_fill: Array) -> bool:
    """Draw them and return True, unless the values are too alike or too extreme for bins."""
    dates = plot_extra("matplotlib.dates")
    if data.family in NUMBERS:
        numbers = floats(data)[~data.missing]
    elif data.family == "timedelta":
        numbers = np.asarray(times(data) / pd.Timedelta(days=1))
    else:
        index = times(data)
        index = index.to_timestamp() if data.family == "period" else index.tz_localize(None)
        numbers = dates.date2num(index.to_numpy())
    finite = np.isfinite(numbers)
    numbers, is_fill = numbers[finite], is_fill[finite]
    # The far tails are gathered in the end bins, or one outlier would flatten the rest.
    low, high = np.quantile(numbers, [0.005, 0.995], method="nearest").tolist()
    if not 1e-12 * abs(high) < high - low < 1e300:
        return False
    n_bins = int(np.clip(1.5 * np.sqrt(is_fill.sum()), MIN_BINS, MAX_BINS))
    edges = np.linspace(low, high, n_bins + 1)
    if data.family in NUMBERS and (numbers == np.rint(numbers)).all():
        step = np.ceil((high - low + 1) / n_bins)  # each bin spans as many whole numbers
        edges = np.arange(low - 0.5, high + step, step)
    observed, filled = (
        np.histogram(part.clip(low, high), edges)[0] / max(len(part), 1)
        for part in (numbers[~is_fill], numbers[is_fill])
    )
    axes.stairs(observed, edges, fill=True, color=OBSERVED)
    axes.stairs(filled, edges, color=COLOURS["filled"], linewidth=2)
    axes.yaxis.set_major_formatter(_percent_tick)
    if data.family == "timedelta":
        axes.set_xlabel("days", fontsize=8)
    elif data.family in TIMES:
        axes.xaxis.set_major_locator(locator := dates.AutoDateLocator(minticks=2, maxticks=6))
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
    return True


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
    _name_ticks(axes.yaxis, names, 16)
    axes.invert_yaxis()
    axes.xaxis.set_major_formatter(_percent_tick)


def plot_comparison(table: pd.DataFrame) -> "Figure":
    """Draw what ``df.fill.compare()`` returned, with or without ``by_column``. Needs matplotlib.

    Parameters
    ----------
    table : DataFrame
        The result of ``df.fill.compare()``.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> df = pd.DataFrame({"x": np.linspace(0, 3, 99), "y": np.linspace(0, 3, 99) ** 2})
    >>> figure = pdfill.plot_comparison(df.fill.compare(["simple", "knn"]))
    >>> [label.get_text() for label in figure.axes[0].get_yticklabels()]
    ['knn', 'simple']
    """
    if not isinstance(table, pd.DataFrame) or "error" not in table.columns or table.empty:
        raise FillError(
            f"table is a {type(table).__name__} with no errors to draw. "
            "Pass the DataFrame that df.fill.compare() returned."
        )
    if table.index.nlevels == 2:
        return _plot_errors_by_column(table["error"])
    titles = {
        "error": "error (mean or mode: 1)",
        "spread": "spread (true: 1)",
        "seconds": "seconds",
    }
    measures = [measure for measure in titles if measure in table.columns]
    figure = _figure(1.5 + 2.5 * len(measures), 0.9 + 0.3 * len(table))
    panels = figure.subplots(1, len(measures), sharey=True, squeeze=False)[0]
    for axes, measure in zip(panels, measures, strict=True):
        values = table[measure].to_numpy(float)
        colour = COLOURS["filled"] if measure == "error" else OBSERVED
        bars = axes.barh(range(len(table)), np.where(np.isfinite(values), values, 0), color=colour)
        layout = ".2g" if measure == "seconds" and values.max() < 100 else ".2f"
        axes.bar_label(bars, [f"{value:{layout}}" for value in values], padding=3, fontsize=8)
        if measure != "seconds":
            axes.axvline(1, color=COLOURS["left"], linewidth=1, linestyle=":", zorder=0)
        axes.set_title(titles[measure], fontsize=10)
        axes.margins(x=0.2)
        axes.tick_params(labelsize=8, left=False)
        axes.spines[["top", "right"]].set_visible(False)
    _name_ticks(panels[0].yaxis, table.index, 40)
    panels[0].invert_yaxis()
    return figure


def _plot_errors_by_column(errors: pd.Series) -> "Figure":
    (x, methods), (y, labels) = (errors.index.get_level_values(i).factorize() for i in (0, 1))
    grid = np.full((len(labels), len(methods)), np.nan)
    grid[y, x] = errors
    grid, n_columns = grid[:MAX_LINES], len(labels)
    figure = _figure(3.2 + 0.55 * len(methods), 1.6 + LINE_INCHES * max(len(grid), 5))
    axes = figure.subplots()
    image = axes.imshow(grid.clip(0, 2), cmap="RdBu_r", vmin=0, vmax=2, aspect="auto")
    best = np.fmin.reduce(grid, axis=1)
    for line, place in np.argwhere(~np.isnan(grid)):
        error = grid[line, place]
        colour = "white" if abs(error - 1) > 0.6 else "black"
        weight = "bold" if error == best[line] else "normal"
        style: dict[str, Any] = {"color": colour, "weight": weight}
        axes.text(place, line, f"{error:.2f}", ha="center", va="center", size=7, **style)
    _name_ticks(axes.yaxis, labels[: len(grid)])
    axes.xaxis.tick_top()
    _name_ticks(axes.xaxis, methods, rotation=40, ha="left", rotation_mode="anchor")
    figure.colorbar(image, aspect=max(len(grid), 15), label="error (mean or mode: 1)")
    caption = "Each column's best is in bold"
    if len(grid) < n_columns:
        caption += f"; the first {len(grid)} of {n_columns:,} columns"
    figure.supxlabel(caption, fontsize=8)
    return figure
