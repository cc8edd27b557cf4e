"""Extremely randomised trees that predict one column from the others."""

from typing import NamedTuple

import numpy as np

from .jit import ZERO, Array, inlined, kernel, summing_helper
from .work import in_chunks

SPLIT_SAMPLE = 256  # rows of a node that its split is chosen on


class Forest(NamedTuple):
    """By tree and node. A leaf has feature -1; its outcomes start at `child`, `cut` of them."""

    feature: Array
    cut: Array
    child: Array  # the left one; the right one follows it
    outcomes: Array


class Settings(NamedTuple):
    n_tried: int  # candidate splits per node
    least_split: int  # rows
    n_classes: int  # 0 for a quantity


@inlined
def _draw(state: Array, limit: int) -> int:
    """A number below `limit`, by xorshift."""
    bits = state[0]
    bits ^= bits << np.uint64(13)
    bits ^= bits >> np.uint64(7)
    bits ^= bits << np.uint64(17)
    state[0] = bits
    return np.int64(((bits >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32))  # type: ignore[return-value]


@inlined
def _goes_left(value: np.float32, cut: np.float32, nominal: bool) -> bool:
    return value == cut if nominal else value <= cut  # type: ignore[return-value]


@summing_helper
def _gain(
    values: Array, targets: Array, cut: np.float32, nominal: bool, n_classes: int, counts: Array
) -> float:
    """The drop in squared error, up to a constant of the node; -1 if one side is empty."""
    size, n_left = len(values), ZERO
    if n_classes <= 2:
        left = total = ZERO
        for i in range(size):
            goes = np.float32(_goes_left(values[i], cut, nominal))
            n_left += goes
            left += goes * targets[i]
            total += targets[i]
        inside, outside = left * left, (total - left) ** 2
    else:
        for level in range(n_classes):
            counts[0, level] = counts[1, level] = ZERO
        for i in range(size):
            counts[np.uint8(_goes_left(values[i], cut, nominal)), np.uint8(targets[i])] += 1
        inside = outside = ZERO
        for level in range(n_classes):
            n_left += counts[1, level]
            inside += counts[1, level] ** 2
            outside += counts[0, level] ** 2
    return inside / n_left + outside / (size - n_left) if 0 < n_left < size else -1.0  # type: ignore[return-value]


@kernel
def _grow(
    features: Array,
    nominal: Array,
    outcomes: Array,
    settings: Settings,
    rows: Array,
    state: Array,
    spans: Array,
    space: Array,
    counts: Array,
    forest: Forest,
    tree: int,
) -> None:
    feature, cuts, child = forest.feature[tree], forest.cut[tree], forest.child[tree]
    spans[0, 0], spans[0, 1], n_nodes, node = 0, len(rows), 1, 0
    while node < n_nodes:
        start, stop = spans[node, 0], spans[node, 1]
        members = rows[start:stop]
        size = min(stop - start, SPLIT_SAMPLE + (stop - start) // 8)  # they are in random order
        values, wanted, pure = space[0, :size], space[1, :size], True
        for i in range(size):
            wanted[i] = outcomes[members[i]] - (0 if settings.n_classes else outcomes[members[0]])
        for row in members:
            pure &= outcomes[row] == outcomes[members[0]]
        best, best_cut, best_gain, tried = -1, ZERO, -0.5, 0
        splittable = not pure and size >= settings.least_split and n_nodes + 2 <= len(feature)
        for _ in range(3 * settings.n_tried if splittable else 0):
            candidate = _draw(state, len(features))
            column, low, high = features[candidate], np.float32(np.inf), np.float32(-np.inf)
            for i in range(size):
                value = values[i] = column[members[i]]
                low, high = (value if value < low else low), (value if value > high else high)
            if low == high:
                continue
            cut = np.float32(low + (high - low) * _draw(state, 1 << 20) / (1 << 20))
            if nominal[candidate]:
                cut = values[_draw(state, size)]
            gain = _gain(values, wanted, cut, nominal[candidate], settings.n_classes, counts)
            if gain > best_gain:
                best, best_cut, best_gain = candidate, cut, gain
            tried += 1
            if tried == settings.n_tried:
                break
        feature[node] = best
        if best < 0:
            leaf, mean = forest.outcomes[tree, start:stop], 0.0
            for i in range(len(members)):
                leaf[i] = outcomes[members[i]]
                mean += leaf[i] / len(members)
            if not settings.n_classes:
                leaf[0] = mean
            child[node] = start
            cuts[node] = min(len(members), 64) if settings.n_classes and not pure else 1
        else:
            column, n_left, n_right, right = features[best], 0, 0, spans[len(feature) :].reshape(-1)
            for row in members:  # in order, so that each side stays shuffled
                goes = _goes_left(column[row], best_cut, nominal[best])
                members[n_left] = right[n_right] = row
                n_left += goes
                n_right += not goes
            for i in range(n_right):
                members[n_left + i] = right[i]
            cuts[node], child[node] = best_cut, n_nodes
            spans[n_nodes, 0], spans[n_nodes, 1] = start, start + n_left
            spans[n_nodes + 1, 0], spans[n_nodes + 1, 1] = start + n_left, stop
            n_nodes += 2
        node += 1


def grow_forest(
    features: Array,
    nominal: Array,
    outcomes: Array,
    settings: Settings,
    n_trees: int,
    tree_rows: int,
    seed: int,
) -> Forest:
    """Trees that split `features[feature, row]`, each on its own sample of `tree_rows` rows."""
    n_nodes = 2 + min(2 * tree_rows, 5 * tree_rows // settings.least_split)
    forest = Forest(
        np.zeros((n_trees, n_nodes), np.int16),
        np.zeros((n_trees, n_nodes), np.float32),
        np.zeros((n_trees, n_nodes), np.int32),
        np.zeros((n_trees, tree_rows), np.float32),
    )
    random = np.random.default_rng(seed)
    states = random.integers(1, 2**63, n_trees, np.uint64)
    shuffled = np.tile(random.permutation(len(outcomes)).astype(np.uint32), 2)

    def task(start: int, stop: int) -> None:
        spans, space = (
            np.empty((n_nodes + tree_rows, 2), np.uint32),
            np.empty((2, tree_rows), np.float32),
        )
        counts = np.empty((2, settings.n_classes), np.float32)
        for tree in range(start, stop):
            first = tree * len(outcomes) // n_trees
            _grow(
                features, nominal, outcomes, settings,
                shuffled[first : first + tree_rows].copy(), states[tree : tree + 1].copy(),
                spans, space, counts, forest, tree,
            )  # fmt: skip

    in_chunks("growing trees", task, n_trees, tree_rows * (40 + 15 * settings.n_tried))
    return forest


@kernel
def _predict(
    forest: Forest, nominal: Array, rows: Array, voted: bool, nodes: Array, result: Array
) -> None:
    for tree in range(len(forest.feature)):
        feature, cuts, child = forest.feature[tree], forest.cut[tree], forest.child[tree]
        for first in range(0, len(rows), len(nodes)):
            # Several rows descend abreast, so that none waits for the memory of another.
            count, moving = min(len(nodes), len(rows) - first), True
            for i in range(count):
                nodes[i] = 0
            while moving:
                moving = False
                for i in range(count):
                    node = nodes[i]
                    inner, split = feature[node] >= 0, np.uint16(max(feature[node], 0))
                    value, cut = rows[first + i, split], cuts[node]
                    right = (value > cut) | (nominal[split] & (value < cut))
                    nodes[i] = child[node] + right if inner else node
                    moving |= inner
            for i in range(count):
                start, size = child[nodes[i]], int(cuts[nodes[i]])
                for outcome in forest.outcomes[tree, start : start + size]:
                    if voted:
                        result[first + i, int(outcome)] += 1 / size
                    else:
                        result[first + i, 0] += outcome


def predict(forest: Forest, nominal: Array, rows: Array, n_levels: int) -> Array:
    """For `rows[row, feature]`: the mean outcome, or each level's share."""
    result = np.zeros((len(rows), max(1, n_levels)))

    def task(start: int, stop: int) -> None:
        nodes = np.empty(16, np.uint32)
        _predict(forest, nominal, rows[start:stop], n_levels > 0, nodes, result[start:stop])

    in_chunks("predicting", task, len(rows), 30 * len(forest.feature))
    return result / len(forest.feature)
