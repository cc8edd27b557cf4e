"""Puts the audit's record on a filled frame."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from ..audit.content import after_fill
from ..audit.counts import FillCounts
from ..audit.history import History
from ..audit.provenance import FilledGaps
from ..audit.record import KEY
from ..audit.recording import make_record
from ..model import Mode
from ..rule_facts import RuleFacts
from .fitted import FittedFill


@dataclass(frozen=True)
class Recorder:
    """All that a record takes from the fit, and from the frame's earlier fills."""

    earlier: History | None
    step: dict[str, Any]
    details: dict[str, Any]
    private_details: dict[str, Any]
    rules: dict[int, RuleFacts]
    row_labels: pd.Index

    @classmethod
    def of(cls, fitted: FittedFill, mode: Mode, earlier: History | None) -> Self:
        details, rules = fitted.reports[mode].details, fitted.facts_for(mode)
        return cls(earlier, fitted.step, details, fitted.private_details, rules, fitted.row_labels)

    def mark(
        self, frame: pd.DataFrame, counts: FillCounts, gaps: Mapping[Hashable, FilledGaps]
    ) -> None:
        before = self.earlier.content if self.earlier else None
        content = after_fill(before, self.step, counts, self.details, self.rules)
        frame.attrs[KEY] = make_record(
            self.earlier, content, frame, gaps, self.row_labels, self.private_details
        )
