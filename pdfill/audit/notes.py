"""What a fill would make of each column, and the argument that would change it."""

import re
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..columns import text
from ..columns.codecs import OrdinalCodec
from ..columns.kinds import Column
from ..columns.population import Population
from ..columns.reading import ColumnData, FrameData, floats
from ..columns.roles import ColumnRoles
from ..columns.staying import Skip
from ..columns.survey import MAX_COLUMNS, learn_encoder
from ..reasons import SkipReason

TEXT_SAMPLE = 20_000
_CODE_WORDS = {"category", "class", "code", "id", "postcode", "type", "zip", "zipcode"}
_SENTINELS = {sign * (10.0**digits - 1) for sign in (-1, 1) for digits in range(2, 10)}
_KIND_THAT_USES = {SkipReason.IDENTIFIER: "nominal", SkipReason.ROW_COUNTER: "integer"}


class Description(NamedTuple):
    kind: str
    notes: str


def describe(
    frame_data: FrameData, n_rows: int, roles: ColumnRoles, population: Population | None = None
) -> dict[Hashable, Description]:
    """Every column's kind and notes. A frame too wide to fill is judged in blocks."""
    named = {*roles.targets, *roles.ignore}
    in_every_block = [label for label in frame_data if label in named]
    others = [label for label in frame_data if label not in named]
    size = max(1, MAX_COLUMNS - len(roles.targets))
    described = {}
    for start in range(0, max(1, len(others)), size):
        labels = (*others[start : start + size], *in_every_block)
        block = {label: frame_data[label] for label in labels}
        encoder = learn_encoder(block, n_rows, roles, population)[0]
        for label, column in encoder.columns.items():
            settled_by_user = label in named or label in roles.kinds
            notes = (
                _fate(column, block[label], encoder.skip(label)),
                None if settled_by_user else _suspect(column, block[label]),
                column.parse_warning,
                column.spelling_warning,
            )
            sentences = [f"{note[0].upper()}{note[1:]}." for note in notes if note]
            described[label] = Description(column.kind, " ".join(sentences))
    return {label: described[label] for label in frame_data}


def _fate(column: Column, data: ColumnData, skip: Skip | None) -> str | None:
    """Why a fill would ignore the column or leave its gaps."""
    cause = column.ignored_as
    if cause is SkipReason.NUMBERS_AS_TEXT:  # its parse warning says so
        return None
    if cause in _KIND_THAT_USES and not _written_as(data):
        return f"ignored: {cause.value}; {_kinds(column, _KIND_THAT_USES[cause])} uses it"
    if cause:
        return f"ignored: {cause.value}"
    if skip is None or not data.missing.any():
        return None
    remedy = "; subset= fills them" if skip.reason.unexpected else ""
    return f"gaps stay: {skip.reason}{remedy}"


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
    if column.codec is None or data.family not in ("int", "float"):
        return None
    if (sentinel := _sentinel(data)) is not None:
        return f"{sentinel} may stand for a gap; if so, read the file with na_values=[{sentinel}]"
    if isinstance(column.codec, OrdinalCodec) and column.codec.n_levels > 2:
        return (
            f"taken as {column.codec.n_levels} ordered codes; "
            f"{_kinds(column, 'nominal')} if unordered"
        )
    last_word = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", str(column.label))[-1:]
    if column.kind == "integer" and last_word and last_word[0].lower() in _CODE_WORDS:
        return f"named like a code; {_kinds(column, 'nominal')} keeps it from being averaged"
    return None


def _sentinel(data: ColumnData) -> int | None:
    """An extreme such as -999 that lies farther from the other values than they span."""
    numbers = floats(data)
    for extreme in (np.fmin.reduce(numbers), np.fmax.reduce(numbers)):
        if extreme in _SENTINELS:
            rest = numbers[np.isfinite(numbers) & (numbers != extreme)]
            if len(rest) and np.abs(rest - extreme).min() > np.ptp(rest) > 0:
                return int(extreme)
    return None
