"""Finds a table's laws by brute force before any cell is hidden, and judges fills by them.

It shares no code with pdfill's rules, so a law that those miss counts against pdfill.
"""

from collections.abc import Callable, Iterator
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np
import pandas as pd

MAX_EXCEPTIONS = 0.005
MIN_BY_CHANCE = 20  # rows that would break a law if one of its columns were shuffled
MIN_SHARE_BY_CHANCE = 0.1  # the same, for an order
MAX_LEVELS = 200
MAX_CODES = 10
MIN_SPIKE = 0.2
MAX_POWER = 4.1


class Law(NamedTuple):
    kind: str
    columns: list[str]
    # Takes the filled frame and the one with gaps, and marks the rows that break the law.
    breaks: Callable[[pd.DataFrame, pd.DataFrame], pd.Series]


def find_laws(frame: pd.DataFrame) -> list[Law]:
    frame = frame.loc[:, frame.nunique() > 1]
    numbers = frame.select_dtypes(["number", "bool"]).astype(float)
    numbers = numbers.loc[:, ~np.isinf(numbers).any()]
    sums = list(_equations(numbers, "sum"))
    positive = numbers.loc[:, (numbers.min() > 0) & (numbers.nunique() > 2)]
    products = list(_equations(positive, "product"))
    return [*_keys(frame), *sums, *products, *_orders(numbers), *_combinations(frame)]


def broken_rows(laws: list[Law], filled: pd.DataFrame, gapped: pd.DataFrame) -> pd.DataFrame:
    """By law, the rows in which a fill breaks it."""
    is_fill, broken = gapped.isna() & filled.notna(), {}
    for number, law in enumerate(laws):
        is_judged = is_fill[law.columns].any(axis=1) & filled[law.columns].notna().all(axis=1)
        broken[number] = is_judged & law.breaks(filled, gapped)
    return pd.DataFrame(broken, filled.index, dtype=bool)


