from functools import cache
from math import fsum

from .common import VOTED, copied, deviation, observed, ranked, vote


def rough_set(
    sheet, new=None, *, algorithm="rshismia", n_neighbors=15, missing_distance=0.35, max_iter=None
):
    @cache
    def sigma(column, label):
        rows = [r for r, own in zip(sheet.rows, sheet.classes, strict=True) if label in (None, own)]
        values = observed(rows, column)
        if len(set(values)) < 2:
            values = observed(sheet.rows, column)
        return deviation(values) / sheet.span(column)

    def hybrid(column, a, b, label):
        if a is None or b is None:
            return missing_distance
        if sheet.kinds[column] in VOTED:
            return sheet.difference(column, a, b)
        return sheet.difference(column, a, b) / (4 * sigma(column, label) + 1e-5)

    def rshismia(row, others):
        gaps, label = sheet.gaps(row), sheet.class_of(row)
        able = [other for other in others if any(other[c] is not None for c in gaps)]
        squares = [
            fsum(hybrid(c, row[c], other[c], label) ** 2 for c in sheet.varying_features)
            for other in able
        ]
        donors = [able[i] for i in ranked(squares)[:n_neighbors]]
        return {column: vote(sheet.kinds[column], observed(donors, column)) for column in gaps}

    def roustida(row, others):
        alike = [
            other
            for other in others
            if all(None in (row[c], other[c]) or row[c] == other[c] for c in sheet.varying_features)
        ]
        offers = {column: set(observed(alike, column)) for column in sheet.gaps(row)}
        return {column: values.pop() for column, values in offers.items() if len(values) == 1}

    answer = {"rshismia": rshismia, "roustida": roustida}[algorithm]
    filled, n_passes = copied(new or sheet.rows), 0
    while n_passes != max_iter:
        frozen, n_passes = copied(filled), n_passes + 1
        for row in filter(sheet.gaps, filled):
            for column, value in answer(
                row, sheet.classmates(row, sheet.rows if new else frozen)
            ).items():
                row[column] = value
        if filled == frozen:
            break
    return filled
