"""Answers a batch of queries: a search for each row, and a vote for each of its gaps."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..predictions import Predictions
from .distance import MAX_DIFFERENCE, WIDTH, Metric, Query, difference, load_query, to_unit
from .index import Index
from .jit import inlined, kernel
from .search import Demand, DonorPolicy, Workspace, collect, search
from .vote import vote


class QueryBatch(NamedTuple):
    """Queries, each a row of `features` with the gaps `columns[bounds[i]:bounds[i + 1]]`."""

    features: Array
    rows: Array
    groups: Array
    profiles: Array
    stops: Array  # a query sees its group's positions before this one
    bounds: Array
    columns: Array
    radius: float


class Results(NamedTuple):
    """Each gap's vote. `nearest` and `distances` list its donors, as far as they have room."""

    value: Array
    n_donors: Array
    donor: Array
    nearest: Array
    distances: Array

    def predictions(self) -> Predictions:
        return Predictions(self.value, self.n_donors, self.donor)


@inlined
def _grey_offset(query: Query, size: int, metric: Metric, ranges: Array) -> float:
    """`resolution` times the greatest difference between the query and any donor's `ranges`."""
    largest = 0.0
    for i in range(size):
        column = query.columns[i]
        for end in range(2):
            if not np.isnan(ranges[end, column]):
                delta = difference(metric, column, query.raw[i], ranges[end, column])
                largest = max(largest, delta)
    return metric.resolution * (min(largest, MAX_DIFFERENCE) if largest > 0 else 1.0)


@kernel
def answer(
    index: Index,
    metric: Metric,
    policy: DonorPolicy,
    space: Workspace,
    queries: QueryBatch,
    order: Array,
    aggregation: Array,
    tally: Array,
    ranges: Array,
    joining: bool,
    results: Results,
) -> None:
    """Search and vote for the queries in `order`.

    With `joining`, each query is the donor at position `stops[i]`, and is completed with its
    votes for the queries after it.
    """
    for i in order:
        row, group, stop = queries.rows[i], queries.groups[i], queries.stops[i]
        first = queries.bounds[i]
        gaps = queries.columns[first : queries.bounds[i + 1]]
        size = load_query(space.query, metric, queries.features, row, queries.profiles[i])
        grey_offset = 0.0
        if metric.resolution:
            grey_offset = _grey_offset(space.query, size, metric, ranges[group])
        demand = Demand(size, gaps, group, stop, queries.radius, grey_offset, 0.0)
        n_met = search(index, metric, policy, space, demand)
        for gap in range(len(gaps)):
            column, cell = np.int64(gaps[gap]), first + gap
            count = collect(index, policy, space, n_met, gap, column)
            donors, distances = space.found[:count], space.found_distances[:count]
            value, results.n_donors[cell], results.donor[cell] = vote(
                index.values[column], donors, distances, aggregation[column], policy.power, tally
            )
            results.value[cell] = value
            for rank in range(min(len(donors), results.nearest.shape[1])):
                results.nearest[cell, rank] = donors[rank]
                results.distances[cell, rank] = distances[rank]
            if joining and not np.isnan(value):
                index.features[column, row] = value
                index.points[stop // WIDTH, column, stop % WIDTH] = to_unit(metric, column, value)
                index.offers[stop // WIDTH, column, stop % WIDTH] = True
        if joining:
            for k in range(size):
                column, value = np.int64(space.query.columns[k]), space.query.raw[k]
                ranges[group, 0, column] = min(ranges[group, 0, column], value)
                ranges[group, 1, column] = max(ranges[group, 1, column], value)
