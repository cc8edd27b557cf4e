"""Reads every key's values from the whole table, since a sample holds few of many keys."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd

from ..columns.column import EncodedColumn
from ..columns.level_codecs import IdentifierCodec
from ..columns.panel_keys import read_key
from ..columns.possible import levels_of
from ..columns.reading import read
from ..engine import CheckedInput
from ..engine.laws import Laws
from ..rules.keys import Key
from .meta import summaries
from .sample import reduced, stacked

Pairs = dict[int, pd.DataFrame]  # by a rule's number: its distinct keys and values


def _pairs(labels: dict[int, tuple[Hashable, Hashable]], given: CheckedInput) -> Pairs:
    """For each key rule, the distinct pairs of a key and its value in one partition."""

    def cells(label: Hashable) -> pd.Series:
        data = read_key(label, given.data, given.frame.index)
        return pd.Series(data.array, dtype=data.array.dtype)

    return {
        number: pd.concat(map(cells, pair), axis=1, keys=[0, 1]).dropna().drop_duplicates()
        for number, pair in labels.items()
    }


def _merge(*parts: Pairs) -> Pairs:
    return {n: stacked([part[n] for part in parts]).drop_duplicates() for n in parts[0]}


def with_all_keys(laws: Laws, frame: dd.DataFrame, checked_meta: pd.DataFrame, schema: Any) -> Laws:
    """The laws of a sample, whose key rules know the whole frame. This reads it again."""
    rules = {n: rule for n, rule in laws.book.keys.items() if _may_lack_keys(rule, laws)}
    if not rules:
        return laws
    labels = {n: (r.columns[r.key].label, r.columns[r.value].label) for n, r in rules.items()}
    pairs = reduced(summaries(frame, partial(_pairs, labels), checked_meta, schema), _merge)
    for number, rule in rules.items():
        values = {
            position: _encoded(rule.columns[position], pairs[number][place])
            for place, position in enumerate((rule.key, rule.value))
        }
        rules[number] = rule.extended(values)
    return replace(laws, book=laws.book.updated(rules))


def _may_lack_keys(rule: Key, laws: Laws) -> bool:
    """Whether the sample may have missed keys that a gap needs.

    A key that occurs only once in the sample suggests that others do not occur at all.
    """
    # The rows of a named group are filled together, and share all but names that were not sampled.
    by = laws.panel.keys.by_labels if laws.panel and laws.panel.keys.is_named else []
    if by == [rule.columns[rule.key].label] and rule.value not in laws.encoder.keys:
        return False
    keys, values = laws.observed[rule.key], laws.observed[rule.value]
    return bool(
        np.isnan(values).any() and (pd.Series(keys[~np.isnan(values)]).value_counts() == 1).any()
    )


def _encoded(column: EncodedColumn, cells: pd.Series) -> np.ndarray:
    """The cells' codes. An identifier learns the new ones, and another new level is a gap."""
    data = read(cells)
    if isinstance(column.codec, IdentifierCodec):
        column.codec = column.codec.extended(data)
        column.possible = levels_of(column.codec)
    encoded = column.codec.encode(data)
    is_unusable = np.isin(column.codec.to_numbers(encoded), column.missing_codes)
    return np.where(
        is_unusable | column.is_nominal & (encoded == column.codec.n_levels), np.nan, encoded
    )
