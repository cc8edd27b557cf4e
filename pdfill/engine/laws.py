"""The stage that discovers a table's rules, and deduces what it can by them."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace

import pandas as pd

from ..arrays import Array
from ..columns.encoder import TableEncoder
from ..columns.panel_options import PanelOptions
from ..columns.population import Population
from ..columns.reading import FrameData
from ..columns.survey import learn_encoder
from ..rule_facts import RuleFacts
from ..rules.deduction import Deduced, deduce
from ..rules.rulebook import Rulebook, discover
from .inputs import CheckedInput
from .panel_candidates import Candidates
from .panels import Panel, find_panel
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
    panel: Panel | None = None


def survey(spec: FillSpec, given: CheckedInput, in_leave: Mapping[Hashable, Array]) -> Laws:
    """Encode a frame and find its rules. `in_leave` masks the rows that `leave` names."""
    roles, frame = spec.roles_in(given), given.frame
    population = Population.of(given.data, len(frame), in_leave)
    laws = learn_laws(spec, *learn_encoder(given.data, frame.index, roles, population))
    return with_panel(replace(laws, in_leave=in_leave), spec.panel, frame, given.data)


def with_panel(laws: Laws, options: PanelOptions, frame: pd.DataFrame, data: FrameData) -> Laws:
    candidates = Candidates(data, frame.index, laws.encoder, laws.deduced.values, laws.book)
    panel, encoder = find_panel(options, frame, candidates), laws.encoder
    if options.order is None and not (panel and panel.keys.order):
        notes = candidates.ambiguous_dates() | encoder.misread_notes
        encoder = replace(encoder, misread_notes=notes) if notes else encoder
    return replace(laws, encoder=encoder, panel=panel)


def learn_laws(spec: FillSpec, encoder: TableEncoder, values: Array) -> Laws:
    book, facts = Rulebook(), list[RuleFacts]()
    if encoder.rules and spec.method.keeps_rules:
        book, facts = discover(encoder, values)
    # Text that no rule needs is forgotten, so that a saved imputer does not hold it.
    encoder = encoder.with_keys(lambda p, column: p in book.by_column or column.named_like_code)
    book, deduced = deduce(book, values, learning=True)
    return Laws(encoder, values, book, facts, deduced)
