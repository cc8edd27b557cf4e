"""What a fill did."""

from typing import Any

import pandas as pd

from ..errors import AuditError
from ..kernels.jit import Array
from ..lazy import lazy
from . import cells
from .record import KEY, LEFT, Trail, parse

COUNTS = ["missing", "filled", "fallback", "left"]


class Audit:
    """The record of the fills that made a frame. Get it with ``out.fill.audit()``.

    ``Audit(text)`` opens a record that ``to_json()`` wrote.

    Attributes
    ----------
    summary : DataFrame
        By column: ``kind``, ``missing``, ``filled``, ``fallback``, ``left`` and ``reason``.
        After ``auto``, also ``error``: the held-out error, where mean/mode fill scores 1.
    steps : list of dict
        One per fill: ``method``, ``parameters``, ``rows``, ``search`` and ``version``.
    details : dict
        What the last method learned.
    cells : DataFrame
        One row per gap: ``row``, ``column``, ``value``, ``source``, ``n_donors``, ``donor``.
    mask : DataFrame
        True where a value was written.
    """

    def __init__(self, record: str, frame: pd.DataFrame | None = None) -> None:
        content = parse(record, () if frame is None else frame.columns)
        self._text = str(record)
        self._trails: tuple[Trail | None, ...] = getattr(record, "trails", ())
        self._frame = frame.copy(deep=False) if frame is not None and self._trails else None
        self._columns: list[dict[str, Any]] = content["columns"]
        self.steps: list[dict[str, Any]] = content["steps"]
        self.details: dict[str, Any] = content["details"]
        if self._trails and self._trails[-1] is not None:
            self.details |= self._trails[-1].private_details

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "Audit":
        if KEY not in frame.attrs:
            raise AuditError(
                "This frame carries no audit: it did not come from a fill, or a step such as "
                "merge or concat dropped the record. Call audit() on the frame that the fill "
                "returned, or df.fill.profile() for the gaps that this one has now."
            )
        return cls(frame.attrs[KEY], frame)

    @lazy
    def summary(self) -> pd.DataFrame:
        names = ["kind", *COUNTS, "reason"]
        names += ["error"] * any("error" in column for column in self._columns)
        index = cells.label_index([column["label"] for column in self._columns])
        table = pd.DataFrame(self._columns, index, names)
        return table.astype(dict.fromkeys(COUNTS, "int64"))

    @lazy
    def _checked_trails(self) -> list[Trail]:
        return cells.checked(self._trails, self._frame)

    @lazy
    def _sources(self) -> Array:
        return cells.sources(self._checked_trails, self._frame)

    @property
    def mask(self) -> pd.DataFrame:
        written = (self._sources >= 0) & (self._sources != LEFT)
        return pd.DataFrame(written, self._frame.index, self._frame.columns)  # type: ignore[union-attr]

    def to_json(self) -> str:
        """The summary, steps and details, for a log. It holds no cell's value."""
        return self._text

    @lazy
    def cells(self) -> pd.DataFrame:
        return cells.cell_table(self._checked_trails, self._frame)
