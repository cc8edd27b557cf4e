"""The audit record that travels in `attrs`, and its stored format.

The record's text is JSON and reaches files, so it holds counts and labels but no cell's value.
"""

import json
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..errors import AuditError
from ..kernels.jit import Array

KEY = "pdfill"
FORMAT = 1

SOURCES = ("method", "prefill", "fallback", "left")
METHOD, PREFILL, FALLBACK, LEFT = range(4)

_COPY_ON_WRITE = int(pd.__version__.partition(".")[0]) >= 3


@dataclass
class Gaps:
    """One column's gaps in one fill."""

    rows: Array
    source: Array
    n_donors: Array
    donor: Array  # a position in `Trail.donor_index`, or -1
    fills: Any  # the values written, for the rows whose source is not LEFT


@dataclass
class Trail:
    """The cells of one fill. It lives in memory only."""

    frame: pd.DataFrame  # a shallow copy of the result, to tell later whether rows have moved
    gaps: dict[Hashable, Gaps]
    donor_index: pd.Index
    private_details: dict[str, Any] = field(default_factory=dict)  # those that quote values

    def __post_init__(self) -> None:
        if not _COPY_ON_WRITE:  # an edit of the result in place would reach a shallow copy too
            self.frame = self.frame.copy()


@dataclass(frozen=True, repr=False)
class StoredLabel:
    """Stands for a label that JSON cannot hold, such as a date, when no frame has it."""

    text: str
    type: str

    @classmethod
    def of(cls, label: object) -> "StoredLabel":
        return label if isinstance(label, cls) else cls(str(label), type(label).__name__)

    def __repr__(self) -> str:
        return self.text


class Record(str):
    """JSON text, with a `Trail` per step on it. A step that came from a file has None.

    pandas deep-copies `attrs` on nearly every call, compares them in `concat`, and writes them
    to Parquet. Text passes through all three at no cost, and the trails stay behind.
    """

    trails: tuple[Trail | None, ...] = ()

    def __deepcopy__(self, memo: dict[int, Any]) -> "Record":
        return self

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return str, (str(self),)


def to_json_value(value: Any) -> Any:
    """JSON for a label or a plain structure, keeping 0, "0" and (0,) apart."""
    if isinstance(value, np.generic) and value.dtype.kind in "biufU":
        value = value.item()
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float) and np.isfinite(value):
        return value
    if isinstance(value, list):
        return [to_json_value(item) for item in value]
    if isinstance(value, tuple):
        return {"$tuple": [to_json_value(item) for item in value]}
    if not isinstance(value, dict):
        stored = StoredLabel.of(value)
        return {"$label": [stored.text, stored.type]}
    if all(isinstance(key, str) and not key.startswith("$") for key in value):
        return {key: to_json_value(item) for key, item in value.items()}
    return {"$pairs": [[to_json_value(key), to_json_value(item)] for key, item in value.items()]}


def parse(text: object, labels: Iterable[Hashable] = ()) -> dict[str, Any]:
    """The record's content. Labels that JSON cannot hold are looked up among `labels`."""
    known = {
        StoredLabel.of(part): part
        for label in labels
        for part in (label if isinstance(label, tuple) else [label])
        if not isinstance(part, str | int)
    }

    def revive(item: dict[str, Any]) -> Any:
        if "$tuple" in item:
            return tuple(item["$tuple"])
        if "$label" in item:
            stored = StoredLabel(*item["$label"])
            return known.get(stored, float(stored.text) if stored.type == "float" else stored)
        return dict(item["$pairs"]) if "$pairs" in item else item

    try:
        content = json.loads(text, object_hook=revive)  # type: ignore[arg-type]
        version = content["format"]
        if version == FORMAT:
            return {name: content[name] for name in ("steps", "columns", "details")}
    except (TypeError, ValueError, KeyError):
        raise AuditError(
            f"attrs[{KEY!r}] is not an audit record. Remove it with df.attrs.pop({KEY!r})."
        ) from None
    raise AuditError(
        f"The audit record has format {version!r}, and this pdfill reads format {FORMAT}. "
        f"Upgrade pdfill, or discard the record with df.attrs.pop({KEY!r})."
    )


def extend(
    earlier: object,
    step: dict[str, Any],
    columns: list[dict[str, Any]],
    details: dict[str, Any],
    trail: Trail | None,
) -> Record:
    """The record after one more step. `step` and `details` are already JSON values."""
    steps, trails = [step], (trail,)
    if earlier is not None:
        content = parse(earlier, [column["label"] for column in columns])
        steps = [*to_json_value(content["steps"]), step]
        trails = (*(getattr(earlier, "trails", ()) or [None] * (len(steps) - 1)), trail)  # type: ignore[assignment]
        before = {column["label"]: column for column in content["columns"]}
        columns = [_after(before.pop(c["label"], None), c) for c in columns] + list(before.values())
    columns = [
        c if type(c["label"]) is str else c | {"label": to_json_value(c["label"])} for c in columns
    ]
    content = {"format": FORMAT, "steps": steps, "columns": columns, "details": details}
    record = Record(json.dumps(content, allow_nan=False))
    record.trails = trails
    return record


def _after(first: dict[str, Any] | None, last: dict[str, Any]) -> dict[str, Any]:
    if first is None:
        return last
    written = first["filled"] + first["fallback"]
    # A later step that had nothing to write does not replace what the earlier one knew.
    merged = first if written and not last["filled"] + last["fallback"] else last
    return merged | {
        "missing": first["missing"],
        "filled": first["filled"] + last["filled"],
        "fallback": first["fallback"] + last["fallback"],
        "left": last["left"],
        "reason": _reason_after(first, last),
    }


def _reason_after(first: dict[str, Any], last: dict[str, Any]) -> str:
    """Why gaps are still left, and why an earlier step fell back."""
    # A step gives the reason for its fallback last.
    earlier = first["reason"].rpartition("; ")[2] if first["fallback"] else ""
    if last["reason"].endswith(earlier):
        return str(last["reason"])
    return "; ".join(filter(None, (last["reason"], earlier)))
