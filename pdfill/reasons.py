"""Why a gap was not filled by the method. Reasons are data until they are shown."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from enum import Enum


class SkipReason(Enum):
    """The values are the words that users see, in the order in which they are listed.

    They reach files, so none quotes a cell. Saved imputers name a reason by them, so a change of
    wording needs a migration.
    """

    # The user asked for it.
    LEAVE = "named in leave"
    IGNORE = "named in ignore"
    TARGET = "the target"
    SUBSET = "not in subset"
    NULLABLE = "nullable in the schema"
    LONG_RUN = "in a run longer than limit"
    # The column cannot be used.
    NOT_FITTED = "not among the fitted columns"
    NOTHING_OBSERVED = "nothing observed"
    UNSUPPORTED = "values of an unsupported type"
    IDENTIFIER = "an identifier or free text"
    ROW_COUNTER = "a row counter"
    NUMBERS_AS_TEXT = "numbers held as text"
    # The gaps seem to mean "has none".
    MOSTLY_EMPTY = "more than half empty"
    EXPLAINED = "explained by"
    TICK_BOX = "a tick box, where blank means no"
    BLANK_ROW = "blank rows"
    TOTAL_ROW = "a row of totals"
    NEW_KEY = "never seen for this value of"
    PANEL_KEY = "named in by or order"
    # The gap went to `fallback`.
    NO_ANSWER = "the method had no answer"
    NO_SUPPORT = "never observed with what the row has"
    FAILS_SCHEMA = "no fill passes the schema"


KIND_THAT_USES = {SkipReason.IDENTIFIER: "nominal", SkipReason.ROW_COUNTER: "integer"}
_ORDER = list(SkipReason)
_ASKED_FOR = (
    SkipReason.LEAVE,
    SkipReason.IGNORE,
    SkipReason.TARGET,
    SkipReason.SUBSET,
    SkipReason.NULLABLE,
    SkipReason.LONG_RUN,
)
_AUTOMATIC = (
    SkipReason.MOSTLY_EMPTY,
    SkipReason.EXPLAINED,
    SkipReason.TICK_BOX,
    SkipReason.BLANK_ROW,
    SkipReason.TOTAL_ROW,
    SkipReason.NEW_KEY,
    SkipReason.PANEL_KEY,
)


@dataclass(frozen=True)
class Reason:
    """A reason, with the labels of the other columns that it rests on."""

    cause: SkipReason
    columns: tuple[Hashable, ...] = ()

    @property
    def unexpected(self) -> bool:
        """Whether pdfill decided it, and not the user."""
        return self.cause not in _ASKED_FOR

    @property
    def automatic(self) -> bool:
        """Whether the gaps could be filled, and `leave=False` would fill them."""
        return self.cause in _AUTOMATIC

    def __str__(self) -> str:
        if not self.columns:
            return self.cause.value
        return f"{self.cause.value} {', '.join(map(repr, self.columns))}"


def in_words(reasons: Iterable[Reason]) -> str:
    """The distinct reasons, as the audit and the messages give them."""
    return in_order(map(str, reasons))


def in_order(texts: Iterable[str]) -> str:
    """The same, for reasons that are already in words."""

    def rank(text: str) -> int:
        return next((n for n, cause in enumerate(_ORDER) if text.startswith(cause.value)), 0)

    return "; ".join(sorted(dict.fromkeys(texts), key=rank))
