"""Tries every three columns for a linear law.

Forward selection misses one whose columns each have a near copy, or whose result is a small
difference. Such short laws are the commonest.
"""

import numpy as np

from ..arrays import Array
from .jit import kernel, summing_helper
from .stepwise import EXACT, MAX_UNEXPLAINED, ROUNDING_MARGIN

# A law must hold in half of a few sets of rows, since some may hold an exception.
GLANCE_ROWS, MAX_GLANCES = 24, 8
MIN_ROWS = 7  # of a set, that have all three
MAX_TRIPLES = 500
MIN_PAIR_RESIDUAL = 10  # over that of the three; with less, two of them make the law


@summing_helper
def _is_law(
    values: Array, present: Array, noise: Array, triple: Array, start: int, stop: int
) -> bool:
    """Whether some rows keep a law. If so, its most telling column is put first."""
    a, b, c = triple[0], triple[1], triple[2]
    n = sum_a = sum_b = sum_c = aa = bb = cc = ab = ac = bc = 0.0
    for row in range(start, stop):
        has_all = present[a, row] * present[b, row] * present[c, row]
        x, y, z = values[a, row] * has_all, values[b, row] * has_all, values[c, row] * has_all
        n, sum_a, sum_b, sum_c = n + has_all, sum_a + x, sum_b + y, sum_c + z
        aa, bb, cc = aa + x * x, bb + y * y, cc + z * z
        ab, ac, bc = ab + x * y, ac + x * z, bc + y * z
    aa, bb, cc = aa - sum_a**2 / n, bb - sum_b**2 / n, cc - sum_c**2 / n
    ab, ac, bc = ab - sum_a * sum_b / n, ac - sum_a * sum_c / n, bc - sum_b * sum_c / n
    # The share of a pair that is not common to both, and the same of all three.
    free_a, free_b, free_c = 1 - bc**2 / (bb * cc), 1 - ac**2 / (aa * cc), 1 - ab**2 / (aa * bb)
    free = free_a + free_b + free_c - 2 + 2 * ab * ac * bc / (aa * bb * cc)
    most = max(free_a, free_b, free_c)
    unexplained = free / most
    rounding = n * (free_a * noise[a] / aa + free_b * noise[b] / bb + free_c * noise[c] / cc) / most
    holds = unexplained <= EXACT + min(ROUNDING_MARGIN * rounding, MAX_UNEXPLAINED)
    if not (holds and min(free_a, free_b, free_c) > MIN_PAIR_RESIDUAL * max(unexplained, EXACT)):
        return False
    first = 0 if most == free_a else 1 if most == free_b else 2
    triple[0], triple[first] = triple[first], triple[0]
    return n >= MIN_ROWS and min(aa, bb, cc) > EXACT


@kernel
def _find_triples(values: Array, present: Array, noise: Array, triples: Array) -> int:
    n_found, n_rows = 0, values.shape[1]
    n_glances = max(1, min(MAX_GLANCES, n_rows // GLANCE_ROWS))
    for a in range(len(values)):
        for b in range(a):
            for c in range(b):
                triple, n_holding = triples[n_found], 0
                triple[0], triple[1], triple[2] = a, b, c
                for glance in range(n_glances):
                    start, stop = glance * GLANCE_ROWS, min((glance + 1) * GLANCE_ROWS, n_rows)
                    n_holding += _is_law(values, present, noise, triple, start, stop)
                    if glance >= 1 and not n_holding:
                        break
                n_found += 2 * n_holding >= n_glances
                if n_found == len(triples):
                    return n_found
    return n_found


def find_triples(values: Array, noise: Array) -> Array:
    """`[law, 3]` columns. The arguments are those of `stepwise.explain_each`."""
    missing, triples = np.isnan(values), np.empty((MAX_TRIPLES, 3), np.intp)
    return triples[: _find_triples(np.where(missing, 0, values), 1.0 - missing, noise, triples)]
