"""The held-out error of a column, in parts that add up over batches and partitions."""

from dataclasses import astuple, dataclass, replace
from math import sqrt
from operator import add

N_STANDARD_ERRORS = 2  # by which an error must be below 1 to show a gain
UNKNOWN_STANDARD_ERROR = 0.015  # for a record of format 1, which has none


@dataclass(frozen=True)
class Loss:
    """Sums over some written cells, of squared errors or of wrong levels."""

    own: float = 0.0
    baseline: float = 0.0  # of the mean or mode in their place
    variance: float = 0.0  # of `own`, as estimated
    shared_deviation: float = 0.0  # its root, where the parts rest on the same hidden cells
    n_measured: int = 0  # of the cells, the guesses
    n_unmeasured: int = 0  # further guesses, of which nothing is known

    @classmethod
    def of_error(cls, n_cells: int, error: float, se: float, *, has_levels: bool) -> "Loss":
        """The loss that gives this error, where the mean or mode loses 1 on each cell."""
        ratio, ratio_se = (error, se) if has_levels else (error**2, se * (2 * error + se))
        return cls(n_cells * ratio, n_cells, (n_cells * ratio_se) ** 2)

    def __add__(self, other: "Loss") -> "Loss":
        return Loss(*map(add, astuple(self), astuple(other)))

    def as_shared(self) -> "Loss":
        return replace(self, variance=0.0, shared_deviation=sqrt(self.variance))

    def figures(self, *, has_levels: bool) -> dict[str, float]:
        """`error` and `error_se`, or nothing if they cannot be told."""
        if not self.baseline or self.n_unmeasured > self.n_measured:
            return {}
        error = self.own / self.baseline
        se = sqrt(self.variance + self.shared_deviation**2) / self.baseline
        if not has_levels:
            error, se = sqrt(error), sqrt(error + se) - sqrt(error)
        return {"error": round(float(error), 4), "error_se": round(float(se), 4)}
