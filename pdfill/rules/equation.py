"""A weighted sum of some columns, or of their logarithms, that is the same in every row."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from ..arrays import Array
from .base import Rule, Values

if TYPE_CHECKING:
    from .evidence import Evidence

FLOAT_ERROR = 1e-12  # relative; what no law is held to
MAX_DEDUCED_ERROR = 0.2  # in the column's standard deviations


class Term(NamedTuple):
    column: int
    coefficient: float
    logged: bool
    spread: float  # the standard deviation of the column, or of its logarithm
    rounded: bool = True  # False if the law holds of the column as it is recorded

    def of(self, numbers: Array) -> Array:
        with np.errstate(divide="ignore"):
            return np.log(np.abs(numbers)) if self.logged else numbers

    @property
    def passes_sign(self) -> bool:
        """Whether the column's sign shows in the product, as that of a square does not."""
        return self.logged and self.coefficient % 2 == 1


@dataclass(frozen=True, eq=False)
class Equation(Rule):
    """The terms add up to `constant`, as closely as `slack` times their rounding errors allow."""

    is_exact = True
    terms: tuple[Term, ...]
    constant: float
    slack: float  # at most about 1
    sign: float = 0.0  # of a product, if its columns have signs to keep

    def normalised(self, evidence: "Evidence") -> Self | None:
        """This equation in the form that it is shown in, or None if it is no law of its kind."""
        return self

    def solved_for(self, subject: Term) -> Self:
        """The same equation, with `subject` as its first term and 1 as that term's coefficient."""
        others = sorted(term for term in self.terms if term is not subject)
        terms = tuple(
            term._replace(coefficient=term.coefficient / subject.coefficient)
            for term in (subject, *others)
        )
        return replace(self, terms=terms, constant=self.constant / subject.coefficient)

    def _error(self, term: Term, numbers: Array) -> Array:
        error = self.slack * self.columns[term.column].rounding_error(numbers, rounded=term.rounded)
        return np.asarray(error + FLOAT_ERROR * np.abs(numbers))

    def _span(self, term: Term, numbers: Array) -> tuple[Array, Array]:
        """The least and the greatest that a term can be. A logarithm may be minus infinity."""
        error = self._error(term, numbers)
        if term.logged:
            numbers = np.abs(numbers)
            low, high = term.of(np.maximum(numbers - error, 0)), term.of(numbers + error)
        else:
            low, high = numbers - error, numbers + error
        low, high = term.coefficient * low, term.coefficient * high
        return (low, high) if term.coefficient > 0 else (high, low)

    def _remainder(self, terms: list[Term], values: Values) -> tuple[Array, Array, Array]:
        """The constant minus some terms: its least, likeliest and greatest value, by row."""
        least = likeliest = greatest = np.array(self.constant)
        with np.errstate(invalid="ignore"):  # 0 / 0 is any number at all
            for term in terms:
                numbers = self.numbers(term.column, values)
                low, high = self._span(term, numbers)
                least, greatest = least - high, greatest - low
                likeliest = likeliest - term.coefficient * term.of(numbers)
        return least, likeliest, greatest

    def _sign_of_rest(self, terms: list[Term], values: Values) -> Array:
        sign = np.array(self.sign)
        for term in terms:
            if term.passes_sign:
                sign = sign * np.sign(self.numbers(term.column, values))
        return sign

    def broken(self, values: Values) -> Array:
        least, _, greatest = self._remainder(list(self.terms), values)
        margin = FLOAT_ERROR * abs(self.constant)
        broken = (least > margin) | (greatest < -margin)
        if self.sign:
            broken |= (self._sign_of_rest(list(self.terms), values) < 0) & self.tested(values)
        return np.asarray(broken)

    def badly_broken(self, values: Values) -> Array:
        """For a product, allow every column its rounding error, and not only the computed one.

        Few rounded values give a ratio exactly, and those can be far from the guesses.
        """
        if not self.terms[-1].logged:
            return self.broken(values)
        terms = tuple(term._replace(rounded=True) for term in self.terms)
        return replace(self, terms=terms, slack=max(self.slack, 1.0)).broken(values)

    @property
    def allows_rounding(self) -> bool:
        return any(term.rounded for term in self.terms)

    @property
    def is_approximate(self) -> bool:
        errors = (column.possible.recorded.error for column in self.columns.values())
        return self.allows_rounding or max(errors) > FLOAT_ERROR

    @property
    def deducible(self) -> tuple[int, ...]:
        return tuple(self.columns)

    def _solve(self, term: Term, values: Values, sign: Array) -> tuple[Array, Array]:
        """Solve for one term's column, and give the solution with its rounding error.

        `sign` is the sign to give it where the equation does not tell, as under a square.
        """
        others = [other for other in self.terms if other is not term]
        least, likeliest, greatest = (r / term.coefficient for r in self._remainder(others, values))
        with np.errstate(invalid="ignore", over="ignore"):
            if term.logged:
                least, likeliest, greatest = np.exp(least), np.exp(likeliest), np.exp(greatest)
                if self.sign and term.passes_sign:
                    sign = self._sign_of_rest(others, values)
                likeliest = likeliest * sign
            return np.where(np.isinf(likeliest), np.nan, likeliest), np.abs(greatest - least) / 2

    def _term(self, column: int) -> Term:
        return next(term for term in self.terms if term.column == column)

    def deduce(self, column: int, values: Values) -> Array:
        term, described = self._term(column), self.columns[column]
        has_negatives = described.codec.to_numbers(np.array(described.possible.low)) < 0
        numbers, error = self._solve(term, values, np.array(np.nan if has_negatives else 1.0))
        spread = np.array(term.spread)
        if term.logged:
            spread = spread * np.maximum(np.abs(numbers), described.step / MAX_DEDUCED_ERROR)
        is_precise = error <= np.maximum(MAX_DEDUCED_ERROR * spread, described.step / 2)
        numbers = np.where(is_precise, numbers, np.nan)
        encoded = described.codec.from_numbers(numbers)
        recordable = described.recordable(encoded)
        if not self.is_approximate:
            return recordable
        # Where rounding leaves room, 0 is likelier than 0.01, and a known value than a new one.
        familiar = described.possible.familiar(encoded)
        distance = np.abs(described.codec.to_numbers(familiar) - numbers)
        return np.where(distance <= error + self._error(term, numbers), familiar, recordable)

    def bounds(self, column: int, values: Values, guess: Array) -> tuple[Array, Array]:
        codec = self.columns[column].codec
        sign = np.where(codec.to_numbers(guess) < 0, -1.0, 1.0)
        solution = codec.from_numbers(self._solve(self._term(column), values, sign)[0])
        return solution, solution


def number_text(number: float) -> str:
    return f"{number:.6g}"
