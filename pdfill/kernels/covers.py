"""Balls around rows that reach up to the nearest row of another class, and their votes."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Cells
from ..predictions import Predictions
from .distance import Metric, load_query
from .donors import Donors
from .index import Index
from .jit import INF, Integer, helper, kernel
from .search import BEFORE_RIVAL, Demand, DonorPolicy, Workspace, collect, new_workspace, search
from .vote import UNRANKED, new_tally, vote
from .work import in_chunks

LISTED = 33  # a centre and its 32 nearest classmates


class Balls(NamedTuple):
    """The ball that each row would have as a centre. It is the same in every covering."""

    members: Array  # [row, rank]
    sizes: Array
    radii: Array
    # Exact search does not cut a ball off at LISTED rows. It finds such a ball again when a
    # covering needs it, and keeps only its votes.
    large_positions: Array  # the row's place in the next two, or -1
    large_values: Array
    large_counts: Array


@helper
def _find_ball(
    index: Index,
    metric: Metric,
    policy: DonorPolicy,
    space: Workspace,
    centre: Integer,
    balls: Balls,
) -> int:
    """Put a centre's ball in `space.found` and its radius in `balls`; return its size."""
    size = load_query(space.query, metric, index.features, centre, 0)
    own_class, no_gaps = index.values[0, centre], space.nodes[:0]
    demand = Demand(size, no_gaps, np.int32(0), index.stops[0], np.inf, 0.0, own_class)
    n_met = search(index, metric, policy, space, demand)
    n_found = collect(index, policy, space, n_met, np.int64(0), np.int64(0))
    members, distances = space.found[:n_found], space.found_distances[:n_found]
    # The limit is the nearest rival's distance, unless the list filled up first.
    limit, count, farthest = space.limits[0], 0, 0.0
    cut_off = 0 < policy.n_donors == len(members) and distances[-1] == limit
    for i in range(len(members)):
        if distances[i] < limit or (cut_off and (limit > 0 or not index.exact)):
            members[count], farthest = members[i], max(farthest, distances[i])
            count += 1
    reach = farthest if limit == INF else (farthest + limit) / 2
    balls.radii[centre] = np.sqrt(reach) if count > 1 else 0.0
    if count == 0:  # a rival is the centre's twin
        space.found[0], count = centre, 1
    balls.sizes[centre] = LISTED if cut_off else count
    return count


@kernel
def _list_balls(
    index: Index,
    metric: Metric,
    policy: DonorPolicy,
    space: Workspace,
    centres: Array,
    balls: Balls,
) -> None:
    for centre in centres:
        for i in range(_find_ball(index, metric, policy, space, np.int64(centre), balls)):
            balls.members[centre, i] = space.found[i]


@kernel
def _cover(
    index: Index,
    metric: Metric,
    policy: DonorPolicy,
    space: Workspace,
    balls: Balls,
    values: Array,
    aggregation: Array,
    unranked: Array,
    tally: Array,
    candidates: Array,
    owners: Array,
) -> None:
    """Make each candidate that is not yet covered a centre, and give it its ball's free rows."""
    for centre in candidates:
        if owners[centre] >= 0:
            continue
        large = balls.large_positions[centre]
        members = balls.members[centre, : balls.sizes[centre]]
        if large >= 0:
            size = _find_ball(index, metric, policy, space, np.int64(centre), balls)
            members = space.found[:size]
        if large >= 0 and balls.large_counts[large, 0] < 0:  # its votes are not yet known
            for column in range(len(values)):
                balls.large_values[large, column], balls.large_counts[large, column], _ = vote(
                    values[column], members, unranked, aggregation[column], 0.0, tally
                )
        owners[centre] = centre
        for member in members:
            if owners[member] < 0:
                owners[member] = centre


