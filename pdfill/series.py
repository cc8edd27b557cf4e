"""``series.fill``. A Series is filled as a frame of one column."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from .accessor import FillAccessor
from .arguments import named_arguments, without_self
from .choices import By, Direction, Fallback, Kind, Leave, Limit, Order, Strategy
from .circular import Circular

if TYPE_CHECKING:
    from .audit.audit import Audit


class SeriesFillAccessor:
    """Fill a Series from its index. Get it as ``series.fill`` or ``pdfill.fill(series)``.

    Parameters
    ----------
    series : Series
        The values to fill. They are never changed.

    Examples
    --------
    >>> pd.Series([60.5, None, 70.5]).fill.simple().tolist()
    [60.5, 65.5, 70.5]
    """

    def __init__(self, series: pd.Series) -> None:
        self._series = series

    def _as_frame(self) -> pd.DataFrame:
        name = self._series.name
        return self._series.to_frame("value" if name is None else name)

    def _fill(self, method: str, arguments: dict[str, Any]) -> pd.Series:
        frame, kind = self._as_frame(), arguments.pop("kind")
        arguments["kinds"] = None if kind is None else {frame.columns[0]: kind}
        filled = getattr(FillAccessor(frame), method)(**without_self(arguments)).iloc[:, 0]
        filled.name = self._series.name
        return filled

    @named_arguments
    def auto(
        self,
        *,
        by: By = None,
        order: Order = None,
        limit: Limit = None,
        direction: Direction = "both",
        leave: Leave = None,
        kind: Kind | Circular | None = None,
        rules: bool = True,
        fallback: Fallback = "simple",
        random_state: int | None = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> pd.Series:
        """Fill each gap from the values around it, its season and the other groups.

        Parameters
        ----------
        by, order : index levels, optional
            Those that name a group and order its rows. By default they are looked for.
            ``order="index"`` names an index that has no name.
        limit : int or Timedelta, optional
            The longest run to fill. A longer one stays, whole.
        direction : {"both", "past"}, default "both"
            With "past", a gap draws on earlier values only.
        kind : str or Circular, optional
            The kind to use over the inferred one.
        leave, rules, fallback, random_state, n_jobs, progress
            See ``pdfill.AutoImputer``, which explains every parameter in full.

        Returns
        -------
        Series
            A filled copy, with an audit.

        Examples
        --------
        >>> pd.Series([10, 11, None, 13, 14, 15, 16]).fill.auto(order="index").tolist()
        [10.0, 11.0, 12.0, 13.0, 14.0, 15.0, 16.0]
        """
        return self._fill("auto", locals())

    @named_arguments
    def draw(
        self,
        *,
        by: By = None,
        order: Order = None,
        limit: Limit = None,
        direction: Direction = "both",
        max_iter: int | None = None,
        leave: Leave = None,
        kind: Kind | Circular | None = None,
        rules: bool = True,
        fallback: Fallback = "simple",
        random_state: int | None = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> pd.Series:
        """Fill each gap with a random draw that suits the values around it, and keeps their noise.

        Parameters
        ----------
        by, order : index levels, optional
            Those that name a group and order its rows. By default they are looked for.
            ``order="index"`` names an index that has no name.
        limit : int or Timedelta, optional
            The longest run to fill. A longer one stays, whole.
        direction : {"both", "past"}, default "both"
            With "past", a gap draws on earlier values only.
        kind : str or Circular, optional
            The kind to use over the inferred one.
        max_iter, leave, rules, fallback, random_state, n_jobs, progress
            See ``pdfill.DrawImputer``, which explains every parameter in full.

        Returns
        -------
        Series
            A filled copy, with an audit.

        Examples
        --------
        >>> sorted(pd.Series(["heads", "tails", None] * 50).fill.draw()[2::3].unique())
        ['heads', 'tails']
        """
        return self._fill("draw", locals())

    @named_arguments
    def simple(
        self,
        *,
        strategy: Strategy = "mean",
        by: By = None,
        leave: Leave = None,
        kind: Kind | Circular | None = None,
        rules: bool = True,
    ) -> pd.Series:
        """Fill each gap with the mean or median, or with the mode if the values are levels.

        Parameters
        ----------
        strategy : {"mean", "median"}, default "mean"
            What numbers take.
        by : index levels, optional
            Those that name a group, whose own values are used if it has any.
        kind : str or Circular, optional
            The kind to use over the inferred one.
        leave, rules
            See ``pdfill.SimpleImputer``, which explains every parameter in full.

        Returns
        -------
        Series
            A filled copy, with an audit.

        Examples
        --------
        >>> pet = pd.Index(["cat", "cat", "dog"], name="pet")
        >>> pd.Series([4.5, None, 30.5], pet).fill.simple(by="pet").tolist()
        [4.5, 4.5, 30.5]
        """
        return self._fill("simple", locals())

    def audit(self, *, as_filled: bool = False) -> "Audit":
        """What the fills did to this Series. One that has no name goes by "value".

        Parameters
        ----------
        as_filled : bool, default False
            Give the fill's own counts, whatever has become of the Series since.

        Returns
        -------
        Audit

        Raises
        ------
        AuditError
            If the Series carries no record of a fill, or its counts may not be true of it.

        Examples
        --------
        >>> pd.Series([60.5, None], name="kg").fill.simple().fill.audit().mask["kg"].tolist()
        [False, True]
        """
        return FillAccessor(self._as_frame()).audit(as_filled=as_filled)


pd.api.extensions.register_series_accessor("fill")(SeriesFillAccessor)
