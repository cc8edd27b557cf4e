"""What the fills did to a frame: the content of their record, and any cell detail."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from ..errors import AuditError
from . import sealing
from .cells import CellDetail
from .record import Content, Record, parse

NOT_IN_FILES = (
    "This audit has no cell detail, which does not follow a frame into a file or pickle, and which "
    "Dask does not keep."
)


@dataclass(frozen=True)
class History:
    content: Content
    cells: CellDetail | str = NOT_IN_FILES  # or why there is none
    private_details: dict[str, Any] = field(default_factory=dict)  # those that quote values
    remarks: tuple[str, ...] = ()  # on how the frame differs from the fill's result
    text: str | None = None  # the JSON that it was read from, while that says the same
    lacks_intervals: bool = False  # as the cells of a pickle do

    @classmethod
    def as_filled(cls, record: str, frame: pd.DataFrame | None) -> "History":
        """The record as the last fill left it. For a file's, the frame supplies the labels."""
        names = [] if frame is None else _names_in(frame)
        content = parse(record, names)
        if isinstance(record, Record):
            content = sealing.unseal(content, record.labels)
            for rule, example in zip(content["rules"], record.rule_examples, strict=True):
                rule["example"] = example
            refusal = "This audit is of no frame, and so has no cell detail. Call out.fill.audit()."
            return cls(content, refusal, record.private_details)
        if "digests" in content:
            return cls(sealing.unseal(content, sealing.find_labels(content, names)))
        return cls(content, text=record)

    def cell_detail(self) -> CellDetail:
        if isinstance(self.cells, str):
            raise AuditError(self.cells)
        return self.cells


def _names_in(frame: pd.DataFrame) -> list[Hashable]:
    levels = enumerate(frame.index.names)
    return [*frame.columns, *(f"index level {n}" if name is None else name for n, name in levels)]
