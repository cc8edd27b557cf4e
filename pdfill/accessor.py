"""``df.fill``. All that it calls is imported on first use, to keep ``import pdfill`` cheap."""

import inspect
from collections.abc import Callable
from functools import cache
from types import MethodType
from typing import TYPE_CHECKING, Any

import pandas as pd

from .errors import suggestion
from .methods import IMPUTERS, imputer_class

if TYPE_CHECKING:
    from pandas.io.formats.style import Styler

    from .imputer import Imputer
    from .report.audit import Audit
    from .report.profile import Profile


@cache
def _method(name: str) -> Callable[..., Any]:
    """An accessor method with the signature and documentation of its imputer."""
    from .imputer import Imputer

    cls = imputer_class(name)
    given = inspect.signature(cls).parameters

    def fill(self: "FillMethods", /, *unnamed: Any, **parameters: Any) -> Any:
        if unnamed:
            label = unnamed[0] if isinstance(unnamed[0], str) else "column"
            raise TypeError(f"{name}() takes its parameters by name, as in target={label!r}.")
        for wrong in parameters.keys() - given.keys():
            raise TypeError(f"{name}() has no parameter {wrong!r}. {suggestion(wrong, given)}")
        return self._fill(cls(**parameters))

    common = inspect.signature(Imputer).parameters
    own_first = sorted(given.values(), key=lambda parameter: parameter.name in common)
    first = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
    fill.__signature__ = inspect.Signature([first, *own_first])  # type: ignore[attr-defined]
    fill.__name__ = fill.__qualname__ = name
    fill.__doc__ = cls.__doc__
    return fill


class _Method:
    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, accessor: object, owner: type | None = None) -> Callable[..., Any]:
        return _method(self.name) if accessor is None else MethodType(_method(self.name), accessor)


class FillMethods:
    """A method per imputer, for pandas' accessor and Dask's."""

    def __init__(self, frame: Any) -> None:
        self._frame = frame

    def _fill(self, imputer: "Imputer") -> Any:
        raise NotImplementedError


for _name in IMPUTERS:
    setattr(FillMethods, _name, _Method(_name))


@pd.api.extensions.register_dataframe_accessor("fill")
class FillAccessor(FillMethods):
    """Fill missing values, and see what was filled.

    ``auto`` is the most accurate method; ``compare`` measures them all on this frame.
    """

    def _fill(self, imputer: "Imputer") -> pd.DataFrame:
        return imputer._fill_fitted(self._frame)

    def using(self, imputer: "Imputer", *, use_target: bool = False) -> pd.DataFrame:
        """Fill with an imputer: transform with a fitted one, or fit a clone of an unfitted one.

        Columns are matched by label, and any that the imputer was not fitted on pass through.
        A fitted imputer reads the target column only with ``use_target=True``.

        Examples
        --------
        >>> imputer = pdfill.SimpleImputer().fit(pd.DataFrame({"kg": [60.5, 70.5]}))
        >>> pd.DataFrame({"kg": [None, 80.5]}).fill.using(imputer)["kg"].tolist()
        [65.5, 80.5]
        """
        from .imputer import fill_using

        return fill_using(imputer, self._frame, use_target)

    def compare(
        self,
        methods: Any = None,
        *,
        rate: float = 0.2,
        repeats: int = 1,
        mechanism: str = "random",
        by_column: bool = False,
        max_rows: int | None = 20_000,
        target: Any = None,
        subset: Any = None,
        ignore: Any = None,
        kinds: Any = None,
        random_state: int | None = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> pd.DataFrame:
        """Hide observed cells, let each method fill the same ones, and rank the methods.

        Parameters
        ----------
        methods : list or dict, optional
            Method names or imputers, scikit-learn's too; a dict names them. All by default.
        rate : float, default 0.2
            The share of observed cells to hide.
        repeats : int, default 1
            Masks to average over.
        mechanism : {"random", "dependent", "patterns"}, default "random"
            Hide cells at random, depending on other columns' values, or as this frame's own
            rows lack them.
        by_column : bool, default False
            Give a row per method and column.
        max_rows : int or None, default 20,000
            Larger frames are sampled.
        target, subset, ignore, kinds, random_state, n_jobs, progress
            As for a fill. Cells are hidden in `subset` only, and never in `target`.

        Returns
        -------
        DataFrame
            Best first. ``error``: relative to mean/mode fill, which scores 1. ``nrmse``: of
            quantities, over their standard deviation. ``accuracy``: of levels. ``coverage``: the
            share filled without fallback. ``spread``: that of the fills over that of the hidden
            values, where 1 is right. ``seconds``: per fill.

        Examples
        --------
        >>> df = pd.DataFrame({"x": np.linspace(0, 3, 99), "y": np.linspace(0, 3, 99) ** 2})
        >>> df.fill.compare(["simple", "dcor_order"]).index.tolist()
        ['dcor_order', 'simple']
        """
        from .compare import compare

        options = {
            name: value for name, value in locals().items() if name not in ("self", "compare")
        }
        return compare(self._frame, **options)

    def audit(self) -> "Audit":
        """What the fills that made this frame did. Raises AuditError if it carries no record.

        Examples
        --------
        >>> pd.DataFrame({"kg": [60.5, None], "cm": [1.5, 2]}).fill.simple().fill.audit().summary
                   kind  missing  filled  fallback  left reason
        column
        kg      numeric        1       1         0     0
        cm      numeric        0       0         0     0
        """
        from .report.audit import Audit

        return Audit.of(self._frame)

    def highlight(self, *, max_rows: int | None = 100) -> "Styler":
        """This frame as a Styler, with each former gap coloured by its source.

        Of a frame with more than `max_rows` rows, it shows the first that had gaps.
        Like ``audit().mask``, it raises AuditError once rows or fills have moved.

        Examples
        --------
        >>> styler = pd.DataFrame({"kg": [60.5, None]}).fill.simple().fill.highlight()
        >>> "background-color" in styler.to_html()
        True
        """
        from .report.highlight import highlight

        return highlight(self._frame, max_rows)

    def profile(
        self, *, target: Any = None, subset: Any = None, ignore: Any = None, kinds: Any = None
    ) -> "Profile":
        """The gaps that this frame has now, and what a fill would leave or ignore.

        `target`, `subset`, `ignore` and `kinds` are as for a fill; the notes go by them.

        Examples
        --------
        >>> pd.DataFrame({"kg": [60.5, None], "cm": [1.5, 2]}).fill.profile().patterns
          missing  rows  share
        0      ()     1    0.5
        1   (kg,)     1    0.5
        """
        from .report.profile import Profile

        return Profile.of(self._frame, target=target, subset=subset, ignore=ignore, kinds=kinds)

    def schema(self) -> Any:
        """A pandera schema of this frame: its dtypes, observed ranges and levels.

        Only the columns whose gaps a fill would leave are nullable.

        Examples
        --------
        >>> schema = pd.DataFrame({"kg": [60.5, None, 70.5]}).fill.schema()
        >>> [check.error for check in schema.columns["kg"].checks]
        ['greater_than_or_equal_to(60.5)', 'less_than_or_equal_to(70.5)']
        """
        from .schema import infer_schema

        return infer_schema(self._frame)
