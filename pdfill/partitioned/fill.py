"""Builds the graph that fills each partition from one fitted method."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

import cloudpickle
import dask
import dask.dataframe as dd
import pandas as pd
from dask.base import get_scheduler
from distributed import Client

from ..imputer import Imputer, check_imputer
from ..kernels.work import job
from ..pipeline import Fitted, Input
from ..table.request import labels_of
from . import learn, shapes, warning
from . import leave as leaves
from .audit import FilledFrame, Tally

_GRAPH_LIMIT = "distributed.admin.large-graph-warning-threshold"


@dataclass
class Filler:
    """All that a worker needs. Unlike a pickled imputer, it holds the fitted rows only once."""

    fitted: Fitted
    schema: Any
    absent: list[Hashable]
    leave: Any
    fallback: str
    use_target: bool
    input_meta: pd.DataFrame
    meta: pd.DataFrame
    warns: bool
    token: str


def fill_partition(
    partition: pd.DataFrame, filler: Filler, *masks: Any
) -> tuple[pd.DataFrame, Tally]:
    if len(partition):
        partition = shapes.with_blanks_typed(partition, filler.input_meta)
        given = Input.check(partition, filler.schema, filler.absent)
        leave = leaves.joined(filler.leave, masks)
    else:  # nothing to check, and a check on a mean would fail
        given, leave = Input.check(filler.meta, None), None
    with job("", n_jobs=1, progress=False):
        outcome = filler.fitted.fill_new(
            given, leave, filler.fallback, use_target=filler.use_target
        )
    result = outcome.frame if len(partition) else filler.meta.copy()
    shapes.conform(result, filler.meta)
    if filler.warns:
        warning.warn_of_partition(filler.token, filler.fitted.plan, outcome)
    return result, Tally(len(result), outcome.columns)


def fit_and_fill(imputer: Imputer, frame: dd.DataFrame, max_donors: int) -> dd.DataFrame:
    fitted, empty, sample = learn.fit(imputer, frame, max_donors)
    if empty.contract:
        stays = fitted.plan.stays
        counts = zip(fitted.plan.columns, sample.missing, sample.unexcused, strict=True)
        gaps = {label: unexcused for label, missing, unexcused in counts if missing}
        empty.contract.refuse_unmeetable(
            empty.frame,
            {label for label, unexcused in gaps.items() if unexcused and label not in stays},
            {label: stays[label].reason for label in gaps if label in stays},
        )
    warning.warn_of_table(fitted.plan, sample)
    meta = shapes.output_meta(empty, fitted.plan, fitted_here=True)
    return _filled(imputer, fitted, frame, meta, [], use_target=True, fitted_here=True)


def fill_using(
    imputer: Imputer, frame: dd.DataFrame, use_target: bool, max_donors: int
) -> dd.DataFrame:
    check_imputer(imputer)
    if not imputer.__sklearn_is_fitted__():
        return fit_and_fill(imputer, frame, max_donors)
    absent = imputer._absent_targets(labels_of(frame._meta), use_target, by_label=True)
    empty = Input.check(frame._meta, shapes.without_checks(imputer.schema, absent))
    meta = shapes.output_meta(empty, imputer.fitted_.plan, fitted_here=False)
    return _filled(
        imputer, imputer.fitted_, frame, meta, absent, use_target=use_target, fitted_here=False
    )


def _filled(
    imputer: Imputer,
    fitted: Fitted,
    frame: dd.DataFrame,
    meta: pd.DataFrame,
    absent: list[Hashable],
    *,
    use_target: bool,
    fitted_here: bool,
) -> dd.DataFrame:
    leave, masks = leaves.split(imputer.leave, frame, new_rows=not fitted_here)
    with job(imputer.method, imputer.n_jobs, imputer.progress):
        details = fitted.prepare(use_target=use_target)  # once here, not on each worker
    filler = Filler(
        fitted,
        imputer.schema,
        absent,
        leave,
        imputer.fallback,
        use_target,
        frame._meta,
        meta,
        warns=not fitted_here,
        token=uuid4().hex,
    )
    unchecked = {"meta": meta, "enforce_metadata": False}
    pairs = frame.map_partitions(fill_partition, _shipped(filler), *masks, **unchecked)
    return pairs.map_partitions(FilledFrame(filler.token, fitted.step, details), **unchecked)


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
