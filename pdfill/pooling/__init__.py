"""Combines the results of one analysis on several imputations."""

from .rubin import pool
from .wald import wald_test

__all__ = ["pool", "wald_test"]
