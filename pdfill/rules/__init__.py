"""Rules: what a fill must keep to, whichever method made it. Each kind of rule has a file."""

from pkgutil import resolve_name

from .base import Rule

# Rules deduce and repair in this order, so a later one has the last word.
RULES: list[type[Rule]] = [
    resolve_name("pdfill.rules.observed_range:ObservedRange"),
    resolve_name("pdfill.rules.listed_values:ListedValues"),
]
