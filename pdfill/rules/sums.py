"""Parts and their total, differences, midpoints and changes of unit."""

from collections.abc import Iterable
from typing import Self

from .equation import Equation, number_text
from .equation_search import find_equations
from .evidence import Evidence
from .regression import Variable


class Sum(Equation):
    kind = "sum"

    @classmethod
    def discover(cls, evidence: Evidence) -> Iterable[Self]:
        variables = [Variable.of(evidence, column, logged=False) for column in evidence.numbers]
        return find_equations(cls, evidence, variables)

    def normalised(self, evidence: Evidence) -> Self:
        """Solved for the total, if one column is set against the others, and else for the last."""
        positive = [term for term in self.terms if term.coefficient > 0]
        negative = [term for term in self.terms if term.coefficient < 0]
        alone = [side[0] for side in (positive, negative) if len(side) == 1]
        return self.solved_for(max(alone or self.terms))

    def text(self) -> str:
        subject, *others = self.terms
        if all(term.coefficient > 0 for term in others) and len(others) > 1:
            left = [(term.coefficient, self.name(term.column)) for term in sorted(self.terms)]
            return f"{_sum_text(left)} = {number_text(self.constant)}"
        right = [(-term.coefficient, self.name(term.column)) for term in others]
        if self.constant:
            right.append((self.constant, ""))
        right.sort(key=lambda part: part[0] < 0)
        return f"{self.name(subject.column)} = {_sum_text(right)}"


def _sum_text(parts: list[tuple[float, str]]) -> str:
    text = ""
    for coefficient, name in parts:
        size = number_text(abs(coefficient))
        part = name if size == "1" and name else " * ".join(filter(None, (size, name)))
        text += f" - {part}" if coefficient < 0 else f" + {part}"
    return text[3:] if text.startswith(" + ") else f"-{text[3:]}"
