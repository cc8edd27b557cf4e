"""Decides each column's kind from its dtype and its values."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..errors import FillError
from ..reasons import SkipReason
from . import text
from .codecs import Codec, LevelCodec, OrdinalCodec, factorize, quantity_codec
from .reading import CATEGORICAL, NUMBERS, TIMES, ColumnData

IGNORED = "ignored"

# Whole numbers are ordinal codes if they are this few, and repeat this often.
MAX_CODES = 10
MIN_CELLS_PER_CODE = 3
MAX_TEXT_LEVELS = 200
HEADING_ROWS = 6  # a title or a row of units is looked for in so many
SMALL_FRAME = 20  # rows or levels; too few to judge a column by
GLANCE_CELLS = 64  # a column's first cells often settle a question cheaply


@dataclass(frozen=True)
class ColumnConstraints:
    """What a schema says of a column."""

    kind: str | None = None
    order: tuple[Any, ...] | None = None  # an ordered dtype's levels
    listed: bool = False  # only certain values are allowed
    nullable: bool = True


@dataclass
class Column:
    """What was learned of one column. It has either a `codec` or a reason to be ignored."""

    label: Hashable
    dtype: Any
    family: str | None
    kind: str = IGNORED
    codec: Codec | None = None
    ignored_as: SkipReason | None = None
    constraints: ColumnConstraints = field(default_factory=ColumnConstraints)
    allowed: Array | None = None  # the only encoded values that a fill may take
    # These two quote the column's values, so they go into warnings and never into the audit.
    parse_warning: str | None = None
    spelling_warning: str | None = None


def learn_column(
    label: Hashable,
    data: ColumnData,
    kind: str | None,
    constraints: ColumnConstraints,
    positions: Array,
    is_target: bool,
) -> tuple[Column, Array | None]:
    """The column, and its encoded values unless it is ignored.

    `kind` is the user's choice, if any. `positions` are those of the rows in the whole table.
    """
    column = Column(label, data.dtype, data.family, constraints=constraints)
    encoded = None
    if data.missing.all():
        column.ignored_as = SkipReason.NOTHING_OBSERVED
    elif data.family is None:
        column.ignored_as = SkipReason.UNSUPPORTED
        if kind:
            raise FillError(
                f"kinds names column {label!r}, whose {data.dtype} values cannot be compared. "
                "Convert them to numbers, times, text or categories first."
            )
    elif data.family in CATEGORICAL:
        encoded = _learn_levels(column, data, kind, is_target)
    else:
        encoded = _learn_quantity(column, data, kind, positions, is_target)
    if encoded is not None and np.isnan(encoded[0]) and np.isnan(encoded).all():
        # It holds nothing but infinities or placeholders.
        column.kind, column.codec, column.ignored_as = IGNORED, None, SkipReason.NOTHING_OBSERVED
        return column, None
    return column, encoded


def _learn_levels(
    column: Column, data: ColumnData, kind: str | None, is_target: bool
) -> Array | None:
    constraints = column.constraints
    if kind in ("numeric", "integer"):
        raise FillError(
            f"kinds makes column {column.label!r} {kind}, but its dtype is {data.dtype}. Choose "
            "'nominal' or 'ordinal', or convert it first with pd.to_numeric."
        )
    codes, values = factorize(data)
    is_declared = kind or constraints.kind or constraints.listed
    if data.family == "text" and not is_declared:
        sample = values[: text.MAX_VALUES_READ].tolist()
        if note := _heading_note(codes, sample) or text.numbers_as_text_note(sample):
            column.ignored_as, column.parse_warning = SkipReason.NUMBERS_AS_TEXT, note
            return None
        n_levels = len(values) - sum(map(text.is_placeholder, sample))
        mostly_distinct = n_levels > max(SMALL_FRAME, np.count_nonzero(codes >= 0) / 2)
        if mostly_distinct or (n_levels > MAX_TEXT_LEVELS and not is_target):
            column.ignored_as = SkipReason.IDENTIFIER
            return None

    distinct = values.tolist()
    order = _level_order(column, data, distinct, kind)
    column.kind = "nominal" if order is None else "ordinal"
    column.codec = codec = LevelCodec(data, codes, distinct, order)
    column.parse_warning = text.placeholder_note(distinct)
    column.spelling_warning = text.spelling_note(distinct)
    return codec.recode(codes, distinct)


def _heading_note(codes: Array, distinct: list[Any]) -> str | None:
    """A note on words that stand above a column of numbers, and nowhere else in it."""
    if len(codes) < 2 * HEADING_ROWS:
        return None
    # Codes count up in order of appearance, so those below the least later one are the heading's.
    later = codes[HEADING_ROWS:]
    n_top = int(later[later >= 0].min(initial=codes[:HEADING_ROWS].max() + 1))
    return text.heading_note(distinct[:n_top], distinct[n_top:]) if n_top else None


def _level_order(
    column: Column, data: ColumnData, distinct: list[Any], kind: str | None
) -> list[Any] | None:
    """The levels from least to greatest, or None if they have no order."""
    dtype, declared = data.dtype, column.constraints.order
    if kind == "nominal":
        return None
    if declared is not None:
        if set(declared) <= set(getattr(dtype, "categories", ())):
            return list(declared)
        return [level for level in declared if level in distinct]
    if isinstance(dtype, pd.CategoricalDtype) and (dtype.ordered or kind):
        return list(dtype.categories)
    if getattr(getattr(dtype, "pyarrow_dtype", None), "ordered", False):
        chunks = data.array.__arrow_array__().unify_dictionaries()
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
    column: Column, data: ColumnData, kind: str | None, positions: Array, is_target: bool
) -> Array | None:
    constraints, codec = column.constraints, quantity_codec(data)
    encoded = codec.encode(data)
    if kind == "integer" and not codec.whole and data.family not in TIMES:
        raise FillError(
            f"kinds makes column {column.label!r} integer, but it holds fractions. "
            "Choose 'numeric', or round it first."
        )
    may_be_counter = kind is None and codec.whole and not is_target
    if may_be_counter and _is_row_counter(codec, encoded, positions):
        column.ignored_as = SkipReason.ROW_COUNTER
        return None
    if kind is None and constraints.kind in ("nominal", "ordinal"):
        kind = constraints.kind
    if kind is None and (codec.whole or constraints.listed) and _holds_codes(encoded):
        kind = "ordinal"
    column.kind = kind or ("integer" if codec.whole else "numeric")
    if column.kind in ("ordinal", "nominal"):
        column.codec = coded = OrdinalCodec(codec, encoded, ordered=column.kind == "ordinal")
        return coded.code(encoded) if coded.n_levels else encoded
    codec.rounded = column.kind == "integer" or constraints.kind == "integer"
    if constraints.listed:
        column.allowed = np.unique(encoded[~np.isnan(encoded)])
    column.codec = codec
    return encoded


def _holds_codes(encoded: Array) -> bool:
    first = encoded[:GLANCE_CELLS]
    if len(set(first[~np.isnan(first)].tolist())) > MAX_CODES:
        return False
    observed = encoded[~np.isnan(encoded)]
    n_distinct = len(pd.unique(observed))
    return n_distinct <= MAX_CODES and len(observed) >= MIN_CELLS_PER_CODE * n_distinct


def surely_usable(data: ColumnData) -> bool:
    """Whether the first few cells rule out every reason to ignore the column."""
    rows = np.flatnonzero(~data.missing[:GLANCE_CELLS])
    if data.family in (None, "text") or not len(rows):
        return False
    if data.family not in NUMBERS:
        return True
    starts = np.asarray(data.array[rows], np.float64) - rows  # all 0, or all 1, in a row counter
    return bool(np.isfinite(starts).any() and not (starts[0] in (0, 1) and np.ptp(starts) == 0))


def _is_row_counter(codec: Codec, encoded: Array, positions: Array) -> bool:
    """Whether the numbers that are there give their rows' positions, from 0 or from 1."""
    first = encoded[:GLANCE_CELLS] - positions[:GLANCE_CELLS]
    if np.fmax.reduce(first) > np.fmin.reduce(first):
        return False
    numbers = encoded + float(getattr(codec, "origin", 0))
    starts = (numbers - positions)[~np.isnan(numbers)]
    return len(starts) > SMALL_FRAME and starts[0] in (0, 1) and bool((starts == starts[0]).all())
