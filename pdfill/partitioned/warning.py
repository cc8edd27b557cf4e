"""The one warning of a partitioned fill."""

import pickle
from collections.abc import Hashable
from typing import Any

from distributed import get_worker

from ..pipeline import Outcome
from ..report.warning import warn_of
from ..table.plan import NULLABLE, Plan
from .sample import Sample

TOPIC = "pdfill-warnings"

Unasked = dict[Hashable, tuple[int, str]]

_reported: dict[tuple[str, Hashable], object] = {}  # by fill and column


def warn_of_table(plan: Plan, sample: Sample) -> None:
    """Warn of the gaps that will stay, once the whole table has been counted."""
    gaps = {label: int(n) for label, n in zip(plan.columns, sample.unexcused, strict=True) if n}
    nothing_to_fill = gaps.keys() <= plan.stays.keys()
    unasked: Unasked = {}
    for label, count in gaps.items():
        stay = plan.stays.get(label)
        if stay and (not stay.asked or (nothing_to_fill and stay.reason == NULLABLE)):
            unasked[label] = count, stay.reason + "; at most so many" * bool(stay.explanation)
    warn_of(unasked, plan.notes(has_gaps=bool(sample.missing.any())))


def warn_of_partition(token: str, plan: Plan, outcome: Outcome) -> None:
    """Warn of what a partition shows first. A worker leaves that to its client."""
    # Other partitions may have something to fill, even if the schema left none in this one.
    fillable = plan.columns.keys() - plan.stays.keys()
    unasked = {
        label: gaps
        for label, gaps in outcome.unasked.items()
        if not (fillable and gaps[1] == NULLABLE)
    }
    if not (unasked or outcome.notes):
        return
    try:
        worker = get_worker()
    except ValueError:
        _warn_once(token, unasked, outcome.notes)
    else:
        worker.log_event(TOPIC, pickle.dumps((token, unasked, outcome.notes)))


def on_worker_event(event: tuple[float, Any]) -> None:
    _warn_once(*pickle.loads(event[1]))


def _warn_once(token: str, unasked: Unasked, notes: dict[Hashable, str]) -> None:
    claim = object()  # setdefault is atomic, so one thread wins each column

    def unreported(found: dict[Hashable, Any]) -> dict[Hashable, Any]:
        return {k: v for k, v in found.items() if _reported.setdefault((token, k), claim) is claim}

    warn_of(unreported(unasked), unreported(notes))
