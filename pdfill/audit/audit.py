"""What a fill did."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..choices import Labels
from ..errors import AuditError
from ..public import public
from . import pickling, plots, render, views
from .cells import CellDetail, label_index
from .record import examples_of, parse, provenance_of
from .rule_table import rule_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COUNTS = ["missing", "filled", "fallback", "left"]


@public
class Audit:
    """The record of the fills that made a frame. Get it with ``out.fill.audit()``.

    Parameters
    ----------
    record : str
        A record that `to_json` wrote.
    frame : DataFrame, optional
        The filled frame that carries the record. `cells`, `mask` and `plot` need it.

    Attributes
    ----------
    summary : DataFrame
        By column: ``kind``, ``missing``, ``filled``, ``fallback``, ``left`` and ``reason``.
        After ``auto``, also ``error``: the held-out error, where mean/mode fill scores 1.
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
    mask : DataFrame
        True where a value was written. Like ``cells``, it raises AuditError once the frame's
        rows or fills have moved. A pickled audit keeps both, but not the frame.

    Examples
    --------
    >>> audit = pd.DataFrame({"kg": [60.5, None], "cm": [1.5, 2]}).fill.simple().fill.audit()
    >>> audit.mask["kg"].tolist()
    [False, True]
    >>> pdfill.Audit(audit.to_json()).summary["filled"].to_dict()
    {'kg': 1, 'cm': 0}
    """

    def __init__(self, record: str, frame: pd.DataFrame | None = None) -> None:
        self._provenance = provenance_of(record)
        self._frame = frame  # not a copy, so that later edits in place are noticed
        self._pickled_cells: CellDetail | None = None
        self._rule_examples = examples_of(record)
        last = self._provenance[-1] if self._provenance else None
        labels = () if frame is None else frame.columns
        self._read(record, labels, last.private_details if last else {})

    def _read(self, record: str, labels: Any, private_details: dict[str, Any]) -> None:
        content = parse(record, labels)
        self._text, self._private_details = str(record), private_details
        self._columns: list[dict[str, Any]] = content["columns"]
        self._rules: list[dict[str, Any]] = content["rules"]
        self.steps: list[dict[str, Any]] = content["steps"]
        self.details: dict[str, Any] = content["details"] | private_details

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row per column, with its kind and what became of its gaps."""
        names = ["kind", *COUNTS, "reason"]
        if any("error" in column for column in self._columns):
            names.append("error")
        index = label_index([column["label"] for column in self._columns])
        table = pd.DataFrame(self._columns, index, names)
        return table.astype(dict.fromkeys(COUNTS, "int64"))

    @cached_property
    def rules(self) -> pd.DataFrame:
        """A row per rule, with the cells that it deduced and repaired."""
        rules = [
            rule | {"text": rule["text"] + self._rule_examples.get(place, "")}
            for place, rule in enumerate(self._rules)
        ]
        return rule_table(rules, "deduced", "repaired")

    @cached_property
    def findings(self) -> pd.Series:
        """What was noticed and acted on, for the columns that have anything."""
        found = [column for column in self._columns if column.get("findings")]
        index = label_index([column["label"] for column in found])
        return pd.Series([tuple(c["findings"]) for c in found], index, object, name="findings")

    def _cell_detail(self) -> CellDetail:
        return self._pickled_cells or CellDetail.checked(self._provenance, self._frame)

    @property
    def cells(self) -> pd.DataFrame:
        """A row per gap, with its value and where that came from."""
        return self._cell_detail().table()

    @property
    def mask(self) -> pd.DataFrame:
        """A frame of the same shape, True where a value was written."""
        detail = self._cell_detail()
        return pd.DataFrame(detail.written(), detail.index, detail.columns)

    def to_json(self) -> str:
        """The summary, rules, steps and details, for a log.

        Returns
        -------
        str
            JSON that ``Audit(text)`` opens. It holds no cell's value.
        """
        return self._text

    def plot(self, columns: Labels = None) -> "Figure":
        """Draw observed against filled values. Needs matplotlib.

        Parameters
        ----------
        columns : labels, optional
            The columns to draw. By default, the 16 with the most fills.

        Returns
        -------
        matplotlib.figure.Figure

        Raises
        ------
        AuditError
            Unless the audit is of the frame as the fill returned it.
        """
        if self._frame is None:
            raise AuditError(
                "The plot needs the observed values, and this audit has no frame. "
                "Call out.fill.audit().plot() on the frame that the fill returned."
            )
        return plots.plot_fills(self._frame, self._cell_detail().written(), self.summary, columns)

    def _view(self) -> render.View:
        rows_now = None if self._frame is None else len(self._frame)
        return views.of_audit(
            self.summary, self.steps, self.details, self.rules, self.findings, rows_now
        )

    def __repr__(self) -> str:
        return render.as_text(self._view())

    def _repr_html_(self) -> str:
        return render.as_html(self._view())

    def __getstate__(self) -> dict[str, Any]:
        try:
            cells = self._cell_detail()
        except AuditError:
            cells = None
        labels = [column["label"] for column in self._columns]
        return pickling.save(self._text, labels, self._private_details, self._rule_examples, cells)

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = pickling.migrate(state)
        self._provenance, self._frame = (), None
        self._rule_examples = state.get("rule_examples", {})
        self._pickled_cells = pickling.load_cells(state)
        self._read(state["record"], state["labels"], state["details"])
