"""pdfill's warning and errors, and the checks that word them."""

from collections.abc import Callable, Collection, Hashable, Iterable
from difflib import get_close_matches
from math import inf, isfinite
from numbers import Integral, Real


class FillWarning(UserWarning):
    """A fill left gaps that the caller did not ask it to leave, or met suspect values."""


class FillError(ValueError):
    """The frame or a parameter cannot be used. The input is untouched."""


class AuditError(ValueError):
    """The frame has no audit, or no longer matches the part of it that was asked for."""


def listing(items: Iterable[object], most: int = 8, show: Callable[[object], str] = repr) -> str:
    """The first few items, for a message."""
    items = list(items)
    shown = ", ".join(map(show, items[:most]))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def suggestion(wrong: object, known: Iterable[Hashable]) -> str:
    """A sentence that offers the closest known name, or all of them if none is close."""
    known = list(known)
    folded = {str(name).strip().casefold(): name for name in known}
    close = get_close_matches(str(wrong).strip().casefold(), folded, n=1)
    return f"Did you mean {folded[close[0]]!r}?" if close else f"Choose from {listing(known)}."


def check_choice(name: str, value: object, allowed: Collection[str]) -> None:
    if not (isinstance(value, str) and value in allowed):
        raise FillError(f"{name}={value!r} is not allowed. Pass one of {listing(allowed)}.")


def check_count(name: str, value: object, least: int = 1, *, optional: bool = False) -> None:
    if optional and value is None:
        return
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise FillError(
            f"{name}={value!r} is not allowed. Pass a whole number of at least {least}"
            f"{', or None' if optional else ''}."
        )


def check_number(
    name: str, value: object, low: float, high: float = inf, *, above_low: bool = False
) -> None:
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if isfinite(number) and low <= number <= high and not (above_low and number == low):
            return
    raise FillError(
        f"{name}={value!r} is not allowed. Pass a number {'above' if above_low else 'from'} {low}"
        f"{f' up to {high}' if high < inf else ''}."
    )
