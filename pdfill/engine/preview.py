"""What a fill would deduce and leave, found without fitting a method."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import pandas as pd

from ..columns.encoder import TableEncoder
from .inputs import check_input
from .laws import survey
from .selection import select_in_sample
from .spec import FillSpec


class Preview(NamedTuple):
    encoder: TableEncoder
    deduced: dict[Hashable, Any]  # by column, values in its dtype
    keeping_gaps: set[Hashable]


def preview(spec: FillSpec, frame: pd.DataFrame) -> Preview:
    given = check_input(frame, None)
    laws = survey(spec, given, {})
    selection, deduced = select_in_sample(laws, given, fills_all=False), {}
    for position, rule_numbers in laws.deduced.rule_numbers.items():
        column = laws.encoder.encoded[position]
        deduced[column.label] = column.codec.decode(
            laws.deduced.values[position, rule_numbers >= 0]
        )
    keeping_gaps = {label for label, gaps in selection.items() if gaps.totals.skipped}
    return Preview(laws.encoder, deduced, keeping_gaps)
