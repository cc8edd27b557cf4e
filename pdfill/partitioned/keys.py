"""Reads every key's values from the whole table, since a sample holds few of many keys."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd

from ..columns.column import EncodedColumn
from ..columns.index_keys import IndexLevel
from ..columns.level_codecs import IdentifierCodec
from ..columns.possible import levels_of
from ..columns.reading import read
from ..engine.laws import Laws
from ..rules.keys import Key
from .meta import check_partition
from .sample import reduced, stacked

Pairs = dict[int, pd.DataFrame]  # by a rule's number: its distinct keys and values


@dataclass
class _Gather:
    """The task that lists one partition's pairs."""

    labels: dict[int, tuple[Hashable, Hashable]]
    meta: pd.DataFrame
    checked_meta: pd.DataFrame
    schema: Any

    def __call__(self, partition: pd.DataFrame) -> Pairs:
        frame = check_partition(partition, self.meta, self.checked_meta, self.schema).frame

        def cells(label: Hashable) -> pd.Series:
            if isinstance(label, IndexLevel):
                return pd.Series(frame.index.get_level_values(label.position))
            return frame[label].reset_index(drop=True)

        return {
            number: pd.concat(map(cells, pair), axis=1, keys=[0, 1]).dropna().drop_duplicates()
            for number, pair in self.labels.items()
        }


def _merge(*parts: Pairs) -> Pairs:
    return {n: stacked([part[n] for part in parts]).drop_duplicates() for n in parts[0]}


def with_all_keys(laws: Laws, frame: dd.DataFrame, checked_meta: pd.DataFrame, schema: Any) -> Laws:
    """The laws of a sample, whose key rules know the whole frame. This reads it again."""
    rules = {n: rule for n, rule in laws.book.keys.items() if _may_lack_keys(rule, laws)}
    if not rules:
        return laws
    labels = {n: (r.columns[r.key].label, r.columns[r.value].label) for n, r in rules.items()}
    gather = dask.delayed(_Gather(labels, frame._meta, checked_meta, schema), pure=False)
    pairs = reduced([gather(partition) for partition in frame.to_delayed()], _merge)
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
