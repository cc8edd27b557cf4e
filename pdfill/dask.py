"""``ddf.fill``. Importing this module registers it on Dask frames."""

import inspect
from collections.abc import Callable
from typing import Any

import dask.dataframe as dd
from dask.dataframe.extensions import register_dataframe_accessor

from .accessor import FillMethods
from .imputer import Imputer
from .methods import IMPUTERS
from .partitioned import audit, fill, profile
from .partitioned.learn import MAX_DONORS
from .report.profile import Profile

_ON_DASK = """

Notes
-----
On Dask, the call reads the frame once and fits on a seeded sample of `max_donors` rows, drawn
across all partitions. The result is lazy: each partition is filled from that sample.
"""


class _Sampling(FillMethods):
    def __init__(self, frame: dd.DataFrame, max_donors: int) -> None:
        super().__init__(frame)
        self._max_donors = max_donors

    def _fill(self, imputer: Imputer) -> dd.DataFrame:
        return fill.fit_and_fill(imputer, self._frame, self._max_donors)


@register_dataframe_accessor("fill")
class DaskFillAccessor:
    """Fill missing values partition by partition, with the methods of ``df.fill``."""

    def __init__(self, frame: dd.DataFrame) -> None:
        self._frame = frame

    def using(
        self, imputer: Imputer, *, use_target: bool = False, max_donors: int = MAX_DONORS
    ) -> dd.DataFrame:
        """Fill lazily with a fitted imputer, or fit a copy of an unfitted one on a sample.

        A fitted imputer reads the target column only with ``use_target=True``.
        """
        return fill.fill_using(imputer, self._frame, use_target, max_donors)

    def audit(self) -> Any:
        """A lazy `Audit`. Compute it with the result, and each partition is filled once.

        Raises AuditError if the frame does not descend from a fill.
        """
        return audit.lazy_audit(self._frame)

    def profile(
        self, *, target: Any = None, subset: Any = None, ignore: Any = None, kinds: Any = None
    ) -> Profile:
        """The gaps that this frame has now, and what a fill would leave or ignore.

        It reads the frame once. Counts and patterns are exact; notes come from a sample.
        """
        return profile.of(self._frame, target=target, subset=subset, ignore=ignore, kinds=kinds)


def _with_max_donors(name: str) -> Callable[..., dd.DataFrame]:
    def method(
        self: DaskFillAccessor, /, *, max_donors: int = MAX_DONORS, **parameters: Any
    ) -> Any:
        return getattr(_Sampling(self._frame, max_donors), name)(**parameters)

    on_pandas = getattr(FillMethods, name)
    extra = inspect.signature(method).parameters["max_donors"]
    signature = inspect.Signature([*inspect.signature(on_pandas).parameters.values(), extra])
    method.__signature__ = signature  # type: ignore[attr-defined]
    method.__name__ = method.__qualname__ = name
    method.__doc__ = on_pandas.__doc__.rstrip() + _ON_DASK
    return method


for _name in IMPUTERS:
    setattr(DaskFillAccessor, _name, _with_max_donors(_name))
