"""The audit of a partitioned fill: a sum of the counts that each partition's task hands back."""

from dataclasses import dataclass
from typing import Any

import dask.dataframe as dd
import pandas as pd
from dask.dataframe.dask_expr import new_collection

from ..errors import AuditError
from ..pipeline import BY_LEAVE, NO_ANSWER
from ..report import record
from ..report.audit import COUNTS, Audit
from ..table.storage import objects

_REASON_ORDER = {BY_LEAVE: -1, NO_ANSWER: 1}


@dataclass
class Tally:
    """What one fill did in one or more partitions."""

    rows: int
    columns: list[dict[str, Any]]

    def __add__(self, other: "Tally") -> "Tally":
        pairs = zip(self.columns, other.columns, strict=True)
        return Tally(self.rows + other.rows, [_column_sum(*pair) for pair in pairs])


def _column_sum(a: dict[str, Any], b: dict[str, Any]) -> dict[str, Any]:
    reasons = [part for side in (a, b) if side["missing"] for part in side["reason"].split("; ")]
    ordered = sorted(filter(None, dict.fromkeys(reasons)), key=lambda r: _REASON_ORDER.get(r, 0))
    reason = "; ".join(ordered) if reasons else a["reason"]
    return b | a | {name: a[name] + b[name] for name in COUNTS} | {"reason": reason}


@dataclass
class FilledFrame:
    """Takes the frame out of a task's `(frame, tally)`, and marks the fill in a Dask expression."""

    token: str
    step: dict[str, Any]
    details: dict[str, Any]

    __name__ = "filled"

    def __call__(self, pair: tuple[pd.DataFrame, Tally]) -> pd.DataFrame:
        return pair[0]

    def __dask_tokenize__(self) -> str:
        return self.token


def _fills_behind(frame: dd.DataFrame) -> list[tuple[FilledFrame, dd.DataFrame]]:
    """The fills that led to the frame, first to last, each with its tasks' pairs."""
    fills, expression = [], frame.expr
    while "frame" in expression._parameters and expression.dependencies():
        marks = [operand for operand in expression.operands if isinstance(operand, FilledFrame)]
        expression = expression.dependencies()[0]
        fills += [(mark, new_collection(expression)) for mark in marks]
    return fills[::-1]


def _tally_of(pair: tuple[pd.DataFrame, Tally], step: int) -> pd.Series:
    return pd.Series(objects([pair[1]]), [step])


def _sums(tallies: pd.Series) -> pd.DataFrame:
    sums: dict[int, Tally] = {}
    for step, tally in zip(tallies.index, tallies.to_numpy().ravel(), strict=True):
        sums[step] = sums[step] + tally if step in sums else tally
    return pd.DataFrame({"tally": objects(list(sums.values()))}, list(sums))


def _audit(tallies: pd.DataFrame, marks: list[FilledFrame]) -> Audit:
    sums, text = _sums(tallies)["tally"].sort_index(), None
    for mark, tally in zip(marks, sums, strict=True):
        step = mark.step | {"rows": tally.rows}
        text = record.extend(text, step, tally.columns, mark.details, None)
    return Audit(str(text))


def lazy_audit(frame: dd.DataFrame) -> Any:
    fills = _fills_behind(frame)
    if not fills:
        raise AuditError(
            "This Dask frame carries no audit: it did not come from a fill, or a step such as "
            "merge, concat or persist dropped the record. Call audit() on the frame that the "
            "fill returned, or ddf.fill.profile() for the gaps that this one has now."
        )
    tallies = [
        pairs.map_partitions(
            _tally_of, step, meta=(None, object), enforce_metadata=False, clear_divisions=True
        )
        for step, (_, pairs) in enumerate(fills)
    ]
    # An expression, unlike a delayed object, is optimised with the result and shares its tasks.
    marks = {"marks": [mark for mark, _ in fills]}
    return dd.concat(tallies).reduction(_sums, _audit, _sums, meta=0, aggregate_kwargs=marks)
