"""Decides which of a column's gaps stay: because the user said so, or as they mean "has none"."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..reasons import Reason, SkipReason
from .kinds import SMALL_FRAME, Column
from .population import Population
from .roles import ColumnRoles

MAX_GAP_SHARE = 0.5

# One value of another column explains the gaps if it holds in nearly all of them, and hardly
# anywhere else.
MIN_GAPS = 20
MIN_SHARE_OF_GAPS = 0.95
MAX_SHARE_OF_OBSERVED = 0.01
MIN_KNOWN_SHARE = 0.5  # of the rows, that must have the other column

# A glance at a few rows rules out most columns before any is read in full.
GLANCE_ROWS = 21
MAX_GLANCED_MATCHES = 5  # among the observed rows


class Explanation(NamedTuple):
    """A column's gaps go with this encoded value of another column of the table."""

    column: int
    value: float

    def covers(self, values: Array, rows: Array) -> Array:
        """Which of `rows` have that value, or may have it since the other column is missing."""
        other = values[self.column, rows]
        return np.asarray((other == self.value) | np.isnan(other))


class Skip(NamedTuple):
    """A column keeps its gaps: all of them, or those that `explanation` covers."""

    reason: Reason
    explanation: Explanation | None = None


def find_skip(
    column: Column,
    missing: Array,
    roles: ColumnRoles,
    population: Population,
    values: Array,
    labels: list[Hashable],
) -> Skip | None:
    """Why a column keeps gaps, if it does. `values` and `labels` are those of the whole table."""
    if cause := _asked_for(column.label, roles) or column.ignored_as:
        return Skip(Reason(cause))
    must_be_filled = roles.subset is not None or column.label in roles.constraints
    n_missing = population.n_missing[column.label]
    if must_be_filled or not n_missing or population.n_rows <= SMALL_FRAME:
        return None
    if n_missing / population.n_rows > MAX_GAP_SHARE:
        return Skip(Reason(SkipReason.MOSTLY_EMPTY))
    if n_missing < MIN_GAPS:
        return None
    gap_rows = population.representative(missing)
    observed_rows = population.representative(~missing)
    if explanation := _explain(values, gap_rows, observed_rows):
        return Skip(Reason(SkipReason.EXPLAINED, (labels[explanation.column],)), explanation)
    return None


def _asked_for(label: Hashable, roles: ColumnRoles) -> SkipReason | None:
    """The parameter by which the user keeps a column's gaps, if any."""
    if label in roles.ignore:
        return SkipReason.IGNORE
    if roles.subset is not None and label in roles.subset:
        return None
    if label in roles.targets:
        return SkipReason.TARGET
    if roles.subset is not None:
        return SkipReason.SUBSET
    if label in roles.constraints and roles.constraints[label].nullable:
        return SkipReason.NULLABLE
    return None


def _explain(values: Array, gap_rows: Array, observed_rows: Array) -> Explanation | None:
    """The value of another column that explains the most gaps, if any explains enough."""
    tolerance = 1e-9  # so that a share that is met exactly counts as met
    best, most_explained = None, MIN_SHARE_OF_GAPS * MIN_GAPS - tolerance
    for candidate in _candidates(values, gap_rows, observed_rows):
        other = values[candidate.column]
        # Rows where the other column is itself missing speak neither for it nor against it.
        holds, known = other == candidate.value, ~np.isnan(other)
        n_explained = int(np.count_nonzero(holds[gap_rows]))
        if (
            n_explained > most_explained
            and n_explained >= MIN_SHARE_OF_GAPS * known[gap_rows].sum() - tolerance
            and n_explained >= MIN_KNOWN_SHARE * len(gap_rows)
            and holds[observed_rows].sum() <= MAX_SHARE_OF_OBSERVED * known[observed_rows].sum()
            and known[observed_rows].mean() >= MIN_KNOWN_SHARE
        ):
            best, most_explained = candidate, n_explained
    return best


def _candidates(values: Array, gap_rows: Array, observed_rows: Array) -> list[Explanation]:
    """The values that, at a glance, hold in most of the gaps and in few of the observed rows."""

    def glance(rows: Array) -> Array:
        return values[:, rows[np.arange(GLANCE_ROWS) * len(rows) // GLANCE_ROWS]]

    in_gaps = np.sort(glance(gap_rows), axis=1)
    n_known = np.count_nonzero(~np.isnan(in_gaps), axis=1, keepdims=True)
    median = np.take_along_axis(in_gaps, n_known // 2, axis=1)  # a majority value is the median
    likely = (in_gaps == median).sum(axis=1) > n_known[:, 0] / 2
    likely &= (glance(observed_rows) == median).sum(axis=1) <= MAX_GLANCED_MATCHES
    return [Explanation(int(column), float(median[column, 0])) for column in np.flatnonzero(likely)]
