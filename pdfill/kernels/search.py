"""The one donor search. Methods differ in the metric and in the rule for donors.

A block of donors is measured in float32. Exact search measures the few that may be near
enough again in float64; approximate search visits only the blocks that the tree ranks first.
"""

from typing import Any, NamedTuple

import numpy as np

from .distance import (
    WIDTH,
    Metric,
    Query,
    difference,
    load_query,
    measure_block,
    measure_exactly,
    new_query,
    rounding_error,
    to_unit,
    widen,
)
from .index import Index
from .jit import INF, Array, Integer, helper, inlined, kernel
from .tree import BRANCHES_RANKED, clear, insert, rank_blocks
from .vote import vote

EACH_GAP = 0  # every gap takes the nearest donors that have it
ANY_GAP = 1  # the row takes the nearest donors that have at least one of its gaps
BEFORE_RIVAL = 2  # the row takes donors nearer than any with another label

RUN = 32  # distances tested against the limit at a time
LAST_ROW = np.int32(2**31 - 1)


class Rule(NamedTuple):
    n_donors: int  # 0 takes all within the radius
    choice: int = EACH_GAP
    ties: bool = False  # also take every donor as far as the last
    power: float = 0.0  # a donor weighs distance ** -power
    probes: int = 24  # blocks that approximate search visits


class Space(NamedTuple):
    """What one thread searches in."""

    query: Query
    nearest: Array  # [list, rank]: donor rows
    distances: Array  # [list, rank]
    limits: Array  # [list]: no donor beyond this distance can join
    met: Array  # positions that were within a limit when met; kept only if the rule needs them
    met_distances: Array
    found: Array  # one gap's donors
    found_distances: Array
    lanes: Array
    node_keys: Array
    nodes: Array
    visited: Array


def new_space(index: Index, metric: Metric, rule: Rule) -> Space:
    n_lists = max(1, len(index.values)) if rule.choice == EACH_GAP else 1
    n_met = len(index.rows) if rule.ties or rule.n_donors == 0 else 0
    return Space(
        new_query(metric),
        np.empty((n_lists, rule.n_donors), np.int32),
        np.empty((n_lists, rule.n_donors), np.float32),
        np.empty(n_lists, np.float32),
        np.empty(n_met, np.int32),
        np.empty(n_met, np.float32),
        np.empty(max(n_met, rule.n_donors) + 1, np.int32),
        np.empty(max(n_met, rule.n_donors) + 1, np.float32),
        np.empty(RUN + 1, np.uint32),
        np.empty(BRANCHES_RANKED + rule.probes, np.float32),
        np.empty(BRANCHES_RANKED + rule.probes, np.int32),
        np.zeros(len(index.points), bool),
    )


@inlined
def _within(distance: np.float32, row: np.int32, bound: np.float32, last: np.int32) -> np.bool_:
    return (distance < bound) | ((distance == bound) & (row < last))


