"""What a column's label says of it, and the label of its indicator."""

import re
from collections.abc import Hashable

INDICATOR_SUFFIX = "_missing"

_CODE_WORDS = {"category", "class", "code", "fips", "id", "postcode", "type", "zip", "zipcode"}
_COUNTER_WORDS = {"case", "id", "idx", "index", "key", "no", "nr", "num", "number", "obs"}
_COUNTER_WORDS |= {"record", "row", "rowid", "rowname", "rownames", "rowno", "rownum", "serial"}
_COUNTER_WORDS |= {"participant", "respondent", "subject", "unnamed"}
_SAVED_INDEXES = {"", "#", "level_0", "X", "...1"}  # as pandas, spreadsheets and R name them
_DIRECTION_WORDS = {"angle", "aspect", "azimuth", "bearing", "course", "dir", "direction"}
_DIRECTION_WORDS |= {"heading", "hue", "lng", "lon", "long", "longitude", "wd", "wdir", "winddir"}
_DIRECTION_WORDS |= {"deg", "degrees"}
_TIME_WORDS = {"date", "day", "hour", "minute", "month", "period", "quarter", "t", "time", "visit"}
_TIME_WORDS |= {"timestamp", "wave", "week", "year", "yr"}


def _words(label: Hashable) -> list[str]:
    """The words of "customer_id", "CustomerID" or ("customer", "id"), in lower case."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", str(label))]


def indicator_label(label: Hashable, n_levels: int = 1) -> Hashable:
    """Under columns of several levels, the suffix goes on the last one."""
    if n_levels > 1 and isinstance(label, tuple):
        return (*label[:-1], indicator_label(label[-1]))
    return f"{label}{INDICATOR_SUFFIX}"


def is_named_like_code(label: Hashable) -> bool:
    return not _CODE_WORDS.isdisjoint(_words(label)[-1:])


def is_named_like_counter(label: Hashable) -> bool:
    last = "".join(_words(label)[-1:])
    is_compound = last.startswith("id") or last.endswith(("id", "nr"))  # as in "patid"
    return str(label) in _SAVED_INDEXES or last in _COUNTER_WORDS or is_compound


def is_named_like_time(label: Hashable) -> bool:
    return not _TIME_WORDS.isdisjoint(_words(label)[-1:])


def is_named_like_direction(label: Hashable) -> bool:
    return not _DIRECTION_WORDS.isdisjoint(_words(label))
