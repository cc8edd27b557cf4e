"""Sums the scores of `compare` into its table."""

from collections.abc import Hashable

import pandas as pd

from ..arrays import objects

FIGURES = ["error", "nrmse", "accuracy", "coverage", "spread", "seconds"]


def rank_methods(scores: pd.DataFrame) -> pd.DataFrame:
    """A row per method, best first. `scores` has a row per method, column and repeat."""
    return _summarise(scores, ["method"]).sort_values("error", kind="stable")


def rank_by_column(scores: pd.DataFrame, labels: list[Hashable]) -> pd.DataFrame:
    """A row per method and column. `labels` are those of the table's columns."""
    methods = rank_methods(scores).index
    table = _summarise(scores, ["method", "column"]).sort_index(level="column").loc[methods]
    columns = pd.Index(objects(labels), tupleize_cols=False)
    codes = [methods.get_indexer(table.index.get_level_values(0)), table.index.get_level_values(1)]
    return table.set_axis(pd.MultiIndex([methods, columns], codes, names=["method", "column"]))


def _summarise(scores: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    groups = scores.groupby(keys, sort=False)
    means = groups[scores.columns.difference(["method", "column"])].mean()
    both_perfect = (means["loss"] == 0) & (means["baseline_loss"] == 0)
    means["error"] = (means["loss"] / means["baseline_loss"]).mask(both_perfect, 1.0)
    means["coverage"] = means["answered"] / means["cells"]
    means["spread"] = means["spread"] / means["true_spread"].where(means["true_spread"] > 0)
    return means[FIGURES]
