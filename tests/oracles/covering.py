"""On a sphere x . y = R^2 - |x - y|^2 / 2, so squared distances stand for the inner products."""

from functools import cache, partial
from math import fsum, sqrt

import numpy as np

from .baselines import knn, simple
from .common import Sheet, copied, observed, tied, vote
from .kmeans_maxdist import clusters

PREFILLS = {
    "mean": simple,
    "median": partial(simple, strategy="median"),
    "knn": knn,
    "weighted_knn": partial(knn, weights="distance"),
}


def _prefilled(sheet, rows, prefill):
    filled = PREFILLS[prefill](sheet, rows)
    for row in filled:
        for column in sheet.gaps(row):
            row[column] = sheet.typical[column]
    return filled


def _classes(sheet):
    if len(set(sheet.classes) - {None}) > 1:
        return sheet.classes
    size = len(sheet.features)
    return clusters(Sheet([row[:size] for row in sheet.rows], sheet.kinds[:size]))[1]


def covering(sheet, new=None, *, prefill="knn", n_coverings=10, random_state=0):
    points, classes = _prefilled(sheet, sheet.rows, prefill), _classes(sheet)
    queries = _prefilled(sheet, new, prefill) if new else points
    if len(set(classes) - {None}) < 2:
        return queries
    labelled = [i for i, label in enumerate(classes) if label is not None]
    lengthwise = [c for c in sheet.varying_features if sheet.kinds[c] != "nominal"]

    def length(point):
        return fsum(sheet.difference(c, point[c], sheet.low[c]) ** 2 for c in lengthwise)

    reach = max(map(length, points))

    def height(point):
        return sqrt(max(round(reach - length(point), 13), 0))

    heights = [height(point) for point in points]

    def square(point, lift, centre):
        flat = (sheet.difference(c, point[c], points[centre][c]) for c in sheet.varying_features)
        return fsum(d**2 for d in flat) + (lift - heights[centre]) ** 2

    @cache
    def cover(centre):
        """Its rows and its radius."""
        squares = {i: tied(square(points[i], heights[i], centre)) for i in labelled}
        rival = min(squares[i] for i in labelled if classes[i] != classes[centre])
        nearer = [squares[i] for i in labelled if i != centre and squares[i] < rival]
        if not nearer:
            return [centre], 0.0
        limit = (rival + max(nearer)) / 2
        return [i for i in labelled if squares[i] <= limit], sqrt(limit)

    def nearest_cover(point, centres):
        lift = height(point)
        margins = [sqrt(square(point, lift, centre)) - cover(centre)[1] for centre in centres]
        return next(c for c, m in zip(centres, margins, strict=True) if m <= min(margins) + 3e-7)

    random, coverings = np.random.default_rng(random_state), []
    for _ in range(n_coverings):
        owners = {}
        for centre in random.permutation(labelled).tolist():
            if centre not in owners:
                for member in cover(centre)[0]:
                    owners.setdefault(member, centre)
        coverings.append(owners)

    filled = copied(new or sheet.rows)
    for i, row in enumerate(filled):
        results = {column: [] for column in sheet.gaps(row)}
        for owners in coverings if results else ():
            taken = not new and i in owners
            centre = owners[i] if taken else nearest_cover(queries[i], sorted({*owners.values()}))
            members = [sheet.rows[member] for member in cover(centre)[0]]
            for column, values in results.items():
                offers = observed(members, column) or [queries[i][column]]
                values.append(vote(sheet.kinds[column], offers))
        for column, values in results.items():
            row[column] = vote(sheet.kinds[column], values)
    return filled
