"""Decides each column's kind from its dtype and its values."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..errors import FillError
from ..kernels.jit import Array
from . import text
from .codecs import Codec, Grades, Labels, factorize, quantity_codec
from .storage import LABELS, NUMBERS, TIMES, Reading

KINDS = ("numeric", "integer", "ordinal", "nominal")
IGNORED = "ignored"

MOST_CODES = 10
CELLS_PER_CODE = 3
MOST_TEXT_LEVELS = 200
HEADING_ROWS = 6
SMALL_FRAME = 20  # rows or levels; too few to judge a column by

# Reasons reach files, so none of them holds a cell's value.
NOTHING_OBSERVED = "nothing observed"
UNSUPPORTED = "values of an unsupported type"
IDENTIFIER = "an identifier or free text"
ROW_COUNTER = "a row counter"
NUMBERS_AS_TEXT = "numbers held as text"


@dataclass(frozen=True)
class Hint:
    """What a schema says of a column."""

    kind: str | None = None
    order: tuple[Any, ...] | None = None  # an ordered dtype's levels
    listed: bool = False  # only certain values are allowed
    nullable: bool = True


@dataclass
class Column:
    """What was learned of one column. An ignored one has a `reason` and no `codec`."""

    label: Hashable
    dtype: Any
    family: str | None
    kind: str = IGNORED
    codec: Codec | None = None
    reason: str = ""
    hint: Hint = field(default_factory=Hint)
    # For the warning, since they quote values: text that may stand for gaps, and spellings.
    disguise: str | None = None
    spelling: str | None = None
    allowed: Array | None = None  # the only encoded values that a fill may take


def learn_column(
    label: Hashable, reading: Reading, kind: str | None, hint: Hint, *, is_target: bool = False
) -> tuple[Column, Array | None]:
    """The column, and its encoded values unless it is ignored. `kind` is the user's choice."""
    column = Column(label, reading.dtype, reading.family, hint=hint)
    encoded = None
    if reading.missing.all():
        column.reason = NOTHING_OBSERVED
    elif reading.family is None:
        column.reason = UNSUPPORTED
        if kind:
            raise FillError(
                f"kinds names column {label!r}, whose {reading.dtype} values cannot be compared. "
                "Convert them to numbers, times, text or categories first."
            )
    elif reading.family in LABELS:
        encoded = _learn_labels(column, reading, kind, hint, is_target)
    else:
        encoded = _learn_quantity(column, reading, kind, hint, is_target)
    if encoded is not None and np.isnan(encoded[0]) and np.isnan(encoded).all():
        column.kind, column.codec, column.reason, encoded = IGNORED, None, NOTHING_OBSERVED, None
    return column, encoded


def _learn_labels(
    column: Column, reading: Reading, kind: str | None, hint: Hint, is_target: bool
) -> Array | None:
    if kind in ("numeric", "integer"):
        raise FillError(
            f"kinds makes column {column.label!r} {kind}, but its dtype is {reading.dtype}. Choose "
            "'nominal' or 'ordinal', or convert it first with pd.to_numeric."
        )
    codes, values = factorize(reading)
    if reading.family == "text" and kind is None and hint.kind is None and not hint.listed:
        sample = values[: text.ENOUGH].tolist()
        if note := _heading_note(codes, sample) or text.numbers_as_text_note(sample):
            column.reason, column.disguise = NUMBERS_AS_TEXT, note
            return None
        n_levels = len(values) - sum(map(text.is_placeholder, sample))
        mostly_distinct = n_levels > max(SMALL_FRAME, np.count_nonzero(codes >= 0) / 2)
        if mostly_distinct or (n_levels > MOST_TEXT_LEVELS and not is_target):
            column.reason = IDENTIFIER
            return None

    distinct = values.tolist()
    order = _level_order(column, reading, distinct, kind, hint)
    column.kind = "nominal" if order is None else "ordinal"
    column.codec = codec = Labels(reading, codes, distinct, order)
    column.disguise, column.spelling = text.placeholder_note(distinct), text.spelling_note(distinct)
    return codec.recode(codes, distinct)


