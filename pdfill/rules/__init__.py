"""Rules: laws between columns that the observed rows keep, and that fills must keep too."""

from pkgutil import resolve_name

from .base import Rule

# Rules are discovered, and deduce, in this order. A later kind can see what the earlier ones found.
RULES: list[type[Rule]] = [
    resolve_name("pdfill.rules.dummies:Dummies"),
    resolve_name("pdfill.rules.keys:Key"),
    resolve_name("pdfill.rules.sums:Sum"),
    resolve_name("pdfill.rules.products:Product"),
    resolve_name("pdfill.rules.logarithms:Logarithm"),
    resolve_name("pdfill.rules.durations:Duration"),
    resolve_name("pdfill.rules.orders:Order"),
    resolve_name("pdfill.rules.combinations:Combination"),
    resolve_name("pdfill.rules.blanks:Blank"),
]
