"""The text and HTML forms of the audit and the profile, and `highlight`."""

import json
import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from shared_data import shared_table

import pdfill
from pdfill.audit.render import COLOURS

N = np.nan
MARKUP = '<script>x</script>"><img>'
OUR_TAGS = {
    "div",
    "style",
    "p",
    "b",
    "span",
    "table",
    "caption",
    "thead",
    "tbody",
    "tr",
    "th",
    "td",
}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def assert_inert(html, times):
    page = Page(html)
    assert {tag for tag, _ in page.elements} <= OUR_TAGS
    assert page.text.count(MARKUP) >= times
    outermost = next(attributes for tag, attributes in page.elements if tag != "style")
    assert {"tex2jax_ignore", "mathjax_ignore"} <= set(outermost["class"].split())


@pytest.fixture
def out():
    df = pd.DataFrame({"x": [1.5, 2.5, 3.5, N], "kg": [6.5, N, 8.5, N], "n": [1.5, N, N, N]})
    return df.fill.knn(subset=["x", "kg"])


def test_the_audit_as_text(out):
    assert repr(out.fill.audit()).splitlines() == [
        "Audit of knn on 4 rows",
        "6 gaps in 3 of 3 columns: 1 filled, 2 fallback, 3 left",
        "column  kind     missing  filled  fallback  left",
        "n       numeric        3       0         0     3  not in subset",
        "kg      numeric        2       1         1     0  the method had no answer",
        "x       numeric        1       0         1     0  the method had no answer",
    ]


def test_the_bars_are_to_scale(out):
    page = Page(out.fill.audit()._repr_html_())
    bars = [
        (a["title"], a["style"].split()[1])
        for tag, a in page.elements
        if len(a) == 2 and "style" in a
    ]
    assert bars == [("left", "100.0%;"), ("filled", "33.3%;"), *[("fallback", "33.3%;")] * 2]


def test_counts_of_other_rows_are_flagged(out):
    assert "on 2 rows" in repr(out[:2].fill.audit())
    assert "for the rows that remain" in repr(out[:2].fill.audit())
    assert "Changed since the fill: 'kg'" in repr(out.assign(kg=0).fill.audit())
    assert "Not counted: 1 of the fill's columns" in repr(out.drop(columns="kg").fill.audit())


@pytest.mark.parametrize(("error", "flagged"), [(0.4, False), (0.99, True), (1.3, True)])
def test_errors_and_weights_are_shown(out, error, flagged):
    record = json.loads(out.fill.audit().to_json())
    record["columns"][1]["error"] = error
    record["details"]["weights"] = {"kg": {"knn": 0.25, "forest": 0.75, "ridge": 0}}
    audit = pdfill.Audit(json.dumps(record))
    for text in (repr(audit), Page(audit._repr_html_()).text):
        text = " ".join(text.split())
        assert f"{error:.2f}" in text
        assert "forest 0.75, knn 0.25" in text
        assert text.count("no better than the mean") == 2 * flagged  # in the lead and in its row


@pytest.mark.parametrize(
    ("method", "fact"),
    [("grey", "importance: "), ("dcor_order", "order: "), ("kmeans_maxdist", "n_clusters: ")],
)
def test_what_was_learned_is_shown(out, method, fact):
    audit = getattr(out.fill, method)().fill.audit()
    assert fact in repr(audit)
    assert fact in Page(audit._repr_html_()).text


def test_users_text_stays_text_in_reports():
    df = pd.DataFrame({MARKUP: [1.5, N, 3], "$x$": [MARKUP, MARKUP.upper(), "a"]})
    assert_inert(df.fill.profile()._repr_html_(), times=3)
    with pytest.warns(pdfill.FillWarning):
        assert_inert(df.fill.dcor_order().fill.audit()._repr_html_(), times=2)


def test_control_characters_are_spelt_out():
    df = pd.DataFrame({"a\x1b[2J\nb\u202e": [1.5, N], "体重": [N, 2.5]})
    for report in (df.fill.profile(), df.fill.dcor_order().fill.audit()):
        assert r"a\x1b[2J\nb\u202e" in repr(report)
        assert not re.search("[\x1b\u202e]", repr(report) + report._repr_html_())
        assert f"\n体重{' ' * 15}numeric" in repr(report)


