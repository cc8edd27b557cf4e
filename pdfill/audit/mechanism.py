"""What a profile keeps of a frame, to say on demand what its gaps depend on."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ..arrays import Array, objects
from ..columns.encoder import TableEncoder
from ..columns.reading import FrameData
from ..kernels.work import execution
from ..rules.rulebook import Rulebook
from ..rules.sums import Sum
from .cells import label_index
from .drivers import Predictors, find_drivers
from .mcar import littles_test


@dataclass(frozen=True)
class Mechanism:
    encoder: TableEncoder
    values: Array
    totals: set[int]  # the columns that are sums of others
    missing: dict[Hashable, Array]  # for each column with gaps, usable or not

    @classmethod
    def of(cls, encoder: TableEncoder, values: Array, book: Rulebook, data: FrameData) -> Self:
        totals = {rule.terms[0].column for rule in book.rules.values() if isinstance(rule, Sum)}
        missing = {label: own.missing.copy() for label, own in data.items() if own.missing.any()}
        return cls(encoder, values[: len(encoder.used)], totals, missing)

    def _nominal(self) -> Array:
        return np.array([column.is_nominal for column in self.encoder.used], bool)

    def mcar(self) -> pd.Series:
        """A total is left out, since it would make the covariance singular."""
        kept = [place for place in range(len(self.values)) if place not in self.totals]
        numbers = self.values[kept]
        for own, column in zip(numbers, (self.encoder.used[place] for place in kept), strict=True):
            if column.kind == "ordinal" and column.measures:
                own[:] = column.codec.to_numbers(own)
        with execution("mcar", None, None):
            return littles_test(numbers, self._nominal()[kept])

    def drivers(self) -> pd.DataFrame:
        predictors, positions = Predictors(self.values, self._nominal()), self.encoder.positions
        with execution("drivers", None, None):
            found = [
                find_drivers(predictors, missing, positions.get(label))
                for label, missing in self.missing.items()
            ]
        labels = [tuple(self.encoder.used[place].label for place in own.columns) for own in found]
        table = {"auc": np.array([own.auc for own in found], float), "drivers": objects(labels)}
        return pd.DataFrame(table, label_index(list(self.missing)))
