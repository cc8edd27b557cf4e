"""Finds extreme values that are no measurements: codes for "missing", and far outliers.

Both go by a column's observed values in ascending order.
"""

import numpy as np

from ..arrays import Array

MIN_CODE_CELLS = 2
MIN_MEASURED_CELLS = 3
MIN_CODE_RATIO = 1.5  # over the greatest other value; the year 99 may follow 95
LOWEST_VALUES = 10  # whose spacing tells a code of -1 from the end of a scale
MIN_SPACINGS_APART = 5

MAX_OUTLIER_SHARE = 0.01
MIN_RANGES_APART = 5  # the hole before an outlier, in ranges of the other values
MIN_CELLS_FOR_OUTLIERS = 21
MIN_DISTINCT_IN_REST = 5

_NINES = [10.0**digits - 1 for digits in range(1, 11)]
_CODES = {sign * code for sign in (-1, 1) for code in (*_NINES, 99.9, 999.9, 9999.9, 99.99, 999.99)}
# Surveys have further codes beside those, for "refused" and "don't know".
_COMPANIONS = {
    sign * code
    for sign in (-1, 1)
    for nines in _NINES
    for code in (nines - 1, nines - 2, nines / 9 * 8, nines / 9 * 7)
} | {-1.0, -2.0, -3.0}


def is_usual_code(number: float) -> bool:
    return round(number, 2) in _CODES and abs(number - round(number, 2)) < 1e-3  # as float32 too


def find_missing_codes(ascending: Array) -> list[float]:
    """The values at either end that stand for "missing", such as -999."""
    if len(ascending) < MIN_CODE_CELLS + MIN_MEASURED_CELLS:
        return []
    least, greatest = float(ascending[0]), float(ascending[-1])
    if not (least == -1 or is_usual_code(least) or is_usual_code(greatest)):
        return []
    values, counts = np.unique(ascending, return_counts=True)
    n_low, n_high = _count_candidates(values, -1), _count_candidates(values[::-1], 1)
    # A value such as 7 may be a code or a measurement, so the fewest that stand apart are taken.
    n_low = next((n for n in range(1, n_low + 1) if _are_low_codes(values, counts, n, n_high)), 0)
    values, counts, low_codes = values[n_low:], counts[n_low:], values[:n_low].tolist()
    mirrored = -values[::-1], counts[::-1]
    n_high = next((n for n in range(1, n_high + 1) if _stand_apart(*mirrored, n)), 0)
    if n_high and values[-n_high] < MIN_CODE_RATIO * values[-n_high - 1]:
        n_high = 0
    return [*low_codes, *values[len(values) - n_high :].tolist()]


def _count_candidates(values: Array, sign: int) -> int:
    """How many values, from the outermost, look like codes."""
    outermost = float(values[0])
    if outermost * sign <= 0 or not (is_usual_code(outermost) or outermost == -1):
        return 0
    count = 1
    for value in values[1:].tolist():
        if value * sign <= 0 or not (is_usual_code(value) or value in _COMPANIONS):
            break
        count += 1
    return count


def _are_low_codes(values: Array, counts: Array, n_codes: int, n_high_candidates: int) -> bool:
    if len(values) <= n_codes + 1 or counts[:n_codes].max() < MIN_CODE_CELLS:
        return False
    if values[n_codes] >= 0:  # they are the only negative values
        spacing = np.median(np.diff(values[n_codes : n_codes + LOWEST_VALUES]))
        if is_usual_code(values[0]):
            return n_codes == 1 or bool(values[n_codes] - values[n_codes - 1] > 1)
        is_scale = len(values) <= LOWEST_VALUES
        return not is_scale and bool(values[n_codes] + 1 > MIN_SPACINGS_APART * spacing)
    below_high_codes = slice(max(n_codes + 2, len(values) - n_high_candidates))
    return _stand_apart(values[below_high_codes], counts[below_high_codes], n_codes)


def _stand_apart(values: Array, counts: Array, n_codes: int) -> bool:
    """Whether the first few values repeat, and lie farther from the rest than those span."""
    if counts[:n_codes].max() < MIN_CODE_CELLS or counts[n_codes:].sum() < MIN_MEASURED_CELLS:
        return False
    return bool(values[n_codes] - values[n_codes - 1] > values[-1] - values[n_codes] > 0)


def find_fences(ascending: Array) -> tuple[float, float]:
    """The values below and above which a cell is a far outlier. They are infinite if none is."""
    size = len(ascending)
    if size < MIN_CELLS_FOR_OUTLIERS:
        return -np.inf, np.inf
    most = max(1, int(MAX_OUTLIER_SHARE * size))
    first, last = most, size - 1 - most  # of the values that are surely no outliers
    reach = MIN_RANGES_APART * (ascending[last] - ascending[first])
    if ascending[first] - ascending[0] <= reach and ascending[-1] - ascending[last] <= reach:
        return -np.inf, np.inf
    while True:  # the rest grows at each end, up to the first hole that is wide enough
        reach = MIN_RANGES_APART * (ascending[last] - ascending[first])
        lowest = int(ascending.searchsorted(ascending[first] - reach, "left"))
        highest = int(ascending.searchsorted(ascending[last] + reach, "right")) - 1
        if (lowest, highest) == (first, last):
            break
        first, last = lowest, highest
    if np.count_nonzero(np.diff(ascending[first : last + 1])) + 1 < MIN_DISTINCT_IN_REST:
        return -np.inf, np.inf
    low = ascending[first] - reach if first else -np.inf
    high = ascending[last] + reach if last < size - 1 else np.inf
    return float(low), float(high)
