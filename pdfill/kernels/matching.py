"""Random numbers that belong to a row, and the choice of a near donor or value by them."""

import numpy as np

from ..arrays import Array
from .jit import helper, inlined, kernel

LEAF_WIDTH = 1024.0  # a donor's key is its leaf times this, plus its prediction


@inlined
def _scrambled(bits: np.uint64) -> np.uint64:
    """The finaliser of SplitMix64."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def write_uniforms(seeds: Array, rows: Array, purpose: int, uniforms: Array) -> None:
    """Fill `uniforms[turn, row]` with numbers strictly between 0 and 1."""
    for turn in range(len(uniforms)):
        salt = _scrambled(_scrambled(np.uint64(purpose)) + np.uint64(turn))
        for i in range(len(rows)):
            uniforms[turn, i] = ((_scrambled(seeds[rows[i]] ^ salt) >> np.uint64(12)) + 0.5) / 2**52


@helper
def _count_below(ascending: Array, value: float, start: int, stop: int) -> int:
    size = stop - start
    while size > 1:  # without a branch to mispredict
        half = size // 2
        start += half * (ascending[start + half - 1] < value)
        size -= half
    return start + (size > 0 and ascending[start] < value)


@kernel
def pick_donors(
    keys: Array,
    running_weights: Array,
    leaf_starts: Array,
    n_near: int,
    leaves: Array,
    wanted: Array,
    uniforms: Array,
    donors: Array,
) -> None:
    """For each `wanted` key, pick by weight among the near donors of its leaf, and their ties."""
    for i in range(len(wanted)):
        first, last = leaf_starts[leaves[i]], leaf_starts[leaves[i] + 1]
        place = _count_below(keys, wanted[i], first, last)
        is_lower = place > first and (
            place == last or wanted[i] - keys[place - 1] < keys[place] - wanted[i]
        )
        nearest = place - is_lower
        start = max(first, min(nearest - n_near // 2, last - n_near))
        stop = min(last, start + n_near)
        if keys[start] == keys[nearest] or keys[stop - 1] == keys[nearest]:
            tied_from = _count_below(keys, keys[nearest], first, last)
            tied_to = _count_below(keys, np.nextafter(keys[nearest], np.inf), first, last)
            if tied_to - tied_from > n_near // 2:
                start, stop = tied_from, tied_to
        low, high = running_weights[start], running_weights[stop]
        for turn in range(len(uniforms)):
            mark = low + uniforms[turn, i] * (high - low)
            donors[turn, i] = _count_below(running_weights, mark, start + 1, stop) - 1


@kernel
def snap(distinct: Array, counts: Array, uniforms: Array, values: Array) -> None:
    """Move each value to the `distinct` one below or above it, by its nearness and its count."""
    for i in range(len(values)):
        above = _count_below(distinct, values[i], 1, len(distinct) - 1)
        up = (values[i] - distinct[above - 1]) * counts[above]
        down = (distinct[above] - values[i]) * counts[above - 1]
        if up > 0 and down > 0:
            values[i] = distinct[above - (uniforms[i] * (up + down) > up)]
