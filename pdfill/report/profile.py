"""The gaps that a frame has now."""

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..lazy import lazy
from ..table.request import labels_of, make_request
from ..table.storage import objects, read
from . import plots, render, views
from .cells import label_index
from .counts import GapCounts
from .notes import Description, describe

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_PATTERNS = 1000


class Profile:
    """A frame's gaps, and what a fill would make of its columns. Get it with ``df.fill.profile()``.

    For a frame in partitions, pass the ``descriptions`` of a sample's profile, and
    ``GapCounts.total`` of each partition's ``GapCounts.of``.

    Attributes
    ----------
    summary : DataFrame
        By column: ``kind``, ``missing``, ``share`` and ``notes``.
    patterns : DataFrame
        The 1,000 commonest sets of columns that are ``missing`` together, with their ``rows``
        and ``share``. Complete rows have the empty set.
    n_rows, n_patterns : int
    """

    def __init__(self, descriptions: Mapping[Hashable, Description], counts: GapCounts) -> None:
        self.descriptions, self.counts = dict(descriptions), counts
        self.n_rows, self.n_patterns = counts.n_rows, len(counts.pattern_rows)

    @classmethod
    def of(cls, frame: pd.DataFrame, **wishes: Any) -> "Profile":
        """`wishes` are a fill's `target`, `subset`, `ignore` and `kinds`."""
        request = make_request(labels_of(frame), **wishes)
        readings = {label: read(series) for label, series in frame.items()}
        counts = GapCounts.of_masks([reading.missing for reading in readings.values()], len(frame))
        return cls(describe(readings, len(frame), request), counts)

    @lazy
    def summary(self) -> pd.DataFrame:
        index = label_index(list(self.descriptions))
        table = pd.DataFrame(list(self.descriptions.values()), index, Description._fields)
        table.insert(1, "missing", self.counts.missing)
        table.insert(2, "share", self.counts.missing / max(self.n_rows, 1))
        return table

    @lazy
    def patterns(self) -> pd.DataFrame:
        labels = objects(list(self.descriptions))
        lacking, rows = self.counts.commonest(MOST_PATTERNS)
        missing = objects([tuple(labels[pattern]) for pattern in lacking])
        return pd.DataFrame({"missing": missing, "rows": rows, "share": rows / max(self.n_rows, 1)})

    def plot(self) -> "Figure":
        """Where the gaps lie among the rows, and their commonest patterns. Needs matplotlib."""
        return plots.plot_gaps(list(self.descriptions), self.counts)

    def __repr__(self) -> str:
        return render.as_text(views.of_profile(self.summary, self.counts))

    def _repr_html_(self) -> str:
        return render.as_html(views.of_profile(self.summary, self.counts))
