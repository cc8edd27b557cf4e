"""The one warning of a fill: which gaps were left unasked, and which values look wrong."""

import inspect
import warnings
from collections.abc import Hashable

from ..errors import FillWarning
from ..table.kinds import IDENTIFIER, NOTHING_OBSERVED, NUMBERS_AS_TEXT, ROW_COUNTER, UNSUPPORTED
from ..table.plan import NOT_FITTED, NULLABLE

_REMEDIES = {
    IDENTIFIER: "kinds= makes such a column usable",
    ROW_COUNTER: "kinds= makes such a column usable",
    NULLABLE: "with nullable=True the schema left nothing to fill; name columns in subset=",
    NUMBERS_AS_TEXT: "",
    NOTHING_OBSERVED: "",
    UNSUPPORTED: "",
    NOT_FITTED: "",
}
_FILL_ANYWAY = "subset= fills such a column regardless"
_LIBRARIES = ("pdfill.", "pandas.", "sklearn.")
MOST_LINES = 25


def warn_of(unasked: dict[Hashable, tuple[int, str]], notes: dict[Hashable, str]) -> None:
    lines = [f"  {label!r}: {count:,} ({reason})" for label, (count, reason) in unasked.items()]
    if len(lines) > MOST_LINES:
        lines[MOST_LINES:] = [f"  and in {len(lines) - MOST_LINES:,} more columns; see the audit"]
    if lines:
        remedies = [_REMEDIES.get(reason, _FILL_ANYWAY) for _, reason in unasked.values()]
        remedies = [*filter(None, dict.fromkeys(remedies)), "leave= accepts the gaps silently"]
        lines = ["Gaps were left in:", *lines, f"Note: {'; '.join(remedies)}."]
    lines += [f"Column {label!r} {note}." for label, note in notes.items()]
    if lines:
        warnings.warn("\n".join(lines), FillWarning, stacklevel=_levels_to_user())


def _levels_to_user() -> int:
    frame, levels = inspect.currentframe(), 0
    while frame and frame.f_globals.get("__name__", "").startswith(_LIBRARIES):
        frame, levels = frame.f_back, levels + 1
    return levels
