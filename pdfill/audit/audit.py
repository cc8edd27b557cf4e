"""What a fill did."""

from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..choices import Labels
from ..errors import AuditError, FillError, check_number
from ..public import public
from . import fill_plots, pickling, render, views
from .cells import CellDetail, label_index
from .content import COUNTS, of_batches, to_json
from .description import describe
from .drift import AtFit
from .history import NOT_IN_FILES, History
from .record import parse
from .rule_table import rule_table
from .series_plot import SeriesRows, is_order
from .tracing import trace

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@public
class Audit:
    """The record of the fills that made a frame. Get it with ``out.fill.audit()``.

    Parameters
    ----------
    record : str
        A record that `to_json` wrote.
    frame : DataFrame, optional
        The filled frame that carries the record. The audit is then of its rows and columns, and
        has `cells`, `mask`, `intervals` and `plot`.
    as_filled : bool, default False
        Whether to give the fill's own counts, whatever has become of the frame since.

    Attributes
    ----------
    summary : DataFrame
        By column: ``kind``, ``missing``, ``filled``, ``fallback``, ``left``, ``reason`` and the
        ``share`` missing. After ``auto``, also ``error``, the held-out error of the written cells
        where mean/mode fill scores 1, and ``error_se``. For new rows, also ``share_at_fit`` and
        ``outside``: the observed values beyond the fitted range, or of new levels.
    rules : DataFrame
        One row per rule that the fitted rows keep: ``kind``, ``columns``, ``support`` (the rows
        that could have broken it), ``exceptions``, ``text``, and the cells that it ``deduced``
        and ``repaired``.
    findings : Series
        By column, what was noticed of its values and acted on, such as far outliers.
    steps : list of dict
        One per fill: ``method``, ``parameters``, ``rows``, ``search`` and ``version``.
    details : dict
        What the last method learned.
    cells : DataFrame
        One row per gap: ``row``, ``column``, ``value``, ``source``, ``n_donors``, ``donor``.
        After ``auto``, also the ``probability`` that a filled level is right.
    mask : DataFrame
        True where a value was written. Like ``cells``, it follows sorting, filtering and renaming,
        and raises AuditError where it cannot. A pickled audit keeps both, but not the frame.

    Examples
    --------
    >>> audit = pd.DataFrame({"kg": [60.5, None], "cm": [1.5, 2]}).fill.simple().fill.audit()
    >>> audit.mask["kg"].tolist()
    [False, True]
    >>> pdfill.Audit(audit.to_json()).summary["filled"].to_dict()
    {'kg': 1, 'cm': 0}
    """

    def __init__(
        self, record: str, frame: pd.DataFrame | None = None, *, as_filled: bool = False
    ) -> None:
        self._record = record
        self._frame = None if as_filled else frame  # not a copy, so that edits in place are noticed
        if self._frame is None:
            self._read(History.as_filled(record, frame))
        else:
            self._read(trace(record, self._frame))

    def _read(self, found: History) -> None:
        self._history, self._content = found, found.content
        self.steps: list[dict[str, Any]] = found.content["steps"]
        self.details: dict[str, Any] = found.content["details"] | found.private_details

    @classmethod
    def _of(cls, found: History) -> "Audit":
        audit = cls.__new__(cls)
        audit._record, audit._frame = "", None
        audit._read(found)
        return audit

    @classmethod
    def concat(cls, audits: Iterable["Audit"]) -> "Audit":
        """The audit of several batches, or of fills of different columns.

        Parameters
        ----------
        audits : iterable of Audit
            In the order in which ``pd.concat`` was given their frames.

        Returns
        -------
        Audit
            Counts are added, and errors are pooled by the cells written. It has cell detail if
            they all do.

        Examples
        --------
        >>> batch = pd.DataFrame({"kg": [60.5, None], "cm": [1.5, 2]}).fill.simple()
        >>> pdfill.Audit.concat([batch.fill.audit()] * 3).summary["filled"].to_dict()
        {'kg': 3, 'cm': 0}
        """
        parts = list(audits) if isinstance(audits, Iterable) else []
        if not parts or not all(isinstance(part, Audit) for part in parts):
            raise FillError(
                "Audit.concat takes one or more audits. "
                "Pass such a list as [frame.fill.audit() for frame in frames]."
            )
        content = of_batches([part._content for part in parts])
        details = [part._history.cells for part in parts]
        if refusals := [detail for detail in details if isinstance(detail, str)]:
            return cls._of(History(content, f"Of one of the batches: {refusals[0]}"))
        cells = CellDetail.joined([part._history.cell_detail() for part in parts])
        lacks_intervals = any(part._history.lacks_intervals for part in parts)
        return cls._of(History(content, cells, lacks_intervals=lacks_intervals))

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row per column, with its kind and what became of its gaps."""
        entries = list(map(_with_shares, self._content["columns"]))
        dtypes = dict.fromkeys(COUNTS, "int64")
        names = ["kind", *COUNTS, "reason"]
        if self._has_auto or any("error" in entry for entry in entries):
            dtypes |= {"error": "float64", "error_se": "float64"}
        dtypes["share"] = "float64"
        if any("share_at_fit" in entry for entry in entries):
            dtypes |= {"share_at_fit": "float64", "outside": "Int64"}
        index = label_index([entry["label"] for entry in entries])
        return pd.DataFrame(entries, index, list(dict.fromkeys([*names, *dtypes]))).astype(dtypes)

    @property
    def _has_auto(self) -> bool:
        return any(step["method"] == "auto" for step in self.steps)

    @cached_property
    def rules(self) -> pd.DataFrame:
        """A row per rule, with the cells that it deduced and repaired."""
        rules = [r | {"text": r["text"] + r.get("example", "")} for r in self._content["rules"]]
        return rule_table(rules, "deduced", "repaired")

    @cached_property
    def findings(self) -> pd.Series:
        """What was noticed and acted on, for the columns that have anything."""
        found = [entry for entry in self._content["columns"] if entry.get("findings")]
        index = label_index([entry["label"] for entry in found])
        return pd.Series([tuple(e["findings"]) for e in found], index, object, name="findings")

    def _cell_detail(self) -> CellDetail:
        if self._frame is None:
            return self._history.cell_detail()
        return trace(self._record, self._frame).cell_detail()

    @property
    def cells(self) -> pd.DataFrame:
        """A row per gap, with its value and where that came from."""
        return self._cell_detail().table()

    @property
    def mask(self) -> pd.DataFrame:
        """A frame of the same shape, True where a value was written."""
        detail = self._cell_detail()
        return pd.DataFrame(detail.written(), detail.index, detail.columns)

    def intervals(self, level: float = 0.9) -> pd.DataFrame:
        """A range of likely values for each quantity that ``auto`` filled.

        Parameters
        ----------
        level : float, default 0.9
            The share of the true values that should lie in their intervals.

        Returns
        -------
        DataFrame
            ``row``, ``column``, ``low`` and ``high``. Both ends belong to the interval. That of a
            circular column runs upward from ``low``, and may wrap around.

        Raises
        ------
        AuditError
            After another method, for a pickled audit, and wherever `cells` does.
        """
        check_number("level", level, 0, 0.999, above_low=True)
        detail = self._cell_detail()
        if not (self._has_auto or detail.is_assessed):
            raise AuditError(
                "Only auto measures the errors that intervals need. Use df.fill.auto()."
            )
        if self._history.lacks_intervals:
            raise AuditError(
                "A pickled audit has no intervals, since they rest on observed values. "
                "Call intervals() before you pickle it, and store that table."
            )
        return detail.intervals(level)

    def describe(self) -> str:
        """What was missing and how it was filled, as a paragraph for a methods section.

        Returns
        -------
        str
        """
        return describe(self._content, self.summary, self._history.remarks)

    def to_json(self) -> str:
        """The summary, rules, steps and details, for a log.

        Returns
        -------
        str
            JSON that ``Audit(text)`` opens. It holds column labels, and no cell's value.
        """
        return self._history.text or to_json(self._content)

    def plot(
        self, columns: Labels = None, *, against: Hashable = None, group: Hashable = None
    ) -> "Figure":
        """Draw observed and filled values. Needs matplotlib.

        Parameters
        ----------
        columns : labels, optional
            The columns to draw. By default, the 16 with the most fills.
        against : label, optional
            A column to draw them against, in place of their histograms. If it is the fill's
            `order`, they are drawn as a series, with their 90% intervals.
        group : value or tuple, optional
            The group to draw as a series. By default it is the one with the most fills.

        Returns
        -------
        matplotlib.figure.Figure

        Raises
        ------
        AuditError
            If the audit has no frame, and wherever `mask` does.
        """
        if self._frame is None:
            raise AuditError(
                "The plot needs the observed values, and this audit has no frame. "
                "Call out.fill.audit().plot() on the frame that the fill returned."
            )
        cells, kinds, series = self._cell_detail(), dict(self.summary["kind"].items()), None
        if group is not None or is_order(against, self.details, self._frame):
            series = SeriesRows.of(self._frame, self.details, group, cells.written())
        return fill_plots.plot_fills(self._frame, cells, kinds, columns, against, series)

    def _view(self) -> render.View:
        content = self._content | {"details": self.details}
        remarks = self._history.remarks
        return views.of_audit(content, self.summary, self.rules, self.findings, remarks)

    def __repr__(self) -> str:
        return render.as_text(self._view())

    def _repr_html_(self) -> str:
        return render.as_html(self._view())

    def __getstate__(self) -> dict[str, Any]:
        labels = [entry["label"] for entry in self._content["columns"]]
        examples = {n: rule.get("example", "") for n, rule in enumerate(self._content["rules"])}
        cells = self._history.cells if isinstance(self._history.cells, CellDetail) else None
        return pickling.save(self.to_json(), labels, self._history.private_details, examples, cells)

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = pickling.migrate(state)
        content = parse(state["record"], state["labels"])
        for number, example in state.get("rule_examples", {}).items():
            content["rules"][number]["example"] = example
        cells = pickling.load_cells(state) or NOT_IN_FILES
        self._record, self._frame = "", None
        self._read(
            History(content, cells, state["details"], text=state["record"], lacks_intervals=True)
        )


def _with_shares(entry: dict[str, Any]) -> dict[str, Any]:
    entry = entry | {"share": entry["missing"] / max(1, entry["rows"])}
    return entry | {"share_at_fit": AtFit(*entry["at_fit"]).share} if "at_fit" in entry else entry
