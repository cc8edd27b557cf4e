"""The door to the search: index some rows, then ask for their votes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .distance import WIDTH, Metric
from .groups import group_ranges
from .index import build_index
from .jit import Array
from .search import Answers, Questions, Rule, answer, new_space
from .tree import order_by_similarity
from .vote import new_tally, ways
from .work import in_chunks

FEW_QUERIES = 256  # scanning every donor for this many costs about as much as building a tree
TREE_ABOVE = 32 * WIDTH
CACHE_BYTES = 2**21


class Cells(NamedTuple):
    """Positions in a table, sorted by row."""

    row: Array
    column: Array

    def where(self, chosen: Array) -> "Cells":
        return Cells(self.row[chosen], self.column[chosen])

    def row_bounds(self) -> Array:
        """Where each row's cells start, and where the last row's end."""
        edges = np.ones(len(self.row) + 1, bool)
        np.not_equal(self.row[1:], self.row[:-1], out=edges[1:-1])
        return np.flatnonzero(edges)


@dataclass
class Votes:
    """An answer per cell: NaN for none, and donor -1 where no single row is the nearest."""

    value: Array
    n_donors: Array
    donor: Array
    prefilled: Array | None = None

    @classmethod
    def blank(cls, size: int) -> "Votes":
        return cls(np.full(size, np.nan), np.zeros(size, np.int32), np.full(size, -1, np.int32))

    def put(self, chosen: Array | slice, other: "Votes") -> None:
        self.value[chosen], self.n_donors[chosen] = other.value, other.n_donors
        self.donor[chosen] = other.donor

    def where(self, chosen: Array) -> "Votes":
        prefilled = None if self.prefilled is None else self.prefilled[chosen]
        return Votes(self.value[chosen], self.n_donors[chosen], self.donor[chosen], prefilled)


class Donors:
    """Rows that can give `values`, found by `metric` on `features`; both are `[column, row]`.

    `rows` lists the donors (all by default). `groups` gives every row's group, or -1 for none;
    a query sees one group only. `n_queries` spares the tree when it would not repay its cost.
    """

    def __init__(
        self,
        features: Array,
        values: Array,
        levels: Array,
        metric: Metric,
        *,
        exact: bool,
        rows: Array | None = None,
        groups: Array | None = None,
        n_groups: int = 1,
        n_queries: float = np.inf,
        handicaps: Array | None = None,
    ) -> None:
        rows = np.arange(features.shape[1]) if rows is None else rows
        if groups is not None:
            rows = rows[groups[rows] >= 0]
        rows = rows.astype(np.int32)
        donor_groups = np.zeros(len(rows), np.int32) if groups is None else groups[rows]
        self.metric, self.levels, self.way = metric, levels, ways(levels)
        self.index = build_index(
            features,
            values,
            metric,
            rows,
            donor_groups,
            n_groups,
            exact=exact,
            tree_above=np.inf if exact or n_queries <= FEW_QUERIES else TREE_ABOVE,
            handicaps=handicaps,
        )
        self.ranges = np.empty((0, 2, 0))
        if metric.resolution:
            self.ranges = group_ranges(features, rows, donor_groups, n_groups)

    def vote(
        self,
        features: Array,
        cells: Cells,
        rule: Rule,
        *,
        groups: Array | None = None,
        profiles: Array | None = None,
        radius: float = np.inf,
        way: Array | None = None,
    ) -> Votes:
        """The vote for each of `cells`. `groups` and `profiles` are by row of `features`."""
        bounds = cells.row_bounds()
        rows = cells.row[bounds[:-1]]
        zeros = np.zeros(len(rows), np.int32)
        questions = self._questions(
            features,
            rows,
            zeros if groups is None else groups[rows],
            zeros if profiles is None else profiles[rows],
            bounds,
            cells.column,
            radius,
        )
        order = self._visiting_order(questions)
        return Votes(*self._answer(questions, rule, order, way=way)[:3])

    def neighbours(
        self, features: Array, cells: Cells, rule: Rule, profile: int
    ) -> tuple[Array, Array]:
        """Each cell's donors, nearest first, and their distances."""
        zeros, bounds = np.zeros(len(cells.row), np.int32), np.arange(len(cells.row) + 1)
        questions = self._questions(
            features, cells.row, zeros, zeros + profile, bounds, cells.column, np.inf
        )
        order = self._visiting_order(questions)
        answers = self._answer(questions, rule, order, keep=rule.n_donors)
        return answers.nearest, answers.distances

    def vote_in_turn(self, cells: Cells, rule: Rule, groups: Array) -> Votes:
        """Complete the donors that have `cells`, each from the donors listed before it.

        The votes are written into `features`, which must also be the `values`.
        """
        features, bounds = self.index.features, cells.row_bounds()
        rows = cells.row[bounds[:-1]]
        positions = np.full(features.shape[1] + 1, -1)  # padding lands in the last
        positions[self.index.rows] = np.arange(len(self.index.rows))
        givers = np.setdiff1d(np.flatnonzero(positions[:-1] >= 0), rows, assume_unique=True)
        self.ranges = group_ranges(features, givers, groups[givers], len(self.ranges))
        questions = self._questions(
            features,
            rows,
            groups[rows],
            np.zeros(len(rows), np.int32),
            bounds,
            cells.column,
            np.inf,
        )._replace(stops=positions[rows])
        return Votes(*self._answer(questions, rule, np.argsort(questions.stops), joining=True)[:3])

    def query_ns(self, rule: Rule) -> float:
        """Roughly what one query costs."""
        scanned = (self.index.stops - self.index.starts).max() + WIDTH
        if len(self.index.tree.slots):
            scanned = min(scanned, 2 * rule.probes * WIDTH)
        return 500 + scanned * (4 + len(self.metric.scale)) * 0.05

    def _questions(
        self,
        features: Array,
        rows: Array,
        groups: Array,
        profiles: Array,
        bounds: Array,
        columns: Array,
        radius: float,
    ) -> Questions:
        rows, groups, profiles, columns = (
            np.asarray(part, np.int32) for part in (rows, groups, profiles, columns)
        )
        stops = self.index.stops[groups]
        return Questions(features, rows, groups, profiles, stops, bounds, columns, float(radius))

    def _visiting_order(self, questions: Questions) -> Array:
        """Similar queries in a row, so that the blocks they visit stay in the cache."""
        size = len(questions.rows)
        if size <= TREE_ABOVE or self.index.points.nbytes < CACHE_BYTES:
            return np.arange(size)
        whole = np.array([[0, size, 0]])
        order = order_by_similarity(questions.features, self.metric, questions.rows, whole)
        return order[np.argsort(questions.groups[order], kind="stable")]

    def _answer(
        self,
        questions: Questions,
        rule: Rule,
        order: Array,
        *,
        way: Array | None = None,
        keep: int = 0,
        joining: bool = False,
    ) -> Answers:
        size = len(questions.columns)
        votes = Votes.blank(size)
        answers = Answers(
            votes.value,
            votes.n_donors,
            votes.donor,
            np.full((size, keep), -1, np.int32),
            np.full((size, keep), np.inf, np.float32),
        )
        index, metric, way = self.index, self.metric, self.way if way is None else way
        count = min(int(rule.n_donors), max(1, len(index.rows)))
        rule = rule._replace(n_donors=count, probes=max(rule.probes, 4 * count // WIDTH))

        def task(start: int, stop: int) -> None:
            space, tally = new_space(index, metric, rule), new_tally(self.levels)
            answer(
                index, metric, rule, space, questions, order[start:stop],
                way, tally, self.ranges, joining, answers,
            )  # fmt: skip

        cost = self.query_ns(rule) + count * (20 + count) * size / max(1, len(order))
        in_chunks("searching", task, len(order), cost, in_order=joining)
        return answers