def test_labels_that_read_alike_are_told_apart():
    lines = repr(pd.DataFrame({0: [1.5, N], "0": [N, 2.5]}).fill.profile()).splitlines()
    assert [line.split()[0] for line in lines[3:5]] == ["0", "'0'"]


def test_wide_frames_stay_compact():
    values = np.random.default_rng(0).random((12, 300))
    df = pd.DataFrame(np.where(np.eye(12)[:, np.arange(300) % 12], N, values))
    df = df.add_prefix("a very long label " * 9)
    for report in (df.fill.profile(), df.fill.simple().fill.audit()):
        lines = repr(report).splitlines()
        assert max(map(len, lines)) <= 80
        assert len(lines) < 50
        assert "... and 270 more; see .summary" in lines
        assert "... and 180 more" in report._repr_html_()


@pytest.mark.parametrize("name", ["titanic", "ames"])
def test_real_tables_fit_80_columns(name):
    df, _ = shared_table(name)
    with pytest.warns(pdfill.FillWarning):
        audit = df.fill.simple().fill.audit()
    for report in (audit, df.fill.profile()):
        assert max(map(len, repr(report).splitlines())) <= 80
        assert all(label in repr(report) for label in df.columns[df.isna().any()])


@pytest.mark.parametrize("df", [pd.DataFrame(), pd.DataFrame({"x": [1.5]})])
def test_frames_with_no_gaps(df):
    out = df.fill.simple()
    assert "No gaps" in repr(df.fill.profile())
    assert "No gaps" in df.fill.profile()._repr_html_()
    assert "0 gaps" in repr(out.fill.audit())
    assert "0 gaps" in out.fill.audit()._repr_html_()
    assert marked(out.fill.highlight()) == {}


def marked(styler):
    """The source that colours each cell of the rendered page, by position."""
    cells = {}
    for selectors, colour in re.findall(r"(.*)\{\s*background-color: (#\w{6})", styler.to_html()):
        source = next(name for name, value in COLOURS.items() if value == colour)
        for row, column in re.findall(r"row(\d+)_col(\d+)", selectors):
            cells[int(row), int(column)] = source
    return cells


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(3),
        pd.Index(["r", "r", "r"]),
        pd.MultiIndex.from_tuples([("a", 1), ("a", 1), ("b", 2)]),
    ],
)
def test_highlight_marks_cells_by_source(index):
    df = pd.DataFrame({"x": [1.5, 2.5, N], "kg": [6.5, N, N], "n": 1}, index)
    out = df.fill.knn(leave={"x": [True] * 3}, ignore="n")
    styler = out.fill.highlight()
    assert marked(styler) == {(1, 1): "method", (2, 1): "fallback", (2, 0): "left"}
    assert f"level{index.nlevels}" not in styler.to_html()
    assert out.index.equals(index)


def test_highlight_escapes_every_text():
    df = pd.DataFrame({MARKUP: [1.5, N], "s": MARKUP, "list": [[MARKUP], []]})
    df.index = pd.Index([MARKUP, (MARKUP, 1)], name=MARKUP, tupleize_cols=False)
    out = df.rename_axis(columns=MARKUP).fill.simple()
    assert_inert(out.fill.highlight().to_html(), times=8)
    assert out.index.name == out.columns.name == MARKUP


def test_highlight_shows_the_gaps_of_a_large_frame():
    values = np.arange(100_000) / 3
    values[50_000::100] = N
    out = pd.DataFrame({"x": values}).fill.simple()
    styler = out.fill.highlight()
    assert styler.data.index.tolist() == list(range(50_000, 60_000, 100))
    assert "100 of the 500 rows that had gaps" in styler.caption
    assert len(marked(styler)) == 100
    assert len(out.fill.highlight(max_rows=None).data) == len(out)


def test_highlight_refuses_moved_rows_and_bad_limits(out):
    with pytest.raises(pdfill.AuditError):
        out[::-1].reset_index(drop=True).fill.highlight()
    with pytest.raises(pdfill.FillError, match="max_rows=0"):
        out.fill.highlight(max_rows=0)
