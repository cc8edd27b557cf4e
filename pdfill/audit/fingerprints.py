"""A byte for each cell, by which a frame's rows and columns are known again without keeping them.

A fingerprint goes by the value and not by the dtype, where that is cheap.
"""

from zlib import crc32

import numpy as np
import pandas as pd

from ..arrays import Array, mixed_bits
from ..columns import reading
from ..columns.codecs import MAX_EXACT_INTEGER
from ..columns.level_codecs import factorize
from ..columns.reading import CATEGORICAL, NUMBERS, TIMES, ColumnData, FrameData

MIN_DISTINCT = 16  # fingerprints, for their sum to tell one set of rows from another
MIN_BITS = 128  # of information in a column; with less, a checksum could give its values away
CHECKSUM_LIMIT = 2**16


def fingerprints(frame_data: FrameData, n_rows: int) -> Array:
    """`[column, row]`. A gap has 0, and no value does."""
    prints = np.empty((len(frame_data), n_rows), np.uint8)
    for own, data in zip(prints, frame_data.values(), strict=True):
        own[:] = _hashes(data) >> np.uint64(56)
        np.maximum(own, 1, out=own)
        own[data.missing] = 0
    return prints


def checksum(data: ColumnData, prints: Array) -> int | None:
    """A short number by which a column is known in a file. So it must never change.

    For a column of many values, it holds in any order of the rows.
    """
    if data.family not in ("float", "int", *CATEGORICAL) or len(prints) < MIN_DISTINCT:
        return None
    counts = np.bincount(prints)
    present = counts[counts > 0]
    if len(present) >= MIN_DISTINCT:
        return int(counts @ np.arange(len(counts)) ** 2) % CHECKSUM_LIMIT
    n_bits = -present @ np.log2(present / len(prints))
    return crc32(prints.tobytes()) % CHECKSUM_LIMIT if n_bits >= MIN_BITS else None


def _hashes(data: ColumnData) -> Array:
    if data.family in (*NUMBERS, "bool"):
        numbers = reading.floats(data)
        if data.family != "int" or np.fmax.reduce(abs(numbers), initial=0) < MAX_EXACT_INTEGER:
            return mixed_bits((numbers + 0.0).view(np.uint64))  # adding makes -0.0 into 0.0
        present = mixed_bits(reading.integers(data).view(np.uint64))
    elif data.family in TIMES and hasattr(data.array, "asi8"):
        present = mixed_bits(data.present.asi8.view(np.uint64))
    elif data.family is None:
        present = _of_levels(np.asarray(data.present, object), data)
    else:
        codes, distinct = factorize(data)
        present = _of_levels(np.asarray(distinct), data)[codes[codes >= 0]]
    hashes = np.zeros(len(data.missing), np.uint64)
    hashes[~data.missing] = present
    return hashes


def _of_levels(levels: Array, data: ColumnData) -> Array:
    if data.family == "category" and levels.dtype != object:
        return _hashes(reading.read(pd.Series(levels)))
    encoded = (str(level).encode(errors="surrogatepass") for level in levels.tolist())
    return mixed_bits(np.fromiter(map(crc32, encoded), np.uint64, len(levels)))
