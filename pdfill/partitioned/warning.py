"""The one warning of a partitioned fill."""

import pickle
from collections.abc import Hashable, Mapping
from typing import Any

from distributed import get_worker

from ..audit.warning import Unexpected, warn_of
from ..columns.encoder import TableEncoder
from ..engine import FillResult
from ..engine.selection import GapTotals, unexpected_gaps
from ..reasons import SkipReason

TOPIC = "pdfill-warnings"
_BY_ROW = (SkipReason.TOTAL_ROW, SkipReason.NEW_KEY, SkipReason.FAILS_SCHEMA)

_reported: dict[tuple[str, Hashable], object] = {}  # by fill and column


def warn_of_table(encoder: TableEncoder, totals: dict[Hashable, GapTotals]) -> None:
    """Warn of the gaps that will stay, once the whole table has been counted."""
    warn_of(unexpected_gaps(totals), encoder.notes(has_gaps=bool(totals)))


def warn_of_partition(
    token: str, encoder: TableEncoder, result: FillResult, *, has_warned: bool
) -> None:
    """Warn of what a partition is the first to show. A worker leaves that to its client.

    If the call `has_warned`, that is only the gaps that stay for something in their own rows.
    """
    any_fillable = any(label not in encoder.skips for label in encoder.columns)
    unexpected = unexpected_gaps(result.totals, fills_elsewhere=any_fillable)
    notes = {} if has_warned else result.notes
    if has_warned:
        by_row = {k: [p for p in v if p.reason.cause in _BY_ROW] for k, v in unexpected.items()}
        unexpected = {label: parts for label, parts in by_row.items() if parts}
    if not (unexpected or notes):
        return
    try:
        worker = get_worker()
    except ValueError:
        _warn_once(token, unexpected, notes)
    else:
        worker.log_event(TOPIC, pickle.dumps((token, unexpected, notes)))


def on_worker_event(event: tuple[float, Any]) -> None:
    _warn_once(*pickle.loads(event[1]))


def _warn_once(token: str, unexpected: Unexpected, notes: dict[Hashable, str]) -> None:
    claim = object()  # setdefault is atomic, so one thread wins each column

    def unreported(found: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        return {k: v for k, v in found.items() if _reported.setdefault((token, k), claim) is claim}

    warn_of(unreported(unexpected), unreported(notes))
