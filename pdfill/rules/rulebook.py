"""All the rules of a table, and their discovery."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Self

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from ..arrays import Array
from ..columns.encoder import TableEncoder
from ..columns.index_keys import shown
from ..rule_facts import RuleFacts
from . import RULES
from .base import Rule, Values, allowed_exceptions
from .blanks import Blank
from .evidence import Evidence
from .keys import Key

MIN_ROWS = 8
MAX_RULES_OF_A_KIND = 2500


@dataclass(frozen=True)
class Rulebook:
    """Rules by their numbers, which stay the same when some are set aside."""

    rules: dict[int, Rule] = field(default_factory=dict)
    spreads: dict[int, float] = field(default_factory=dict)  # of their columns, as encoded
    by_column: dict[int, list[int]] = field(init=False)

    def __post_init__(self) -> None:
        by_column: dict[int, list[int]] = {}
        for number, rule in self.rules.items():
            for column in rule.columns:
                by_column.setdefault(column, []).append(number)
        object.__setattr__(self, "by_column", by_column)

    def __bool__(self) -> bool:
        return bool(self.rules)

    def only(self, numbers: Iterable[int]) -> Self:
        return replace(self, rules={number: self.rules[number] for number in numbers})

    def updated(self, rules: Mapping[int, Rule]) -> Self:
        return replace(self, rules={**self.rules, **rules}) if rules else self

    def without_columns(self, columns: Collection[int]) -> Self:
        return self.only(n for n, r in self.rules.items() if r.columns.keys().isdisjoint(columns))

    def without_blanks(self) -> Self:
        """The rules that hold when every gap is filled."""
        return self.only(n for n, rule in self.rules.items() if not isinstance(rule, Blank))

    @property
    def keys(self) -> dict[int, Key]:
        return {number: rule for number, rule in self.rules.items() if isinstance(rule, Key)}

    def keys_around(self, column: int) -> list[Key]:
        """The key rules of this column, and the others of the keys that determine it."""
        own = [r for n in self.by_column.get(column, []) if isinstance(r := self.rules[n], Key)]
        numbers = {number for rule in own for number in self.by_column[rule.key]}
        keys = {rule.key for rule in own}
        others = (self.rules[number] for number in sorted(numbers))
        return [rule for rule in others if isinstance(rule, Key) and rule.key in keys]

    def naming(self, column: int) -> list[Key]:
        """The key rules that pair each key with a unique value of this column, such as a name."""
        rules = (self.rules[number] for number in self.by_column.get(column, []))
        return [r for r in rules if isinstance(r, Key) and r.value == column and r.names_key]

    def extended(self, values: Values) -> Self:
        """These rules, with the value that some rows give each new key."""
        keys = {number: rule.extended(values) for number, rule in self.keys.items()}
        changed = {number: rule for number, rule in keys.items() if rule is not self.rules[number]}
        return self.updated(changed)

    def parts(self) -> list[Self]:
        """The sets of rules that share no column with one another."""
        linked = DisjointSet(self.rules)
        for first, *others in self.by_column.values():
            for other in others:
                linked.merge(first, other)
        return [self.only(sorted(numbers)) for numbers in linked.subsets()]


def discover(encoder: TableEncoder, values: Array) -> tuple[Rulebook, list[RuleFacts]]:
    """The rules that the encoded rows keep."""
    if len(values) < 2 or values.shape[1] < MIN_ROWS:
        return Rulebook(), []
    regions = {
        encoder.positions[label]: skip.regions
        for label, skip in encoder.skips.items()
        if skip.regions
    }
    features = enumerate(encoder.used[: encoder.n_features])
    fillable = {position for position, column in features if column.label not in encoder.skips}
    evidence, facts = Evidence(values, list(encoder.encoded.values()), regions, fillable), []
    for kind in RULES:
        for rule in list(islice(kind.discover(evidence), MAX_RULES_OF_A_KIND)):
            support, n_exceptions = rule.tally(values)
            if n_exceptions <= allowed_exceptions(support, rule.max_exception_share):
                evidence.found.append(rule)
                facts.append(_facts(rule, support, n_exceptions))
                rule.narrow_possible_values()
    columns = {column for rule in evidence.found for column in rule.columns}
    spreads = {column: _spread(evidence.sample[column]) for column in columns}
    return Rulebook(dict(enumerate(evidence.found)), spreads), facts


def _facts(rule: Rule, support: int, n_exceptions: int) -> RuleFacts:
    labels = tuple(shown(c.label) for c in rule.columns.values())
    return RuleFacts(rule.kind, labels, support, n_exceptions, rule.text(), rule.example())


def _spread(cells: Array) -> float:
    cells = cells[~np.isnan(cells)]
    return float(cells.std()) or 1.0 if len(cells) else 1.0
