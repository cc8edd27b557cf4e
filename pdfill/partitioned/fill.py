"""Builds the graph that fills each partition from one fitted method."""

from dataclasses import replace
from typing import Any

import cloudpickle
import dask
import dask.dataframe as dd
from dask.base import get_scheduler
from distributed import Client

from ..engine import (
    FillOptions,
    FillSpec,
    Method,
    NewRows,
    absent_targets,
    check_is_method,
)
from ..engine.selection import refuse_unmeetable_schema
from . import leave as leaves
from . import warning
from .audit import FilledFrame
from .filler import Filler, fill_partition
from .learn import fit_on_sample
from .meta import check_meta, output_meta
from .regroup import fill_regrouped

_GRAPH_LIMIT = "distributed.admin.large-graph-warning-threshold"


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
    if fitted.panel and fitted.panel.is_named:
        return fill_regrouped(frame, filler, _shipped(filler), masks, mark)
    unchecked = {"meta": filler.output_meta, "enforce_metadata": False}
    pairs = frame.map_partitions(fill_partition, _shipped(filler), *masks, **unchecked)
    return pairs.map_partitions(mark, **unchecked)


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
