"""What a method gives the engine: a model that has learned a table, and predicts gaps."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any

import numpy as np

from .predictions import Predictions
from .table import Rows, Table


class Mode(Enum):
    """Which rows are being filled."""

    IN_SAMPLE = auto()  # the very rows that were fitted
    NEW_ROWS = auto()  # other rows, whose target is not read
    NEW_ROWS_WITH_TARGET = auto()


@dataclass(frozen=True)
class FitContext:
    """How to fit, and for what. A model need learn nothing for rows that it will not be given."""

    exact: bool  # whether donors are found by exact search
    seed: int
    in_sample: bool  # whether the fitted rows will be filled
    new_rows: bool  # whether other rows may be


@dataclass(frozen=True)
class Report:
    """A model's part of the audit."""

    details: dict[str, Any] = field(default_factory=dict)  # what it learned, in plain types


class Model(ABC):
    """One method, fitted to one table. It learns when it is made, and never changes after."""

    @abstractmethod
    def predict(self, rows: Rows, mode: Mode) -> Predictions:
        """A prediction for each of `rows.gaps`. A new row's may not depend on another new row."""

    def report(self, labels: Sequence[Hashable], mode: Mode) -> Report:
        """What the audit says of the model, given the labels of the table's columns."""
        return Report()

    def count_iterations(self) -> int:
        """scikit-learn's `n_iter_`, for a method that has a `max_iter`."""
        return 0


class Abstaining(Model):
    """The model of a table that has no features."""

    def predict(self, rows: Rows, mode: Mode) -> Predictions:
        return Predictions.unanswered(rows.gaps.size)


class SkippingBlankRows(Model):
    """Keeps blank rows from a model that goes by a row's own values, and abstains on them."""

    def __init__(
        self, fit: Callable[[Table, FitContext], Model], table: Table, context: FitContext
    ) -> None:
        self.fitted_positions = np.flatnonzero(~table.blank) if table.blank.any() else None
        table = table.without_blank_rows()
        if not table.gaps.size:
            context = replace(context, in_sample=False)
        self.model = fit(table, context)

    def predict(self, rows: Rows, mode: Mode) -> Predictions:
        if rows.blank.any():
            predictions = self._predict_around_blank_rows(rows, mode)
        elif rows.gaps.size:
            predictions = self.model.predict(rows, mode)
        else:
            predictions = Predictions.unanswered(0)
        if self.fitted_positions is None:
            return predictions
        donor = np.where(predictions.donor < 0, -1, self.fitted_positions[predictions.donor])
        return replace(predictions, donor=donor.astype(np.int32))

    def _predict_around_blank_rows(self, rows: Rows, mode: Mode) -> Predictions:
        predictions = Predictions.unanswered(rows.gaps.size)
        others = rows.select(~rows.blank)
        if others.gaps.size:
            found = self.model.predict(others, mode)
            predictions.put(~rows.blank[rows.gaps.row], found.in_rows(~rows.blank))
        return predictions

    def report(self, labels: Sequence[Hashable], mode: Mode) -> Report:
        return self.model.report(labels, mode)

    def count_iterations(self) -> int:
        return self.model.count_iterations()
