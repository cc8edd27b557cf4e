"""What a schema's checks mean for a column that still has gaps."""

from typing import Any

import pandas as pd
import pandera.pandas as pa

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


def _cell_by_cell(check: pa.Check) -> pa.Check:
    check.ignore_na = True
    if check.statistics or check.element_wise:
        return check

    def passes(series: pd.Series) -> Any:
        output = check(series).check_output
        return output if isinstance(output, pd.Series) else True  # one answer for the whole column

    return pa.Check(passes, name=check.name, error=check.error)
