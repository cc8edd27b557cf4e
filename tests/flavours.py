"""A column in each dtype that pdfill supports, made from small whole numbers and a mask."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa

DAY = dt.date(2021, 3, 20)  # twenty days from here cross a change to summer time in Europe
PARIS = "Europe/Paris"
WORDS = ["ash", "elm", "oak", "yew"]


def _fraction(n):
    return n / 4 + 0.125


def _word(n):
    return WORDS[n % 4]


def _flag(n):
    return n % 3 == 0


def _day(n):
    return DAY + dt.timedelta(n)


def _moment(n):
    return pd.Timestamp(DAY) + pd.Timedelta(seconds=n * 40_007)


def _zoned(n):
    return _moment(n).tz_localize("UTC").tz_convert(PARIS)


def _span(n):
    return pd.Timedelta(seconds=n * 61 - 200)


def _money(n):
    return Decimal(n * 37).scaleb(-2)


def _arrow(sort):
    return pd.ArrowDtype(sort)


# name: (a cell from a number, the dtype)
FLAVOURS = {
    "float64": (_fraction, "float64"),
    "float32": (_fraction, "float32"),
    "float16": (_fraction, "float16"),
    "long double": (lambda n: np.longdouble(n + 1) / 3, np.longdouble),
    "whole floats": (lambda n: n * 3.0, "float64"),
    "huge floats": (lambda n: (n - 20) * 4e306, "float64"),
    "tiny floats": (lambda n: n * 1e-310, "float64"),
    "Float32": (_fraction, "Float32"),
    "Float64": (_fraction, "Float64"),
    "Int8": (lambda n: n * 4 - 128, "Int8"),
    "Int64": (lambda n: 2**62 + n * 3, "Int64"),
    "wide Int64": (lambda n: (n - 30) * 2**58 + 1, "Int64"),
    "UInt64": (lambda n: 2**64 - 1 - n, "UInt64"),
    "boolean": (_flag, "boolean"),
    "str": (_word, pd.Series(WORDS).dtype),
    "string": (_word, "string[python]"),
    "string[pyarrow]": (_word, "string[pyarrow]"),
    "category": (_word, pd.CategoricalDtype([*reversed(WORDS), "unused"])),
    "ordered": (_word, pd.CategoricalDtype(["unused", *WORDS], ordered=True)),
    "category of numbers": (lambda n: n % 3 * 10, pd.CategoricalDtype([0, 5, 10, 20])),
    "category of bins": (
        lambda n: pd.Interval(n % 3, n % 3 + 1),
        pd.CategoricalDtype(pd.interval_range(0, 4), ordered=True),
    ),
    "datetime[s]": (_moment, "M8[s]"),
    "datetime[ns]": (lambda n: _moment(n) + pd.Timedelta(n), "M8[ns]"),
    "midnights": (lambda n: pd.Timestamp(_day(n)), "M8[us]"),
    "zoned": (_zoned, pd.DatetimeTZDtype("ms", PARIS)),
    "zoned midnights": (lambda n: pd.Timestamp(_day(n), tz=PARIS), pd.DatetimeTZDtype("ns", PARIS)),
    "timedelta": (_span, "m8[ms]"),
    "period": (lambda n: pd.Period("2020-01", "M") + n, "period[M]"),
    "sparse": (_fraction, "Sparse[float64]"),
    "sparse zeros": (lambda n: float(n % 3), pd.SparseDtype("float64", 0.0)),
    "sparse ints": (lambda n: n * 7, pd.SparseDtype("int64", np.nan)),
    "sparse bools": (_flag, pd.SparseDtype(bool, np.nan)),
    "sparse text": (_word, pd.SparseDtype(object)),
    "object floats": (_fraction, object),
    "object ints": (lambda n: n * 7, object),
    "object huge ints": (lambda n: 10**30 + n * 10**16 + 1, object),
    "object bools": (_flag, object),
    "object text": (_word, object),
    "object bytes": (lambda n: _word(n).encode(), object),
    "object mixed": (lambda n: ["a", 7, 2.5][n % 3], object),
    "object Decimals": (_money, object),
    "object long Decimals": (lambda n: Decimal(f"1234567890123456789.{n + 10}"), object),
    "object dates": (_day, object),
    "object datetimes": (lambda n: _moment(n).to_pydatetime(), object),
    "object zoned": (_zoned, object),
    "object timedeltas": (lambda n: _span(n).to_pytimedelta(), object),
    "object periods": (lambda n: pd.Period("2020-01-01", "D") + n, object),
    "object times": (lambda n: dt.time(n % 4), object),
    "arrow double": (_fraction, _arrow(pa.float64())),
    "arrow float": (_fraction, _arrow(pa.float32())),
    "arrow int16": (lambda n: n * 5, _arrow(pa.int16())),
    "arrow uint64": (lambda n: 2**64 - 1 - n, _arrow(pa.uint64())),
    "arrow bool": (_flag, _arrow(pa.bool_())),
    "arrow string": (_word, _arrow(pa.string())),
    "arrow large string": (_word, _arrow(pa.large_string())),
    "arrow binary": (lambda n: _word(n).encode(), _arrow(pa.binary())),
    "arrow dictionary": (_word, _arrow(pa.dictionary(pa.int32(), pa.string()))),
    "arrow ordered": (_word, _arrow(pa.dictionary(pa.int8(), pa.string(), ordered=True))),
    "arrow decimal": (_money, _arrow(pa.decimal128(9, 2))),
    "arrow date": (_day, _arrow(pa.date32())),
    "arrow timestamp": (_moment, _arrow(pa.timestamp("us"))),
    "arrow zoned": (_zoned, _arrow(pa.timestamp("s", PARIS))),
    "arrow duration": (_span, _arrow(pa.duration("ms"))),
    "arrow time": (lambda n: dt.time(n % 4), _arrow(pa.time64("us"))),
}

UNSUPPORTED = {
    "lists": (lambda n: [n], object),
    "dicts": (lambda n: {"n": n}, object),
    "complex": (lambda n: n + 1j, "complex128"),
    "intervals": (lambda n: pd.Interval(n + 0.5, n + 1), "interval[float64, right]"),
    "arrow lists": (lambda n: [n], _arrow(pa.list_(pa.int64()))),
}


def column(flavour, numbers, missing):
    """`numbers` run from 0 to 59."""
    make, dtype = (FLAVOURS | UNSUPPORTED)[flavour]
    values = [None if gap else make(int(n)) for n, gap in zip(numbers, missing, strict=True)]
    if isinstance(dtype, pd.ArrowDtype):
        return pd.Series(pd.arrays.ArrowExtensionArray(pa.array(values, dtype.pyarrow_dtype)))
    if pd.api.types.pandas_dtype(dtype).kind in "fc" or isinstance(dtype, pd.SparseDtype):
        values = [np.nan if value is None else value for value in values]
    if isinstance(dtype, pd.SparseDtype):
        values = np.array(values, object)
    return pd.Series(values, dtype=dtype)