@inlined
def _scan_block(
    index: Index,
    metric: Metric,
    rule: Rule,
    space: Space,
    size: int,
    knee: float,
    error: float,
    gaps: Array,
    label: float,
    block: int,
    start: int,
    stop: int,
    n_met: int,
) -> int:
    """Offer the block's donors at positions `start:stop` to the lists; return the new `n_met`."""
    query, limits, base = space.query, space.limits, block * WIDTH
    n_lists = len(gaps) if rule.choice == EACH_GAP else 1
    keep_met, handicapped = len(space.met) > 0, len(index.handicaps) > 0
    measure_block(query, size, metric, knee, index.points[block])
    if handicapped:
        handicaps = index.handicaps[base:]
        for lane in range(WIDTH):
            query.distances[lane] = np.sqrt(query.distances[lane]) + handicaps[lane]
    bound, last, stale = INF, LAST_ROW, True
    for first in range(0, WIDTH, RUN):
        if stale:
            bound, last, stale = limits[0], LAST_ROW, False
            for i in range(1, n_lists):
                bound = max(bound, limits[i])
            if index.exact:
                bound = widen(bound, error, knee > 0 or handicapped)
            elif not keep_met:  # ties abound among duplicates, and only earlier rows win them
                last = space.nearest[0, -1]
                for i in range(1, n_lists):
                    last = max(last, space.nearest[i, -1])
        run, rows, n_near = query.distances[first:], index.rows[base + first :], np.int32(0)
        for lane in range(RUN):
            n_near = np.int32(n_near + _within(run[lane], rows[lane], bound, last))
        if n_near == 0:
            continue
        n_lanes = 0
        for lane in range(RUN):  # no branch to mispredict
            space.lanes[n_lanes] = first + lane
            n_lanes += int(_within(run[lane], rows[lane], bound, last))
        for lane in space.lanes[:n_lanes]:
            position = base + lane
            if position < start or position >= stop:
                continue
            row, distance = index.rows[position], query.distances[lane]
            if rule.choice != BEFORE_RIVAL and (index.exact or rule.choice == ANY_GAP):
                useful = False
                for column in gaps:
                    useful |= index.offers[block, column, lane]
                if not useful:
                    continue
            if index.exact and distance < INF:
                precise = measure_exactly(query, size, metric, knee, index.features, row)
                distance = np.float32(
                    np.sqrt(precise) + index.handicaps[position] if handicapped else precise
                )
            taken = False
            for i in range(n_lists):
                if distance > limits[i] or distance == INF:
                    continue
                if rule.choice == EACH_GAP and not index.offers[block, gaps[i], lane]:
                    continue
                if rule.choice == BEFORE_RIVAL and index.values[0, row] != label:
                    limits[i], stale = distance, True
                    continue
                taken = True
                if rule.n_donors > 0:
                    distances, nearest = space.distances[i], space.nearest[i]
                    if distance < distances[-1] or row < nearest[-1]:
                        insert(distances, nearest, distance, row)
                        limits[i], stale = min(limits[i], distances[-1]), True
            if taken and keep_met:
                space.met[n_met], space.met_distances[n_met] = position, distance
                n_met += 1
    return n_met


