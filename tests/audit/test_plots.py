import datetime as dt
import io
import sys
from decimal import Decimal

import matplotlib
import numpy as np
import pandas as pd
import pytest
from lawful import public_table
from matplotlib import pyplot
from matplotlib.text import Text

import pdfill

matplotlib.use("agg")

N = np.nan
BAD_MATH = r"$\nosuch{$"  # drawing it as a formula raises


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def drawn(figure):
    """The figure's texts, once it has been rendered."""
    figure.savefig(io.BytesIO(), dpi=30)
    return [text.get_text() for text in figure.findobj(Text)]


def holed(n_rows, n_columns):
    random = np.random.default_rng(0)
    values = random.normal(size=(n_rows, 1)) + random.normal(size=(n_rows, n_columns)) / 4
    return pd.DataFrame(np.where(random.random(values.shape) < 0.1, N, values))


def test_one_gap_in_many_rows_is_drawn_where_it_is():
    df = pd.DataFrame({"whole": 0.5, "x": np.full(200_000, 1.5)})
    df.loc[150_000, "x"] = N
    figure = df.fill.profile().plot()
    assert {"x  <0.1%", "199,999", "Gaps in 1 of 2 columns"} <= set(drawn(figure))
    shares = figure.axes[0].collections[0].get_array()
    assert shares.shape == (1, 400)
    assert np.flatnonzero(~shares.mask).tolist() == [300]


def test_observed_and_filled_shares():
    df = pd.DataFrame({"x": [0.5, 10.5, N, N], "c": ["a", "b", "b", None]})
    numbers, levels = df.fill.simple(leave=False).fill.audit().plot().axes
    observed, filled = (patch.get_data() for patch in numbers.patches)
    assert observed.values[[0, -1]].tolist() == [0.5, 0.5]
    assert filled.values[np.searchsorted(filled.edges, 5.5, "right") - 1] == 1
    assert [label.get_text() for label in levels.get_yticklabels()] == ["b", "a"]
    assert [bar.get_width() for bar in levels.patches] == pytest.approx([2 / 3, 1 / 3, 1, 0])


def test_every_sort_of_column_is_drawn():
    steps = np.arange(40)
    days = pd.date_range("2020-01-01", periods=40)
    columns = {
        "zoned": days.tz_localize("Europe/Paris"),
        "date": [dt.date(2020, 1, 1 + step % 28) for step in steps],
        "period": days.to_period("D"),
        "wait": pd.to_timedelta(steps, "h"),
        "decimal": [Decimal(int(step)) / 4 for step in steps],
        "huge": pd.array(2**60 + steps, "Int64"),
        "extreme": np.where(steps % 2, 1.5e308, -1.5e308) / (1 + steps),
        "infinite": np.where(steps == 0, np.inf, steps / 3),
        "constant": 1.5,
        "flag": pd.array(steps % 2 == 0, "boolean"),
        "mixed": ["k", 7] * 20,
        "many": pd.Categorical(steps % 15, ordered=True),
        "count": pd.array(steps * 3, "int64[pyarrow]"),
    }
    df = pd.DataFrame(columns)
    df.iloc[5] = None
    audit = df.fill.simple(leave=False).fill.audit()
    assert "zoned" in drawn(audit.plot(against="zoned"))
    texts = drawn(audit.plot())
    assert {f"{label}: 1 filled" for label in columns} | {"(5 others)"} <= set(texts)


def test_wide_frames_show_the_columns_that_matter():
    df = holed(60, 110)
    n_gapped = df.isna().any().sum()
    heading = f"Gaps in {n_gapped} of 110 columns; the 100 with the most are shown"
    assert heading in drawn(df.fill.profile().plot())
    audit = df.fill.simple().fill.audit()
    titles = [axes.get_title() for axes in audit.plot().axes]
    assert titles == [f"{c}: {n} filled" for c, n in df.isna().sum().nlargest(16).items()]
    assert [axes.get_title().split(":")[0] for axes in audit.plot([7, 3]).axes] == ["7", "3"]


