"""Scales, distances, classes and the vote."""

from collections import defaultdict
from math import fsum, sqrt

import numpy as np

VOTED = ("ordinal", "nominal")


def tied(distance):
    """Distances that are equal in float32 are ties."""
    return float(np.float32(distance))


def mean(values):
    return values[0] if len(set(values)) == 1 else fsum(values) / len(values)


def deviation(values):
    centre = mean(values)
    return sqrt(mean([(value - centre) ** 2 for value in values]))


def observed(rows, column):
    return [row[column] for row in rows if row[column] is not None]


def copied(rows):
    return [list(row) for row in rows]


def vote(kind, values, weights=None):
    """`values` come nearest donor first, which is who wins a tied mode."""
    if not values:
        return None
    if len(set(values)) == 1:
        return values[0]
    weights = weights or [1.0] * len(values)
    if kind not in VOTED:
        return fsum(w * value for w, value in zip(weights, values, strict=True)) / fsum(weights)
    tally = defaultdict(float)
    for weight, value in zip(weights, values, strict=True):
        tally[value] += weight
    return next(value for value in values if tally[value] >= max(tally.values()) * (1 - 1e-9))


def ranked(distances):
    """The positions that have a distance, nearest first, and earliest first among ties."""
    measured = [place for place, distance in enumerate(distances) if distance is not None]
    return sorted(measured, key=lambda place: tied(distances[place]))


class Sheet:
    """Rows of numbers and None. Ordinal cells are ranks. The last `n_labels` are targets."""

    def __init__(self, rows, kinds, n_labels=0):
        self.rows, self.kinds, self.n_labels = rows, kinds, n_labels
        self.columns = range(len(kinds))
        self.features = range(len(kinds) - n_labels)
        self.low = [min(observed(rows, column)) for column in self.columns]
        self.high = [max(observed(rows, column)) for column in self.columns]
        self.varying = [c for c in self.columns if self.high[c] > self.low[c]]
        self.varying_features = [c for c in self.varying if c in self.features]
        self.typical = [vote(kinds[c], observed(rows, c)) for c in self.columns]
        self.labels = sorted(observed(rows, -1))
        self.classes = [self.class_of(row) for row in rows]

    def class_of(self, row):
        """None for a label that is missing or was not fitted, and without a target."""
        if not self.n_labels or row[-1] is None:
            return None
        if self.kinds[-1] in VOTED:
            return row[-1] if row[-1] in self.labels else None
        quartiles = {self.labels[(len(self.labels) - 1) * quarter // 4] for quarter in (1, 2, 3)}
        return sum(row[-1] > edge for edge in quartiles if edge < self.labels[-1])

    def classmates(self, row, rows):
        """Of `rows`, which match the sheet's one to one, those that may donate to `row`."""
        own = self.class_of(row)
        return [r for r, label in zip(rows, self.classes, strict=True) if own in (None, label)]

    def gaps(self, row):
        return [column for column in self.features if row[column] is None]

    def span(self, column):
        return self.high[column] - self.low[column]

    def difference(self, column, a, b):
        if self.kinds[column] == "nominal":
            return float(a != b)
        return abs(a - b) / self.span(column)

    def partial_square(self, a, b, weights=None):
        """The squared partial distance, or None if the rows share no column."""
        squares = [
            self.difference(c, a[c], b[c]) ** 2 * (weights[c] if weights else 1)
            for c in self.varying
            if a[c] is not None and b[c] is not None
        ]
        return len(self.varying) / len(squares) * fsum(squares) if squares else None
