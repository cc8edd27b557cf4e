"""What a fill would make of each column, and the argument that would change it."""

import re
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..table import text
from ..table.codecs import Grades
from ..table.kinds import IDENTIFIER, NUMBERS_AS_TEXT, ROW_COUNTER, Column
from ..table.plan import MOST_COLUMNS, Plan, Stay, learn_plan
from ..table.request import Request
from ..table.storage import Reading, floats

TEXT_SAMPLE = 20_000
_CODE_WORDS = {"category", "class", "code", "id", "postcode", "type", "zip", "zipcode"}
_SENTINELS = {sign * (10.0**digits - 1) for sign in (-1, 1) for digits in range(2, 10)}


class Description(NamedTuple):
    kind: str
    notes: str


def describe(
    readings: dict[Hashable, Reading], n_rows: int, request: Request
) -> dict[Hashable, Description]:
    """Every column's kind and notes. A frame too wide to fill is judged in blocks."""
    named = dict.fromkeys([*request.targets, *request.ignore])
    others = [label for label in readings if label not in named]
    size = max(1, MOST_COLUMNS - len(request.targets))
    described, settled = {}, {*request.kinds, *named}
    for start in range(0, max(1, len(others)), size):
        block = {label: readings[label] for label in (*others[start : start + size], *named)}
        plan = learn_plan(block, n_rows, request)[0]
        for label, column in plan.columns.items():
            suspect = None if label in settled else _suspect(column, block[label])
            notes = _fate(plan, column, block[label]), suspect, column.disguise, column.spelling
            sentences = [f"{note[0].upper()}{note[1:]}." for note in notes if note]
            described[label] = Description(column.kind, " ".join(sentences))
    return {label: described[label] for label in readings}


def _fate(plan: Plan, column: Column, reading: Reading) -> str | None:
    """Why a fill would ignore the column or leave its gaps."""
    stay = plan.stay(column.label)
    if column.reason == NUMBERS_AS_TEXT:  # its own note says so
        return None
    if column.reason in (IDENTIFIER, ROW_COUNTER) and not _written_as(reading):
        kind = "nominal" if column.reason == IDENTIFIER else "integer"
        return f"ignored: {column.reason}; {_kinds(column, kind)} uses it"
    if column.codec is None:
        return f"ignored: {column.reason}"
    if stay is None or not reading.missing.any():
        return None
    return stay_note(stay)


def stay_note(stay: Stay) -> str:
    return f"Gaps stay: {stay.reason}" + "; subset= fills them" * (not stay.asked)


def _kinds(column: Column, kind: str) -> str:
    return f"kinds={ {column.label: kind}!r}"


def _written_as(reading: Reading) -> str | None:
    if reading.family != "text":
        return None
    return text.looks_like(pd.unique(reading.present[:TEXT_SAMPLE]).tolist())


def _suspect(column: Column, reading: Reading) -> str | None:
    """What the column may be, other than it seems."""
    written_as = None if column.reason == NUMBERS_AS_TEXT else _written_as(reading)
    if written_as == "dates":
        return f"dates held as text; read the file with parse_dates={[column.label]!r}"
    if written_as == "numbers":
        return (
            "numbers held as text; convert them with pd.to_numeric, or pass "
            f"{_kinds(column, 'nominal')} if they are codes"
        )
    if column.codec is None or reading.family not in ("int", "float"):
        return None
    if (sentinel := _sentinel(reading)) is not None:
        return f"{sentinel} may stand for a gap; if so, read the file with na_values=[{sentinel}]"
    if isinstance(column.codec, Grades) and column.codec.n_levels > 2:
        return (
            f"taken as {column.codec.n_levels} ordered codes; "
            f"{_kinds(column, 'nominal')} if unordered"
        )
    last_word = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", str(column.label))[-1:]
    if column.kind == "integer" and last_word and last_word[0].lower() in _CODE_WORDS:
        return f"named like a code; {_kinds(column, 'nominal')} keeps it from being averaged"
    return None


def _sentinel(reading: Reading) -> int | None:
    """An extreme such as -999 that lies farther from the other values than they span."""
    numbers = floats(reading)
    for extreme in (np.fmin.reduce(numbers), np.fmax.reduce(numbers)):
        if extreme in _SENTINELS:
            rest = numbers[np.isfinite(numbers) & (numbers != extreme)]
            if len(rest) and np.abs(rest - extreme).min() > np.ptp(rest) > 0:
                return int(extreme)
    return None
