"""Recognises text that is not what it seems. Nothing here converts it."""

import re
from collections.abc import Iterable
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from ..arrays import Array
from ..errors import listing

# "None", "NA" and "-" are real levels too often to be listed here...
_PLACEHOLDERS = frozenset({"", "?", "n/a", "#n/a", "nan", "null", "<na>"})
# ...but not in a column of numbers.
_AMONG_NUMBERS = _PLACEHOLDERS | {"na", "n.a.", "none", "-", "--", ".", "..", "missing", "unknown"}
_AMONG_NUMBERS |= {"\N{EN DASH}", "\N{EM DASH}", "#div/0!", "#value!", "#num!"}

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")
_DECIMAL_COMMA = re.compile(r"[+-]?(\d+|\d{1,3}([. \xa0\u202f]\d{3})+),\d+(e[+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?\d{1,3}([,' \xa0\u202f]\d{3})+(\.\d+)?")
_DECORATED = re.compile(r"[-+(\u2212]?[$€£¥]?\s?-?\d[\d.,]*\s?[%$€£¥]?[-)]?")
_DATE = re.compile(r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){1,2})([ t]\d\d?:.*)?")

MAX_PLACEHOLDER_LENGTH = max(map(len, _PLACEHOLDERS))
MAX_VALUES_READ = 2000  # distinct values that settle what a column holds
VALUES_PER_STRAY = 20  # a column of numbers may hold one word among so many distinct values


def folded(value: object) -> str:
    return str(value).strip().casefold()


def is_placeholder(value: object) -> bool:
    is_short_text = isinstance(value, str) and len(value.strip()) <= MAX_PLACEHOLDER_LENGTH
    return is_short_text and folded(value) in _PLACEHOLDERS


def placeholders_among(distinct: Any) -> Array:
    """A mask of the placeholders in an array that may be too long to loop over."""
    found = np.zeros(len(distinct), bool)
    if isinstance(distinct.dtype, pd.StringDtype):
        short = np.flatnonzero(pd.Series(distinct).str.strip().str.len() <= MAX_PLACEHOLDER_LENGTH)
        found[short] = [is_placeholder(value) for value in distinct[short].tolist()]
    elif distinct.dtype.kind in "OU":
        found[:] = [is_placeholder(value) for value in distinct.tolist()]
    return found


def placeholder_note(distinct: list[Any]) -> str | None:
    found = [value for value in distinct if is_placeholder(value)]
    if not found:
        return None
    return (
        f"holds the placeholders {listing(found)}, which are kept and never copied. If they "
        f"mean missing, read the file with na_values={found[:8]!r}"
    )


def missing_code_note(codes: list[float]) -> str:
    shown = [int(code) if code.is_integer() else round(code, 2) for code in codes]
    return (
        f"holds {listing(shown)}, taken as a code for a missing value. Those cells are kept, and "
        f"inform nothing. To have them filled, read the file with na_values={shown!r}"
    )


def numbers_as_text_note(distinct: list[Any]) -> str | None:
    """Names what kept a column of numbers from being read as one, and the cure."""
    numbers = 0
    cures: dict[str, list[Any]] = {}  # the values that each option of read_csv would mend
    allowed_strays = min(len(distinct), MAX_VALUES_READ) // VALUES_PER_STRAY
    for value in distinct[:MAX_VALUES_READ]:
        text = folded(value)
        if _NUMBER.fullmatch(text):
            numbers += 1
            continue
        if text in _AMONG_NUMBERS:
            cure = "na_values"
        elif _GROUPED.fullmatch(text):
            cure = "thousands"
        elif _DECIMAL_COMMA.fullmatch(text):
            cure = "decimal"
        elif _DECORATED.fullmatch(text) and text.count(".") < 2:
            cure = "converters"
        elif allowed_strays:
            cure, allowed_strays = "na_values", allowed_strays - 1
        else:
            return None
        numbers += cure != "na_values"
        cures.setdefault(cure, []).append(value)
    if not (numbers and cures):
        return None
    options = []
    if "na_values" in cures:
        options.append(f"na_values={cures['na_values'][:8]!r}")
    if "decimal" in cures:
        options.append("decimal=','")
    elif "thousands" in cures:
        mark = re.sub(r"[-+\d.\s]*?([^-+\d]).*", r"\1", cures["thousands"][0].strip(), count=1)
        options.append("thousands=',' (or decimal=',')" if mark == "," else f"thousands={mark!r}")
    if "converters" in cures:
        options.append("converters= that drop the symbols")
    offenders = [value for values in cures.values() for value in values]
    return (
        f"holds numbers as text because of {listing(offenders, 5)}, so it is left alone. "
        f"Read the file with {' and '.join(options)}, or name it in kinds= as 'nominal'"
    )


def heading_note(top: list[Any], below: list[Any]) -> str | None:
    """Names the words above a column of numbers. `top` are its first values, seen only there."""
    words = [value for value in top if not _NUMBER.fullmatch(folded(value))]
    if not words or words != top[: len(words)] or any(folded(w) in _AMONG_NUMBERS for w in words):
        return None
    rest = top[len(words) :] + below
    if len(rest) < 2 or looks_like(rest) != "numbers":
        return None
    return (
        f"holds numbers as text because of {listing(words)} at its top, so it is left alone. If "
        "the file has a title, or a second row of headings or units, read it with header= or "
        f"skiprows=; otherwise with na_values={words!r}"
    )


def spelling_note(distinct: Iterable[Any]) -> str | None:
    """Names levels that are probably one level, typed in different ways."""
    spellings: dict[str, list[str]] = {}
    for value in distinct:
        if isinstance(value, str) and not is_placeholder(value):
            spellings.setdefault(folded(normalize("NFKC", value)).rstrip("."), []).append(value)
    groups = [same for same in spellings.values() if len(same) > 1]
    if not groups:
        return None
    how, cure = "letter case or spaces", ".str.strip().str.lower()"
    if any(len(set(map(folded, same))) > 1 for same in groups):
        how = "Unicode form, a final full stop, letter case or spaces"
        cure = f".str.normalize('NFKC'){cure}.str.rstrip('.')"
    return (
        f"has levels that differ only in {how} ({listing(v for same in groups for v in same)}), "
        f"which are kept apart. If they mean the same, unify them with {cure}"
    )


def looks_like(distinct: list[Any]) -> str | None:
    """'numbers' or 'dates', if every value but the placeholders is written as one."""
    texts = [folded(value) for value in distinct[:MAX_VALUES_READ] if not is_placeholder(value)]
    for name, pattern in (("numbers", _NUMBER), ("dates", _DATE)):
        if texts and all(map(pattern.fullmatch, texts)):
            return name
    return None
