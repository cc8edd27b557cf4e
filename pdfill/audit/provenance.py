"""Where each filled cell's value came from. It lives in memory, and never reaches a file."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Final, Self

import numpy as np
import pandas as pd

from ..arrays import Array

_COPY_ON_WRITE = int(pd.__version__.partition(".")[0]) >= 3


class Source:
    """The codes of a gap's source. Pickled audits hold them, so a new one goes last."""

    METHOD: Final = 0
    PREFILL: Final = 1
    FALLBACK: Final = 2
    LEFT: Final = 3
    RULE: Final = 4


SOURCE_NAMES = ("method", "prefill", "fallback", "left", "rule")


def is_from_model(source: Array) -> Array:
    """Whether a value came from the method or from its pre-fill."""
    return np.asarray(source <= Source.PREFILL)


def is_guess(source: Array) -> Array:
    """Whether a value was written, and is not one that a rule deduced."""
    return np.asarray(source <= Source.FALLBACK)


@dataclass
class FilledGaps:
    """One column's gaps in one fill."""

    rows: Array
    source: Array
    n_donors: Array
    donor: Array  # a position in `Provenance.donor_labels`, or -1
    fills: Any  # the values at `written_rows()`

    def written_rows(self) -> Array:
        return self.rows[self.source != Source.LEFT]


@dataclass(frozen=True)
class Provenance:
    """The cells of one fill."""

    frame: pd.DataFrame  # the result as it was returned, to tell later whether rows have moved
    gaps: dict[Hashable, FilledGaps]
    donor_labels: pd.Index
    private_details: dict[str, Any]  # those that quote values

    @classmethod
    def of(
        cls,
        result: pd.DataFrame,
        gaps: dict[Hashable, FilledGaps],
        donor_labels: pd.Index,
        private_details: dict[str, Any],
    ) -> Self:
        # Without copy-on-write, an edit of the result in place would reach a shallow copy too.
        snapshot = result.copy(deep=not _COPY_ON_WRITE)
        snapshot.attrs = {}
        return cls(snapshot, gaps, donor_labels, private_details)
