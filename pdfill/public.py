"""Marks the classes that users store."""

from typing import TypeVar

Class = TypeVar("Class", bound=type)


def public(cls: Class) -> Class:
    """Make pickles name the class as ``pdfill.<name>``, so that its file is free to move."""
    cls.__module__ = "pdfill"
    return cls
