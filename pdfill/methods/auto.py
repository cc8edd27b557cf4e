"""A blend of learners, weighted column by column on cells hidden for the purpose."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..imputer import Imputer, parameters
from ..kernels.donors import Votes
from ..kernels.jit import Array
from ..kernels.vote import sort_by_group
from ..lazy import lazy
from ..table.arrays import Model, Table
from .dependence import dependence
from .learners.blend import Evidence, Weights, blend, weigh
from .learners.ensemble import NEIGHBOURS, Ensemble

HIDDEN_SHARE = 0.12
WANTED_CELLS = 300  # per column; small tables take more trials to come near it
MOST_TRIALS = 3
TRIAL_ROWS = 20_000
TRIAL_CELLS = 1_000_000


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


class Verdict(NamedTuple):
    weights: dict[int, Weights]
    errors: dict[int, float]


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
            evidence = self._gather_evidence(columns)
            weights = weigh(evidence, ["simple", *self.ensemble.joint, *NEIGHBOURS, "trees"])
            errors = {
                c: seen.relative_error(weights[c]) for c, seen in evidence.items() if seen.trials
            }
            measured = {column: error for column, error in errors.items() if error is not None}
            self.verdicts[columns] = Verdict(weights, measured)
        return self.verdicts[columns]

    def _gather_evidence(self, columns: tuple[int, ...]) -> dict[int, Evidence]:
        """Hide a different share of the columns' cells in each trial, and run every learner."""
        size = min(TRIAL_ROWS, max(2000, TRIAL_CELLS // len(self.table.values)))
        table, random = self.table.sample(size, self.seed), np.random.default_rng([self.seed, 1])
        trial_of = np.full(table.values.shape, -1, np.int8)
        for column in columns:
            observed = random.permutation(np.flatnonzero(~np.isnan(table.values[column])))
            if len(observed) > 2:
                trial_of[column, observed] = np.arange(len(observed)) // np.ceil(
                    HIDDEN_SHARE * len(observed)
                )
        evidence = {column: Evidence(int(table.levels[column])) for column in columns}
        typical_cells = HIDDEN_SHARE * np.median(table.n_observed[list(columns)]) + 1
        for trial in range(int(np.clip(round(WANTED_CELLS / typical_cells), 1, MOST_TRIALS))):
            hidden = trial_of == trial
            if not hidden.any():
                break
            shown = table.part(np.where(hidden, np.nan, table.values))
            ensemble = Ensemble(
                shown, self.exact, self.seed, self.ensemble.dependence, self.table.n_rows
            )
            tried = np.flatnonzero(hidden.any(1)).tolist()
            for column, lacking, estimates in ensemble.estimate(shown, tried, lambda *_: True):
                scored = hidden[column, lacking]
                evidence[column].truths.append(table.values[column, lacking[scored]])
                evidence[column].trials.append({k: v[scored] for k, v in estimates.items()})
        return evidence

    def _fill(self, rows: Table) -> Array:
        weights = self._verdict(new_rows=rows is not self.table).weights
        fills = np.empty(len(rows.gaps.row))
        order, bounds = sort_by_group(rows.gaps.column, rows.n_features)
        columns = np.flatnonzero(np.diff(bounds)).tolist()
        for column, _, estimates in self.ensemble.estimate(
            rows, columns, lambda c, name: name in weights[c]
        ):
            cells = order[bounds[column] : bounds[column + 1]]
            fills[cells] = blend(estimates, weights[column], rows.levels[column])
        return fills

    def fill_new(self, rows: Table) -> Votes:
        votes = Votes.blank(len(rows.gaps.row))
        if rows is self.table:
            votes.value[:] = self._fill(rows)
            return votes
        labelled = ~np.isnan(rows.values[rows.n_features :]).all(0)
        for model, chosen in ((self, labelled), (self.blind, ~labelled)):
            if (cells := chosen[rows.gaps.row]).any():
                part = model.table.like(rows.values[: len(model.table.values), chosen])
                votes.value[cells] = model._fill(part)
        return votes

    def _reported(self, *, new_rows: bool) -> Verdict:
        """What has been measured; nothing is measured for the report alone."""
        for model in (vars(self).get("blind"), self) if new_rows else (self,):
            if model and (verdict := model.verdicts.get(model._columns(new_rows=new_rows))):
                return verdict  # type: ignore[no-any-return]
        return Verdict({}, {})

    def held_out_errors(self, *, new_rows: bool) -> dict[int, float]:
        return self._reported(new_rows=new_rows).errors

    def details(self, labels: Sequence[Hashable]) -> dict[str, Any]:
        weights = self._reported(new_rows=True).weights or self._reported(new_rows=False).weights
        return {
            "weights": {
                labels[column]: {name: round(weight, 4) for name, weight in mix.items()}
                for column, mix in weights.items()
            }
        }
