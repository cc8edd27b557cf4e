"""Finds the step that a column's values are recorded in."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from .codecs import Codec, DecimalCodec, FloatCodec, TimeCodec

MAX_DECIMALS = 8
MAX_VALUES_TRIED = 128
MIN_CELLS_FOR_PRECISION = 21
FLOAT64_ERROR = 1e-13  # relative; what a few sums and products leave
MAX_ERROR_IN_STEPS = 0.01  # with more, any number would pass for a rounded one
UNROUNDED_ERROR = 5e-6  # relative; files often keep no more than six significant digits

_POWERS = 10.0 ** np.arange(1, MAX_DECIMALS + 1)[:, None]


@dataclass(frozen=True)
class Precision:
    """The step between a column's encoded values, or 0 if there is none."""

    step: float = 0.0
    decimals: int | None = None  # the same, for floats, where a step such as 0.1 is inexact
    error: float = FLOAT64_ERROR  # relative, of a value as it is stored
    storage: type = np.float64

    def round(self, encoded: Array) -> Array:
        if self.decimals is not None:
            encoded = np.round(encoded, self.decimals)
        elif self.step:
            return np.asarray(np.rint(encoded / self.step) * self.step)
        return encoded.astype(self.storage, copy=False).astype(np.float64, copy=False)


def precision_of_dtype(codec: Codec) -> Precision:
    """The rounding that a fill gets in any case, when it is written."""
    if isinstance(codec, FloatCodec) and not codec.rounded:
        is_shifted = codec.origin or codec.exponent
        return Precision(storage=np.float64 if is_shifted else codec.storage.type)
    if isinstance(codec, DecimalCodec) and not codec.rounded:
        return Precision(0.0 if codec.exponent else float(codec.grid))
    return Precision(0.0 if getattr(codec, "exponent", 0) else 1.0)


def find_precision(codec: Codec, distinct: Array, n_cells: int) -> Precision:
    """The precision that the `distinct` encoded values show."""
    tried = distinct[:: len(distinct) // MAX_VALUES_TRIED + 1]
    is_enough = n_cells >= MIN_CELLS_FOR_PRECISION
    if isinstance(codec, TimeCodec) and is_enough and distinct[-1] < np.iinfo(np.int64).max:
        # Whole seconds end in so many zero bits that a float holds them even as nanoseconds.
        return Precision(float(np.gcd.reduce(distinct.astype(np.int64))) or 1.0)
    if codec.whole and codec.measures:
        return Precision(1.0)
    if not (isinstance(codec, FloatCodec) and codec.measures):
        return precision_of_dtype(codec)
    error = max(FLOAT64_ERROR, float(np.finfo(codec.storage).eps))
    scaled = np.abs(tried) * _POWERS
    allowed = np.minimum(error * scaled, MAX_ERROR_IN_STEPS)
    fits = (np.abs(scaled - np.rint(scaled)) <= allowed).all(axis=1)
    decimals = int(fits.argmax()) + 1
    if is_enough and fits.any() and error * scaled[decimals - 1].min() < MAX_ERROR_IN_STEPS:
        return Precision(10.0**-decimals, decimals, error, codec.storage.type)
    return Precision(error=max(error, UNROUNDED_ERROR), storage=codec.storage.type)
