"""Decides each column's kind from its dtype and its values."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..circular import Circular
from ..errors import FillError
from ..reasons import SkipReason
from . import names, text
from .codecs import NUMBER, Codec, quantity_codec
from .column import CIRCULAR, SMALL_FRAME, Column, ColumnConstraints, EncodedColumn
from .extremes import find_missing_codes
from .level_codecs import IdentifierCodec, LevelCodec, OrdinalCodec, factorize
from .possible import ascending_sample, learn_possible_values, levels_of, range_of
from .precision import find_precision
from .reading import CATEGORICAL, NUMBERS, TIMES, ColumnData

# Whole numbers are ordinal codes if they are this few, and repeat this often.
MAX_CODES = 10
MIN_CELLS_PER_CODE = 3
MAX_TEXT_LEVELS = 200
HEADING_ROWS = 6  # a title or a row of units is looked for in so many
GLANCE_CELLS = 64  # a column's first cells often settle a question cheaply
DEGREES = 360
MIN_DEGREES_SPANNED = 300

Learned = tuple[Column, Array | None]  # a column, and its encoded values if it has any


@dataclass(frozen=True)
class ColumnOptions:
    """What the caller knows of a column, and wants of it."""

    kind: str | Circular | None  # the user's choice
    continuous: bool  # whether its fills are to stay unrounded
    constraints: ColumnConstraints
    is_target: bool
    names_groups: bool
    rules: bool
    positions: Array  # of the rows, in the whole table
    is_sample: bool  # whether the table has further rows


def learn_column(label: Hashable, data: ColumnData, options: ColumnOptions) -> Learned:
    column = Column(label, data.dtype, data.family, constraints=options.constraints)
    if data.family is None and options.kind and not data.missing.all():
        raise FillError(
            f"kinds names column {label!r}, whose {data.dtype} values cannot be compared. "
            "Convert them to numbers, times, text or categories first."
        )
    if data.missing.all():
        return _ignored(column, SkipReason.NOTHING_OBSERVED)
    if data.family is None:
        return _ignored(column, SkipReason.UNSUPPORTED)
    if options.names_groups and options.kind is None:
        return _learn_group_names(column, data, options)
    return _learn_by_family(column, data, options)


def _learn_by_family(column: Column, data: ColumnData, options: ColumnOptions) -> Learned:
    if data.family in CATEGORICAL:
        return _learn_levels(column, data, options)
    return _learn_quantity(column, data, options)


def _learn_group_names(column: Column, data: ColumnData, options: ColumnOptions) -> Learned:
    """Groups with close numbers need not be alike, so the numbers are never a quantity."""
    codes, distinct = factorize(data)
    if len(distinct) > MAX_TEXT_LEVELS or _is_mostly_distinct(len(distinct), codes):
        return learn_identifier(column, codes, distinct)
    return _learn_by_family(column, data, replace(options, kind="nominal"))


def _ignored(column: Column, cause: SkipReason) -> Learned:
    return replace(column, ignored_as=cause), None


def learn_identifier(column: Column, codes: Array, distinct: Any) -> tuple[EncodedColumn, Array]:
    """A column that no method sees, but that can be a key or follow from one."""
    codec = IdentifierCodec(distinct, column.dtype)
    known = np.where(text.placeholders_among(distinct), np.nan, np.arange(len(distinct)))
    column.ignored_as = column.ignored_as or SkipReason.IDENTIFIER
    key = EncodedColumn(**vars(column), codec=codec, possible=levels_of(codec))
    return key, np.append(known, np.nan)[codes]


def _is_mostly_distinct(n_levels: int, codes: Array) -> bool:
    return n_levels > max(SMALL_FRAME, np.count_nonzero(codes >= 0) / 2)


def _learn_levels(column: Column, data: ColumnData, options: ColumnOptions) -> Learned:
    kind, constraints = options.kind, column.constraints
    if kind not in (None, "nominal", "ordinal"):
        raise FillError(
            f"kinds makes column {column.label!r} {kind}, but its dtype is {data.dtype}. Choose "
            "'nominal' or 'ordinal', or convert it first with pd.to_numeric."
        )
    codes, values = factorize(data)
    is_declared = kind or constraints.kind or constraints.listed
    if data.family == "text" and not is_declared:
        sample = values[: text.MAX_VALUES_READ].tolist()
        if note := _heading_note(codes, sample) or text.numbers_as_text_note(sample):
            column.parse_warning, column.ignored_as = note, SkipReason.NUMBERS_AS_TEXT
        n_levels = len(values) - sum(map(text.is_placeholder, sample))
        has_too_many = n_levels > MAX_TEXT_LEVELS and not options.is_target
        if note or has_too_many or _is_mostly_distinct(n_levels, codes):
            if options.rules and len(values) < np.count_nonzero(codes >= 0):
                return learn_identifier(column, codes, values)
            return _ignored(column, column.ignored_as or SkipReason.IDENTIFIER)

    distinct = values.tolist()
    column.parse_warning = text.placeholder_note(distinct)
    column.spelling_warning = text.spelling_note(distinct)
    order = _level_order(column, data, distinct, kind)
    codec = LevelCodec(data, codes, distinct, order)
    encoded = codec.recode(codes, distinct)
    if np.isnan(encoded[0]) and np.isnan(encoded).all():  # nothing but placeholders
        return _ignored(column, SkipReason.NOTHING_OBSERVED)
    column.kind = "nominal" if order is None else "ordinal"
    return EncodedColumn(**vars(column), codec=codec, possible=levels_of(codec)), encoded


def _heading_note(codes: Array, distinct: list[Any]) -> str | None:
    """A note on words that stand above a column of numbers, and nowhere else in it."""
    if len(codes) < 2 * HEADING_ROWS:
        return None
    # Codes count up in order of appearance, so those below the least later one are the heading's.
    later = codes[HEADING_ROWS:]
    n_top = int(later[later >= 0].min(initial=codes[:HEADING_ROWS].max() + 1))
    return text.heading_note(distinct[:n_top], distinct[n_top:]) if n_top else None


def _level_order(
    column: Column, data: ColumnData, distinct: list[Any], kind: object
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


def _learn_quantity(column: Column, data: ColumnData, options: ColumnOptions) -> Learned:
    codec = quantity_codec(data)
    encoded = codec.encode(data)
    _check_kind(column, codec, options.kind)
    if np.isnan(encoded[0]) and np.isnan(encoded).all():  # nothing but infinities
        return _ignored(column, SkipReason.NOTHING_OBSERVED)
    may_be_counter = options.kind is None and codec.whole and not options.is_target
    if may_be_counter and _is_ignored_counter(column.label, codec, encoded, options):
        return _ignored(column, SkipReason.ROW_COUNTER)
    if not options.rules:
        return _of_its_kind(column, codec, encoded, None, options)

    ascending, missing_codes = ascending_sample(encoded), []
    if codec.measures == NUMBER:
        missing_codes = find_missing_codes(codec.to_numbers(ascending))
    if missing_codes:
        data = data.without(np.isin(codec.to_numbers(encoded), missing_codes))
        column.parse_warning = text.missing_code_note(missing_codes)
        codec = quantity_codec(data)
        encoded = codec.encode(data)
        ascending = ascending_sample(encoded)
    if _is_named_code(column, codec, encoded, options):
        learned, encoded = _learn_named_code(column, data, codec, encoded, options)
    else:
        learned, encoded = _of_its_kind(column, codec, encoded, ascending, options)
    learned.missing_codes = tuple(missing_codes)
    return learned, encoded


def _check_kind(column: Column, codec: Codec, kind: str | Circular | None) -> None:
    if kind == "integer" and not codec.whole and column.family not in TIMES:
        raise FillError(
            f"kinds makes column {column.label!r} integer, but it holds fractions. "
            "Choose 'numeric', or round it first."
        )
    if isinstance(kind, Circular) and codec.measures != NUMBER:
        raise FillError(
            f"kinds makes column {column.label!r} circular, but its dtype is {column.dtype}. "
            "Convert it to numbers first, such as hours or degrees."
        )


def _is_named_code(column: Column, codec: Codec, encoded: Array, options: ColumnOptions) -> bool:
    is_undeclared = options.kind is None and column.constraints.kind in (None, "integer")
    is_named = is_undeclared and codec.whole and names.is_named_like_code(column.label)
    return is_named and not _holds_codes(encoded)


def _learn_named_code(
    column: Column, data: ColumnData, codec: Codec, encoded: Array, options: ColumnOptions
) -> tuple[EncodedColumn, Array]:
    """Numbers such as postcodes or customer ids, which must not be averaged."""
    codes, distinct = pd.factorize(encoded)
    may_be_more = options.is_sample and len(distinct) > MAX_TEXT_LEVELS
    if (may_be_more or _is_mostly_distinct(len(distinct), codes)) and not options.is_target:
        first_rows = np.unique(codes, return_index=True)[1][-len(distinct) :]
        learned, encoded = learn_identifier(column, codes, data.array.take(first_rows))
    else:
        as_nominal = replace(options, kind="nominal")
        learned, encoded = _of_its_kind(column, codec, encoded, None, as_nominal)
    learned.named_like_code = True
    return learned, encoded


def _of_its_kind(
    column: Column, codec: Codec, encoded: Array, ascending: Array | None, options: ColumnOptions
) -> tuple[EncodedColumn, Array]:
    """A column of numbers or times. Without `ascending`, only its range is learned."""
    kind, constraints = options.kind, column.constraints
    if kind is None and constraints.kind in ("nominal", "ordinal"):
        kind = constraints.kind
    if kind is None and ascending is not None and _spans_a_circle(column.label, codec, ascending):
        kind = Circular(DEGREES)
    if kind is None and (codec.whole or constraints.listed) and _holds_codes(encoded):
        kind = "ordinal"
    period = kind.period if isinstance(kind, Circular) else None
    column.kind = CIRCULAR if period else str(kind or ("integer" if codec.whole else "numeric"))

    if column.kind in ("ordinal", "nominal"):
        coded = OrdinalCodec(codec, encoded, ordered=column.kind == "ordinal")
        recorded = find_precision(codec, coded.ascending, len(encoded))
        learned = EncodedColumn(**vars(column), codec=coded, possible=levels_of(coded, recorded))
        return learned, coded.code(encoded)
    is_whole = column.kind == "integer" or (column.kind == CIRCULAR and codec.whole)
    codec.rounded = is_whole or constraints.kind == "integer"
    continuous = options.continuous
    if ascending is None:
        possible = range_of(codec, encoded, listed=constraints.listed)
    else:
        possible = learn_possible_values(
            codec, encoded, ascending, listed=constraints.listed, continuous=continuous
        )
    if period:
        possible = replace(possible, spike=None, keeps_spike=False)
    learned = EncodedColumn(**vars(column), codec=codec, possible=possible)
    learned.period, learned.continuous = period, continuous
    return learned, encoded


def _spans_a_circle(label: Hashable, codec: Codec, ascending: Array) -> bool:
    """Whether a column is named like a direction, and runs from 0 to 360 or from -180 to 180."""
    if codec.measures != NUMBER or ascending[-1] - ascending[0] < MIN_DEGREES_SPANNED:
        return False
    low, high = codec.to_numbers(ascending[[0, -1]])
    is_in_range = 0 <= low <= high <= DEGREES or -DEGREES / 2 <= low <= high <= DEGREES / 2
    return is_in_range and names.is_named_like_direction(label)


def _holds_codes(encoded: Array) -> bool:
    first = encoded[:GLANCE_CELLS]
    if len(set(first[~np.isnan(first)].tolist())) > MAX_CODES:
        return False
    observed = encoded[~np.isnan(encoded)]
    n_distinct = len(pd.unique(observed))
    return n_distinct <= MAX_CODES and len(observed) >= MIN_CELLS_PER_CODE * n_distinct


def surely_usable(label: Hashable, data: ColumnData) -> bool:
    """Whether the first few cells rule out every reason to ignore the column."""
    rows = np.flatnonzero(~data.missing[:GLANCE_CELLS])
    if data.family in (None, "text") or not len(rows) or names.is_named_like_code(label):
        return False
    if data.family not in NUMBERS:
        return True
    starts = np.asarray(data.array[rows], np.float64) - rows  # all 0, or all 1, in a row counter
    return bool(np.isfinite(starts).any() and not (starts[0] in (0, 1) and np.ptp(starts) == 0))


def _is_ignored_counter(
    label: Hashable, codec: Codec, encoded: Array, options: ColumnOptions
) -> bool:
    """Whether the numbers count the rows from 0 or 1. With rules, the name must say so too."""
    first = encoded[:GLANCE_CELLS] - options.positions[:GLANCE_CELLS]
    if np.fmax.reduce(first) > np.fmin.reduce(first):
        return False
    if options.rules and not names.is_named_like_counter(label):
        return False
    numbers = encoded + float(getattr(codec, "origin", 0))
    starts = (numbers - options.positions)[~np.isnan(numbers)]
    return len(starts) > SMALL_FRAME and starts[0] in (0, 1) and bool((starts == starts[0]).all())
