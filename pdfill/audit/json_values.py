"""Labels and plain structures as JSON, keeping 0, "0" and (0,) apart."""

import json
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

_PLAIN = (str, int)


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


def to_json_value(value: Any) -> Any:
    if type(value) in _PLAIN:
        return value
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
        return {
            k: item if type(item) in _PLAIN else to_json_value(item) for k, item in value.items()
        }
    return {"$pairs": [[to_json_value(key), to_json_value(item)] for key, item in value.items()]}


def label_parts(labels: Iterable[Hashable]) -> list[Hashable]:
    """The labels, and the items of tuple labels, that JSON may be unable to hold."""
    return [
        part
        for label in labels
        for part in (label if isinstance(label, tuple) else [label])
        if not isinstance(part, str | int)
    ]


def dumps(value: Any) -> str:
    return json.dumps(to_json_value(value), allow_nan=False)


def loads(text: str, labels: Iterable[Hashable] = ()) -> Any:
    """Labels that JSON cannot hold are looked up among `labels`."""
    known = {StoredLabel.of(part): part for part in label_parts(labels)}

    def revive(item: dict[str, Any]) -> Any:
        if "$tuple" in item:
            return tuple(item["$tuple"])
        if "$label" in item:
            stored = StoredLabel(*item["$label"])
            return known.get(stored, float(stored.text) if stored.type == "float" else stored)
        return dict(item["$pairs"]) if "$pairs" in item else item

    return json.loads(text, object_hook=revive)
