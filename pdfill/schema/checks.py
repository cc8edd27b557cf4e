"""What a schema's checks mean for a column that still has gaps."""

from typing import Any

import numpy as np
import pandas as pd
import pandera.pandas as pa

from ..arrays import Array

# A check is known by its name and its statistic together, since users can rename any check.
_STATISTIC_OF_LISTING_CHECK = {
    "isin": "allowed_values",
    "notin": "forbidden_values",
    "not_equal_to": "value",
}


def lists_values(check: pa.Check) -> bool:
    """Whether the check allows or forbids certain values, so that a range says too little."""
    names = str(check.name), str(check.error).partition("(")[0]
    statistic = next(filter(None, map(_STATISTIC_OF_LISTING_CHECK.get, names)), None)
    return statistic in (check.statistics or {}) and not check.raise_warning


def on_observed_cells(checks: list[pa.Check]) -> list[pa.Check]:
    """The checks that can judge a gapped column. The others wait for the filled one."""
    return [_cell_by_cell(check) for check in checks if not (check.raise_warning or check.groupby)]


def failing_rows(check: pa.Check, data: pd.Series | pd.DataFrame) -> Array | None:
    """A mask of the rows that fail a check, or None if it does not judge them one by one."""
    if check.raise_warning or check.groupby:
        return None
    judged = np.ones(len(data), bool)
    if data.ndim == 1 and check.ignore_na:
        judged = data.notna().to_numpy()
    passes = check(data[judged]).check_output
    if not isinstance(passes, pd.Series | pd.DataFrame) or len(passes) != judged.sum():
        return None
    failing = np.zeros(len(data), bool)
    failing[judged] = ~pd.DataFrame(passes).all(axis=1).to_numpy(bool)
    return failing


def _cell_by_cell(check: pa.Check) -> pa.Check:
    check.ignore_na = True
    if check.statistics or check.element_wise:
        return check

    def passes(series: pd.Series) -> Any:
        output = check(series).check_output
        return output if isinstance(output, pd.Series) else True  # one answer for the whole column

    return pa.Check(passes, name=check.name, error=check.error)
