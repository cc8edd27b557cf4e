"""A hot deck by grey relational grade (Wang, Pan, Wu, Jin and Li)."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import check_choice, check_count, check_number
from ..imputer import Imputer, parameters
from ..kernels.distance import Metric
from ..kernels.donors import FEW_QUERIES, TREE_ABOVE, Cells, Donors, Votes
from ..kernels.jit import Array
from ..kernels.search import Rule
from ..kernels.vote import sort_by_group
from ..lazy import lazy
from ..table.arrays import Model, Table, with_fills
from .classwise import Classwise
from .importance import column_importance

LEAST_COMPLETE_SHARE = 0.1
BATCH_GROWTH = 1.25  # each batch of approximate search multiplies the candidates by this


@parameters
class GreyImputer(Imputer):
    """Copy each row's gaps from the complete row of its class with the highest grey grade.

    With one donor, every fill is a value that was really observed, and the spread is kept.

    Parameters
    ----------
    n_neighbors : int, default 1
        Donors per row. More lower the error, and narrow the spread.
    resolution : float, default 0.5
        The grade's distinguishing coefficient, above 0 and up to 1.
    importance : {"range", "dependency", "mutual_info"}, default "range"
        The measure of a column's importance. Rows that lack important columns go first.

    Examples
    --------
    >>> df = pd.DataFrame({"cm": [150.5, 152.5, 190.5], "kg": [50.5, None, 90.5]})
    >>> df.fill.grey()["kg"].tolist()
    [50.5, 50.5, 90.5]
    """

    n_neighbors: int = 1
    resolution: float = 0.5
    importance: str = "range"

    method = "grey"
    uses_classes = True

    def check_parameters(self) -> None:
        super().check_parameters()
        check_count("n_neighbors", self.n_neighbors)
        check_number("resolution", self.resolution, 0, 1, above_low=True)
        check_choice("importance", self.importance, ("range", "dependency", "mutual_info"))

    def make_model(self, table: Table, exact: bool, seed: int) -> Model:
        rule = Rule(self.n_neighbors)
        return Grey(table.without_labels(), exact, rule, self.resolution, self.importance)


@dataclass
class Grey(Model):
    rule: Rule
    resolution: float
    measure: str

    def metric(self, by_class: bool = False) -> Metric:
        return self.table.metric(resolution=self.resolution)

    @lazy
    def n_gaps(self) -> Array:
        return np.bincount(self.table.gaps.row, minlength=self.table.n_rows)

    @lazy
    def importance(self) -> Array:
        return column_importance(self.table, self.n_gaps == 0, self.measure)

    def details(self, labels: Sequence[Hashable]) -> dict[str, Any]:
        return {"importance": dict(zip(labels, self.importance.tolist(), strict=False))}

    @lazy
    def votes(self) -> Votes:
        """Labelled rows are filled within their classes, then the rest from the whole table."""
        table, cells = self.table, self.table.gaps
        values, votes = table.values.copy(), Votes.blank(len(cells.row))
        rows = np.flatnonzero(self.n_gaps)
        weight = np.bincount(cells.row, self.importance[cells.column], table.n_rows)[rows]
        queue = rows[np.lexsort((self.n_gaps[rows], -weight.round(9)))]
        unlabelled = queue
        if table.classes is not None:
            labelled = table.classes[queue] >= 0
            self._fill(values, votes, queue[labelled], table.classes, table.n_classes)
            unlabelled = queue[~labelled]
        self._fill(values, votes, unlabelled, np.zeros(table.n_rows, np.int32), 1)
        return votes

    def _fill(
        self, values: Array, votes: Votes, queue: Array, groups: Array, n_groups: int
    ) -> None:
        if not len(queue):
            return
        cells = self.table.gaps

        def index(rows: Array, n_queries: int) -> Donors:
            return Donors(
                values,
                values,
                self.table.levels,
                self.metric(),
                exact=self.exact,
                rows=rows,
                groups=groups,
                n_groups=n_groups,
                n_queries=n_queries,
            )

        def cells_of(rows: Array) -> Array:
            chosen = np.zeros(len(groups), bool)
            chosen[rows] = True
            return np.flatnonzero(chosen[cells.row])

        def fill_together(rows: Array, candidates: Array) -> None:
            chosen = cells_of(rows)
            found = self._ask(index(candidates, len(rows)), values, cells.where(chosen), groups)
            votes.put(chosen, found)
            values[cells.column[chosen], cells.row[chosen]] = found.value

        complete = np.flatnonzero(~np.isnan(values).any(0) & (groups >= 0))
        n_complete = np.bincount(groups[complete], minlength=n_groups)
        sizes = np.bincount(groups + 1, minlength=n_groups + 1)[1:]
        scarce = np.append(n_complete < LEAST_COMPLETE_SHARE * sizes, False)
        if scarce[groups[queue]].any():
            fill_together(queue[scarce[groups[queue]]], np.flatnonzero(scarce[groups]))
            queue, complete = queue[~scarce[groups[queue]]], complete[~scarce[groups[complete]]]
        if not len(queue):
            return
        if self.exact or len(queue) <= FEW_QUERIES or sizes.max() <= TREE_ABOVE:
            chosen, donors = cells_of(queue), index(np.concatenate((complete, queue)), 0)
            votes.put(chosen, donors.vote_in_turn(cells.where(chosen), self.rule, groups))
            return
        order, bounds = sort_by_group(groups[queue], n_groups)
        queue = queue[order]
        rank = np.arange(len(queue)) - bounds[groups[queue]]
        batches = np.floor(np.log1p(rank / n_complete[groups[queue]]) / np.log(BATCH_GROWTH))
        for batch in range(int(batches.max()) + 1):
            candidates = np.concatenate((complete, queue[batches < batch]))
            fill_together(queue[batches == batch], candidates)

    def _ask(self, donors: Donors, values: Array, cells: Cells, groups: Array | None) -> Votes:
        return donors.vote(values, cells, self.rule, groups=groups)

    def fill_fitted(self) -> Votes:
        return self.votes

    @lazy
    def candidates(self) -> Classwise:
        filled = with_fills(self.table.values, self.table.gaps, self.votes.value)
        return Classwise(self.table, filled, self.metric, self.exact)

    def fill_new(self, rows: Table) -> Votes:
        return self.candidates.vote(rows.values, rows.gaps, rows.classes, self._ask)
