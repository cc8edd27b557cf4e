from math import sqrt
from statistics import median

from .common import VOTED, copied, deviation, observed, ranked, vote


def simple(sheet, new=None, *, strategy="mean"):
    filled = copied(new or sheet.rows)
    for row in filled:
        for column in sheet.gaps(row):
            row[column] = sheet.typical[column]
            if strategy == "median" and sheet.kinds[column] not in VOTED:
                row[column] = median(observed(sheet.rows, column))
    return filled


def knn(sheet, new=None, *, n_neighbors=10, weights="uniform"):
    standard = {
        c: 2
        if sheet.kinds[c] == "nominal"
        else (sheet.span(c) / deviation(observed(sheet.rows, c))) ** 2
        for c in sheet.varying
    }
    filled = copied(new or sheet.rows)
    for row in filter(sheet.gaps, filled):
        squares = [sheet.partial_square(row, other, standard) for other in sheet.rows]
        order = ranked(squares)
        for column in sheet.gaps(row):
            donors = [i for i in order if sheet.rows[i][column] is not None][:n_neighbors]
            shares = None
            if weights == "distance":
                twins = [i for i in donors if squares[i] == 0]
                donors = twins or donors
                shares = None if twins else [1 / sqrt(squares[i]) for i in donors]
            row[column] = vote(sheet.kinds[column], [sheet.rows[i][column] for i in donors], shares)
    return filled
