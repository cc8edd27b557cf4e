"""One small tree that splits rows only where their residuals clearly differ."""

from ..arrays import Array
from .jit import inlined, kernel

N_BINS = 32
BINS_PER_UNIT = 5.0  # the features are standardised
MIN_LEAF_ROWS = 7
MIN_VARIANCE = 1e-3  # so that residuals of next to nothing are not split


@inlined
def _bin_of(value: float) -> int:
    return int(min(max(value * BINS_PER_UNIT + N_BINS / 2, 0.0), N_BINS - 1.0))


@inlined
def _best_cut(counts: Array, size: int, all_first: float, all_second: float) -> tuple[float, int]:
    """The greatest drop in the squares of both outcomes, and the last bin on its left."""
    best, best_cut, n_left, first, second = 0.0, 0, 0.0, 0.0, 0.0
    for cut in range(N_BINS - 1):
        if not counts[cut, 0]:
            continue
        n_left += counts[cut, 0]
        first += counts[cut, 1]
        second += counts[cut, 2]
        n_right = size - n_left
        if n_left >= MIN_LEAF_ROWS and n_right >= MIN_LEAF_ROWS:
            share = n_left / size
            squares = (first - share * all_first) ** 2 + (second - share * all_second) ** 2
            if squares > best * share * n_right:
                best, best_cut = squares / (share * n_right), cut
    return best, best_cut


@inlined
def _count(bins: Array, outcomes: Array, members: Array, counts: Array) -> None:
    """Sum the rows and both their outcomes in each bin of each feature."""
    for feature in range(len(counts)):
        for place in range(N_BINS):
            counts[feature, place, 0] = counts[feature, place, 1] = counts[feature, place, 2] = 0.0
    for row in members:
        first, second = outcomes[0, row], outcomes[1, row]
        for feature in range(len(counts)):
            place = bins[row, feature]
            counts[feature, place, 0] += 1
            counts[feature, place, 1] += first
            counts[feature, place, 2] += second


@kernel
def grow_tree(
    features: Array,
    outcomes: Array,
    min_gain: float,
    rows: Array,
    bins: Array,
    counts: Array,
    nodes: Array,
) -> int:
    """Grow a tree on `features[feature, row]` and `outcomes[2, row]`, and count its nodes.

    A row of `nodes` has the feature (-1 for a leaf), the cut, the left child, and the span of the
    node's `rows`. The right child follows the left. A split must gain `min_gain` times the
    variance of the node's first outcome.
    """
    for feature in range(len(features)):
        for row in range(len(rows)):
            bins[row, feature] = _bin_of(features[feature, row])
    nodes[0, 3], nodes[0, 4] = 0, len(rows)
    node, n_nodes = 0, 1
    while node < n_nodes:
        members = rows[nodes[node, 3] : nodes[node, 4]]
        size, first, second, squares = len(members), 0.0, 0.0, 0.0
        for row in members:
            first += outcomes[0, row]
            second += outcomes[1, row]
            squares += outcomes[0, row] ** 2
        best = min_gain * max(squares / size - (first / size) ** 2, MIN_VARIANCE)
        nodes[node, 0] = -1
        if size >= 2 * MIN_LEAF_ROWS and n_nodes + 2 <= len(nodes):
            _count(bins, outcomes, members, counts)
            for feature in range(len(features)):
                gain, cut = _best_cut(counts[feature], size, first, second)
                if gain > best:
                    best, nodes[node, 0], nodes[node, 1] = gain, feature, cut
        if nodes[node, 0] >= 0:
            n_left = 0
            for i in range(size):
                goes_left = bins[members[i], nodes[node, 0]] <= nodes[node, 1]
                members[i], members[n_left] = members[n_left], members[i]
                n_left += goes_left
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
