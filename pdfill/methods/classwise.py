"""Donors by class: a row with a class draws on its classmates, and one without on every row."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Cells
from ..kernels.distance import Metric
from ..kernels.donors import Donors
from ..predictions import Predictions
from ..table import Table

# Asks some donors for the cells of some values, given each row's class if they are classmates.
Ask = Callable[[Donors, Array, Cells, Array | None], Predictions]


@dataclass(frozen=True)
class Classwise:
    """Finds donors in a row's own class, or in the whole table if the row has no class.

    Either set of donors is None if no row will need it.
    """

    classmates: Donors | None
    everyone: Donors | None

    def vote(self, values: Array, cells: Cells, classes: Array | None, ask: Ask) -> Predictions:
        in_a_class = has_class(cells, classes)
        if self.everyone and not in_a_class.any():
            return ask(self.everyone, values, cells, None)
        if self.classmates and in_a_class.all():
            return ask(self.classmates, values, cells, classes)
        predictions = Predictions.unanswered(cells.size)
        for chosen in (in_a_class, ~in_a_class):
            predictions.put(chosen, self.vote(values, cells.take(chosen), classes, ask))
        return predictions

    def suits(self, n_queries: int) -> bool:
        """Whether indexes built for so many queries would search just as these do."""
        return all(donors.suits(n_queries) for donors in (self.classmates, self.everyone) if donors)


def has_class(cells: Cells, classes: Array | None) -> Array:
    """For each cell, whether its row has a class."""
    return np.zeros(cells.size, bool) if classes is None else classes[cells.row] >= 0


def index_classwise(
    table: Table,
    values: Array,
    metric: Callable[[bool], Metric],
    *,
    exact: bool,
    cells: Cells | None = None,
) -> Classwise:
    """Index `values`, which are the table's, perhaps partly filled, for any rows to come.

    Given `cells` of the table, it indexes only as much as they need. `metric` takes whether
    distances are within a class.
    """

    def index(classes: Array | None) -> Donors:
        return Donors(
            values,
            values,
            table.n_levels,
            metric(classes is not None),
            exact=exact,
            groups=classes,
            n_groups=1 if classes is None else table.n_classes,
            n_queries=np.inf if cells is None else cells.size,
            aggregation=table.aggregation,
        )

    by_class, by_everyone = table.classes is not None, True
    if cells is not None:
        in_a_class = has_class(cells, table.classes)
        by_class, by_everyone = bool(in_a_class.any()), not in_a_class.all()
    return Classwise(
        index(table.classes) if by_class else None, index(None) if by_everyone else None
    )
