"""The state of a pickled audit, which names no class of pdfill's."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from .cells import CellDetail
from .json_values import StoredLabel, label_parts
from .provenance import ColumnStep, FilledGaps, Source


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
    """Only the donors' own labels are kept. Intervals rest on observed values, and are not."""
    steps = []
    for position, gaps, donor_labels in cells.steps:
        donors = donor_labels.take(gaps.donor[gaps.donor >= 0]).to_flat_index()
        fields = {name: value for name, value in vars(gaps).items() if name != "bands"}
        if gaps.is_assessed and gaps.probability is None:
            fields["probability"] = np.full(len(gaps.rows), np.nan, np.float32)
        steps.append({"position": position, "gaps": fields, "donors": donors, "is_last": True})
    return {"index": cells.index, "columns": cells.columns, "steps": steps}


def load_cells(state: dict[str, Any]) -> CellDetail | None:
    saved = state["cells"]
    if saved is None:
        return None
    steps = []
    for step in saved["steps"]:
        gaps = FilledGaps(**step["gaps"])
        gaps.donor = np.where(gaps.donor >= 0, np.cumsum(gaps.donor >= 0) - 1, -1)
        if not step["is_last"]:  # the gaps that it left are a later step's to report
            gaps = gaps.moved(np.where(gaps.source != Source.LEFT, gaps.rows, -1))
        steps.append(ColumnStep(step["position"], gaps, step["donors"]))
    return CellDetail(saved["index"], saved["columns"], steps)


def migrate(state: dict[str, Any]) -> dict[str, Any]:
    """The state in today's layout. pdfill 0.1.0 pickled the audit's own attributes."""
    if "record" in state:
        return state
    labels = [column["label"] for column in state["_columns"]]
    private_details = {name: value for name, value in state["details"].items() if name == "cut"}
    migrated = save(state["_text"], labels, private_details, {}, None)
    if detail := state["_pickled_detail"]:
        steps = [part._asdict() | {"gaps": vars(part.gaps)} for part in detail.parts]
        migrated["cells"] = {"index": detail.index, "columns": detail.columns, "steps": steps}
    return migrated
