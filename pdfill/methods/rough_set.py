"""RSHISMIA (Peng and others, 2021) and the ROUSTIDA algorithm that it improves on."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..errors import check_choice, check_count, check_number
from ..imputer import Imputer, parameters
from ..kernels.distance import Metric
from ..kernels.donors import Cells, Donors, Votes
from ..kernels.groups import group_deviations
from ..kernels.jit import Array
from ..kernels.references import distinct_keys
from ..kernels.search import ANY_GAP, Rule
from ..kernels.vote import UNANIMOUS
from ..lazy import lazy
from ..table.arrays import Model, Table
from .classwise import Ask, Classwise


@parameters
class RoughSetImputer(Imputer):
    """Fill each row from the nearest rows of its class, by a hybrid rough-set distance.

    Parameters
    ----------
    algorithm : {"rshismia", "roustida"}, default "rshismia"
        "roustida" fills a gap only if all rows that cannot be told from its row agree on it.
        It abstains often, and those gaps go to `fallback`.
    n_neighbors : int, default 15
        Donors per row.
    missing_distance : float, default 0.35
        A column's difference where either value is missing.
    max_iter : int, optional
        The most passes. By default they repeat until one fills nothing.

    Examples
    --------
    >>> df = pd.DataFrame({"kg": [4.5, None, 30.5, 31.5], "pet": ["cat", "cat", "dog", "dog"]})
    >>> df.fill.rough_set(target="pet")["kg"].tolist()
    [4.5, 4.5, 30.5, 31.5]
    """

    algorithm: str = "rshismia"
    n_neighbors: int = 15
    missing_distance: float = 0.35
    max_iter: int | None = None

    method = "rough_set"
    uses_classes = True

    def check_parameters(self) -> None:
        super().check_parameters()
        check_choice("algorithm", self.algorithm, ("rshismia", "roustida"))
        check_count("n_neighbors", self.n_neighbors)
        check_number("missing_distance", self.missing_distance, 0, 1e6)
        check_count("max_iter", self.max_iter, optional=True)

    def make_model(self, table: Table, exact: bool, seed: int) -> Model:
        table = table.without_labels()
        if self.algorithm == "roustida":
            return Roustida(table, exact, self.max_iter)
        return Rshismia(table, exact, self.max_iter, self.n_neighbors, self.missing_distance)

    @property
    def n_iter_(self) -> int:
        """The passes that the fitted table takes."""
        return int(self.fitted_.model.n_passes)  # type: ignore[attr-defined]


@dataclass
class RoughSet(Model):
    """Passes over the gaps, each reading what the ones before it filled."""

    max_iter: int | None

    def metric(self, by_class: bool) -> Metric:
        raise NotImplementedError

    def ask(self, donors: Donors, values: Array, cells: Cells, groups: Array | None) -> Votes:
        raise NotImplementedError

    def _donors(self, values: Array, n_queries: float = np.inf) -> Classwise:
        return Classwise(self.table, values, self.metric, self.exact, n_queries)

    @lazy
    def fitted_donors(self) -> Classwise:
        return self._donors(self.table.values)

    @lazy
    def n_passes(self) -> int:
        return self._passes(self.table, self._donors)[1]

    def fill_fitted(self) -> Votes:
        votes, vars(self)["n_passes"] = self._passes(self.table, self._donors)
        return votes

    def fill_new(self, rows: Table) -> Votes:
        return self._passes(rows.without_labels(), lambda values, n: self.fitted_donors)[0]

    def _passes(
        self, rows: Table, donors: Callable[[Array, float], Classwise]
    ) -> tuple[Votes, int]:
        values, cells, n_passes = rows.values, rows.gaps, 1
        votes = latest = donors(values, len(cells.row)).vote(values, cells, rows.classes, self.ask)
        asked = np.arange(len(cells.row))
        while n_passes != self.max_iter:
            open_ = np.isnan(latest.value)
            if open_.all() or not open_.any():
                break
            values = values.copy() if values is rows.values else values
            values[cells.column, cells.row] = votes.value
            asked, n_passes = asked[open_], n_passes + 1
            latest = donors(values, len(asked)).vote(
                values, cells.where(asked), rows.classes, self.ask
            )
            votes.put(asked, latest)
        return votes, n_passes


@dataclass
class Rshismia(RoughSet):
    n_neighbors: int
    missing_distance: float

    def metric(self, by_class: bool) -> Metric:
        table, deviation = self.table, self.table.deviation
        if by_class and table.classes is not None:
            within = group_deviations(table.values, table.low, table.classes, table.n_classes)
            deviation = np.where(within > 1e-12 * deviation, within, deviation)
        weights = np.where(table.levels > 0, 1.0, (4 * deviation * table.scale + 1e-5) ** -2)
        return table.metric(weights, missing=self.missing_distance**2)

    def ask(self, donors: Donors, values: Array, cells: Cells, groups: Array | None) -> Votes:
        rule = Rule(self.n_neighbors, ANY_GAP)
        return donors.vote(values, cells, rule, groups=groups, profiles=groups)


class Confirmed(Classwise):
    """Checks approximate answers against every donor, since one missed row can break unanimity."""

    @lazy
    def thorough(self) -> Classwise:
        return Classwise(self.table, self.values, self.metric, exact=True)

    def vote(self, values: Array, cells: Cells, classes: Array | None, ask: Ask) -> Votes:
        votes = super().vote(values, cells, classes, ask)
        answered = ~np.isnan(votes.value)
        if answered.any():
            rows, columns = cells.where(answered)
            labels = np.full(len(rows), -1) if classes is None else classes[rows]
            # Rows that agree are often copies, so each distinct question is asked once.
            keys, key_of = distinct_keys(np.vstack((values[:, rows], columns, labels)))
            columns, labels = keys[-2:].astype(np.int32)
            asked = Cells(np.arange(len(columns), dtype=np.int32), columns)
            votes.put(answered, self.thorough.vote(keys[:-2], asked, labels, ask).where(key_of))
        return votes


@dataclass
class Roustida(RoughSet):
    """Indiscernible rows are those at distance 0 when a missing value differs from nothing."""

    def _donors(self, values: Array, n_queries: float = np.inf) -> Classwise:
        kind = Classwise if self.exact else Confirmed
        return kind(self.table, values, self.metric, self.exact, n_queries)

    def metric(self, by_class: bool) -> Metric:
        return self.table.metric(missing=0.0)

    def ask(self, donors: Donors, values: Array, cells: Cells, groups: Array | None) -> Votes:
        way = np.full(len(values), UNANIMOUS)
        return donors.vote(values, cells, Rule(0), groups=groups, radius=0.0, way=way)
