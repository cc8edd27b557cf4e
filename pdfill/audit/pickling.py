"""The state of a pickled audit, which names no class of pdfill's."""

from collections.abc import Hashable
from typing import Any

from .cells import CellDetail, ColumnStep
from .provenance import FilledGaps
from .record import StoredLabel, label_parts


def save(
    text: str,
    labels: list[Hashable],
    details: dict[str, Any],
    rule_examples: dict[int, str],
    cells: CellDetail | None,
) -> dict[str, Any]:
    """The state that a pickled `Audit` stores.

    `text` is the record's JSON, and `details` and `rule_examples` are what it leaves out.
    """
    return {
        "record": text,
        "labels": [part for part in label_parts(labels) if not isinstance(part, StoredLabel)],
        "details": details,
        "rule_examples": rule_examples,
        "cells": cells and _save_cells(cells),
    }


def _save_cells(cells: CellDetail) -> dict[str, Any]:
    steps = [
        {"position": position, "gaps": vars(gaps), "donors": donors, "is_last": is_last}
        for position, gaps, donors, is_last in cells.steps
    ]
    return {"index": cells.index, "columns": cells.columns, "steps": steps}


def load_cells(state: dict[str, Any]) -> CellDetail | None:
    saved = state["cells"]
    if saved is None:
        return None
    steps = [ColumnStep(**step | {"gaps": FilledGaps(**step["gaps"])}) for step in saved["steps"]]
    return CellDetail(saved["index"], saved["columns"], steps)


def migrate(state: dict[str, Any]) -> dict[str, Any]:
    """The state in today's layout. pdfill 0.1.0 pickled the audit's own attributes."""
    if "record" in state:
        return state
    labels = [column["label"] for column in state["_columns"]]
    private_details = {name: value for name, value in state["details"].items() if name == "cut"}
    cells = None
    if detail := state["_pickled_detail"]:
        cells = CellDetail(detail.index, detail.columns, detail.parts)
    return save(state["_text"], labels, private_details, {}, cells)
