"""The profile of a partitioned table: exact counts, and notes from a sample."""

from dataclasses import replace
from typing import Any

import dask
import dask.dataframe as dd
import pandas as pd

from ..report.counts import GapCounts
from ..report.notes import Description, describe, stay_note
from ..report.profile import Profile
from ..table.kinds import Hint
from ..table.plan import MOST_COLUMNS
from ..table.request import labels_of, make_request
from ..table.storage import read
from .learn import MAX_DONORS, reduced, sample_readings, whole_table_plan
from .sample import Sample, Sampler

Part = tuple[Sample, GapCounts]


def _survey(partition: pd.DataFrame, sampler: Sampler, number: int) -> Part:
    readings = {label: read(cells) for label, cells in partition.items()}
    counts = GapCounts.of_masks([reading.missing for reading in readings.values()], len(partition))
    return sampler.draw(partition, readings, {}, number), counts


def of(frame: dd.DataFrame, **wishes: Any) -> Profile:
    request = make_request(labels_of(frame._meta), **wishes)
    sampler = Sampler(MAX_DONORS, 0, request.targets)

    def merge(*parts: Part) -> Part:
        samples, counts = zip(*parts, strict=True)
        return sampler.merge(*samples), GapCounts.total(counts)

    partitions = enumerate(frame.to_delayed())
    sample, counts = reduced([dask.delayed(_survey)(p, sampler, n) for n, p in partitions], merge)
    readings = sample_readings(sample, request)
    if sample.is_whole or len(readings) > MOST_COLUMNS:
        return Profile(describe(readings, len(sample.keys), request), counts)
    # The sample is rich in what is rare, so it must not decide by itself which gaps stay.
    declared = replace(request, hints=dict.fromkeys(readings, Hint(nullable=False)))
    descriptions = describe(readings, len(sample.keys), declared)
    plan = whole_table_plan(sample, request, sampler.size)[0]
    for label, stay in plan.stays.items():
        if not stay.asked and plan.columns[label].codec:
            kind, notes = descriptions[label]
            notes = f"{stay_note(stay)}. {notes}"
            descriptions[label] = Description(kind, notes.strip())
    return Profile(descriptions, counts)
