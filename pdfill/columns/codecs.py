"""Turns a column into float64 for the methods, and their answers back into its values.

A codec is learned from the fitted column. It matches new rows by value, whatever their dtype.
"""

from abc import ABC, abstractmethod
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal, localcontext
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array, objects
from . import reading
from .reading import CATEGORICAL, NUMBERS, ColumnData
from .text import is_placeholder

MAX_EXACT_INTEGER = 2.0**53  # float64 holds every whole number below this
_UNROUNDED = Context(prec=MAX_PREC, Emin=MIN_EMIN, Emax=MAX_EMAX)
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


class Mismatch(Exception):
    """New values are not of the sort that was fitted."""


class Codec(ABC):
    n_levels = 0
    whole = False  # whether every fitted value is a whole number
    rounded = False  # whether fills are made whole, where the dtype could hold fractions

    @abstractmethod
    def encode(self, data: ColumnData) -> Array:
        """Every cell as float64: NaN for gaps, and for values that must not be used."""

    @abstractmethod
    def decode(self, encoded: Array) -> Any:
        """Encoded values, none of them NaN, as an array of the fitted dtype."""


def _with_gaps(data: ColumnData, present: Array) -> Array:
    """A number for every cell, from those of the present ones."""
    if len(present) == len(data.missing):
        return present.astype(np.float64, copy=False)
    result = np.full(len(data.missing), np.nan)
    result[~data.missing] = present
    return result


def _all_whole(numbers: Array) -> bool:
    first_few = numbers[:32]  # they usually settle it
    return not any((np.floor(part) < part).any() for part in (first_few, numbers))


def _finite_floats(data: ColumnData) -> Array:
    if data.family not in NUMBERS:
        raise Mismatch
    numbers = reading.floats(data)
    infinite = np.isinf(numbers)
    return np.where(infinite, np.nan, numbers) if infinite.any() else numbers


class _Originals:
    """Gives back observed values that float64 cannot hold, when a fill equals one."""

    def __init__(self, encoded: Array, originals: Array) -> None:
        self.encoded, first = np.unique(encoded, return_index=True)
        self.originals = originals[first]

    def restore(self, encoded: Array, decoded: Array) -> Array:
        place = np.searchsorted(self.encoded, encoded).clip(max=len(self.encoded) - 1)
        return np.where(self.encoded[place] == encoded, self.originals[place], decoded)


class FloatCodec(Codec):
    """Floats. Whole ones are counted from the least, just as integers are."""

    def __init__(self, data: ColumnData) -> None:
        numbers = _finite_floats(data)
        low, high = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
        size = max(abs(low), abs(high))
        self.dtype, self.whole = data.dtype, _all_whole(numbers)
        self.rounded = self.whole
        self.origin = float(low) if self.whole and size < MAX_EXACT_INTEGER else 0.0
        # A power of two changes no digit, and keeps squares finite.
        extreme = size > 1e100 or 0 < size < 1e-100
        self.exponent = int(np.frexp(size)[1]) if extreme else 0
        self.originals = None
        finer = isinstance(data.array, np.ndarray) and data.array.dtype.char in "Og"
        if finer and not np.isnan(size):  # objects and long doubles may hold more digits
            usable = ~np.isnan(numbers)
            self.originals = _Originals(self.encode(data)[usable], data.array[usable])

    def encode(self, data: ColumnData) -> Array:
        numbers = _finite_floats(data)
        if self.exponent:
            with np.errstate(over="ignore"):
                numbers = np.ldexp(numbers, -self.exponent).clip(-1e100, 1e100)
        return numbers - self.origin if self.origin else numbers

    def decode(self, encoded: Array) -> Any:
        numbers = np.ldexp(encoded, self.exponent) if self.exponent else encoded
        numbers = (np.rint(numbers) if self.rounded else numbers) + self.origin
        if self.originals:
            return self.originals.restore(encoded, numbers)
        numpy_dtype = getattr(self.dtype, "numpy_dtype", np.float64)
        return reading.as_dtype(numbers.astype(numpy_dtype, copy=False), self.dtype)


