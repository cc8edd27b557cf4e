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
        return {"$label": str(value)}
    if all(isinstance(key, str) and not key.startswith("$") for key in value):
        return {key: to_json_value(item) for key, item in value.items()}
    return {"$pairs": [[to_json_value(key), to_json_value(item)] for key, item in value.items()]}


def parse(text: object, labels: Iterable[Hashable] = ()) -> dict[str, Any]:
    """The record's content. Labels that JSON cannot hold are looked up among `labels`."""
    by_text = {str(label): label for label in labels if not isinstance(label, str)}

    def revive(item: dict[str, Any]) -> Any:
        if "$tuple" in item:
            return tuple(item["$tuple"])
        if "$label" in item:
            return by_text.get(item["$label"], item["$label"])
        return dict(item["$pairs"]) if "$pairs" in item else item

    try:
        content = json.loads(text, object_hook=revive)  # type: ignore[arg-type]
        version = content["format"]
    except (TypeError, ValueError, KeyError):
        raise AuditError(
            f"attrs[{KEY!r}] is not an audit record. Remove it with df.attrs.pop({KEY!r})."
        ) from None
    if version != FORMAT:
        raise AuditError(
            f"The audit record has format {version!r}, and this pdfill reads format {FORMAT}. "
            f"Upgrade pdfill, or discard the record with df.attrs.pop({KEY!r})."
        )
    return dict(content)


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
    merged = last | first if written and not last["filled"] + last["fallback"] else first | last
    return merged | {
        "missing": first["missing"],
        "filled": first["filled"] + last["filled"],
        "fallback": first["fallback"] + last["fallback"],
        "left": last["left"],
        "reason": last["reason"] or (first["reason"] if first["fallback"] else ""),
    }