def draw_coverings(
    donors: Donors, values: Array, n_levels: Array, aggregation: Array, n_coverings: int, seed: int
) -> tuple[Balls, Array]:
    """The balls, and `[covering, row]`: the centre that first took each row, or -1.

    `donors` index the rows to cover, and give their classes.
    """
    index, metric, n_rows = donors.index, donors.metric, values.shape[1]
    rows = index.rows[: index.stops[0]]
    balls = Balls(
        np.empty((n_rows, LISTED), np.int32),
        np.zeros(n_rows, np.int32),
        np.zeros(n_rows, np.float32),
        np.full(n_rows, -1, np.int32),
        np.empty((0, 0)),
        np.empty((0, 0), np.int32),
    )
    listed, whole = DonorPolicy(LISTED, BEFORE_RIVAL, probes=16), DonorPolicy(0, BEFORE_RIVAL)

    def list_balls(start: int, stop: int) -> None:
        _list_balls(
            index, metric, listed, new_workspace(index, metric, listed), rows[start:stop], balls
        )

    in_chunks("covering", list_balls, len(rows), donors.query_ns(listed))
    large = np.flatnonzero((balls.sizes == LISTED) & index.exact)
    balls.large_positions[large] = np.arange(len(large))
    shape = len(large), len(values)
    balls = balls._replace(large_values=np.empty(shape), large_counts=np.full(shape, -1, np.int32))

    def cover(candidates: Array, owned: Array, start: int, stop: int) -> None:
        space, tally = new_workspace(index, metric, whole), new_tally(n_levels)
        _cover(
            index, metric, whole, space, balls, values, aggregation, UNRANKED, tally,
            candidates[start:stop], owned,
        )  # fmt: skip

    owners = np.full((n_coverings, n_rows), -1, np.int32)
    random, in_row_order = np.random.default_rng(seed), np.sort(rows)
    cost = 30 + donors.query_ns(whole) * len(large) / len(rows)
    for owned in owners:
        task = partial(cover, random.permutation(in_row_order), owned)
        in_chunks("covering", task, len(rows), cost, in_order=True)
    return balls, owners


@kernel
def _vote_covers(
    balls: Balls,
    values: Array,
    aggregation: Array,
    owners: Array,
    cells: Cells,
    order: Array,
    unranked: Array,
    tally: Array,
    coverings: Array,
    results: Array,
    fills: Array,
    n_donors: Array,
) -> None:
    """Replace the pre-fills in `fills` by the vote over each covering's result."""
    for cell in order:
        row, column, most = cells.row[cell], cells.column[cell], 0
        for covering in range(len(owners)):
            centre, value, count = owners[covering, row], np.nan, 0
            if centre >= 0 and balls.large_positions[centre] >= 0:
                value = balls.large_values[balls.large_positions[centre], column]
                count = balls.large_counts[balls.large_positions[centre], column]
            elif centre >= 0:
                members = balls.members[centre, : balls.sizes[centre]]
                value, count, _ = vote(
                    values[column], members, unranked, aggregation[column], 0.0, tally
                )
            results[covering] = value if count else fills[cell]
            most = max(most, count)
        fills[cell], _, _ = vote(results, coverings, unranked, aggregation[column], 0.0, tally)
        n_donors[cell] = most


def vote_covers(
    balls: Balls,
    values: Array,
    n_levels: Array,
    aggregation: Array,
    owners: Array,
    cells: Cells,
    prefills: Array,
) -> Predictions:
    """Each cell's vote over the coverings. A cover with no value for it gives its pre-fill."""
    found = Predictions.of(prefills.copy())
    order = np.argsort(cells.column.astype(np.int16), kind="stable")  # a column stays in the cache
    coverings = np.arange(len(owners), dtype=np.int32)

    def task(start: int, stop: int) -> None:
        _vote_covers(
            balls, values, aggregation, owners, cells, order[start:stop], UNRANKED,
            new_tally(n_levels), coverings, np.empty(len(owners)), found.value, found.n_donors,
        )  # fmt: skip

    in_chunks("voting", task, len(order), 100 * len(owners))
    found.prefilled = found.n_donors == 0
    return found
