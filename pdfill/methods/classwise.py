"""Donors by class: a labelled row draws on its class, an unlabelled one on every row."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..kernels.distance import Metric
from ..kernels.donors import Cells, Donors, Votes
from ..kernels.jit import Array
from ..lazy import lazy
from ..table.arrays import Table

Ask = Callable[[Donors, Array, Cells, Array | None], Votes]


@dataclass
class Classwise:
    """`values` are the table's, perhaps partly filled. `metric` takes whether it is by class."""

    table: Table
    values: Array
    metric: Callable[[bool], Metric]
    exact: bool
    n_queries: float = np.inf

    def _index(self, classes: Array | None) -> Donors:
        return Donors(
            self.values,
            self.values,
            self.table.levels,
            self.metric(classes is not None),
            exact=self.exact,
            groups=classes,
            n_groups=1 if classes is None else self.table.n_classes,
            n_queries=self.n_queries,
        )

    @lazy
    def classmates(self) -> Donors:
        return self._index(self.table.classes)

    @lazy
    def everyone(self) -> Donors:
        return self._index(None)

    def vote(self, values: Array, cells: Cells, classes: Array | None, ask: Ask) -> Votes:
        if not len(cells.row):
            return Votes.blank(0)
        labelled = None if classes is None else classes[cells.row] >= 0
        if labelled is None or not labelled.any():
            return ask(self.everyone, values, cells, None)
        if labelled.all():
            return ask(self.classmates, values, cells, classes)
        votes = Votes.blank(len(labelled))
        votes.put(labelled, ask(self.classmates, values, cells.where(labelled), classes))
        votes.put(~labelled, ask(self.everyone, values, cells.where(~labelled), None))
        return votes
