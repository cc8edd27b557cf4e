"""Draws a sample in whole groups or long stretches of time, so that its rows have neighbours."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Array, mixed_bits
from ..engine import CheckedInput
from ..places import STRETCH_ROWS
from .key_values import KeyLabels

N_HASHES_KEPT = 256  # the least of them tell how many groups there are, in fixed memory
MAX_HASH = 2.0**64


class Extent(NamedTuple):
    """How many rows some partitions hold, over what span of time, and in about how many groups."""

    n_rows: int
    earliest: float
    latest: float
    least_hashes: Array

    @classmethod
    def of(cls, keys: KeyLabels, given: CheckedInput) -> "Extent":
        times, hashes = keys.times(given), np.unique(keys.group_hashes(given))
        earliest, latest = (end.reduce(times, initial=np.nan) for end in (np.fmin, np.fmax))
        return cls(len(times), earliest, latest, hashes[:N_HASHES_KEPT].copy())

    @staticmethod
    def merge(*parts: "Extent") -> "Extent":
        n_rows, earliest, latest, hashes = zip(*parts, strict=True)
        least = np.unique(np.concatenate(hashes))[:N_HASHES_KEPT].copy()
        return Extent(sum(n_rows), np.fmin.reduce(earliest), np.fmax.reduce(latest), least)

    @property
    def rows_per_group(self) -> float:
        n_groups = float(len(self.least_hashes))
        if n_groups == N_HASHES_KEPT:
            n_groups *= MAX_HASH / float(self.least_hashes[-1])
        return self.n_rows / max(1, n_groups)


@dataclass(frozen=True)
class Stretches:
    keys: KeyLabels
    extent: Extent
    seed: int

    def turns(self, given: CheckedInput, by_chance: Array) -> Array:
        """For each row, a number from 0 to 1 that it shares with its stretch.

        A row of a long group without an order has no neighbours, and keeps its own `by_chance`.
        """
        extent, hashes = self.extent, self.keys.group_hashes(given)
        n_stretches = np.ceil(extent.rows_per_group / STRETCH_ROWS)
        span = extent.latest - extent.earliest or 1
        stretches = np.floor((self.keys.times(given) - extent.earliest) / span * n_stretches)
        numbers = np.nan_to_num(stretches).clip(0, n_stretches - 1).astype(np.uint64)
        salt = np.random.default_rng(self.seed).integers(2**63, dtype=np.uint64)
        turns = mixed_bits(mixed_bits(hashes ^ salt) + numbers) / MAX_HASH
        return np.where(np.isnan(stretches) & (n_stretches > 1), by_chance, turns)
