"""Checks the errors and the intervals in an audit against the values that were hidden."""

import numpy as np
import pandas as pd
from scoring import Task

LEVEL = 0.9
FAR_TOO_LOW = 0.25
MAX_ERROR = 2  # a ratio has no bound where the hidden values all lie near the mean
FIGURES = ["columns", "bias", "distance", "far too low", "coverage"]


def measure(task: Task, masked: pd.DataFrame, filled: pd.DataFrame) -> dict[str, float]:
    """Sums over the columns of one fill, and the share of its intervals that hold the truth."""
    audit, losses = filled.fill.audit(), task.losses(masked, filled)
    losses = losses[losses["simple"] > 0]  # where the mode is always right, there is no ratio
    reported, true = audit.summary["error"].reindex(losses.index), losses["own"] / losses["simple"]
    excess = (reported.clip(upper=MAX_ERROR) - true.clip(upper=MAX_ERROR)).dropna()
    intervals = audit.intervals(LEVEL)
    truth = np.array([task.frame.at[cell.row, cell.column] for cell in intervals.itertuples()])
    covers = (intervals["low"] <= truth) & (truth <= intervals["high"])
    return {
        "columns": len(excess),
        "bias": excess.sum(),
        "distance": excess.abs().sum(),
        "far too low": (excess < -FAR_TOO_LOW).sum(),
        "coverage": covers[~np.isnan(truth)].mean(),
    }


def summary(results: pd.DataFrame) -> pd.DataFrame:
    """By mechanism and rate: means over the columns, and the mean and least table's coverage."""
    groups = results.groupby(["mechanism", "rate"], sort=False)
    table = groups[["bias", "distance", "far too low"]].sum().div(groups["columns"].sum(), axis=0)
    by_table = results.groupby(["mechanism", "rate", "table"], sort=False)["coverage"].mean()
    by_table = by_table.groupby(["mechanism", "rate"], sort=False)
    return table.assign(coverage=by_table.mean(), **{"least coverage": by_table.min()})
