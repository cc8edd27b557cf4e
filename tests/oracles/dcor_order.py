from math import fsum, sqrt

import numpy as np

from .common import copied, ranked, tied, vote


def _centred(values, kind):
    gaps = np.abs(np.subtract.outer(values, values))
    gaps = (gaps > 0) * 1.0 if kind == "nominal" else gaps
    return gaps - gaps.mean(0) - gaps.mean(1)[:, None] + gaps.mean()


def correlations(sheet):
    complete = [row for row in sheet.rows if None not in row]
    rows = complete if 2 * len(complete) >= len(sheet.rows) else sheet.rows

    def correlation(x, y):
        both = [row for row in rows if row[x] is not None and row[y] is not None]
        if not both:
            return 0.0
        a, b = (_centred([row[c] for row in both], sheet.kinds[c]) for c in (x, y))
        spread = sqrt((a * a).mean() * (b * b).mean())
        return sqrt(round(max((a * b).mean() / spread, 0), 13)) if spread else 0.0

    return [[round(correlation(x, y), 10) for y in sheet.columns] for x in sheet.columns]


def column_order(sheet, strength):
    """The complete features, then the others in the order that they are filled."""
    order = [c for c in sheet.features if all(row[c] is not None for row in sheet.rows)]
    anchors = list(sheet.columns[len(sheet.features) :] or order)
    while waiting := [column for column in sheet.features if column not in order]:
        sums = [round(sum(strength[c][a] for a in anchors or sheet.features), 9) for c in waiting]
        order.append(waiting[sums.index(max(sums))])
        anchors.append(order[-1])
    return order


def dcor_order(sheet, new=None, *, n_neighbors=10, threshold=0.6):
    strength = correlations(sheet)

    def answer(row, column, offering):
        known = [c for c in sheet.varying if row[c] is not None]
        known.sort(key=lambda c: -strength[column][c])
        limit = threshold
        while known and strength[column][known[0]] < limit:
            limit = round(limit - 0.1, 9)
        references = [c for c in known if strength[column][c] >= limit]
        while references:
            donors = [other for other in offering if all(other[c] is not None for c in references)]
            if donors:
                squares = [
                    fsum(sheet.difference(c, row[c], other[c]) ** 2 for c in references)
                    for other in donors
                ]
                order = ranked(squares)
                last = tied(squares[order[:n_neighbors][-1]])
                voters = [donors[i][column] for i in order if tied(squares[i]) <= last]
                return vote(sheet.kinds[column], voters)
            references.pop()
        return None

    filled = copied(new or sheet.rows)
    for column in column_order(sheet, strength):
        pairs = zip(sheet.rows if new else filled, sheet.rows, strict=True)
        offering = [row for row, original in pairs if original[column] is not None]
        for row in filled:
            if row[column] is None:
                row[column] = answer(row, column, offering)
    return filled
