"""Fits a method on a sample, with the rules that depend on the whole table settled for it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd

from ..errors import check_count
from ..imputer import Imputer
from ..kernels.jit import Array
from ..kernels.work import job
from ..pipeline import Fitted, Input
from ..table.kinds import counts_rows
from ..table.plan import Plan, learn_plan, structural_stay
from ..table.request import Request, labels_of
from ..table.staying import leave_masks
from ..table.storage import NUMBERS, Reading, floats, read
from . import leave as leaves
from .sample import ROWS_PER_CLASS, ROWS_PER_COLUMN, ROWS_PER_LEVEL, Sample, Sampler, ranks_within
from .shapes import with_blanks_typed, without_checks

MAX_DONORS = 50_000
LEAST_SAMPLE = 10_000  # rows that kinds and staying gaps are judged by, however few the donors
FAN_IN = 4


@dataclass
class _Draw:
    """The task that checks one partition and samples it."""

    sampler: Sampler
    meta: pd.DataFrame
    checked_meta: pd.DataFrame
    schema: Any
    leave: Any

    def __call__(self, partition: pd.DataFrame, masks: tuple[Any, ...], number: int) -> Sample:
        if len(partition):
            given = Input.check(with_blanks_typed(partition, self.meta), self.schema)
            leave = leaves.joined(self.leave, masks)
        else:
            given, leave = Input.check(self.checked_meta, None), None
        excused = leave_masks(leave, given.frame, list(given.readings), new_rows=False)
        return self.sampler.draw(given.frame, given.readings, excused, number)


def _sample_partition(
    partition: pd.DataFrame, draw: _Draw, *masks: Any, partition_info: dict[str, Any]
) -> Sample:
    # Numbers are stable here, since every partition is computed.
    return draw(partition, masks, partition_info["number"])


def reduced(parts: list[Any], merge: Callable[..., Any]) -> Any:
    """Merge neighbours a few at a time, so that no task holds more than a few parts."""
    merging = dask.delayed(merge, pure=False)
    while len(parts) > 1:
        parts = [merging(*parts[start : start + FAN_IN]) for start in range(0, len(parts), FAN_IN)]
    return parts[0].compute()


def fit(imputer: Imputer, frame: dd.DataFrame, max_donors: int) -> tuple[Fitted, Input, Sample]:
    """The fitted method, the input's columns as the schema leaves them, and the sample."""
    imputer.check_parameters()
    check_count("max_donors", max_donors)
    labels_of(frame._meta)
    empty = Input.check(frame._meta, without_checks(imputer.schema, []))
    request, seed = imputer._request(empty), imputer._seed()
    leave, masks = leaves.split(imputer.leave, frame, new_rows=False)
    sampler = Sampler(max(max_donors, LEAST_SAMPLE), seed, request.targets)
    draw = _Draw(sampler, frame._meta, empty.frame, imputer.schema, leave)
    parts = frame.map_partitions(
        _sample_partition,
        dask.delayed(draw, traverse=False),
        *masks,
        meta=frame._meta,
        enforce_metadata=False,
    )
    sample = reduced(parts.to_delayed(), sampler.merge)
    plan, values = whole_table_plan(sample, request, sampler.size)
    donors = _donors(plan, values, sample.keys, max_donors)
    with job(imputer.method, imputer.n_jobs, imputer.progress):
        index = pd.RangeIndex(len(donors))
        fitted = imputer._fit_plan(plan, values.take(donors, axis=1), index, seed)[0]
    return fitted, empty, sample


def whole_table_plan(sample: Sample, request: Request, n_uniform: int) -> tuple[Plan, Array]:
    """The plan that the whole table would give, and the sample's encoded values."""
    readings = sample_readings(sample, request)
    plan, values = learn_plan(readings, len(sample.keys), request)
    if sample.is_whole:
        return plan, values
    order = np.argsort(sample.keys)
    for (label, reading), n_missing in zip(readings.items(), sample.missing, strict=True):
        declared = request.subset is not None or label in request.hints or label in request.targets
        if declared or plan.columns[label].codec is None:
            continue
        plan.stays.pop(label, None)
        missing = reading.missing[order]
        gaps, observed = (_uniform(order, side, n_uniform) for side in (missing, ~missing))
        if stay := structural_stay(plan, values, n_missing / sample.n_rows, gaps, observed):
            plan.stays[label] = stay
    return plan, values


def sample_readings(sample: Sample, request: Request) -> dict[Hashable, Reading]:
    """The sample's columns. One that counts the table's rows is made to count the sample's."""
    readings = {label: read(cells) for label, cells in sample.frame.items()}
    for label, reading in readings.items():
        judged = label not in request.kinds and label not in request.targets
        if judged and reading.family in NUMBERS and counts_rows(floats(reading), sample.positions):
            renumbered = np.where(reading.missing, np.nan, np.arange(len(sample.keys)))
            readings[label] = replace(reading, array=renumbered, family="float")
    return readings


def _uniform(order: Array, among: Array, n_uniform: int) -> Array:
    """The rows of a group that the sample holds by chance alone, and not for being rare."""
    return np.asarray(order[among][: max(ROWS_PER_COLUMN, np.count_nonzero(among[:n_uniform]))])


def _donors(plan: Plan, values: Array, keys: Array, max_donors: int) -> Array:
    """`max_donors` rows, of which up to a quarter are kept for being rare.

    A row of every class, and one that has each column, are kept even beyond that number.
    """
    order = np.argsort(keys)
    # 0 for a row that cannot be spared, and below 1 for one whose group is short of its quota.
    surplus = np.ones(len(order))
    targets: list[Hashable] = [column.label for column in plan.targets]
    for column, encoded in zip(plan.used, values, strict=True):
        rows = np.flatnonzero(~np.isnan(encoded[order]))
        share = np.arange(len(rows)) / ROWS_PER_COLUMN
        has_levels = bool(column.codec and column.codec.n_levels)
        if column.label in targets and (has_levels or (plan.classes and not plan.classes.cut)):
            share = np.minimum(share, ranks_within(encoded[order[rows]]) / ROWS_PER_CLASS)
        elif has_levels:
            ranks = ranks_within(encoded[order[rows]])
            share = np.minimum(share, (ranks + 0.5) / ROWS_PER_LEVEL)
        surplus[rows] = np.minimum(surplus[rows], share)
    n_needed = int(np.count_nonzero(surplus == 0))
    n_rare = max(n_needed, min(int(np.count_nonzero(surplus < 1)), max_donors // 4))
    rare = np.zeros(len(order), bool)
    rare[np.argsort(surplus, kind="stable")[:n_rare]] = True
    return np.sort(np.concatenate([order[rare], order[~rare][: max(0, max_donors - n_rare)]]))