def _heading_note(codes: Array, distinct: list[Any]) -> str | None:
    """Codes count up in order of appearance, so a heading has the first, and no later cell does."""
    if len(codes) < 2 * HEADING_ROWS:
        return None
    later = codes[HEADING_ROWS:]
    n_top = int(later[later >= 0].min(initial=codes[:HEADING_ROWS].max() + 1))
    return text.heading_note(distinct[:n_top], distinct[n_top:]) if n_top else None


def _level_order(
    column: Column, reading: Reading, distinct: list[Any], kind: str | None, hint: Hint
) -> list[Any] | None:
    dtype = reading.dtype
    if kind == "nominal":
        return None
    if hint.order is not None:
        return (
            list(hint.order)
            if set(hint.order) <= set(getattr(dtype, "categories", ()))
            else [level for level in hint.order if level in distinct]
        )
    if isinstance(dtype, pd.CategoricalDtype) and (dtype.ordered or kind):
        return list(dtype.categories)
    if getattr(getattr(dtype, "pyarrow_dtype", None), "ordered", False):
        chunks = reading.array.__arrow_array__().unify_dictionaries()
        return list(chunks.chunk(0).dictionary.to_pylist())
    if kind is None:
        return None
    if len({type(level) for level in distinct}) > 1:
        raise FillError(
            f"kinds makes column {column.label!r} ordinal, but its values are of several types "
            "and have no order. Convert it to an ordered pd.CategoricalDtype."
        )
    return sorted(distinct)


def _learn_quantity(
    column: Column, reading: Reading, kind: str | None, hint: Hint, is_target: bool
) -> Array | None:
    codec = quantity_codec(reading)
    encoded = codec.encode(reading)
    if kind == "integer" and not codec.whole and reading.family not in TIMES:
        raise FillError(
            f"kinds makes column {column.label!r} integer, but it holds fractions. "
            "Choose 'numeric', or round it first."
        )
    if kind is None and codec.whole and not is_target and _is_row_counter(codec, encoded):
        column.reason = ROW_COUNTER
        return None
    if kind is None and hint.kind in ("nominal", "ordinal"):
        kind = hint.kind
    if kind is None and (codec.whole or hint.listed) and _holds_codes(encoded):
        kind = "ordinal"
    column.kind = kind or ("integer" if codec.whole else "numeric")
    if column.kind in ("ordinal", "nominal"):
        column.codec = grades = Grades(codec, encoded, ordered=column.kind == "ordinal")
        return grades.grade(encoded) if grades.n_levels else encoded
    codec.rounded = column.kind == "integer" or hint.kind == "integer"
    if hint.listed:
        column.allowed = np.unique(encoded[~np.isnan(encoded)])
    column.codec = codec
    return encoded


def _holds_codes(encoded: Array) -> bool:
    if len(set(encoded[:64][~np.isnan(encoded[:64])].tolist())) > MOST_CODES:
        return False
    observed = encoded[~np.isnan(encoded)]
    n_distinct = len(pd.unique(observed))
    return n_distinct <= MOST_CODES and len(observed) >= CELLS_PER_CODE * n_distinct


def surely_usable(reading: Reading) -> bool:
    """Whether the first few cells rule out every reason to ignore the column."""
    rows = np.flatnonzero(~reading.missing[:64])
    if reading.family in (None, "text") or not len(rows):
        return False
    if reading.family not in NUMBERS:
        return True
    starts = np.asarray(reading.array[rows], np.float64) - rows
    return bool(np.isfinite(starts).any() and not (starts[0] in (0, 1) and np.ptp(starts) == 0))


def _is_row_counter(codec: Codec, encoded: Array) -> bool:
    start = encoded[:8] - np.arange(len(encoded[:8]))
    if len(encoded) <= SMALL_FRAME or np.fmax.reduce(start) > np.fmin.reduce(start):
        return False
    return counts_rows(encoded + float(getattr(codec, "origin", 0)), np.arange(len(encoded)))


def counts_rows(numbers: Array, positions: Array) -> bool:
    """Whether the numbers that are there give their rows' positions, from 0 or from 1."""
    starts = (numbers - positions)[~np.isnan(numbers)]
    return len(starts) > SMALL_FRAME and starts[0] in (0, 1) and bool((starts == starts[0]).all())
