"""The stage that discovers a table's rules, and deduces what it can by them."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace

from ..arrays import Array
from ..columns.encoder import TableEncoder
from ..columns.population import Population
from ..columns.survey import learn_encoder
from ..rule_facts import RuleFacts
from ..rules.deduction import Deduced, deduce
from ..rules.rulebook import Rulebook, discover
from .inputs import CheckedInput
from .spec import FillSpec


@dataclass(frozen=True)
class Laws:
    """Encoded rows, their rules, and what follows from those."""

    encoder: TableEncoder
    observed: Array
    book: Rulebook
    facts: list[RuleFacts]
    deduced: Deduced
    in_leave: Mapping[Hashable, Array] = field(default_factory=dict)  # the rows that `leave` names


def survey(spec: FillSpec, given: CheckedInput, in_leave: Mapping[Hashable, Array]) -> Laws:
    """Encode a frame and find its rules. `in_leave` masks the rows that `leave` names."""
    roles, frame = spec.roles_in(given), given.frame
    population = Population.of(given.data, len(frame), in_leave)
    laws = learn_laws(spec, *learn_encoder(given.data, frame.index, roles, population))
    return replace(laws, in_leave=in_leave)


def learn_laws(spec: FillSpec, encoder: TableEncoder, values: Array) -> Laws:
    book, facts = Rulebook(), list[RuleFacts]()
    if encoder.rules and spec.method.keeps_rules:
        book, facts = discover(encoder, values)
    # Text that no rule needs is forgotten, so that a saved imputer does not hold it.
    encoder = encoder.with_keys(lambda p, column: p in book.by_column or column.named_like_code)
    book, deduced = deduce(book, values, learning=True)
    return Laws(encoder, values, book, facts, deduced)
