"""The stage that deduces values by the rules, before the method sees the rows."""

import numpy as np

from ..arrays import Array
from ..rules.base import Rule


def deduce(rules: list[Rule], values: Array) -> Array | None:
    """A copy of `values` with all that the rules can deduce, or None if that is nothing.

    One deduced value may settle another, so the rules are asked until none adds any.
    """
    completed: Array | None = None
    progressing = True
    while progressing:
        progressing = False
        for rule in rules:
            known = values if completed is None else completed
            for column, fill in rule.deduce(known).items():
                is_new = np.isnan(known[column, fill.rows]) & ~np.isnan(fill.values)
                if not is_new.any():
                    continue
                completed = values.copy() if completed is None else completed
                completed[column, fill.rows[is_new]] = fill.values[is_new]
                progressing = True
    return completed
