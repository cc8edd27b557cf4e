"""Reads dates that are held as text, so that they can order the rows."""

import re
from itertools import product

import pandas as pd

ISO = "ISO8601"
AMBIGUOUS = (
    "holds dates as text, and does not show whether the day or the month comes first. To have it "
    "order the rows, convert it with pd.to_datetime(..., dayfirst=True) or dayfirst=False"
)
_ISO_DATE = r"\d{4}-\d\d(-\d\d([T ]\d\d:\d\d.*)?)?"
_WITH_OFFSET = r".*:\d\d(\.\d+)? ?(Z|[+-]\d\d(:?\d\d)?)"
_ANY_DATE = re.compile(rf"{_ISO_DATE}|\w{{1,9}}[./ -]\w{{1,9}},?[./ -]\d{{1,4}}( \d\d?:\d\d.*)?")

_DATES = ["%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d/%m/%y"]
_DATES += ["%m/%d/%y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y"]
_CLOCKS = [" %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]


def looks_like_date(value: object) -> bool:
    return isinstance(value, str) and bool(_ANY_DATE.fullmatch(value.strip()))


def formats_of(texts: pd.Series) -> list[str]:
    """The formats that read all of some texts. There are two if no day is above 12."""
    present = texts.dropna()
    if not len(present) or not looks_like_date(present.iloc[0]):
        return []
    if parse(present, ISO).notna().all():
        return [ISO]
    clocks = _CLOCKS if ":" in present.iloc[0] else [""]
    formats = (date + clock for date, clock in product(_DATES, clocks))
    likely = [form for form in formats if parse(present[:1], form).notna().all()]
    readings = {form: parse(present, form) for form in likely}
    whole = [form for form, times in readings.items() if times.notna().all()]
    is_one_reading = all(readings[form].equals(readings[whole[0]]) for form in whole)
    return whole[:1] if is_one_reading else whole


def parse(texts: pd.Series, form: str) -> pd.Series:
    """A text of another form gives NaT. Texts with an offset give times in UTC."""
    if form != ISO:
        return pd.to_datetime(texts, format=form, errors="coerce")
    dates = texts.where(texts.str.fullmatch(_ISO_DATE, na=False))
    times = pd.to_datetime(dates, format=ISO, utc=True, errors="coerce")
    return (
        times if dates.str.fullmatch(_WITH_OFFSET, na=False).any() else times.dt.tz_localize(None)
    )
