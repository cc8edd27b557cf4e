"""Other ways to fill a panel or a series. Each takes a `Panel` and its frame with gaps."""

import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd
from panel_tables import Panel
from peers import is_category

MIN_KALMAN_CELLS = 4


def _times(panel: Panel, frame: pd.DataFrame) -> np.ndarray:
    return frame[panel.order].astype("int64" if panel.order == "date" else float).to_numpy(float)


def _by_group(
    panel: Panel, frame: pd.DataFrame, fill: Callable[[pd.DataFrame], pd.DataFrame]
) -> pd.DataFrame:
    parts = [fill(part) for _, part in frame.groupby(panel.groups())]
    return pd.concat(parts).loc[frame.index]


def interpolation(panel: Panel, frame: pd.DataFrame) -> pd.DataFrame:
    """Straight lines in time, and levels carried forward. With no order, the mean or mode."""

    def fill(group: pd.DataFrame) -> pd.DataFrame:
        group = group.copy()
        for label in group.columns.difference(panel.keys):
            cells = group[label]
            if cells.isna().all() or cells.notna().all():
                continue
            if panel.order is None:
                group[label] = cells.fillna(cells.mode()[0] if is_category(cells) else cells.mean())
            elif is_category(cells):
                group[label] = cells.ffill().bfill()
            else:
                times, known = _times(panel, group), cells.notna().to_numpy()
                group[label] = cells.fillna(
                    pd.Series(np.interp(times, times[known], cells[known]), cells.index)
                )
        return group

    return _by_group(panel, frame, fill)


def _numbers_by(
    panel: Panel, frame: pd.DataFrame, fill: Callable[[pd.DataFrame], pd.DataFrame]
) -> pd.DataFrame:
    """Fill each group's numbers by a peer, and whatever it leaves by interpolation."""
    labels = [c for c in frame.columns.difference(panel.keys) if not is_category(frame[c])]
    filled = interpolation(panel, frame)
    if panel.order is not None:
        with warnings.catch_warnings(action="ignore"):
            filled[labels] = _by_group(panel, frame[labels], fill).fillna(filled[labels])
    return filled


def kalman(panel: Panel, frame: pd.DataFrame) -> pd.DataFrame:
    """statsmodels' smoother of a local linear trend, fitted to each series."""
    from statsmodels.tsa.statespace.structural import UnobservedComponents

    def smooth(cells: pd.Series) -> pd.Series:
        if cells.count() < MIN_KALMAN_CELLS or cells.notna().all() or cells.nunique() < 2:
            return cells
        scaled = ((cells - cells.mean()) / cells.std()).to_numpy()
        level = UnobservedComponents(scaled, "local linear trend").fit(disp=False).level.smoothed
        return cells.fillna(pd.Series(level * cells.std() + cells.mean(), cells.index))

    return _numbers_by(panel, frame, lambda group: group.apply(smooth))


def datafiller(panel: Panel, frame: pd.DataFrame) -> pd.DataFrame:
    """datafiller's TimeSeriesImputer on each group, whose rows it takes as evenly spaced."""
    from datafiller import TimeSeriesImputer

    def fill(group: pd.DataFrame) -> pd.DataFrame:
        if group.notna().all(axis=None):
            return group
        daily = group.set_axis(pd.date_range("2000-01-01", periods=len(group)))
        return TimeSeriesImputer(lags=(1, -1))(daily).set_axis(group.index).astype(float)

    return _numbers_by(panel, frame, fill)
