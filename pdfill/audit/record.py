"""The audit record that travels in `attrs`, and its stored format.

The record's text is JSON and reaches files, so it holds no cell's value and no readable label.
"""

import inspect
import json
from collections.abc import Hashable, Iterable
from typing import Any

import pandas as pd

from ..errors import AuditError
from . import json_values
from .drift import AtFit
from .provenance import Provenance

KEY = "pdfill"
FORMAT = 2
GROUPED_BY, ORDERED_BY = "grouped by", "ordered by"  # in the details of a panel or a series
ROUNDS, R_HAT = "rounds", "highest R-hat"
INCOMPLETE = "incomplete"  # true in a record whose frame may hold fills that it does not count
ADD_THEM_UP = "For several fills, take each one's audit, and pass them to pdfill.Audit.concat."

Content = dict[str, Any]  # `steps`, `columns`, `rules` and `details`, in plain types

_JOINED = json.dumps({"format": FORMAT, "joined": True})
_NUMBER = int | float
_REQUIRED: dict[str, dict[str, Any]] = {
    "steps": {"method": str, "parameters": dict, "rows": int, "search": str | None},
    "columns": {"label": Hashable, "kind": str, "reason": str}
    | dict.fromkeys(["missing", "filled", "fallback", "left"], int),
    "rules": {"kind": str, "columns": tuple, "text": str}
    | dict.fromkeys(["support", "exceptions", "deduced", "repaired"], int),
}
_OPTIONAL: dict[str, Any] = {"findings": list, "error": _NUMBER, "error_se": _NUMBER}
_OPTIONAL |= {"unasked": int, "outside": int, "rows": int}


class DamagedRecordError(AuditError):
    """It is no record, or lacks parts."""


class NewerRecordError(AuditError):
    """The record is sound, but a later pdfill wrote it."""


class Record(str):
    """JSON text, with all that must stay in memory on it.

    pandas deep-copies `attrs` on nearly every call, and writes them to Parquet. Text passes
    through both at no cost, and the rest stays behind.

    `concat` and `merge` keep `attrs` only if all are equal, and then copy the first. So that the
    user's own are kept, any two records are equal there. The copy then says that it is of a join.
    """

    labels: list[Hashable]  # that the text's marks stand for
    provenance: Provenance
    rule_examples: list[str]  # these two quote values
    private_details: dict[str, Any]
    met_another = False

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Record) and other is not self and _pandas_is_joining():
            self.met_another = other.met_another = True
            return True
        return str.__eq__(self, other)

    __hash__ = str.__hash__

    def __deepcopy__(self, memo: dict[int, Any]) -> str:
        is_joined = self.met_another and _pandas_is_joining()
        self.met_another = False
        return _JOINED if is_joined else self

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return str, (str(self),)


def _pandas_is_joining() -> bool:
    """Whether the caller is pandas, giving the result of a `concat` or `merge` its `attrs`."""
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name != "__finalize__":
        frame = frame.f_back
    return frame is not None and frame.f_locals.get("method") in ("concat", "merge")


def record_of(frame: pd.DataFrame) -> str:
    if KEY not in frame.attrs:
        raise AuditError(
            "This frame carries no audit: it did not come from a fill, or a step such as "
            "merge or concat dropped the record. Call audit() on the frame that the fill "
            f"returned, or df.fill.profile() for the gaps that this one has now. {ADD_THEM_UP}"
        )
    record: str = frame.attrs[KEY]
    return record


def to_text(content: Content) -> str:
    order = dict.fromkeys(["format", "steps", "columns", "rules", "details"])
    return json_values.dumps(order | content | {"format": FORMAT})


def parse(text: Any, labels: Iterable[Hashable] = ()) -> Content:
    """The record's content, of any format. Labels that JSON cannot hold are found in `labels`."""
    if isinstance(text, str) and text == _JOINED:
        raise AuditError(f"This frame was joined from the results of several fills. {ADD_THEM_UP}")
    try:
        content = {"rules": []} | json_values.loads(text, labels)
    except (TypeError, ValueError):
        content = {}
    version = content.get("format")
    if isinstance(version, int) and version > FORMAT:
        raise NewerRecordError(
            f"The audit record has format {version!r}, and this pdfill reads formats 1 to "
            f"{FORMAT}. Upgrade pdfill, or discard the record with df.attrs.pop({KEY!r})."
        )
    if version not in (1, FORMAT) or not _is_whole(content):
        raise DamagedRecordError(
            f"attrs[{KEY!r}] is not an audit record, or lacks parts. "
            f"Remove it with df.attrs.pop({KEY!r})."
        )
    for entry in content["columns"]:
        entry.setdefault("rows", content["steps"][0]["rows"])  # format 1 has them by step only
    return content


def _is_whole(content: Content) -> bool:
    def is_entry(entry: object, required: dict[str, Any]) -> bool:
        if not (isinstance(entry, dict) and required.keys() <= entry.keys()):
            return False
        types = _OPTIONAL | required
        at_fit = entry.get("at_fit", AtFit(0, 0))
        if not (isinstance(at_fit, list | tuple) and len(at_fit) == len(AtFit._fields)):
            return False
        return all(isinstance(entry[name], types[name]) for name in types.keys() & entry.keys())

    return (
        isinstance(content.get("details"), dict)
        and isinstance(content.get("digests", []), list)
        and bool(content.get("steps"))
        and all(isinstance(content.get(part), list) for part in _REQUIRED)
        and all(is_entry(e, required) for p, required in _REQUIRED.items() for e in content[p])
    )
