"""Tells whether a batch of new rows is clearly worse than the rows of the fit."""

from dataclasses import dataclass, replace
from math import sqrt
from typing import NamedTuple

from scipy.special import bdtrc

MARGIN = 0.05  # a share must rise by more, or a large batch would warn of any change
FIT_DEVIATIONS = 2  # by which the fit's own share may have been low by chance
MAX_CHANCE = 1e-4  # of so high a count, in a batch that is no worse

MORE_GAPS = "has more gaps than at fit"
MORE_OUTSIDE = "has more values outside the fitted ones than chance gives"


class AtFit(NamedTuple):
    """One column's counts in the fitted table."""

    n_rows: int
    n_missing: int
    n_observed: int = 0
    # The values that the others do not span: its two ends, or the levels that occur once. It is
    # None where new rows are bound to go on beyond them, as dates do.
    n_outermost: int | None = None

    @property
    def share(self) -> float:
        return self.n_missing / max(1, self.n_rows)


@dataclass(frozen=True)
class BatchCounts:
    """One column's counts in new rows."""

    at_fit: AtFit
    n_rows: int
    n_unasked: int  # the gaps that the user did not ask to keep
    n_observed: int
    n_outside: int | None  # None if the column was not read

    def __add__(self, other: "BatchCounts") -> "BatchCounts":
        return replace(
            self,
            n_rows=self.n_rows + other.n_rows,
            n_unasked=self.n_unasked + other.n_unasked,
            n_observed=self.n_observed + other.n_observed,
            n_outside=None if self.n_outside is None else self.n_outside + (other.n_outside or 0),
        )

    def drift(self) -> dict[str, str]:
        """Each way in which the batch is clearly worse, and the figures that show it."""
        fit, found = self.at_fit, {}
        if _is_higher(self.n_unasked, self.n_rows, fit.n_missing, fit.n_rows):
            shares = self.n_unasked / self.n_rows, fit.share
            found[MORE_GAPS] = "{:.0%} of this batch, against {:.0%}".format(*shares)
        is_judged = self.n_outside and fit.n_outermost is not None
        if is_judged and _is_higher(
            self.n_outside, self.n_observed, fit.n_outermost, fit.n_observed
        ):
            found[MORE_OUTSIDE] = f"{self.n_outside:,} of {self.n_observed:,}"
        return found

    def note(self) -> str:
        """The warning's words on how the batch is worse, or nothing if it is not."""
        parts = [f"{words} ({figures})" for words, figures in self.drift().items()]
        return f"{', and '.join(parts)}. Check its source, or fit again" if parts else ""


def _is_higher(count: int | None, n: int, count_at_fit: int | None, n_at_fit: int) -> bool:
    """A one-sided binomial test, against the highest share that the fit leaves likely."""
    if not (count and n_at_fit):
        return False
    share = (count_at_fit or 0) / n_at_fit
    limit = share + MARGIN + FIT_DEVIATIONS * sqrt((share * (1 - share) + 1 / n_at_fit) / n_at_fit)
    return count > limit * n and bool(bdtrc(count - 1, n, limit) < MAX_CHANCE)