def _differing(keys: np.ndarray, values: np.ndarray) -> int:
    """The rows whose value is not the commonest of their key. Both are codes."""
    pairs, counts = np.unique(keys * (values.max() + 1) + values, return_counts=True)
    most = np.zeros(keys.max() + 1, int)
    np.maximum.at(most, pairs // (values.max() + 1), counts)
    return len(keys) - most.sum()


def _keys(frame: pd.DataFrame) -> Iterator[Law]:
    codes = {label: pd.factorize(column)[0] for label, column in frame.items()}
    random = np.random.default_rng(0)
    for key, value in permutations(frame, 2):
        both = (codes[key] >= 0) & (codes[value] >= 0)
        keys, values = codes[key][both], codes[value][both]
        if len(keys) < 2 * MIN_BY_CHANCE or codes[key].max() > len(keys) / 2:
            continue
        n_exceptions = _differing(keys, values)
        if n_exceptions <= MAX_EXCEPTIONS * len(keys):
            by_chance = _differing(keys, random.permutation(values))
            if by_chance >= MIN_BY_CHANCE * max(1, n_exceptions):
                yield Law("key", [key, value], _key_breaker(key, value))


def _key_breaker(key: str, value: str) -> Callable:
    def breaks(filled: pd.DataFrame, gapped: pd.DataFrame) -> pd.Series:
        """A key's value is its commonest observed one, and failing that its commonest fill."""
        is_observed = gapped[key].notna() & gapped[value].notna()
        pairs = pd.DataFrame({"key": _exact(filled[key]), "value": _exact(filled[value])})
        weights = (1 + len(filled) * is_observed).groupby([pairs["key"], pairs["value"]]).sum()
        best = weights.sort_values(kind="stable").reset_index().drop_duplicates("key", keep="last")
        return pairs["key"].map(best.set_index("key")["value"]) != pairs["value"]

    return breaks


def _exact(column: pd.Series) -> pd.Series:
    """Floats without their last digits, which any arithmetic changes."""
    return column.astype("float32") if column.dtype.kind == "f" else column.astype(object)


def _half_step(column: pd.Series) -> float:
    values = column.dropna().to_numpy()
    if column.nunique() <= MAX_CODES and (values == values.round()).all():
        return 0.0  # codes are exact
    for decimals in range(7):
        if np.allclose(values, values.round(decimals), rtol=1e-12, atol=0):
            return 10.0**-decimals / 2
    return 0.0


def _equations(numbers: pd.DataFrame, kind: str) -> Iterator[Law]:
    """Regress each column on the earlier ones that are not themselves explained."""
    numbers = numbers.loc[:, numbers.notna().mean() > 0.8]
    transform = np.log if kind == "product" else np.asarray
    rows, earlier = numbers.dropna(), []
    for label in numbers:
        if len(rows) < 3 * len(earlier) + MIN_BY_CHANCE or rows[label].nunique() < 2:
            continue
        law = earlier and _equation(rows, [label, *earlier], kind, transform)
        if law and _is_kept(law, numbers[law.columns].dropna()):
            yield law
        else:
            earlier.append(label)


def _equation(rows: pd.DataFrame, labels: list[str], kind: str, transform: Callable) -> Law | None:
    while len(labels) > 1:
        cells = transform(rows[labels].to_numpy())
        spreads, centred = cells.std(axis=0), cells - cells.mean(axis=0)
        slopes = np.linalg.lstsq(centred[:, 1:] / spreads[1:], centred[:, 0], rcond=None)[0]
        weights = np.append(1, -slopes / spreads[1:])
        error = (centred @ weights).std()
        if error > 0.05 * spreads[0]:
            return None
        matters = np.abs(weights * spreads) > max(error, 1e-9 * spreads[0])
        if matters.all():
            break
        labels = [label for label, keep in zip(labels, matters, strict=True) if keep]
    else:
        return None
    if kind == "product" and np.abs(weights).max() > MAX_POWER * np.abs(weights).min():
        return None  # some column, such as the year, only stands in for a slow change
    constant, halves = cells.mean(axis=0) @ weights, rows[labels].apply(_half_step).to_numpy()
    if error < 1e-9 * spreads[0]:  # an exact law allows no rounding
        halves = 0 * halves

    def breaks(filled: pd.DataFrame, gapped: pd.DataFrame) -> pd.Series:
        values = filled[labels].to_numpy(float)
        errors = halves + 5e-6 * np.abs(values)
        with np.errstate(all="ignore"):
            allowed = (errors / values if kind == "product" else errors) @ np.abs(weights)
            residuals = np.abs(transform(values) @ weights - constant)
        return pd.Series(~(residuals <= allowed + 1e-8 * spreads[0]), filled.index)

    return Law(kind, labels, breaks)


def _is_kept(law: Law, rows: pd.DataFrame) -> bool:
    return law.breaks(rows, rows).mean() <= MAX_EXCEPTIONS


def _orders(numbers: pd.DataFrame) -> Iterator[Law]:
    arrays = {label: column.to_numpy() for label, column in numbers.items()}
    for lesser, greater in permutations(numbers.columns[numbers.nunique() > 2], 2):
        both = ~np.isnan(arrays[lesser] + arrays[greater])
        low, high = arrays[lesser][both], arrays[greater][both]
        if len(low) and np.mean(low > high) <= MAX_EXCEPTIONS:
            by_chance = np.sort(high).searchsorted(low).sum() / len(low)
            if by_chance > max(MIN_SHARE_BY_CHANCE * len(low), MIN_BY_CHANCE):
                yield Law("order", [lesser, greater], _order_breaker(lesser, greater))


def _order_breaker(lesser: str, greater: str) -> Callable:
    return lambda filled, _: filled[lesser] > filled[greater] + 1e-9 * filled[greater].abs()


def _combinations(frame: pd.DataFrame) -> Iterator[Law]:
    coders = {label: coder for label, column in frame.items() if (coder := _coder(column))}
    codes = {label: coder(frame[label]) for label, coder in coders.items()}
    for first, second in combinations(coders, 2):
        counts = np.zeros((codes[first].max() + 2, codes[second].max() + 2))
        np.add.at(counts, (codes[first], codes[second]), 1)
        counts[-1], counts[:, -1] = 0, 0  # where the gaps were counted
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / max(1, counts.sum())
        never = (counts == 0) & (expected >= MIN_BY_CHANCE)
        if never.any():
            pair = {first: coders[first], second: coders[second]}
            yield Law("combination", [first, second], _combination_breaker(pair, never))


def _combination_breaker(coders: dict[str, Callable], never: np.ndarray) -> Callable:
    def breaks(filled: pd.DataFrame, gapped: pd.DataFrame) -> pd.Series:
        first, second = (coder(filled[label]) for label, coder in coders.items())
        return pd.Series(never[first, second], filled.index)

    return breaks


def _coder(column: pd.Series) -> Callable[[pd.Series], np.ndarray] | None:
    """What turns a column into codes of its levels, or of its spike and the rest; -1 for others."""
    is_number = column.dtype.kind in "iuf"
    if column.nunique() <= (MAX_CODES if is_number else MAX_LEVELS):
        levels = pd.Index(_exact(column).dropna().unique())
        return lambda cells: levels.get_indexer(_exact(cells))
    if is_number and (column.dropna() == column.min()).mean() >= MIN_SPIKE:
        return lambda cells: np.where(cells.isna(), -1, cells != column.min())
    return None
