"""Counts what a fill did, for its audit."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from ..audit.counts import ColumnCounts, FillCounts
from ..audit.findings import findings_of
from ..audit.provenance import Source
from ..reasons import Reason
from .fitted import FittedFill
from .selection import GapTotals, totals_of
from .stages import Batch, Decision


def count(
    fitted: FittedFill, batch: Batch, decisions: dict[Hashable, Decision], n_repaired: Counter[int]
) -> FillCounts:
    encoder = fitted.encoder
    columns, n_deduced = [], Counter[int]()
    for label in batch.given.data:
        column, position = encoder.column(label), encoder.positions.get(label, -1)
        counts = ColumnCounts(label, column.kind)
        if label in decisions:
            decision, gaps = decisions[label], batch.selection[label]
            counts.fallback = int(np.count_nonzero(decision.source == Source.FALLBACK))
            counts.left = int(np.count_nonzero(decision.source == Source.LEFT))
            counts.filled = len(decision.source) - counts.fallback - counts.left
            counts.reasons = tuple(decision.reasons_left(gaps))
            if position in batch.deduced.rule_numbers:
                rows = gaps.rows[decision.source == Source.RULE]
                by_rule = np.bincount(batch.deduced.rule_numbers[position][rows])
                n_deduced.update({int(n): int(by_rule[n]) for n in np.flatnonzero(by_rule)})
        if column.ignored_as and not counts.reasons:
            counts.reasons = (Reason(column.ignored_as),)
        shapes_fills = fitted.keeps_possible_values and counts.filled + counts.fallback > 0
        counts.findings = findings_of(column, shapes_fills=shapes_fills)
        columns.append(counts)
    return FillCounts(len(batch.given.frame), columns, n_deduced, n_repaired)


def gap_totals(batch: Batch, decisions: dict[Hashable, Decision]) -> dict[Hashable, GapTotals]:
    """The selection's totals, with the fills that were withdrawn afterwards."""
    totals = totals_of(batch.selection)
    for label, decision in decisions.items():
        if decision.withdrawn:
            skipped = totals[label].skipped | decision.withdrawn
            totals[label] = replace(totals[label], skipped=skipped)
    return totals
