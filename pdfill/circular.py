"""The kind of a column whose values wrap around."""

from dataclasses import dataclass

from .errors import check_number
from .public import public


@public
@dataclass(frozen=True)
class Circular:
    """The kind of a column of numbers that wrap around, for ``kinds=``.

    Parameters
    ----------
    period : float
        The length of one turn: 360 for bearings and longitudes, 24 for hours of the day.

    Examples
    --------
    >>> df = pd.DataFrame({"hour": [23.0, 1.0, 0.0, None]})
    >>> df.fill.simple(kinds={"hour": pdfill.Circular(24)})["hour"].tolist()
    [23.0, 1.0, 0.0, 0.0]
    """

    period: float

    def __post_init__(self) -> None:
        check_number("period", self.period, 0, above_low=True)
