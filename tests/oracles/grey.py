from collections import Counter, defaultdict
from itertools import pairwise
from math import fsum, log

import numpy as np

from .common import VOTED, copied, mean, observed, ranked, vote


def importances(sheet, measure):
    labels = sheet.classes if sheet.n_labels else [0] * len(sheet.rows)
    members = defaultdict(list)
    for row, label in zip(sheet.rows, labels, strict=True):
        if label is not None:
            members[label].append(row)
    complete = {k: [row for row in rows if not sheet.gaps(row)] for k, rows in members.items()}
    if all(len(rows) >= 2 for rows in complete.values()):
        members = complete
    if measure == "range":
        return [_exclusive(sheet.kinds[c], members, c) for c in sheet.features]
    labels = [label for label, rows in members.items() for _ in rows]
    rows = [row for rows in members.values() for row in rows]
    bins = [_binned(sheet.kinds[c], rows, c) for c in sheet.features]
    if measure == "mutual_info":
        return [_mutual_information(column, labels) for column in bins]
    full = _dependency(bins, labels)
    return [full - _dependency(bins[:c] + bins[c + 1 :], labels) for c in sheet.features]


def _exclusive(kind, members, column):
    seen = [values for rows in members.values() if (values := set(observed(rows, column)))]
    total = 0.0
    for place, own in enumerate(seen):
        others = seen[:place] + seen[place + 1 :]
        ranges, low, high = [(min(other), max(other)) for other in others], min(own), max(own)
        if kind == "nominal":
            total += len(own.difference(*others)) / len(own)
        elif low == high:
            total += not any(a <= low <= b for a, b in ranges)
        else:
            edges = {low, high} | {edge for pair in ranges for edge in pair if low < edge < high}
            for start, stop in pairwise(sorted(edges)):
                if not any(a <= start and stop <= b for a, b in ranges):
                    total += (stop - start) / (high - low)
    return total


def _binned(kind, rows, column):
    cells = [row[column] for row in rows]
    if kind in VOTED:
        return cells
    edges = np.quantile(observed(rows, column), [0.2, 0.4, 0.6, 0.8])
    return [None if cell is None else sum(cell > edge for edge in edges) for cell in cells]


def _dependency(bins, labels):
    """The share of rows whose cells settle their class. A gap is a value of its own."""
    keys = [tuple(column[i] for column in bins) for i in range(len(labels))]
    classes = defaultdict(set)
    for key, label in zip(keys, labels, strict=True):
        classes[key].add(label)
    return sum(len(classes[key]) == 1 for key in keys) / len(keys)


def _mutual_information(cells, labels):
    pairs = [pair for pair in zip(cells, labels, strict=True) if pair[0] is not None]
    by_cell, by_label = Counter(a for a, _ in pairs), Counter(b for _, b in pairs)
    return fsum(
        count / len(pairs) * log(count * len(pairs) / (by_cell[a] * by_label[b]))
        for (a, b), count in Counter(pairs).items()
    )


def grey(sheet, new=None, *, n_neighbors=1, resolution=0.5, importance="range"):
    def complete(row, candidates):
        differences = [
            [
                sheet.difference(c, row[c], other[c])
                for c in sheet.varying_features
                if row[c] is not None and other[c] is not None
            ]
            for other in candidates
        ]
        everything = [d for own in differences for d in own] or [0]
        least, knee = min(everything), resolution * max(everything)
        order = ranked(
            [
                -mean([(least + knee) / (d + knee) if knee else 1 for d in own]) if own else None
                for own in differences
            ]
        )
        for column in sheet.gaps(row):
            offers = observed([candidates[i] for i in order], column)
            row[column] = vote(sheet.kinds[column], offers[:n_neighbors])

    def fill_class(members, waiting):
        if 10 * sum(not sheet.gaps(row) for row in members) < len(members):
            frozen = copied(members)
            for row in waiting:
                complete(row, frozen)
        else:
            for row in waiting:
                complete(row, [other for other in members if not sheet.gaps(other)])

    weights, filled = importances(sheet, importance), copied(sheet.rows)
    queue = sorted(
        filter(sheet.gaps, filled),
        key=lambda row: (-round(sum(weights[c] for c in sheet.gaps(row)), 9), len(sheet.gaps(row))),
    )
    for label in [*(set(sheet.classes) - {None}), None]:
        if waiting := [row for row in queue if sheet.class_of(row) == label]:
            fill_class(sheet.classmates(waiting[0], filled), waiting)
    if not new:
        return filled
    answers = copied(new)
    for row in filter(sheet.gaps, answers):
        complete(row, sheet.classmates(row, filled))
    return answers
