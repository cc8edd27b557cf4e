"""Column by column, in an order set by distance correlation (Tang Han)."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..errors import check_count, check_number
from ..imputer import Imputer, parameters
from ..kernels.distance import Metric
from ..kernels.donors import Cells, Donors, Votes
from ..kernels.jit import Array
from ..kernels.references import distinct_keys, presence_bits, trim_to_shared
from ..kernels.search import Rule
from ..kernels.vote import sort_by_group
from ..lazy import lazy
from ..table.arrays import Model, Table
from .dependence import dependence

THRESHOLD_STEP = 0.1
SAMPLED_WORDS = 32  # of 64 donors each: how many approximate search asks for a query's columns


@parameters
class DcorOrderImputer(Imputer):
    """Fill one column at a time from the rows nearest on the columns that it depends on.

    `target` may be a list of labels, and numeric ones stay numeric.

    Parameters
    ----------
    n_neighbors : int, default 10
        Donors per gap. Every donor tied with the last is included.
    threshold : float, default 0.6
        The least distance correlation of a column that is used to find donors. It is lowered
        by 0.1 for a gap that has no such column. 0 uses every column.

    Examples
    --------
    >>> df = pd.DataFrame({"cm": [150.5, 152.5, 190.5], "kg": [50.5, None, 90.5]})
    >>> df.fill.dcor_order(n_neighbors=1)["kg"].tolist()
    [50.5, 50.5, 90.5]
    """

    n_neighbors: int = 10
    threshold: float = 0.6

    method = "dcor_order"

    def check_parameters(self) -> None:
        super().check_parameters()
        check_count("n_neighbors", self.n_neighbors)
        check_number("threshold", self.threshold, 0, 1)

    def make_model(self, table: Table, exact: bool, seed: int) -> Model:
        return DcorOrder(table, exact, seed, Rule(self.n_neighbors, ties=True), self.threshold)


@dataclass
class DcorOrder(Model):
    seed: int
    rule: Rule
    threshold: float
    indexes: dict[tuple[int, int], tuple[Donors, Array]] = field(default_factory=dict)

    @lazy
    def correlations(self) -> Array:
        return dependence(self.table, self.seed).round(10)  # so that equal ones tie

    @lazy
    def order(self) -> list[int]:
        """The features: complete ones, then each time the one most tied to those before it."""
        table, correlations = self.table, self.correlations
        features = np.arange(len(table.values)) < table.n_features
        waiting = features & (table.n_observed < table.n_rows)
        order = np.flatnonzero(features & ~waiting).tolist()
        anchors = ~features if table.n_labels else ~waiting
        while waiting.any():
            ties = correlations[anchors if anchors.any() else features].sum(0).round(9)
            order.append(int(np.where(waiting, ties, -1).argmax()))
            waiting[order[-1]], anchors[order[-1]] = False, True
        return order

    def details(self, labels: Sequence[Hashable]) -> dict[str, Any]:
        incomplete = self.table.n_observed < self.table.n_rows
        return {"order": [labels[column] for column in self.order if incomplete[column]]}

    def _tiers(self, column: int) -> list[Array]:
        """The other columns, strongest first, by how far the threshold must fall to admit them."""
        strength = self.correlations[column]
        others = np.argsort(-strength, kind="stable")
        others = others[(others != column) & self.table.varies[others]]
        falls = np.ceil((self.threshold - strength[others]) / THRESHOLD_STEP - 1e-9).clip(0)
        return np.split(others, np.flatnonzero(np.diff(falls)) + 1) if len(others) else []

    def _index(
        self, known: Array, column: int, references: Array, n_queries: float
    ) -> tuple[Donors, Array]:
        """The rows that observed a column, on its references, and their presence bits."""
        table = self.table
        rows = np.flatnonzero(~np.isnan(table.values[column]))
        if not self.exact:  # a large tie is met only in part, and that part must be a fair sample
            rows = rows[np.arange(len(rows)) * _coprime_step(len(rows)) % len(rows)]
        features = known[references]
        low, scale, nominal = (part[references] for part in (table.low, table.scale, table.nominal))
        metric = Metric(low, scale, nominal, np.ones((1, len(references))), missing=np.inf)
        voted = slice(column, column + 1)
        donors = Donors(
            features,
            table.values[voted],
            table.levels[voted],
            metric,
            exact=self.exact,
            rows=rows,
            n_queries=n_queries,
        )
        asked = rows if self.exact else rows[: 64 * SAMPLED_WORDS]
        return donors, presence_bits(features, asked)

    def _ask(self, donors: Donors, bits: Array, queries: Array) -> Votes:
        """Each query's vote, on as many of its strongest references as a donor has."""
        votes, open_ = Votes.blank(queries.shape[1]), np.arange(queries.shape[1], dtype=np.int32)
        trim_to_shared(queries, bits)
        while len(open_ := open_[~np.isnan(queries[:, open_]).all(0)]):
            found = donors.vote(queries, Cells(open_, np.zeros_like(open_)), self.rule)
            votes.put(open_, found)
            # Approximate search can miss the few donors that have every reference.
            open_ = open_[np.isnan(found.value)]
            weakest = len(queries) - 1 - np.isnan(queries[::-1, open_]).argmin(0)
            queries[weakest, open_] = np.nan
        return votes

    def fill_new(self, rows: Table) -> Votes:
        own, cells = rows is self.table, rows.gaps
        known, votes = rows.values.copy(), Votes.blank(len(cells.row))
        by_column, bounds = sort_by_group(cells.column, rows.n_features)
        for column in self.order:
            waiting = by_column[bounds[column] : bounds[column + 1]]
            for tier, references in enumerate(self._tiers(column) if len(waiting) else ()):
                queries = known[references[:, None], cells.row[waiting]]
                usable = ~np.isnan(queries).all(0)
                if not usable.any():
                    continue
                keys, key_of = distinct_keys(queries[:, usable])
                if own:
                    donors, bits = self._index(known, column, references, keys.shape[1])
                else:
                    if (column, tier) not in self.indexes:
                        index = self._index(self.table.values, column, references, np.inf)
                        self.indexes[column, tier] = index
                    donors, bits = self.indexes[column, tier]
                votes.put(waiting[usable], self._ask(donors, bits, keys).where(key_of))
                if not len(waiting := waiting[~usable]):
                    break
            filled = by_column[bounds[column] : bounds[column + 1]]
            known[column, cells.row[filled]] = votes.value[filled]
        return votes


def _coprime_step(size: int) -> int:
    """A stride that visits every one of `size` places, scattered."""
    step = int(size * 0.618) + 1
    while np.gcd(step, size) != 1:
        step += 1
    return step
