"""The gaps that a frame has now."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..arrays import objects
from ..columns.reading import read_frame
from ..columns.roles import labels_of, make_roles
from ..columns.survey import MAX_COLUMNS
from ..errors import FillError
from ..rule_facts import RuleFacts
from . import plots, render, views
from .cells import label_index
from .mechanism import Mechanism
from .notes import Description, describe
from .patterns import GapPatterns
from .rule_table import rule_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_PATTERNS = 1000


class Profile:
    """A frame's gaps, and what a fill would make of its columns. Get it with ``df.fill.profile()``.

    Parameters
    ----------
    descriptions : mapping
        The kind and the notes of each column, by label.
    counts : GapPatterns
        Where the gaps lie.
    rules : list, optional
        The facts of each rule.
    mechanism : Mechanism, optional
        The values that `mcar` and `drivers` need. They are never pickled.

    Attributes
    ----------
    summary : DataFrame
        By column: ``kind``, ``missing``, ``share`` and ``notes``.
    patterns : DataFrame
        The 1,000 commonest sets of columns that are ``missing`` together, with their ``rows``
        and ``share``. Complete rows have the empty set.
    rules : DataFrame
        One row per rule that a fill would keep: ``kind``, ``columns``, ``support`` (the rows that
        could have broken it), ``exceptions`` and ``text``.
    mcar : Series
        Little's test that values are missing completely at random: ``statistic``, ``df`` and
        ``p_value``. It is computed on first use.
    drivers : DataFrame
        For each column with gaps: the cross-validated ``auc`` with which the other columns' values
        predict them, and the ``drivers`` that do most. It is computed on first use.
    n_rows : int
        The number of rows.
    n_patterns : int
        The number of distinct sets of columns that rows lack.

    Examples
    --------
    >>> profile = pd.DataFrame({"kg": [60.5, None], "cm": [1.5, 2]}).fill.profile()
    >>> profile.summary["share"].to_dict()
    {'kg': 0.5, 'cm': 0.0}
    """

    def __init__(
        self,
        descriptions: Mapping[Hashable, Description],
        counts: GapPatterns,
        rules: Sequence[RuleFacts] = (),
        mechanism: Mechanism | None = None,
    ) -> None:
        self.descriptions, self.counts = dict(descriptions), counts
        self.rules = rule_table([r._asdict() | {"text": r.text + r.example} for r in rules])
        self._mechanism = mechanism
        self.n_rows, self.n_patterns = counts.n_rows, len(counts.pattern_rows)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row per column, with its kind, its gaps and the notes on it."""
        index = label_index(list(self.descriptions))
        table = pd.DataFrame(list(self.descriptions.values()), index, Description._fields)
        table.insert(1, "missing", self.counts.missing)
        table.insert(2, "share", self.counts.missing / max(self.n_rows, 1))
        return table

    @cached_property
    def patterns(self) -> pd.DataFrame:
        """A row per set of columns that are missing together, commonest first."""
        labels = objects(list(self.descriptions))
        lacking, rows = self.counts.commonest(MAX_PATTERNS)
        missing = objects([tuple(labels[pattern]) for pattern in lacking])
        return pd.DataFrame({"missing": missing, "rows": rows, "share": rows / max(self.n_rows, 1)})

    @cached_property
    def mcar(self) -> pd.Series:
        """Little's test that values are missing completely at random."""
        return self._values("mcar").mcar()

    @cached_property
    def drivers(self) -> pd.DataFrame:
        """A row per column with gaps, with what predicts them."""
        return self._values("drivers").drivers()

    def _values(self, name: str) -> Mechanism:
        if self._mechanism is None:
            raise FillError(
                f"{name} needs the frame's values. A profile lacks them once it is pickled, and "
                f"if it has over {MAX_COLUMNS:,} columns. Profile the columns that you need again."
            )
        return self._mechanism

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_mechanism": None}

    def plot(self) -> "Figure":
        """Draw where the gaps lie among the rows, and their commonest patterns. Needs matplotlib.

        Returns
        -------
        matplotlib.figure.Figure
        """
        return plots.plot_gaps(list(self.descriptions), self.counts)

    def __repr__(self) -> str:
        return render.as_text(views.of_profile(self.summary, self.counts, self.rules))

    def _repr_html_(self) -> str:
        return render.as_html(views.of_profile(self.summary, self.counts, self.rules))


def profile_frame(frame: pd.DataFrame, **parameters: Any) -> Profile:
    """Describe a frame's columns and gaps without filling any.

    `parameters` are a fill's `target`, `subset`, `ignore` and `kinds`.
    """
    roles, frame_data = make_roles(labels_of(frame), **parameters), read_frame(frame)
    descriptions, rules, mechanism = describe(frame_data, frame.index, roles)
    return Profile(descriptions, GapPatterns.of(frame_data, len(frame)), rules, mechanism)
