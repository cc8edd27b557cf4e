"""Builds the graph that fills each partition from one fitted method."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import uuid4

import cloudpickle
import dask
import dask.dataframe as dd
import pandas as pd
from dask.base import get_scheduler
from distributed import Client

from ..audit.counts import FillCounts
from ..engine import (
    FillOptions,
    FillSpec,
    FittedFill,
    Method,
    NewRows,
    absent_targets,
    check_is_method,
    fill_new_rows,
)
from ..engine.selection import refuse_unmeetable_schema
from . import leave as leaves
from . import warning
from .audit import FilledFrame
from .learn import fit_on_sample
from .meta import check_meta, check_partition, conform, output_meta

_GRAPH_LIMIT = "distributed.admin.large-graph-warning-threshold"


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


def fit_and_fill(imputer: Method, frame: dd.DataFrame, max_donors: int) -> dd.DataFrame:
    spec = FillSpec.of(imputer)
    fitted, empty, totals = fit_on_sample(spec, frame, max_donors)
    refuse_unmeetable_schema(empty, totals)
    warning.warn_of_table(fitted.encoder, totals)
    leave, masks = leaves.split(spec.options.leave, frame, new_rows=False)
    filler = Filler(
        fitted,
        replace(spec.options, leave=leave),
        use_target=True,
        absent=[],
        input_meta=frame._meta,
        output_meta=output_meta(empty, fitted, fitted_here=True),
        nature=NewRows.FITTED_TABLE,
    )
    return _map_filler(filler, frame, masks)


def fill_using(
    imputer: Method, frame: dd.DataFrame, use_target: bool, max_donors: int
) -> dd.DataFrame:
    check_is_method(imputer)
    if not hasattr(imputer, "fitted_"):
        return fit_and_fill(imputer, frame, max_donors)
    fitted, options = imputer.fitted_, FillOptions.of(imputer)
    absent = absent_targets(fitted, frame._meta, use_target=use_target, by_label=True)
    empty = check_meta(frame._meta, options.schema, absent)
    leave, masks = leaves.split(options.leave, frame, new_rows=True)
    filler = Filler(
        fitted,
        replace(options, leave=leave),
        use_target=use_target,
        absent=absent,
        input_meta=frame._meta,
        output_meta=output_meta(empty, fitted, fitted_here=False),
        nature=NewRows.PARTITION,
    )
    return _map_filler(filler, frame, masks)


def _map_filler(filler: Filler, frame: dd.DataFrame, masks: list[Any]) -> dd.DataFrame:
    fitted = filler.fitted
    mode = fitted.mode_for_new_rows(filler.use_target)
    mark = FilledFrame(
        filler.token, fitted.step, fitted.reports[mode].details, fitted.facts_for(mode)
    )
    unchecked = {"meta": filler.output_meta, "enforce_metadata": False}
    pairs = frame.map_partitions(fill_partition, _shipped(filler), *masks, **unchecked)
    return pairs.map_partitions(mark, **unchecked)


def fill_partition(
    partition: pd.DataFrame, filler: Filler, *masks: Any
) -> tuple[pd.DataFrame, FillCounts]:
    """The task that fills one partition. `masks` are its parts of the Dask masks in `leave`."""
    schema, meta = filler.options.schema, filler.output_meta
    given = check_partition(partition, filler.input_meta, meta, schema, filler.absent)
    leave = leaves.joined(filler.options.leave, masks) if len(partition) else None
    options = replace(filler.options, leave=leave, n_jobs=1, progress=False)
    with options.execution(filler.fitted.step["method"]):
        result = fill_new_rows(
            filler.fitted, options, given, use_target=filler.use_target, nature=filler.nature
        )
    filled = result.frame if len(partition) else meta.copy()
    conform(filled, meta)
    has_warned = filler.nature is NewRows.FITTED_TABLE  # of all that the whole table's counts show
    warning.warn_of_partition(filler.token, filler.fitted.encoder, result, has_warned=has_warned)
    return filled, result.counts


def _shipped(filler: Filler) -> Any:
    """The filler as one task, which each worker fetches once, and any can run again if lost."""
    payload, key = cloudpickle.dumps(filler), f"pdfill-model-{filler.token}"
    client = getattr(get_scheduler(), "__self__", None)
    if isinstance(client, Client):
        client.subscribe_topic(warning.TOPIC, warning.on_worker_event)
        if len(payload) > dask.utils.parse_bytes(dask.config.get(_GRAPH_LIMIT)) / 2:
            # Sent ahead of the graphs that use it. Scattered data would die with its workers.
            with dask.config.set({_GRAPH_LIMIT: 2 * len(payload) + 2**20}):
                sent = client.submit(bytes, payload, key=f"pdfill-payload-{filler.token}")
            return dask.delayed(cloudpickle.loads)(sent, dask_key_name=key)
    return dask.delayed(cloudpickle.loads)(payload, dask_key_name=key)