@helper
def search(
    index: Index,
    metric: Metric,
    rule: Rule,
    space: Space,
    size: int,
    knee: float,
    gaps: Array,
    label: float,
    radius: float,
    group: Any,  # an int32
    stop: int,
) -> int:
    """Find donors for the loaded query among the group's positions before `stop`.

    Fills `space.nearest` and `space.distances`, and returns the length of `space.met`.
    """
    n_lists = len(gaps) if rule.choice == EACH_GAP else 1
    wanted = rule.choice == BEFORE_RIVAL
    for i in range(n_lists):
        clear(space.distances[i], space.nearest[i])
        space.limits[i] = radius
    for i in range(len(gaps)):
        if index.group_offers[group, gaps[i]]:
            wanted = True
        elif rule.choice == EACH_GAP:
            space.limits[i] = -1
    if not wanted:
        return 0

    error = rounding_error(space.query, size, knee) if index.exact else 0.0
    start, n_met, tree = index.starts[group], 0, index.tree
    ranked = tree.group_branches[group] < tree.group_branches[group + 1]
    blocks, n_turns = space.nodes[BRANCHES_RANKED:], 1 + len(gaps) * ranked
    for turn in range(n_turns):
        # The nearest blocks may all lack a gap's column. Each such gap gets a turn of its own.
        needed = gaps[turn - 1] if turn else -1
        if turn and space.limits[min(turn, n_lists) - 1] < INF:
            continue
        if ranked:
            if turn:
                for block in blocks:
                    space.visited[block] |= block >= 0
            rank_blocks(
                tree, group, space.query, size, metric.nominal, needed, space.node_keys, space.nodes
            )
        n_blocks = len(blocks) if ranked else (stop + WIDTH - 1) // WIDTH - start // WIDTH
        for i in range(n_blocks):
            block = blocks[i] if ranked else start // WIDTH + i
            if block >= 0 and not (turn and space.visited[block]):
                n_met = _scan_block(
                    index, metric, rule, space, size, knee, error, gaps, label,
                    block, start, stop, n_met,
                )  # fmt: skip
        wanted &= turn == 0
    if not wanted:
        for block in range(start // WIDTH, (stop + WIDTH - 1) // WIDTH):
            space.visited[block] = False
    return n_met


@helper
def collect(
    index: Index, rule: Rule, space: Space, n_met: int, gap: Integer, column: Integer
) -> int:
    """Put the donors that the last search found for a gap in `space.found`; return how many."""
    which = gap if rule.choice == EACH_GAP else 0
    count = 0
    for i in range(0 if len(space.met) else rule.n_donors):
        space.found[i], space.found_distances[i] = (
            space.nearest[which, i],
            space.distances[which, i],
        )
        count += space.nearest[which, i] >= 0
    for i in range(n_met):
        position, distance = space.met[i], space.met_distances[i]
        offered = index.offers[position // WIDTH, column, position % WIDTH]
        space.found[count], space.found_distances[count] = index.rows[position], distance
        count += offered and distance <= space.limits[which]
    return count


class Questions(NamedTuple):
    """Queries, each a row of `features` with the gaps `columns[bounds[i]:bounds[i + 1]]`."""

    features: Array
    rows: Array
    groups: Array
    profiles: Array
    stops: Array  # a query sees its group's positions before this one
    bounds: Array
    columns: Array
    radius: float


class Answers(NamedTuple):
    """By gap. `nearest` and `distances` may have no room, if only the vote is wanted."""

    value: Array
    n_donors: Array
    donor: Array
    nearest: Array
    distances: Array


@inlined
def _grey_knee(query: Query, size: int, metric: Metric, ranges: Array) -> float:
    """`resolution * Dmax`, from the candidates' least and greatest value in each column."""
    largest = 0.0
    for i in range(size):
        column = query.columns[i]
        for end in range(2):
            if not np.isnan(ranges[end, column]):
                gap = difference(metric, column, query.raw[i], ranges[end, column])
                largest = max(largest, gap)
    return metric.resolution * (min(largest, 1e9) if largest > 0 else 1.0)


@kernel
def answer(
    index: Index,
    metric: Metric,
    rule: Rule,
    space: Space,
    questions: Questions,
    order: Array,
    way: Array,
    tally: Array,
    ranges: Array,
    joining: bool,
    answers: Answers,
) -> None:
    """Search and vote for the queries in `order`.

    With `joining`, each query is the donor at position `stops[i]`, and is completed with its
    votes for the queries after it.
    """
    for i in order:
        row, group, stop = questions.rows[i], questions.groups[i], questions.stops[i]
        first = questions.bounds[i]
        gaps = questions.columns[first : questions.bounds[i + 1]]
        size = load_query(space.query, metric, questions.features, row, questions.profiles[i])
        knee = _grey_knee(space.query, size, metric, ranges[group]) if metric.resolution else 0.0
        n_met = search(
            index, metric, rule, space, size, knee, gaps, 0.0, questions.radius, group, stop
        )
        for gap in range(len(gaps)):
            column, cell = np.int64(gaps[gap]), first + gap
            count = collect(index, rule, space, n_met, gap, column)
            donors, distances = space.found[:count], space.found_distances[:count]
            value, answers.n_donors[cell], answers.donor[cell] = vote(
                index.values[column], donors, distances, way[column], rule.power, tally
            )
            answers.value[cell] = value
            for rank in range(min(len(donors), answers.nearest.shape[1])):
                answers.nearest[cell, rank] = donors[rank]
                answers.distances[cell, rank] = distances[rank]
            if joining and not np.isnan(value):
                index.features[column, row] = value
                index.points[stop // WIDTH, column, stop % WIDTH] = to_unit(metric, column, value)
                index.offers[stop // WIDTH, column, stop % WIDTH] = True
        if joining:
            for k in range(size):
                column, value = np.int64(space.query.columns[k]), space.query.raw[k]
                ranges[group, 0, column] = min(ranges[group, 0, column], value)
                ranges[group, 1, column] = max(ranges[group, 1, column], value)