class DecimalCodec(Codec):
    """Decimals, and Python integers too large for int64, counted exactly from the least."""

    def __init__(self, data: ColumnData) -> None:
        finite = [n for n in pd.unique(reading.decimals(data)) if n.is_finite()] or [Decimal()]
        self.dtype, self.origin, self.top = data.dtype, min(finite), max(finite)
        self.whole = self.rounded = all(n == n.to_integral_value() for n in finite)
        self.grid = Decimal((0, (1,), min(0, *(int(n.as_tuple().exponent) for n in finite))))
        self.as_int = isinstance(data.present[0], Integral) and self.grid == 1
        size = _UNROUNDED.subtract(self.top, self.origin).adjusted()
        self.exponent = size if abs(size) > 100 else 0  # keeps squares finite
        encoded = self.encode(data)
        usable = ~np.isnan(encoded)
        self.originals = _Originals(encoded[usable], np.asarray(data.array, object)[usable])

    def encode(self, data: ColumnData) -> Array:
        if data.family not in NUMBERS:
            raise Mismatch
        with localcontext(_UNROUNDED):
            ahead = (reading.decimals(data) - self.origin) * Decimal(1).scaleb(-self.exponent)
        numbers = ahead.astype(np.float64)
        return _with_gaps(data, np.where(np.isinf(numbers), np.nan, numbers))

    def decode(self, encoded: Array) -> Any:
        codes, distinct = pd.factorize(encoded)
        values = objects([self._value(number) for number in distinct.tolist()])
        return reading.as_dtype(self.originals.restore(encoded, values[codes]), self.dtype)

    def _value(self, encoded: float) -> Decimal | int:
        with localcontext(_UNROUNDED):
            value = min(self.origin + Decimal(encoded).scaleb(self.exponent), self.top)
            value = (value.to_integral_value() if self.rounded else value).quantize(self.grid)
        return int(value) if self.as_int else value


class OffsetCodec(Codec):
    """Whole numbers, or ticks of a clock, as steps from the least.

    The offset is taken in integer arithmetic, so that large values lose no digits.
    """

    def learn(self, ticks: Array, step: int = 1) -> None:
        self.origin, self.step = ticks.min(), step
        self.span = int(ticks.max()) - int(self.origin)
        self.originals = (
            _Originals(self.to_steps(ticks), ticks) if self.span >= MAX_EXACT_INTEGER else None
        )

    def to_steps(self, ticks: Array) -> Array:
        origin, limits = int(self.origin), np.iinfo(ticks.dtype)
        if not limits.min <= origin <= limits.max:
            return (ticks.astype(np.float64) - origin) / self.step
        ahead = (ticks - ticks.dtype.type(origin)).view(np.uint64)  # wraps, and so stays exact
        behind = ticks < origin
        counted = np.where(behind, -1.0 * -ahead, ahead) if behind.any() else ahead
        return counted / self.step

    def to_ticks(self, encoded: Array) -> Array:
        steps = np.rint(encoded).clip(0, np.nextafter(2.0**64, 0)).astype(np.uint64)
        ahead = np.minimum(steps * np.uint64(self.step), np.uint64(self.span))
        ticks = ahead.view(self.origin.dtype) + self.origin
        return ticks if self.originals is None else self.originals.restore(encoded, ticks)


class IntegerCodec(OffsetCodec):
    whole = True

    def __init__(self, data: ColumnData) -> None:
        self.dtype = data.dtype
        self.learn(reading.integers(data))

    def encode(self, data: ColumnData) -> Array:
        if data.family == "int":
            return _with_gaps(data, self.to_steps(reading.integers(data)))
        return _finite_floats(data) - float(self.origin)

    def decode(self, encoded: Array) -> Any:
        return reading.as_dtype(self.to_ticks(encoded), self.dtype)


