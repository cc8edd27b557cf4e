"""Checks the arguments of a call to an accessor, and makes an imputer of them."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeVar, cast

from .errors import FillError, suggestion
from .methods import imputer_class

if TYPE_CHECKING:
    from .imputer import Imputer

Function = TypeVar("Function", bound=Callable[..., Any])


def named_arguments(method: Function) -> Function:
    """Answer a positional or misspelt argument with what was probably meant."""
    name, parameters = method.__name__, inspect.signature(method).parameters
    known = list(parameters)[1:]
    n_unnamed = sum(parameters[own].kind is not inspect.Parameter.KEYWORD_ONLY for own in known)

    @wraps(method)
    def checked(self: object, /, *unnamed: Any, **named: Any) -> Any:
        if len(unnamed) > n_unnamed:
            label = unnamed[0] if isinstance(unnamed[0], str) else "column"
            raise TypeError(f"{name}() takes its parameters by name, as in target={label!r}.")
        for given in named:
            if given not in known:
                raise TypeError(f"{name}() has no parameter {given!r}. {suggestion(given, known)}")
        return method(self, *unnamed, **named)

    return cast(Function, checked)


def without_self(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if name != "self"}


def imputer_from(method: str, arguments: dict[str, Any]) -> "Imputer":
    """The imputer for a call of an accessor's method, from that method's `locals()`."""
    return imputer_class(method)(**without_self(arguments))


def check_frame(frame: object, expected: type, function: str, remedy: str) -> None:
    if not isinstance(frame, expected):
        wanted, given = (
            f"{cls.__module__.partition('.')[0]} {cls.__name__}" for cls in (expected, type(frame))
        )
        raise FillError(f"{function} takes a {wanted}, but got a {given}. {remedy}")
