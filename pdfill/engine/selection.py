"""The stage that selects the gaps to fill, and what follows from its counts alone.

Dask knows a whole table only by its counts, and decides by the same functions as pandas.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..audit.warning import UnexpectedGaps
from ..choices import Leave
from ..columns.encoder import TableEncoder
from ..columns.leave import leave_masks
from ..columns.staying import Skip
from ..model import Mode
from ..reasons import Reason, SkipReason
from .inputs import CheckedInput


@dataclass(frozen=True)
class GapTotals:
    """How many of a column's gaps are to be filled, and how many stay for each reason."""

    n_wanted: int
    skipped: dict[Reason, int]
    at_most: bool = False  # whether fewer may stay, since the rows have not been looked at

    @classmethod
    def of(
        cls, n_missing: int, n_in_leave: int, skip: Skip | None, n_covered: int | None = None
    ) -> "GapTotals":
        """Split a column's gaps into those to fill and those that stay, by reason.

        `n_covered` counts the gaps outside `leave` that the skip applies to, if it is known.
        """
        n_wanted = n_missing - n_in_leave
        skipped = {Reason(SkipReason.LEAVE): n_in_leave} if n_in_leave else {}
        n_skipped = n_wanted if n_covered is None else n_covered
        if skip is None or not n_skipped:
            return cls(n_wanted, skipped)
        at_most = n_covered is None and skip.explanation is not None
        return cls(n_wanted - n_skipped, skipped | {skip.reason: n_skipped}, at_most)


@dataclass(frozen=True)
class ColumnGaps:
    """Where one column's gaps are, and which of them are to be filled."""

    rows: Array
    wanted: Array
    totals: GapTotals


Selection = dict[Hashable, ColumnGaps]  # by label, for the columns that have gaps


def select_gaps(
    encoder: TableEncoder, given: CheckedInput, values: Array, leave: Leave, mode: Mode
) -> Selection:
    """Choose which gaps of each column to fill, and count those that stay.

    Raises FillError if the gaps that stay, or the fills, could not pass the schema.
    """
    labels = list(encoder.columns | given.data)
    masks = leave_masks(leave, given.frame, labels, new_rows=mode is not Mode.IN_SAMPLE)
    selection = {}
    for label, data in given.data.items():
        rows = data.missing.nonzero()[0]
        if not len(rows):
            continue
        wanted = ~masks[label][rows] if label in masks else np.ones(len(rows), bool)
        n_outside_leave = int(np.count_nonzero(wanted))
        skip = encoder.skip(label)
        if skip and skip.explanation:
            wanted &= ~skip.explanation.covers(values, rows)
        elif skip:
            wanted[:] = False
        n_covered = n_outside_leave - int(np.count_nonzero(wanted))
        totals = GapTotals.of(len(rows), len(rows) - n_outside_leave, skip, n_covered)
        selection[label] = ColumnGaps(rows, wanted, totals)
    refuse_unmeetable_schema(given, totals_of(selection))
    return selection


def totals_of(selection: Selection) -> dict[Hashable, GapTotals]:
    return {label: gaps.totals for label, gaps in selection.items()}


def refuse_unmeetable_schema(given: CheckedInput, totals: Mapping[Hashable, GapTotals]) -> None:
    if given.schema:
        to_fill = {label for label, column in totals.items() if column.n_wanted}
        left = {label: list(column.skipped) for label, column in totals.items() if column.skipped}
        given.schema.refuse_unmeetable(given.frame, to_fill, left)


def unexpected_gaps(
    totals: Mapping[Hashable, GapTotals], *, fills_elsewhere: bool = False
) -> dict[Hashable, UnexpectedGaps]:
    """The gaps to warn of: those that stay although the user did not ask for it.

    A nullable column is asked for, unless the schema leaves nothing at all to fill.
    `fills_elsewhere` says that other partitions of the table may have something.
    """
    nothing_to_fill = not (fills_elsewhere or any(column.n_wanted for column in totals.values()))
    unexpected = {}
    for label, column in totals.items():
        for reason, count in column.skipped.items():
            only_nullable = reason.cause is SkipReason.NULLABLE and len(column.skipped) == 1
            if reason.unexpected or (only_nullable and nothing_to_fill):
                unexpected[label] = UnexpectedGaps(count, reason, column.at_most)
    return unexpected