def test_labels_stay_text():
    df = holed(60, 1).set_axis([BAD_MATH], axis=1).assign(c=[BAD_MATH, "b", "b", None] * 15)
    methods = {BAD_MATH: "simple"}
    for figure in (
        df.fill.profile().plot(),
        df.fill.simple().fill.audit().plot(),
        pdfill.plot_comparison(df.fill.compare(methods)),
        pdfill.plot_comparison(df.fill.compare(methods, by_column=True)),
    ):
        assert any(BAD_MATH in text for text in drawn(figure))


def test_comparisons_draw_the_table():
    df = holed(80, 3)
    table = df.fill.compare(["simple", "knn"])
    errors = pdfill.plot_comparison(table).axes[0]
    assert [bar.get_width() for bar in errors.patches] == table["error"].tolist()
    table = df.fill.compare(["simple", "knn"], by_column=True)
    grid = pdfill.plot_comparison(table).axes[0].images[0].get_array()
    assert grid.T.ravel().tolist() == table["error"].tolist()


def test_nothing_to_draw():
    df = pd.DataFrame({"x": [1.5, 2.5]})
    assert drawn(df.fill.profile().plot()) == ["No gaps in 2 rows"]
    assert drawn(df.fill.simple().fill.audit().plot()) == ["Nothing was filled"]


def test_refusals():
    out = pd.DataFrame({"kg": [1.5, N], "cm": [1.5, 2.5]}).fill.simple()
    with pytest.raises(pdfill.FillError, match="Did you mean 'kg'"):
        out.fill.audit().plot("KG")
    with pytest.raises(pdfill.FillError, match="'cm', where nothing was filled"):
        out.fill.audit().plot("cm")
    with pytest.raises(pdfill.AuditError):
        out[::-1].reset_index(drop=True).fill.audit().plot()
    with pytest.raises(pdfill.FillError, match=r"df\.fill\.compare"):
        pdfill.plot_comparison(out)


def test_a_missing_extra_is_named(monkeypatch):
    out = holed(30, 2).fill.simple()
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    monkeypatch.setitem(sys.modules, "jinja2", None)
    for call in (out.fill.audit().plot, out.fill.profile().plot, out.fill.highlight):
        with pytest.raises(ImportError, match=r"pip install 'pdfill\[plot\]'"):
            call()


@pytest.mark.parametrize(("shift", "scale"), [(0, "log"), (-1e9, "symlog")])
def test_a_heavy_tail_gets_a_log_axis(shift, scale):
    gdp = public_table("dslabs/gapminder").query("year < 2012")[["gdp", "infant_mortality"]]
    axes = (
        gdp.assign(gdp=gdp["gdp"] + shift)
        .fill.simple(leave=False)
        .fill.audit()
        .plot(["gdp", "infant_mortality"])
        .axes
    )
    assert [each.get_xscale() for each in axes] == [scale, "linear"]
    shares = axes[0].patches[0].get_data().values
    assert shares.max() < 0.25 and shares.sum() == pytest.approx(1)


def test_fills_are_drawn_against_another_column():
    df = holed(200, 2).set_axis(["x", "y"], axis=1).assign(c=[BAD_MATH, "b", "b", None] * 50)
    out = df.fill.knn()
    figure = out.fill.audit().plot(against="x")
    assert [axes.get_title().split(":")[0] for axes in figure.axes] == ["c", "y"]
    observed, filled = (points.get_offsets() for points in figure.axes[1].collections)
    assert filled.tolist() == out.loc[df["y"].isna(), ["x", "y"]].to_numpy().tolist()
    assert len(observed) == df["y"].count()
    assert BAD_MATH in drawn(out.fill.audit().plot("y", against="c"))
    with pytest.raises(pdfill.FillError, match="against names 'z'"):
        out.fill.audit().plot(against="z")
