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
from .reading import NUMBERS, ColumnData

MAX_EXACT_INTEGER = 2.0**53  # float64 holds every whole number below this
_UNROUNDED = Context(prec=MAX_PREC, Emin=MIN_EMIN, Emax=MAX_EMAX)
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
MAX_SECONDS = 9_200_000_000  # from 1970, or of a duration; every type of time holds so many

# What a column measures. Only like can be compared with like.
NUMBER, MOMENT, DURATION = "number", "moment", "duration"


class Mismatch(Exception):
    """New values are not of the sort that was fitted."""


class Codec(ABC):
    dtype: Any  # of the fitted column
    n_levels = 0
    whole = False  # whether every fitted value is a whole number
    rounded = False  # whether fills are made whole, where the dtype could hold fractions
    measures: str | None = None  # None if the values cannot be used in arithmetic
    limits: tuple[float, ...] = (-np.inf, np.inf)  # the encoded values that the dtype can hold
    origin_number, unit_number = 0.0, 1.0  # see `to_numbers`

    @abstractmethod
    def encode(self, data: ColumnData) -> Array:
        """Every cell as float64: NaN for gaps, and for values that must not be used."""

    @abstractmethod
    def decode(self, encoded: Array) -> Any:
        """Encoded values, none of them NaN, as an array of the fitted dtype."""

    def to_numbers(self, encoded: Array) -> Array:
        """Encoded values as the numbers that a user would reckon with. Times are in days."""
        if self.origin_number == 0 and self.unit_number == 1:
            return encoded
        return encoded * self.unit_number + self.origin_number

    def from_numbers(self, numbers: Array) -> Array:
        if self.origin_number == 0 and self.unit_number == 1:
            return numbers
        return (numbers - self.origin_number) / self.unit_number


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
        self.storage = getattr(reading.dense(self.dtype), "numpy_dtype", reading.dense(self.dtype))
        if self.storage not in (np.float16, np.float32):
            self.storage = np.dtype(np.float64)
        if not extreme:
            most = min(float(np.finfo(self.storage).max), 1e100)
            self.measures, self.origin_number = NUMBER, self.origin
            self.limits = (-most - self.origin, most - self.origin)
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
        self.span = float(_UNROUNDED.subtract(self.top, self.origin).scaleb(-self.exponent))
        self.limits = (0.0, self.span)
        if max(abs(self.origin), abs(self.top)) < MAX_EXACT_INTEGER * float(self.grid):
            arrow = getattr(self.dtype, "pyarrow_dtype", None)
            most = 10.0 ** (arrow.precision - arrow.scale) - float(self.grid) if arrow else np.inf
            self.measures, self.origin_number = NUMBER, float(self.origin)
            self.limits = (-most - self.origin_number, most - self.origin_number)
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
            value = self.origin + Decimal(encoded).scaleb(self.exponent)
            if encoded <= self.span:  # as a float, the span may have been rounded up
                value = min(value, self.top)
            value = (value.to_integral_value() if self.rounded else value).quantize(self.grid)
        return int(value) if self.as_int else value


class OffsetCodec(Codec):
    """Whole numbers, or ticks of a clock, as steps from the least.

    The offset is taken in integer arithmetic, so that large values lose no digits.
    """

    def learn(self, ticks: Array, least: int, greatest: int, step: int = 1) -> None:
        """`least` and `greatest` are ticks that the dtype is sure to hold."""
        self.origin, self.step = ticks.min(), step
        self.span = int(ticks.max()) - int(self.origin)
        behind, ahead = (int(self.origin) - least) // step, (greatest - int(self.origin)) // step
        self.limits = (-max(0, _rounded_down(behind)), max(self.span / step, _rounded_down(ahead)))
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
        steps = np.rint(encoded).clip(self.limits[0], self.limits[1])
        apart = np.minimum(np.abs(steps), np.nextafter(2.0**64, 0)).astype(np.uint64)
        apart *= np.uint64(self.step)
        if self.span >= MAX_EXACT_INTEGER:  # as a float, the span may have been rounded up
            inside = (steps >= 0) & (steps <= self.span / self.step)
            apart[inside] = np.minimum(apart[inside], np.uint64(self.span))
        ticks = np.where(steps < 0, -apart, apart).view(self.origin.dtype) + self.origin
        return ticks if self.originals is None else self.originals.restore(encoded, ticks)


def _rounded_down(count: int) -> float:
    return float(count if count < MAX_EXACT_INTEGER else np.nextafter(float(count), 0))


class IntegerCodec(OffsetCodec):
    whole = True

    def __init__(self, data: ColumnData) -> None:
        self.dtype = data.dtype
        integers, dtype = reading.integers(data), reading.dense(data.dtype)
        storage = getattr(dtype, "numpy_dtype", dtype)
        limits = np.iinfo(storage if storage.kind in "iu" else integers.dtype)
        self.learn(integers, int(limits.min), int(limits.max))
        if abs(int(self.origin)) + self.span < MAX_EXACT_INTEGER:
            self.measures, self.origin_number = NUMBER, float(self.origin)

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
        most, day = MAX_SECONDS, 1
        self.measures = str(index.dtype)  # periods can be compared only at one frequency
        if self.family != "period":
            self.measures = DURATION if self.family == "timedelta" else MOMENT
            most *= _PER_SECOND[index.unit]
            # Whole days are days on the wall clock, which daylight saving does not move.
            day = 86_400 * _PER_SECOND[index.unit]
            wall = index.tz_localize(None) if self.zone else index
            self.unit, self.day = index.unit, 0 if (wall.asi8 % day).any() else day
        self.learn(self._ticks_of(index), -most, most, self.day or 1)
        self.origin_number, self.unit_number = int(self.origin) / day, self.step / day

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
