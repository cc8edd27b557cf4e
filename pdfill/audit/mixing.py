"""Whether the chains of a multiple imputation have mixed."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import fdtri

from ..arrays import Array
from ..errors import listing
from .cells import label_index

MAX_RATIO = 4.0  # of the variances between and within; successive rounds are always somewhat alike
FALSE_ALARM_CHANCE = 0.001
MORE_ROUNDS = 5  # the factor that the warning suggests


@dataclass(frozen=True)
class Traces:
    by_column: dict[Hashable, Array]  # [chain, round]: the mean of the column's draws

    def r_hats(self) -> pd.Series:
        r_hats = [max(map(_r_hat, _both_ways(trace))) for trace in self.by_column.values()]
        return pd.Series(r_hats, label_index(list(self.by_column)), float, name="r_hat")

    def warning(self) -> str:
        """What to say of the columns whose chains clearly have not mixed, if there are any."""
        stuck = [k for k, trace in self.by_column.items() if any(map(_differ, _both_ways(trace)))]
        if not stuck:
            return ""
        n_rounds = self.by_column[stuck[0]].shape[1]
        return (
            f"The chains have not mixed in {listing(stuck)}, so those draws may still depend on "
            f"where they began. Pass max_iter={MORE_ROUNDS * n_rounds}, or ignore a column that "
            "nearly repeats another."
        )


def _both_ways(trace: Array) -> tuple[Array, Array]:
    """The later rounds grouped by chain, which shows stuck chains, and by round, for a drift."""
    later = trace[:, max(1, trace.shape[1] // 4) :]
    return later, later.T


def _variance_ratio(groups: Array) -> float:
    """The F statistic of `groups[group, member]`."""
    if min(groups.shape) < 2:
        return np.nan
    between = groups.shape[1] * groups.mean(axis=1).var(ddof=1)
    return float((between + 1e-18) / (groups.var(axis=1, ddof=1).mean() + 1e-18))


def _r_hat(groups: Array) -> float:
    """Gelman and Rubin's statistic."""
    return float(np.sqrt(1 + (_variance_ratio(groups) - 1) / max(1, groups.shape[1])))


def _differ(groups: Array) -> bool:
    n_groups, size = groups.shape
    by_chance = fdtri(n_groups - 1, n_groups * (size - 1), 1 - FALSE_ALARM_CHANCE)
    return bool(_variance_ratio(groups) > MAX_RATIO * by_chance)
