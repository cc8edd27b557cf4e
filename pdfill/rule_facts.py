"""A rule as users see it, in the audit and the profile."""

from collections.abc import Hashable
from typing import NamedTuple


class RuleFacts(NamedTuple):
    kind: str
    columns: tuple[Hashable, ...]
    support: int  # the fitted rows that could have broken it
    exceptions: int
    text: str
    example: str  # goes on from `text`; it quotes values, so it never reaches a file
