"""Makes the record of a fill, which goes on from that of the frame that it was given."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from ..arrays import Array
from ..columns.reading import read_frame
from ..errors import AuditError
from . import sealing
from .cells import CellDetail
from .content import n_written
from .fingerprints import MIN_DISTINCT, checksum, fingerprints
from .history import History
from .provenance import ColumnStep, FilledGaps, Provenance
from .record import INCOMPLETE, KEY, Content, DamagedRecordError, NewerRecordError, Record, to_text
from .tracing import trace


def before_fill(frame: pd.DataFrame) -> History | None:
    """The earlier fills of a frame that is about to be filled. A damaged record is dropped."""
    if KEY not in frame.attrs:
        return None
    try:
        return _without_blanked_fills(trace(frame.attrs[KEY], frame), frame)
    except NewerRecordError:
        raise
    except DamagedRecordError:
        return None
    except AuditError:
        unknown = {"steps": [], "columns": [], "rules": [], INCOMPLETE: True}
        return History(unknown, "It could not be followed into this frame.")


def _without_blanked_fills(earlier: History, frame: pd.DataFrame) -> History:
    """Drop the counts of columns that have gained gaps, unless the cells are known one by one.

    Those gaps may be earlier fills that were blanked, and would be counted twice.
    """
    if isinstance(earlier.cells, CellDetail):
        return earlier
    entries, n_gaps = earlier.content["columns"], dict(frame.isna().sum().items())
    kept = [e for e in entries if not n_written(e) or n_gaps[e["label"]] <= e["left"]]
    if len(kept) == len(entries):
        return earlier
    return replace(earlier, content=earlier.content | {"columns": kept, INCOMPLETE: True})


def make_record(
    earlier: History | None,
    content: Content,
    result: pd.DataFrame,
    gaps: Mapping[Hashable, FilledGaps],
    donor_labels: pd.Index,
    private_details: dict[str, Any],
) -> Record:
    """The record of a fill's `result`. `content` already holds that of the `earlier` fills."""
    sealed, labels = sealing.seal(content)
    examples = [rule.pop("example", "") for rule in sealed["rules"]]
    cells, checksums = _remember(result)
    for entry, marked in zip(content["columns"], sealed["columns"], strict=True):
        marked.pop("checksum", None)
        if (number := checksums.get(entry["label"])) is not None:
            marked["checksum"] = number

    positions = {label: position for position, label in enumerate(result.columns.tolist())}
    steps = [ColumnStep(positions[label], own, donor_labels) for label, own in gaps.items()]
    refusal = None
    if earlier and isinstance(earlier.cells, CellDetail):
        steps = earlier.cells.still_written(positions, gaps) + steps
    elif earlier:
        refusal = (
            f"Of an earlier fill in this chain: {earlier.cells} "
            f"To audit the last fill alone, call df.attrs.pop({KEY!r}) before it."
        )

    record = Record(to_text(sealed))
    record.labels, record.rule_examples, record.private_details = labels, examples, private_details
    record.provenance = Provenance(result.index, result.columns, cells, steps, refusal)
    return record


def _remember(result: pd.DataFrame) -> tuple[Array | pd.DataFrame, dict[Hashable, int | None]]:
    """What the result is known by in memory, and the checksums that it is known by in a file."""
    if len(result) < MIN_DISTINCT:  # too few rows for a checksum
        snapshot = result.copy()
        snapshot.attrs = {}
        return snapshot, {}
    frame_data = read_frame(result)
    prints = fingerprints(frame_data, len(result))
    return prints, dict(zip(frame_data, map(checksum, frame_data.values(), prints), strict=True))
