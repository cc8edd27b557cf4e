"""Imports what only ``pdfill[plot]`` installs."""

from importlib import import_module
from typing import Any


def plot_extra(module: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(
            f"This needs {module.partition('.')[0]}. Install it with: pip install 'pdfill[plot]'"
        ) from error
