from itertools import combinations
from math import isqrt, sqrt

import numpy as np

from .common import copied, observed, ranked, tied, vote


def _eligible(sheet):
    squares = [sheet.partial_square(row, sheet.typical) for row in sheet.rows]
    lower, upper = np.quantile([sqrt(s) for s in squares if s is not None], [0.25, 0.75])
    rows = [
        row
        for row, square in zip(sheet.rows, squares, strict=True)
        if square is not None
        and row.count(None) < len(row) / 2
        and tied(sqrt(square)) <= tied(upper + 1.5 * (upper - lower))
    ]
    return rows if len(rows) >= 2 else sheet.rows


def _first_centres(sheet, separation, n_clusters):
    rows = _eligible(sheet)

    def square(row, centres):
        squares = [sheet.partial_square(row, centre) for centre in centres]
        return min((s for s in squares if s is not None), default=-1)

    centres = list(max(combinations(rows, 2), key=lambda pair: tied(square(pair[0], pair[1:]))))
    span = square(centres[0], centres[1:])
    if span <= 0 or n_clusters == 1:
        return rows[:1]
    while len(centres) < (n_clusters or max(2, isqrt(len(sheet.rows)))):
        farthest = max(rows, key=lambda row: tied(square(row, centres)))
        if tied(square(farthest, centres)) <= (0 if n_clusters else tied(separation**2 * span)):
            break
        centres.append(farthest)
    return centres


def _nearest(sheet, row, centres):
    return next(iter(ranked([sheet.partial_square(row, centre) for centre in centres])), None)


def _voted(sheet, labels, cluster):
    members = [row for row, label in zip(sheet.rows, labels, strict=True) if label == cluster]
    return [vote(sheet.kinds[column], observed(members, column)) for column in sheet.columns]


def clusters(sheet, separation=0.5, n_clusters=None, max_iter=20):
    """The centres, and each row's cluster."""
    centres = _first_centres(sheet, separation, n_clusters)
    labels = [_nearest(sheet, row, centres) for row in sheet.rows]
    for _ in range(max_iter):
        centres = [_voted(sheet, labels, cluster) for cluster in range(len(centres))]
        before, labels = labels, [_nearest(sheet, row, centres) for row in sheet.rows]
        if before == labels:
            break
    return centres, labels


def kmeans_maxdist(sheet, new=None, **options):
    centres, labels = clusters(sheet, **options)
    votes = [_voted(sheet, labels, cluster) for cluster in range(len(centres))]
    filled = copied(new or sheet.rows)
    for row in filled:
        if (cluster := _nearest(sheet, row, centres)) is not None:
            for column in sheet.gaps(row):
                row[column] = votes[cluster][column]
    return filled
