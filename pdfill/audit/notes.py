"""What a fill would make of each column, and the argument that would change it."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..columns import text
from ..columns.column import CIRCULAR, Column, EncodedColumn
from ..columns.level_codecs import OrdinalCodec
from ..columns.population import Population
from ..columns.reading import ColumnData, FrameData
from ..columns.roles import ColumnRoles
from ..columns.staying import Skip
from ..columns.survey import MAX_COLUMNS, learn_encoder
from ..reasons import KIND_THAT_USES, SkipReason
from ..rule_facts import RuleFacts
from ..rules.rulebook import discover
from .mechanism import Mechanism

TEXT_SAMPLE = 20_000


class Description(NamedTuple):
    kind: str
    notes: str


def describe(
    frame_data: FrameData, index: pd.Index, roles: ColumnRoles, population: Population | None = None
) -> tuple[dict[Hashable, Description], list[RuleFacts], Mechanism | None]:
    """Each column's kind and notes, the rules, and the values that may explain the gaps.

    A frame too wide to fill goes in blocks, and gives no such values.
    """
    named = {*roles.targets, *roles.ignore}
    in_every_block = [label for label in frame_data if label in named]
    others = [label for label in frame_data if label not in named]
    size = max(1, MAX_COLUMNS - len(roles.targets))
    described, rules = {}, []
    for start in range(0, max(1, len(others)), size):
        labels = (*others[start : start + size], *in_every_block)
        block = {label: frame_data[label] for label in labels}
        encoder, values = learn_encoder(block, index, roles, population)
        book, facts = discover(encoder, values)
        rules += facts
        for label, column in encoder.columns.items():
            settled_by_user = label in named or label in roles.kinds
            notes = (
                _fate(column, block[label], encoder.skip(label)),
                None if settled_by_user else _suspect(column, block[label]),
                _outliers(column),
                column.parse_warning,
                column.spelling_warning,
            )
            sentences = [f"{note[0].upper()}{note[1:]}." for note in notes if note]
            described[label] = Description(column.kind, " ".join(sentences))
    mechanism = Mechanism.of(encoder, values, book, frame_data) if len(others) <= size else None
    return {label: described[label] for label in frame_data}, rules, mechanism


def _fate(column: Column, data: ColumnData, skip: Skip | None) -> str | None:
    """Why a fill would ignore the column or leave its gaps."""
    cause = column.ignored_as
    if cause is SkipReason.NUMBERS_AS_TEXT:  # its parse warning says so
        return None
    if cause in KIND_THAT_USES and not _written_as(data):
        return f"ignored: {cause.value}; {_kinds(column, KIND_THAT_USES[cause])} uses it"
    if cause:
        return f"ignored: {cause.value}"
    if skip is None or not data.missing.any():
        return None
    remedy = "; leave=False fills them" if skip.reason.automatic else ""
    return f"gaps stay: {skip.reason}{remedy}"


def _outliers(column: Column) -> str | None:
    if not (isinstance(column, EncodedColumn) and column.possible.has_outliers):
        return None
    ends = np.array([column.possible.low, column.possible.high])
    low, high = column.codec.decode(ends).tolist()
    return f"has far outliers, beyond {low} to {high}, which fills are made without"


def _kinds(column: Column, kind: str) -> str:
    return f"kinds={ {column.label: kind}!r}"


def _written_as(data: ColumnData) -> str | None:
    if data.family != "text":
        return None
    return text.looks_like(pd.unique(data.present[:TEXT_SAMPLE]).tolist())


def _suspect(column: Column, data: ColumnData) -> str | None:
    """What the column may be, other than it seems."""
    has_own_warning = column.ignored_as is SkipReason.NUMBERS_AS_TEXT
    written_as = None if has_own_warning else _written_as(data)
    if written_as == "dates":
        return f"dates held as text; read the file with parse_dates={[column.label]!r}"
    if written_as == "numbers":
        return (
            "numbers held as text; convert them with pd.to_numeric, or pass "
            f"{_kinds(column, 'nominal')} if they are codes"
        )
    if not isinstance(column, EncodedColumn) or data.family not in ("int", "float"):
        return None
    if column.named_like_code and not column.ignored_as:
        return f"named like a code, so taken as nominal; {_kinds(column, 'integer')} if it is not"
    if column.kind == CIRCULAR:
        return f"named like a direction; {_kinds(column, 'numeric')} if it does not wrap around"
    if isinstance(column.codec, OrdinalCodec) and column.codec.n_levels > 2:
        return (
            f"taken as {column.codec.n_levels} ordered codes; "
            f"{_kinds(column, 'nominal')} if unordered"
        )
    return None
