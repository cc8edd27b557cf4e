"""Angles of a circular column, to and from its encoded values."""

import numpy as np

from ..arrays import Array
from .column import EncodedColumn


def angles_of(column: EncodedColumn, encoded: Array) -> Array:
    return column.codec.to_numbers(encoded) * (2 * np.pi / (column.period or 1))


def from_angles(column: EncodedColumn, angles: Array) -> Array:
    """Angles as encoded values, in the turn that is centred on the observed range."""
    period, possible = column.period or 1, column.possible
    middle = column.codec.to_numbers(np.array((possible.low + possible.high) / 2))
    turns = angles / (2 * np.pi)
    numbers = (turns * period - middle + period / 2) % period + middle - period / 2
    return column.codec.from_numbers(numbers)


def circular_mean(column: EncodedColumn, encoded: Array) -> float:
    angles = angles_of(column, encoded)
    mean = np.arctan2(np.nansum(np.sin(angles)), np.nansum(np.cos(angles)))
    return float(from_angles(column, mean))


def encoded_period(column: EncodedColumn) -> float:
    return float(np.ptp(column.codec.from_numbers(np.array([0.0, column.period or 1]))))


def distances(column: EncodedColumn, a: Array, b: Array | float) -> Array:
    """How far apart encoded quantities are; on a circle, by the shorter way."""
    apart = np.abs(a - b)
    if not column.period:
        return apart
    period = encoded_period(column)
    return np.minimum(apart % period, -apart % period)
