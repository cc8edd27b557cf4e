"""What a fill did."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from ..errors import AuditError
from ..lazy import lazy
from . import plots, render, views
from .cells import CellDetail, label_index
from .record import KEY, Trail, parse

if TYPE_CHECKING:
    from matplotlib.figure import Figure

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
        True where a value was written. Like ``cells``, it raises AuditError once the frame's
        rows or fills have moved. A pickled audit keeps both, but not the frame.
    """

    def __init__(self, record: str, frame: pd.DataFrame | None = None) -> None:
        content = parse(record, () if frame is None else frame.columns)
        self._text = str(record)
        self._trails: tuple[Trail | None, ...] = getattr(record, "trails", ())
        self._frame = frame  # not a copy, so that later edits in place are noticed
        self._pickled_detail: CellDetail | None = None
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
        index = label_index([column["label"] for column in self._columns])
        table = pd.DataFrame(self._columns, index, names)
        return table.astype(dict.fromkeys(COUNTS, "int64"))

    def _detail(self) -> CellDetail:
        return self._pickled_detail or CellDetail.checked(self._trails, self._frame)

    @property
    def cells(self) -> pd.DataFrame:
        return self._detail().table()

    @property
    def mask(self) -> pd.DataFrame:
        detail = self._detail()
        return pd.DataFrame(detail.written(), detail.index, detail.columns)

    def to_json(self) -> str:
        """The summary, steps and details, for a log. It holds no cell's value."""
        return self._text

    def plot(self, columns: Any = None) -> "Figure":
        """Observed against filled values: of `columns`, or of the 16 with the most fills.

        Needs matplotlib, and the frame as the fill returned it.
        """
        if self._frame is None:
            raise AuditError(
                "The plot needs the observed values, and this audit has no frame. "
                "Call out.fill.audit().plot() on the frame that the fill returned."
            )
        return plots.plot_fills(self._frame, self._detail().written(), self.summary, columns)

    def _view(self) -> render.View:
        rows_now = None if self._frame is None else len(self._frame)
        return views.of_audit(self.summary, self.steps, self.details, rows_now)

    def __repr__(self) -> str:
        return render.as_text(self._view())

    def _repr_html_(self) -> str:
        return render.as_html(self._view())

    def __getstate__(self) -> dict[str, Any]:
        try:
            detail = self._detail()
        except AuditError:
            detail = None
        return vars(self) | {"_frame": None, "_trails": (), "_pickled_detail": detail}
