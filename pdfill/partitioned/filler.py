"""The task that fills one partition."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import uuid4

import pandas as pd

from ..audit.counts import FillCounts
from ..engine import CheckedInput, FillOptions, FittedFill, NewRows, fill_new_rows
from . import leave as leaves
from . import warning
from .meta import check_partition, conform


@dataclass(frozen=True)
class Filler:
    """All that a worker needs. Unlike a pickled imputer, it holds the fitted rows only once."""

    fitted: FittedFill
    options: FillOptions
    use_target: bool
    absent: list[Hashable]  # the targets that the frame lacks
    input_meta: pd.DataFrame
    output_meta: pd.DataFrame
    nature: NewRows
    token: str = field(default_factory=lambda: uuid4().hex)

    def check(self, partition: pd.DataFrame) -> CheckedInput:
        schema = self.options.schema
        return check_partition(partition, self.input_meta, self.output_meta, schema, self.absent)


def fill_partition(
    partition: pd.DataFrame, filler: Filler, *masks: Any, nearby: pd.DataFrame | None = None
) -> tuple[pd.DataFrame, FillCounts]:
    """Fill one partition, and count its fills.

    `masks` are its parts of the Dask masks in `leave`. Rows `nearby` inform it, and are not filled.
    """
    given, meta = filler.check(partition), filler.output_meta
    leave = leaves.joined(filler.options.leave, masks) if len(partition) else None
    options = replace(filler.options, leave=leave, n_jobs=1, progress=False)
    with options.execution(filler.fitted.step["method"]):
        result = fill_new_rows(
            filler.fitted,
            options,
            given,
            use_target=filler.use_target,
            nature=filler.nature,
            nearby=None if nearby is None else filler.check(nearby),
        )
    filled = result.frame if len(partition) else meta.copy()
    conform(filled, meta)
    has_warned = filler.nature is NewRows.FITTED_TABLE  # of all that the whole table's counts show
    warning.warn_of_partition(filler.token, filler.fitted.encoder, result, has_warned=has_warned)
    return filled, result.counts
