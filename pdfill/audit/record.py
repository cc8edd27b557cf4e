"""The audit record that travels in `attrs`, and its stored format.

The record's text is JSON and reaches files, so it holds counts and labels but no cell's value.
"""

import json
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..errors import AuditError
from ..reasons import Reason, SkipReason, in_words
from ..rule_facts import RuleFacts
from .counts import ColumnCounts, FillCounts
from .provenance import Provenance

KEY = "pdfill"
FORMAT = 1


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
    """JSON text, with a `Provenance` per step on it. A step that came from a file has None.

    pandas deep-copies `attrs` on nearly every call, compares them in `concat`, and writes them
    to Parquet. Text passes through all three at no cost, and the provenance stays behind.
    """

    provenance: tuple[Provenance | None, ...] = ()
    rule_examples: dict[int, str]  # by a rule's place in the record; they quote values

    def __deepcopy__(self, memo: dict[int, Any]) -> "Record":
        return self

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return str, (str(self),)


def record_of(frame: pd.DataFrame) -> str:
    if KEY not in frame.attrs:
        raise AuditError(
            "This frame carries no audit: it did not come from a fill, or a step such as "
            "merge or concat dropped the record. Call audit() on the frame that the fill "
            "returned, or df.fill.profile() for the gaps that this one has now."
        )
    record: str = frame.attrs[KEY]
    return record


def provenance_of(record: object) -> tuple[Provenance | None, ...]:
    """The provenance of each fill in a record. Empty if the record came from a file."""
    return record.provenance if isinstance(record, Record) else ()


def examples_of(record: object) -> dict[int, str]:
    """What each rule's text goes on to say. Empty if the record came from a file."""
    return record.rule_examples if isinstance(record, Record) else {}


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


def label_parts(labels: Iterable[Hashable]) -> list[Hashable]:
    """The labels, and the items of tuple labels, that JSON may be unable to hold."""
    return [
        part
        for label in labels
        for part in (label if isinstance(label, tuple) else [label])
        if not isinstance(part, str | int)
    ]


def parse(text: object, labels: Iterable[Hashable] = ()) -> dict[str, Any]:
    """The record's content. Labels that JSON cannot hold are looked up among `labels`."""
    known = {StoredLabel.of(part): part for part in label_parts(labels)}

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
            return {name: content[name] for name in ("steps", "columns", "details")} | {
                "rules": content.get("rules", [])
            }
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
    counts: FillCounts,
    details: dict[str, Any],
    rules: Mapping[int, RuleFacts],
    provenance: Provenance | None,
) -> Record:
    """The `earlier` record, if any, with one more fill. `step` and `details` are JSON values."""
    steps, before, rule_entries = [], {}, []
    if earlier is not None:
        content = parse(earlier, [column.label for column in counts.columns])
        steps = to_json_value(content["steps"])
        rule_entries = to_json_value(content["rules"])
        before = {entry["label"]: entry for entry in content["columns"]}
    entries = [_entry_after(before.pop(column.label, None), column) for column in counts.columns]
    entries += before.values()  # columns that the frame has lost since
    for entry in entries:
        entry["label"] = to_json_value(entry["label"])
    examples = dict(examples_of(earlier))
    for number, rule in rules.items():
        examples[len(rule_entries)] = rule.example
        rule_entries.append(_rule_entry(rule, counts.deduced[number], counts.repaired[number]))
    content = {
        "format": FORMAT,
        "steps": [*steps, step | {"rows": counts.n_rows}],
        "columns": entries,
        "details": details,
    }
    if rule_entries:
        content["rules"] = rule_entries
    record = Record(json.dumps(content, allow_nan=False))
    record.provenance = (*(provenance_of(earlier) or [None] * len(steps)), provenance)
    record.rule_examples = examples
    return record


def _rule_entry(rule: RuleFacts, n_deduced: int, n_repaired: int) -> dict[str, Any]:
    return {
        "kind": rule.kind,
        "columns": to_json_value(rule.columns),
        "support": rule.support,
        "exceptions": rule.exceptions,
        "text": rule.text,
        "deduced": n_deduced,
        "repaired": n_repaired,
    }


def _entry(counts: ColumnCounts) -> dict[str, Any]:
    entry: dict[str, Any] = {
        "label": counts.label,
        "kind": counts.kind,
        "missing": counts.missing,
        "filled": counts.filled,
        "fallback": counts.fallback,
        "left": counts.left,
        "reason": in_words(counts.reasons),
    }
    if counts.findings:
        entry["findings"] = list(counts.findings)
    return entry if counts.error is None else entry | {"error": counts.error}


def _entry_after(first: dict[str, Any] | None, last: ColumnCounts) -> dict[str, Any]:
    """A column's entry in a chain of fills, from that of the earlier ones."""
    if first is None:
        return _entry(last)
    # A later step that had nothing to write does not replace the earlier one's kind and error.
    only_first_wrote = first["filled"] + first["fallback"] and not last.filled + last.fallback
    why_first_fell_back = [Reason(SkipReason.NO_ANSWER)] if first["fallback"] else []
    return (first if only_first_wrote else _entry(last)) | {
        "missing": first["missing"],
        "filled": first["filled"] + last.filled,
        "fallback": first["fallback"] + last.fallback,
        "left": last.left,
        "reason": in_words([*last.reasons, *why_first_fell_back]),
    }
