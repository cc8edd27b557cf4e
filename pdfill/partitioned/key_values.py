"""The keys of a partition as numbers that mean the same in every partition."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Array, mixed_bits
from ..columns.level_codecs import factorize
from ..columns.panel_keys import TimeKey, as_likely_times, holds_numbers, read_key
from ..engine import CheckedInput


class KeyLabels(NamedTuple):
    by: Sequence[Hashable]
    order: Hashable | None

    def group_hashes(self, given: CheckedInput) -> Array:
        """Equal for the rows of a group, whichever dtype a partition holds its keys in."""
        hashes = np.zeros(len(given.frame), np.uint64)
        for label in self.by:
            data = read_key(label, given.data, given.frame.index)
            codes, distinct = factorize(data)
            values = np.asarray(distinct, object)
            values = (
                values.astype(float) + 0.0
                if holds_numbers(data)
                else values.astype(str).astype(object)
            )
            own = np.append(pd.util.hash_array(values), np.uint64(0))
            hashes = mixed_bits(hashes ^ own[codes])
        return hashes

    def times(self, given: CheckedInput) -> Array:
        """In days for dates; NaN where there is none."""
        if self.order is not None:
            data = read_key(self.order, given.data, given.frame.index)
            # These only guide the sample, so either reading of an unclear date will do.
            data = as_likely_times(data)
            if not data.missing.all():
                key, times = TimeKey.learn(self.order, data)
                return key.codec.to_numbers(times)
        return np.full(len(given.frame), np.nan)
