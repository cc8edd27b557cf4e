"""What ``df.fill.multiple()`` returns."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, overload

import pandas as pd

from .audit import render
from .audit.audit import Audit
from .audit.chain_plot import plot_chains
from .audit.record import KEY, record_of
from .audit.views import counted
from .choices import Labels
from .engine import MultipleFill
from .errors import FillError
from .pooling import pool, wald_test
from .pooling.rubin import check_level
from .public import public

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Analysis = Callable[[pd.DataFrame], Any]


@public
class Imputations(Sequence[pd.DataFrame]):
    """A sequence of filled frames that differ as much as their gaps are uncertain.

    Get it with ``df.fill.multiple()``. It stores the frame once, and makes each filled copy when
    it is asked for. There is no way to average the frames: pool the results of an analysis.

    Parameters
    ----------
    fill : MultipleFill
        The frame and its fills.
    frames : list of DataFrame, optional
        What `map` made of the filled frames.

    Attributes
    ----------
    convergence : Series
        By column, the R-hat of the chains. Near 1, they have forgotten where they began.

    Examples
    --------
    >>> df = pd.DataFrame({"kg": np.random.default_rng(0).normal(70, 10, 200).round(1)})
    >>> df.loc[:19, "kg"] = None
    >>> imputations = df.fill.multiple()
    >>> pooled = imputations.pool(lambda d: (d.mean(), d.sem() ** 2))
    >>> len(imputations), round(pooled.loc["kg", "estimate"])
    (20, 70)
    """

    def __init__(self, fill: MultipleFill, frames: list[pd.DataFrame] | None = None) -> None:
        self._fill, self._frames = fill, frames

    def __len__(self) -> int:
        return len(self._fill.imputations)

    @overload
    def __getitem__(self, number: int) -> pd.DataFrame: ...
    @overload
    def __getitem__(self, number: slice) -> list[pd.DataFrame]: ...
    def __getitem__(self, number: int | slice) -> pd.DataFrame | list[pd.DataFrame]:
        if isinstance(number, slice):
            return [self[each] for each in range(len(self))[number]]
        if isinstance(number, str):
            raise TypeError(
                f"Imputations are numbered from 0 to {len(self) - 1}. For a column, use "
                f"imputations[0][{number!r}] or imputations.long()[{number!r}]."
            )
        return self._fill.frame(number) if self._frames is None else self._frames[number].copy()

    def __iter__(self) -> Iterator[pd.DataFrame]:
        return map(self.__getitem__, range(len(self)))

    def pool(self, analysis: Analysis, level: float = 0.95) -> pd.DataFrame:
        """Run an analysis on each frame, and pool its results by Rubin's rules.

        Parameters
        ----------
        analysis : callable
            Takes a frame. It returns a statsmodels result, a fitted lifelines model, or a tuple
            ``(estimates, variances or covariance)``, which may end with the degrees of freedom.
        level : float, default 0.95
            That of the confidence intervals.

        Returns
        -------
        DataFrame
            A row per term, as from ``pdfill.pool``.
        """
        check_level(level)
        return pool(self._results(analysis), level)

    def test(self, analysis: Analysis, terms: Labels) -> pd.Series:
        """Test that several terms are all 0, by the pooled Wald test D1.

        Parameters
        ----------
        analysis : callable
            As for `pool`. A tuple must hold the covariance.
        terms : labels
            The terms to test. A factor's name stands for all its levels.

        Returns
        -------
        Series
            The F ``statistic``, ``df1``, ``df2``, ``p_value``, and ``riv``, the relative increase
            in variance that the gaps cause.
        """
        return wald_test(self._results(analysis), terms)

    def map(self, function: Analysis) -> "Imputations | list[Any]":
        """Call a function on each frame.

        Parameters
        ----------
        function : callable
            Takes a frame.

        Returns
        -------
        Imputations or list
            The results. If all are frames, they are imputations again, and are kept whole.
        """
        results = list(self._results(function))
        if all(isinstance(result, pd.DataFrame) for result in results):
            return Imputations(self._fill, results)
        return results

    def _results(self, function: Analysis) -> Iterator[Any]:
        """One at a time, since a fitted model may hold its whole frame."""
        if not callable(function):
            raise FillError(
                f"Pass a function of one frame, not a {type(function).__name__}. For example: "
                'lambda d: smf.ols("y ~ x", d).fit(). Results go to pdfill.pool.'
            )
        return map(function, self)

    def long(self) -> pd.DataFrame:
        """All the frames as one, under an outer index level ``imputation`` that counts from 0.

        Returns
        -------
        DataFrame
        """
        frames = list(self)
        for frame in frames:  # one fill's record would not be true of them all
            frame.attrs.pop(KEY, None)
        return pd.concat(frames, keys=range(len(frames)), names=["imputation"])

    @property
    def convergence(self) -> pd.Series:
        """By column, the R-hat of the chains."""
        return self._fill.traces.r_hats()

    def plot(self, columns: Labels = None) -> "Figure":
        """Draw each column's chains, and its drawn values beside the observed. Needs matplotlib.

        Parameters
        ----------
        columns : labels, optional
            The columns to draw. By default, the 8 with the most gaps.

        Returns
        -------
        matplotlib.figure.Figure
        """
        fill = self._fill
        kinds = {label: fill.encoder.column(label).kind for label in fill.given.data}
        gaps = [imputation.gaps for imputation in fill.imputations]
        return plot_chains(fill.given.data, kinds, gaps, fill.traces, columns)

    def audit(self) -> Audit:
        """What was imputed, before any `map`. Its cells are those of the first imputation.

        Returns
        -------
        Audit
        """
        frame = self._fill.frame(0)
        return Audit(record_of(frame), frame)

    def __repr__(self) -> str:
        return f"{self._title()}\n{self.audit()!r}"

    def _repr_html_(self) -> str:
        return f"<p>{render.escaped(self._title())}</p>{self.audit()._repr_html_()}"

    def _title(self) -> str:
        title = counted(len(self), "imputation")
        return title if self._frames is None else f"{title}, changed by map since this audit"
