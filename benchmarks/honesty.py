"""Checks the errors and the intervals in an audit against the values that were hidden."""

import numpy as np
import pandas as pd
from peers import is_category
from scoring import Task

LEVEL = 0.9
FAR_TOO_LOW = 0.25
MAX_ERROR = 2  # a ratio has no bound where the hidden values all lie near the mean
N_RESAMPLES = 200
BY_COLUMN = ["bias", "distance", "distance by chance", "far too low", "far too low by chance"]
FIGURES = ["columns", *BY_COLUMN, "coverage"]


def measure(task: Task, masked: pd.DataFrame, filled: pd.DataFrame) -> dict[str, float]:
    """Sums over the columns of one fill, and the share of its intervals that hold the truth."""
    audit, losses = filled.fill.audit(), task.losses(masked, filled)
    losses = losses[losses["simple"] > 0]  # where the mode is always right, there is no ratio
    reported, true = audit.summary["error"].reindex(losses.index), losses["own"] / losses["simple"]
    excess = (reported.clip(upper=MAX_ERROR) - true.clip(upper=MAX_ERROR)).dropna()
    intervals = audit.intervals(LEVEL)
    truth = np.array([task.frame.at[cell.row, cell.column] for cell in intervals.itertuples()])
    covers = (intervals["low"] <= truth) & (truth <= intervals["high"])
    cells = task.hidden_cells(masked, filled)
    by_chance = [excess_by_chance(cells[c], is_category(task.frame[c])) for c in excess.index]
    return {
        "columns": len(excess),
        "bias": excess.sum(),
        "distance": excess.abs().sum(),
        "distance by chance": sum(np.abs(part).mean() for part in by_chance),
        "far too low": (excess < -FAR_TOO_LOW).sum(),
        "far too low by chance": sum((part < -FAR_TOO_LOW).mean() for part in by_chance),
        "coverage": covers[~np.isnan(truth)].mean(),
    }


def excess_by_chance(cells: np.ndarray, has_levels: bool) -> np.ndarray:
    """How far off a perfect audit would read, for each of many resamples of the hidden cells.

    It would report their median error, since it cannot know which of the cells were hidden.
    """
    truth, guesses = cells[0], cells[1:]
    losses = 1.0 * (guesses != truth) if has_levels else (guesses - truth) ** 2
    chosen = np.random.default_rng(0).integers(len(truth), size=(N_RESAMPLES, len(truth)))
    own, simple = losses[:, chosen].sum(axis=2)
    errors = (own[simple > 0] / simple[simple > 0]) ** (1 if has_levels else 0.5)
    errors = errors.clip(max=MAX_ERROR)
    return np.median(errors) - errors


def summary(results: pd.DataFrame) -> pd.DataFrame:
    """By mechanism and rate: means over the columns, and the mean and least table's coverage."""
    groups = results.groupby(["mechanism", "rate"], sort=False)
    table = groups[BY_COLUMN].sum().div(groups["columns"].sum(), axis=0)
    by_table = results.groupby(["mechanism", "rate", "table"], sort=False)["coverage"].mean()
    by_table = by_table.groupby(["mechanism", "rate"], sort=False)
    return table.assign(coverage=by_table.mean(), **{"least coverage": by_table.min()})
