"""The one warning of a fill: which gaps stay unexpectedly, and which values look wrong."""

import inspect
import warnings
from collections.abc import Hashable, Mapping
from typing import NamedTuple

from ..errors import FillWarning
from ..reasons import Reason, SkipReason

MAX_LINES = 25

_REMEDIES = {
    SkipReason.IDENTIFIER: "kinds= makes such a column usable",
    SkipReason.ROW_COUNTER: "kinds= makes such a column usable",
    SkipReason.NULLABLE: (
        "with nullable=True the schema left nothing to fill; name columns in subset="
    ),
    SkipReason.MOSTLY_EMPTY: "subset= fills such a column regardless",
    SkipReason.EXPLAINED: "subset= fills such a column regardless",
}
_LIBRARIES = ("pdfill.", "pandas.", "sklearn.")


class UnexpectedGaps(NamedTuple):
    """The gaps of one column that stay although the user did not ask for it."""

    n_gaps: int
    reason: Reason
    at_most: bool = False


def warn_of(unexpected: Mapping[Hashable, UnexpectedGaps], notes: Mapping[Hashable, str]) -> None:
    lines = _lines_on_gaps(unexpected) if unexpected else []
    lines += [f"Column {label!r} {note}." for label, note in notes.items()]
    if lines:
        warnings.warn("\n".join(lines), FillWarning, stacklevel=_levels_to_user())


def _lines_on_gaps(unexpected: Mapping[Hashable, UnexpectedGaps]) -> list[str]:
    lines = []
    for label, gaps in unexpected.items():
        doubt = "; at most so many" if gaps.at_most else ""
        lines.append(f"  {label!r}: {gaps.n_gaps:,} ({gaps.reason}{doubt})")
    if len(lines) > MAX_LINES:
        lines[MAX_LINES:] = [f"  and in {len(lines) - MAX_LINES:,} more columns; see the audit"]
    remedies = [_REMEDIES.get(gaps.reason.cause) for gaps in unexpected.values()]
    distinct = [*filter(None, dict.fromkeys(remedies)), "leave= accepts the gaps silently"]
    return ["Gaps were left in:", *lines, f"Note: {'; '.join(distinct)}."]


def _levels_to_user() -> int:
    """The stack level of the nearest caller outside pdfill and the libraries that drive it."""
    frame, levels = inspect.currentframe(), 0
    while frame and frame.f_globals.get("__name__", "").startswith(_LIBRARIES):
        frame, levels = frame.f_back, levels + 1
    return levels
