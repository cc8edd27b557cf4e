"""`simple` and `knn` ask a gap's own group first, and `compare` and the plot know of panels."""

import io

import matplotlib
import numpy as np
import pandas as pd
import pytest
from contract import fill, ignoring_drift
from matplotlib import pyplot
from pandas.testing import assert_frame_equal
from series_data import outages, scattered, sensors, walks

import pdfill
from pdfill.methods import knn

matplotlib.use("agg")


def gapped_panel(n_groups=30):
    return scattered(walks(n_groups, 10), ["sales", "staff", "plan"])


@pytest.mark.parametrize("strategy", ["mean", "median"])
@pytest.mark.parametrize("n_groups", [30, 300])
def test_simple_equals_groupby_and_falls_back_to_the_table(strategy, n_groups):
    frame = gapped_panel(n_groups)
    frame.loc[frame["firm"] == "firm 4", "sales"] = np.nan
    filled = fill(frame, "simple", by="firm", strategy=strategy)
    expected = frame["sales"].fillna(frame.groupby("firm")["sales"].transform(strategy))
    np.testing.assert_allclose(filled["sales"], expected.fillna(frame["sales"].agg(strategy)))
    modes = frame.groupby("firm")["plan"].agg(lambda cells: set(cells.mode()))
    gaps = filled[frame["plan"].isna()]
    assert all(plan in modes[firm] for firm, plan in zip(gaps["firm"], gaps["plan"], strict=True))


def test_knn_takes_its_donors_from_the_group(monkeypatch):
    frame = gapped_panel()
    frame.loc[frame["firm"] == "firm 4", "sales"] = np.nan
    filled = fill(frame, "knn", by="firm", n_neighbors=2)
    cells = filled.fill.audit().cells.query("column == 'sales'")
    own, donors = (frame.loc[cells[name].tolist(), "firm"].to_numpy() for name in ("row", "donor"))
    assert ((own == donors) == (own != "firm 4")).all()
    monkeypatch.setattr(knn, "GROUPS_AT_ONCE", 7)
    assert_frame_equal(frame.fill.knn(by="firm", n_neighbors=2), filled)


@ignoring_drift
@pytest.mark.parametrize("cls", [pdfill.SimpleImputer, pdfill.KNNImputer])
def test_new_rows_draw_on_their_group_in_the_fit_and_in_the_batch(cls):
    train = pd.DataFrame({"pet": ["cat", "cat", "dog", "dog"], "kg": [3.0, 5.0, 20.0, 40.0]})
    imputer = cls(by="pet", kinds={"kg": "numeric"}).fit(train)
    new = pd.DataFrame(
        {"pet": ["cat", "fox", "fox", "dog", "dog"], "kg": [None, 8, None, 36, None]}
    )
    assert imputer.transform(new)["kg"].tolist() == [4, 8, 8, 36, 32]
    assert imputer.transform(new.iloc[[2]])["kg"].tolist() == [17]


def test_compare_hides_runs_and_enters_interpolation():
    frame = walks(30, 20)[["firm", "year", "sales", "staff"]]
    table = frame.fill.compare(["auto", "simple"], by="firm", order="year")
    assert table.index.tolist() == ["auto", "interpolate", "simple"]
    assert table.loc["simple", "error"] < 0.2  # it was given the groups
    scattered_cells = frame.fill.compare("interpolate", mechanism="random")
    assert scattered_cells.loc["interpolate", "error"] < 0.85 * table.loc["interpolate", "error"]
    by_column = frame.fill.compare("auto", by="firm", order="year", by_column=True)
    assert set(by_column.index.get_level_values("column")) == {"sales", "staff"}


def test_compare_gives_each_imputer_its_own_keys():
    methods = {"found": "auto", "off": pdfill.AutoImputer(by=False, order=False), "mean": "simple"}
    errors = gapped_panel().fill.compare(methods | {"by": pdfill.SimpleImputer(by="firm")})["error"]
    assert errors["found"] < errors["off"] and errors["by"] < 0.5 < errors["mean"]
    with pytest.raises(pdfill.FillError, match="needs groups or an order"):
        gapped_panel().fill.compare("interpolate", by=False, order=False)


def test_compare_finds_a_series():
    assert "interpolate" in outages(sensors(300), 3, 29).fill.compare().index


def test_the_plot_of_a_series_has_its_fills_and_their_intervals():
    frame = gapped_panel().replace({"firm": {"firm 7": r"$\nosuch{$"}})
    filled = frame.fill.auto(by="firm", order="year")
    audit, rows = filled.fill.audit(), filled[70:80][frame["sales"][70:80].isna()]
    figure = audit.plot("sales", group=r"$\nosuch{$")
    figure.savefig(io.BytesIO(), dpi=30)
    dots, bars = figure.axes[0].collections
    assert len(rows) and dots.get_offsets().tolist() == rows[["year", "sales"]].to_numpy().tolist()
    ends = audit.intervals().query("column == 'sales'").set_index("row").loc[rows.index]
    assert [bar[:, 1].tolist() for bar in bars.get_segments()] == ends[
        ["low", "high"]
    ].to_numpy().tolist()
    assert len(audit.plot(against="year").axes) == 3
    assert len(outages(sensors(99), 2, 9).fill.auto().fill.audit().plot(against="index").axes) == 2
    with pytest.raises(pdfill.FillError, match="is no value of 'firm'"):
        audit.plot(group="firm 99")
    with pytest.raises(pdfill.FillError, match="had no order"):
        frame.fill.knn().fill.audit().plot(group="firm 1")
    pyplot.close("all")


def test_a_file_does_not_name_a_key_that_was_dropped(tmp_path):
    filled = gapped_panel().rename(columns={"firm": "Ada"}).fill.auto(by="Ada", order="year")
    filled.to_parquet(tmp_path / "all.parquet")
    audit = pd.read_parquet(tmp_path / "all.parquet").fill.audit()
    assert audit.details["grouped by"] == ["Ada"] and audit.steps[0]["parameters"]["by"] == "Ada"
    assert "Ada" not in filled.attrs["pdfill"]
