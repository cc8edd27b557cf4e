"""Ratios, rates and squares: sums of logarithms."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Self

import numpy as np

from .equation import Equation, Term, number_text
from .equation_search import find_equations
from .evidence import Evidence
from .regression import Variable

MAX_POWER = 4
MIN_DISTINCT = 3  # with two values, a logarithm is only a change of unit


class Product(Equation):
    kind = "product"

    @classmethod
    def discover(cls, evidence: Evidence) -> Iterable[Self]:
        return find_equations(cls, evidence, logarithms(evidence))

    def normalised(self, evidence: Evidence) -> Self | None:
        """Solved for the last column with the least power. Powers must then be whole and small.

        Columns that merely grow together come close to a law with other powers.
        """
        law = self.solved_for(min(self.terms, key=lambda t: (abs(t.coefficient), -t.column)))
        powers = np.array([term.coefficient for term in law.terms])
        if np.abs(powers - powers.round()).max() > 1e-9 or np.abs(powers).max() > MAX_POWER:
            return None
        terms = tuple(term._replace(coefficient=round(term.coefficient)) for term in law.terms)
        signs = [np.sign(evidence.numbers[term.column]) for term in terms if term.passes_sign]
        sign = 1.0 if np.nansum(np.prod(signs, axis=0)) >= 0 else -1.0
        return replace(law, terms=terms, sign=sign)

    def text(self) -> str:
        subject, *others = self.terms
        factor = f"{self.sign * np.exp(self.constant):.4g}"
        above = [self._power_text(term) for term in others if term.coefficient < 0]
        below = [self._power_text(term) for term in others if term.coefficient > 0]
        if factor != "1" or not above:
            above.insert(0, number_text(float(factor)))
        return f"{self.name(subject.column)} = {' / '.join([' * '.join(above), *below])}"

    def _power_text(self, term: Term) -> str:
        power = abs(term.coefficient)
        return self.name(term.column) + ("" if power == 1 else f" ** {power}")


def logarithms(evidence: Evidence) -> list[Variable]:
    return [
        Variable.of(evidence, column, logged=True)
        for column in evidence.plain_numbers()
        if evidence.columns[column].possible.n_distinct >= MIN_DISTINCT
    ]
