"""A blend of learners, weighted column by column on cells hidden for the purpose."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..imputer import Imputer, parameters
from ..kernels.donors import Votes
from ..kernels.jit import Array
from ..kernels.vote import sort_by_group
from ..lazy import lazy
from ..table.arrays import Model, Occasion, Report, Table
from .dependence import dependence
from .learners.blend import Verdict, blend, judge
from .learners.ensemble import Ensemble
from .learners.trials import gather_evidence


@parameters
class AutoImputer(Imputer):
    """Blend Gaussian mixtures, neighbours and trees, with weights measured for each column.

    This is the most accurate method. It hides some observed cells, sees how well each learner
    fills them, and blends to match. The audit gives each column's ``error`` on those cells,
    where the mean or mode scores 1, and ``details["weights"]``. `target` may be a list of
    labels, and is used like any other column.

    Examples
    --------
    >>> df = pd.DataFrame({"x": np.linspace(0, 5, 51), "y": np.linspace(0, 10, 51)})
    >>> df.loc[25, "y"] = None
    >>> round(float(df.fill.auto().loc[25, "y"]))
    5
    """

    method = "auto"

    def make_model(self, table: Table, exact: bool, seed: int) -> Model:
        return Auto(table, exact, seed)


@dataclass
class Auto(Model):
    seed: int
    verdicts: dict[tuple[int, ...], Verdict] = field(default_factory=dict)

    @lazy
    def ensemble(self) -> Ensemble:
        table = self.table
        return Ensemble(table, self.exact, self.seed, dependence(table, self.seed), table.n_rows)

    @lazy
    def blind(self) -> "Auto":
        """For new rows without labels: learners and weights that never leaned on one."""
        return (
            Auto(self.table.without_labels(), self.exact, self.seed)
            if self.table.n_labels
            else self
        )

    def _columns(self, *, new_rows: bool) -> tuple[int, ...]:
        incomplete = self.table.n_observed[: self.table.n_features] < self.table.n_rows
        return tuple(np.flatnonzero(incomplete | new_rows).tolist())

    def _verdict(self, *, new_rows: bool) -> Verdict:
        columns = self._columns(new_rows=new_rows)
        if columns not in self.verdicts:
            evidence = gather_evidence(self.ensemble, columns)
            self.verdicts[columns] = judge(evidence, self.ensemble.names)
        return self.verdicts[columns]

    def _fill(self, rows: Table) -> Array:
        weights = self._verdict(new_rows=rows is not self.table).weights
        fills = np.empty(len(rows.gaps.row))
        order, bounds = sort_by_group(rows.gaps.column, rows.n_features)
        needed = {column: weights[column] for column in np.flatnonzero(np.diff(bounds)).tolist()}
        for column, _, estimates in self.ensemble.estimate(rows, needed):
            cells = order[bounds[column] : bounds[column + 1]]
            fills[cells] = blend(estimates, weights[column], rows.levels[column])
        return fills

    def fill_fitted(self) -> Votes:
        votes = Votes.blank(len(self.table.gaps.row))
        votes.value[:] = self._fill(self.table)
        del vars(self)["ensemble"]  # it is larger than the table, and seldom needed again
        return votes

    def fill_new(self, rows: Table) -> Votes:
        votes = Votes.blank(len(rows.gaps.row))
        labelled = np.count_nonzero(~np.isnan(rows.values[rows.n_features :]), axis=0) > 0
        for model, chosen in ((self, labelled), (self.blind, ~labelled)):
            if (cells := chosen[rows.gaps.row]).any():
                part = model.table.like(rows.values[: len(model.table.values)].compress(chosen, 1))
                votes.value[cells] = model._fill(part)
        return votes

    def report(self, labels: Sequence[Hashable], occasion: Occasion) -> Report:
        model = self.blind if occasion is Occasion.NEW else self
        columns = model._columns(new_rows=occasion is not Occasion.FITTED)
        weights, errors = model.verdicts.get(columns, Verdict({}, {}))  # none if nothing was filled
        named = {
            labels[column]: {name: round(weight, 4) for name, weight in mix.items()}
            for column, mix in weights.items()
        }
        return Report({"weights": named}, errors)