class TimeCodec(OffsetCodec):
    """Datetimes, dates, timedeltas and periods; in whole days if every fitted value is."""

    def __init__(self, data: ColumnData) -> None:
        index = reading.times(data)
        self.dtype, self.family, self.index_dtype = data.dtype, data.family, index.dtype
        self.zone, self.day = getattr(index, "tz", None), 0
        self.as_python = reading.holds_python_times(data)
        if self.family != "period":
            # Whole days are days on the wall clock, which daylight saving does not move.
            day = 86_400 * _PER_SECOND[index.unit]
            wall = index.tz_localize(None) if self.zone else index
            self.unit, self.day = index.unit, 0 if (wall.asi8 % day).any() else day
        self.learn(self._ticks_of(index), self.day or 1)

    def _ticks_of(self, index: pd.Index) -> Array:
        if self.zone:
            index = index.tz_convert(self.zone).tz_localize(None) if self.day else index
        ticks = np.asarray(index.asi8)
        if self.family == "period" or index.unit == self.unit:
            return ticks
        given, fitted = _PER_SECOND[index.unit], _PER_SECOND[self.unit]
        if given > fitted:
            return ticks // (given // fitted)
        most = (2**63 - 1) // (fitted // given)  # what the finer unit can hold
        return ticks.clip(-most, most) * (fitted // given)

    def encode(self, data: ColumnData) -> Array:
        if data.family != self.family and {data.family, self.family} != {"date", "datetime"}:
            raise Mismatch
        index = reading.times(data)
        if (getattr(index, "tz", None) is None) != (self.zone is None) or (
            self.family == "period" and index.dtype != self.index_dtype
        ):
            raise Mismatch
        return _with_gaps(data, self.to_steps(self._ticks_of(index)))

    def decode(self, encoded: Array) -> Any:
        ticks = self.to_ticks(encoded)
        if self.family == "period":
            index = pd.PeriodIndex.from_ordinals(ticks, freq=self.index_dtype.freq)
        else:
            numpy_type = "timedelta64" if self.family == "timedelta" else "datetime64"
            index = pd.Index(ticks.view(f"{numpy_type}[{self.unit}]"))
        if self.zone and self.day:
            earlier = np.ones(len(index), bool)
            index = index.tz_localize(self.zone, ambiguous=earlier, nonexistent="shift_forward")
        elif self.zone:
            index = index.tz_localize("UTC").tz_convert(self.zone)
        if self.family == "date":
            return reading.as_dtype(index.date, self.dtype)
        if self.as_python:
            return index.to_pytimedelta() if self.family == "timedelta" else index.to_pydatetime()
        return reading.as_dtype(index.array, self.dtype)


def quantity_codec(data: ColumnData) -> Codec:
    codecs: dict[Any, Any] = {"float": FloatCodec, "decimal": DecimalCodec, "int": IntegerCodec}
    codec: Codec = codecs.get(data.family, TimeCodec)(data)
    return codec


def _commonest_first(codes: Array, n_levels: int) -> Array:
    return np.argsort(-np.bincount(codes + 1, minlength=n_levels + 1)[1:], kind="stable")


class OrdinalCodec(Codec):
    """Numbers or times that count as levels: coded by rank if `ordered`, else commonest first."""

    def __init__(self, quantity: Codec, encoded: Array, *, ordered: bool) -> None:
        codes, distinct = pd.factorize(encoded)
        self.quantity, self.ordered, self.n_levels = quantity, ordered, len(distinct)
        order = np.argsort(distinct) if ordered else _commonest_first(codes, len(distinct))
        self.levels = distinct[order]
        self.codes = np.argsort(self.levels).astype(np.float64)
        self.ascending = np.sort(self.levels)

    def encode(self, data: ColumnData) -> Array:
        return self.code(self.quantity.encode(data))

    def code(self, encoded: Array) -> Array:
        if self.ordered:  # a value that was not fitted lies between its neighbours, or just beyond
            ranks = np.interp(encoded, self.ascending, self.codes, -0.25, self.n_levels - 0.75)
            return np.where(np.isnan(encoded), np.nan, ranks)
        place = np.searchsorted(self.ascending, encoded).clip(max=self.n_levels - 1)
        codes = np.where(self.ascending[place] == encoded, self.codes[place], self.n_levels)
        return np.where(np.isnan(encoded), np.nan, codes)

    def decode(self, encoded: Array) -> Any:
        return self.quantity.decode(self.levels[encoded.astype(np.intp)])


def factorize(data: ColumnData) -> tuple[Array, Any]:
    """Codes (-1 for a gap) and the distinct values, in order of appearance."""
    array = data.array
    if reading.is_arrow_dictionary(data):
        array = np.asarray(array.to_numpy(object, na_value=None))
    if isinstance(array, np.ndarray) and array.dtype == object and not data.missing.any():
        # With no gap among them, pandas 2 would compare strings only up to a NUL character.
        codes, distinct = pd.factorize(np.append(array, np.array([None])))
        return codes[:-1], distinct
    codes, distinct = pd.factorize(array)
    return codes, distinct


class LevelCodec(Codec):
    """Text, booleans and categories. A level that was not fitted differs from all that were."""

    def __init__(
        self, data: ColumnData, codes: Array, distinct: list[Any], order: list[Any] | None
    ) -> None:
        self.dtype, self.ordered = data.dtype, order is not None
        self.only_text = all(isinstance(level, str) for level in distinct)
        self.accepts_text = data.family == "text" or any(isinstance(v, str) for v in distinct)
        if order is None:
            order = [distinct[i] for i in _commonest_first(codes, len(distinct))]
        self.levels = [level for level in order if not is_placeholder(level)]
        self.code_of = {level: code for code, level in enumerate(self.levels)}
        self.n_levels = len(self.levels)
        self.typed_levels = reading.as_dtype(objects(self.levels), self.dtype)

    def encode(self, data: ColumnData) -> Array:
        if self.only_text and data.family not in CATEGORICAL:
            raise Mismatch
        if data.family is None and pd.api.types.infer_dtype(data.present) != "interval":
            raise Mismatch
        codes, values = factorize(data)
        distinct = values.tolist()
        if not self.accepts_text and any(
            type(v) is str and not is_placeholder(v) for v in distinct
        ):
            raise Mismatch
        return self.recode(codes, distinct)

    def recode(self, codes: Array, distinct: list[Any]) -> Array:
        unknown = np.nan if self.ordered else self.n_levels
        known = [np.nan if is_placeholder(v) else self.code_of.get(v, unknown) for v in distinct]
        return np.array([*known, np.nan], np.float64)[codes]

    def decode(self, encoded: Array) -> Any:
        return self.typed_levels.take(encoded.astype(np.intp))
