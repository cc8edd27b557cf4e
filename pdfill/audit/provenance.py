"""Where each filled cell's value came from. It lives in memory, and never reaches a file."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Final, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Array
from ..columns.reading import read_frame
from .fingerprints import fingerprints
from .intervals import Bands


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
    donor: Array  # a position in `ColumnStep.donor_labels`, or -1
    fills: Any  # the values at `written_rows()`
    # If the method measures its error, levels have the first and quantities the second.
    probability: Array | None = None
    bands: Bands | None = None

    @property
    def is_assessed(self) -> bool:
        return self.probability is not None or self.bands is not None

    def written_rows(self) -> Array:
        return self.rows[self.source != Source.LEFT]

    def moved(self, rows: Array) -> "FilledGaps":
        """The gaps at other rows, in the order of those. Row -1 drops one."""
        if np.array_equal(rows, self.rows):
            return self
        places = np.argsort(rows, kind="stable")[np.count_nonzero(rows < 0) :]
        is_written = self.source != Source.LEFT
        return FilledGaps(
            rows[places],
            self.source[places],
            self.n_donors[places],
            self.donor[places],
            self.fills.take((np.cumsum(is_written) - 1)[places[is_written[places]]]),
            None if self.probability is None else self.probability[places],
            self.bands and self.bands.take(places),
        )


class ColumnStep(NamedTuple):
    """One column's gaps in one step of a chain of fills."""

    position: int
    gaps: FilledGaps
    donor_labels: pd.Index


@dataclass(frozen=True)
class Provenance:
    """The gaps of a chain of fills, in the last one's result. It does not keep that frame alive."""

    index: pd.Index
    columns: pd.Index
    cells: Array | pd.DataFrame  # their fingerprints; for a few rows a copy is quicker to make
    steps: list[ColumnStep]
    refusal: str | None  # why an earlier fill's cells are not among them

    @cached_property
    def fingerprints(self) -> Array:
        """`[column, row]`."""
        if isinstance(self.cells, pd.DataFrame):
            return fingerprints(read_frame(self.cells), len(self.cells))
        return self.cells
