"""Tells trials which gaps will get a guess, and which keys the rows have."""

import numpy as np

from ..columns.encoder import TableEncoder
from ..columns.names import is_named_like_time
from ..columns.reading import TIMES
from ..rules.derived import inputs_of
from ..table import GapFacts, Table
from .laws import Laws
from .selection import Selector
from .support import Support

MAX_TIMES = 2


def gap_facts(laws: Laws, table: Table, support: Support, *, fills_all: bool) -> GapFacts:
    encoder, values = laws.encoder, laws.deduced.values
    selector = Selector.of_fitted_rows(laws, None, fills_all=fills_all)
    staying = {}
    for position, column in enumerate(encoder.used[: encoder.n_features]):
        rows = np.flatnonzero(np.isnan(table.values[position]))
        stays = selector.staying(column.label, rows) | support.lacking(position, table.values, rows)
        stays |= ~np.isnan(values[position, rows])  # a far outlier is no gap
        if stays.any():
            staying[position] = np.zeros(table.n_rows, bool)
            staying[position][rows[stays]] = True
    keys = list(dict.fromkeys([*encoder.keys, *(rule.key for rule in laws.book.keys.values())]))
    inputs = inputs_of(laws.book, encoder.n_features)
    key_of, times = _joining_keys(laws, keys), _times(encoder)
    return GapFacts(values[keys], key_of, staying, times, table.places, inputs)


def _times(encoder: TableEncoder) -> tuple[int, ...]:
    """The columns of times, and then those that are named like one."""
    features = dict(enumerate(encoder.used[: encoder.n_features]))
    typed = [position for position, column in features.items() if column.family in TIMES]
    named = [position for position, column in features.items() if is_named_like_time(column.label)]
    return tuple(dict.fromkeys(typed + named))[:MAX_TIMES]


def _joining_keys(laws: Laws, keys: list[int]) -> dict[int, int]:
    """For each column that a name or id determines, the place of the one with the most values."""
    rules = [r for r in laws.book.keys.values() if r.value < laws.encoder.n_features]
    rules = [rule for rule in rules if rule.columns[rule.key].is_nominal]
    # Of two that determine each other, the first is the key and the other was joined to it.
    pairs = {(rule.key, rule.value) for rule in rules}
    rules = [r for r in rules if (r.value, r.key) not in pairs or r.key < r.value]
    rules.sort(key=lambda rule: len(rule.keys))
    return {rule.value: keys.index(rule.key) for rule in rules}
