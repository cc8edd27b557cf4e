"""One small tree that splits rows only where their residuals clearly differ."""

import numpy as np

from ..arrays import Array
from .jit import inlined, kernel

N_BINS = 32
BINS_PER_UNIT = 5.0  # the features are standardised
MIN_LEAF_ROWS = 7


@inlined
def _bin_of(value: float) -> int:
    return int(min(max(value * BINS_PER_UNIT + N_BINS / 2, 0.0), N_BINS - 1.0))


@inlined
def _best_cut(counts: Array, totals: Array) -> tuple[float, int]:
    """The greatest drop in the squares of both outcomes, and the last bin on its left."""
    best, best_cut, n_left, first, second = 0.0, 0, 0.0, 0.0, 0.0
    for cut in range(N_BINS - 1):
        n_left += counts[cut, 0]
        first += counts[cut, 1]
        second += counts[cut, 2]
        n_right = totals[0] - n_left
        if n_left >= MIN_LEAF_ROWS and n_right >= MIN_LEAF_ROWS:
            share = n_left / totals[0]
            squares = (first - share * totals[1]) ** 2 + (second - share * totals[2]) ** 2
            if squares > best * share * n_right:
                best, best_cut = squares / (share * n_right), cut
    return best, best_cut


@kernel
def grow_tree(
    features: Array,
    outcomes: Array,
    min_gain: float,
    rows: Array,
    counts: Array,
    nodes: Array,
) -> int:
    """Grow a tree on `features[feature, row]` and `outcomes[2, row]`, and count its nodes.

    A row of `nodes` has the feature (-1 for a leaf), the cut, the left child, and the span of the
    node's `rows`. The right child follows the left. A split must gain `min_gain` times the
    variance of the node's first outcome.
    """
    totals = counts[N_BINS]
    nodes[0, 3], nodes[0, 4] = 0, len(rows)
    node, n_nodes = 0, 1
    while node < n_nodes:
        members = rows[nodes[node, 3] : nodes[node, 4]]
        totals[0], totals[1], totals[2], squares = len(members), 0.0, 0.0, 0.0
        for row in members:
            totals[1] += outcomes[0, row]
            totals[2] += outcomes[1, row]
            squares += outcomes[0, row] ** 2
        best = min_gain * max(squares / totals[0] - (totals[1] / totals[0]) ** 2, 1e-3)
        nodes[node, 0] = -1
        may_split = len(members) >= 2 * MIN_LEAF_ROWS and n_nodes + 2 <= len(nodes)
        for feature in range(len(features) if may_split else 0):
            for cut in range(N_BINS):
                counts[cut, 0] = counts[cut, 1] = counts[cut, 2] = 0.0
            for row in members:
                place = np.uint32(_bin_of(features[feature, row]))
                counts[place, 0] += 1
                counts[place, 1] += outcomes[0, row]
                counts[place, 2] += outcomes[1, row]
            gain, cut = _best_cut(counts, totals)
            if gain > best:
                best, nodes[node, 0], nodes[node, 1] = gain, feature, cut
        if nodes[node, 0] >= 0:
            n_left = 0
            for i in range(len(members)):
                if _bin_of(features[nodes[node, 0], members[i]]) <= nodes[node, 1]:
                    members[i], members[n_left] = members[n_left], members[i]
                    n_left += 1
            nodes[node, 2], middle = n_nodes, nodes[node, 3] + n_left
            nodes[n_nodes, 3], nodes[n_nodes, 4] = nodes[node, 3], middle
            nodes[n_nodes + 1, 3], nodes[n_nodes + 1, 4] = middle, nodes[node, 4]
            n_nodes += 2
        node += 1
    return n_nodes


@kernel
def find_leaves(features: Array, nodes: Array, leaves: Array) -> None:
    for row in range(len(leaves)):
        node = 0
        while nodes[node, 0] >= 0:
            node = nodes[node, 2] + (_bin_of(features[nodes[node, 0], row]) > nodes[node, 1])
        leaves[row] = node
