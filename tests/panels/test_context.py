"""`auto` on panels and series, beside the truth and beside interpolation."""

import numpy as np
import pandas as pd
import pytest
from contract import fill
from lawful import public_table
from pandas.testing import assert_frame_equal, assert_series_equal
from series_data import interpolated, outages, rmse, scattered, sensors, walks

import pdfill
from pdfill import FillError

KEYS = {"by": "firm", "order": "year"}
GAPPED = ["sales", "staff", "plan"]


def error(truth, gapped, filled, label="sales"):
    return rmse(truth[label], gapped[label], filled[label])


def line_error(truth, gapped, label="sales"):
    return rmse(truth[label], gapped[label], interpolated(gapped, label))


def test_a_panel_is_filled_better_than_by_interpolation_or_by_its_rows():
    truth = walks(40, 20)
    gapped = scattered(truth, GAPPED)
    filled, by_rows = fill(gapped, "auto", **KEYS), gapped.fill.auto(by=False, order=False)
    assert error(truth, gapped, filled) < 0.75 * line_error(truth, gapped)
    assert error(truth, gapped, filled) < 0.6 * error(truth, gapped, by_rows)
    carried = gapped.groupby("firm")["plan"].ffill()
    assert (filled["plan"] != truth["plan"]).sum() <= (carried != truth["plan"]).sum()
    audit = filled.fill.audit()
    assert (audit.details["grouped by"], audit.details["ordered by"]) == (["firm"], ["year"])
    assert "found unasked" not in audit.details
    assert "grouped by firm and ordered by year" in audit.describe()


def test_the_audit_of_a_panel_is_true():
    truth = walks(100, 20)
    gapped = scattered(truth, GAPPED)
    filled = gapped.fill.auto(**KEYS)
    audit, by_mean = filled.fill.audit(), gapped.fillna({"sales": gapped["sales"].mean()})
    true_error = error(truth, gapped, filled) / error(truth, gapped, by_mean)
    assert 0.7 < audit.summary.loc["sales", "error"] / true_error < 1.5
    cells = audit.intervals()
    values = np.array([truth.at[cell.row, cell.column] for cell in cells.itertuples()])
    assert 0.85 < ((cells["low"] <= values) & (values <= cells["high"])).mean() < 0.97


def test_an_outage_of_all_sensors_is_bridged_with_no_arguments():
    truth = sensors()
    gapped = outages(truth, 3, 29)
    filled = fill(gapped, "auto")
    assert filled.notna().all(axis=None)
    for label in truth:
        by_line = gapped.interpolate()
        assert error(truth, gapped, filled, label) < error(truth, gapped, by_line, label)
    assert "in runs" in str(filled.fill.audit().details)


def test_a_long_run_follows_the_season():
    truth = sensors(1500)["temp"]
    gapped = outages(truth.to_frame(), 30, 170)["temp"]
    assert rmse(truth, gapped, gapped.fill.auto()) < 0.4 * rmse(truth, gapped, gapped.interpolate())


def test_the_audit_names_the_season():
    details = outages(sensors(), 3, 29).fill.auto().fill.audit().details
    assert details["season of 24 steps"] == ["temp", "humid"]
    assert "season" not in str(scattered(walks(2, 300), GAPPED).fill.auto(**KEYS).fill.audit())


def test_months_of_unequal_length_have_a_season_too():
    truth = public_table("datasets/AirPassengers")["value"]
    truth.index = pd.date_range("1949-01-01", periods=len(truth), freq="MS")
    gapped = outages(truth.to_frame(), 4, 23)["value"]
    assert rmse(truth, gapped, gapped.fill.auto()) < 0.4 * rmse(truth, gapped, gapped.interpolate())


def test_the_other_groups_show_what_happened_at_that_time():
    truth = walks(40, 20)[["firm", "year", "sales"]]
    truth["sales"] += np.tile(np.random.default_rng(5).normal(0, 5, 20), 40)
    gapped = scattered(truth, ["sales"])
    assert error(truth, gapped, gapped.fill.auto(**KEYS)) < 0.35 * line_error(truth, gapped)


def test_rows_may_come_in_any_order():
    truth = walks(40, 20).sample(frac=1, random_state=0)
    gapped = scattered(truth, GAPPED)
    in_order = truth.sort_index(), gapped.sort_index()
    assert error(truth, gapped, fill(gapped, "auto", **KEYS)) < 0.75 * line_error(*in_order)


def test_irregular_times_count_by_their_distance():
    times = np.sort(np.random.default_rng(0).exponential(1, 400).cumsum())
    truth = pd.Series(100 * np.sin(times / 15), pd.Index(times, name="seconds"))
    gapped = truth.mask(np.arange(400) % 5 == 2)
    filled = gapped.fill.auto(order="seconds")
    assert rmse(truth, gapped, filled) < 0.05 * rmse(truth, gapped, gapped.interpolate())


def test_repeated_times_inform_one_another():
    truth = sensors(300).iloc[np.repeat(np.arange(300), 3)]
    truth = truth + np.random.default_rng(0).normal(0, 0.01, truth.shape)
    gapped = truth.mask(np.tile((np.arange(900) % 7 == 1)[:, None], 2))
    filled = fill(gapped, "auto", order="index")
    assert np.abs(filled - truth).to_numpy()[gapped.isna()].mean() < 0.15


@pytest.mark.parametrize(
    "convert",
    [
        lambda times: times.tz_convert("America/New_York"),
        lambda times: times.tz_localize(None),
        lambda times: times.tz_localize(None).to_period("h"),
        lambda times: times - times[0],
        lambda times: times.tz_convert("Europe/Berlin").astype(str),
        lambda times: times.strftime("%Y-%m-%dT%H:%M"),
        lambda times: times.strftime("%d/%m/%Y %H:%M"),
        lambda times: times.strftime("%m/%d/%y %I:%M %p"),
        lambda times: times.astype(str).astype("category"),
        lambda times: pd.Index(times.to_pydatetime(), dtype=object),
        lambda times: pd.Index(np.arange(len(times)) * 0.5),
    ],
)
def test_any_form_of_the_same_times_gives_the_same_fills(convert):
    """The hours span the changes to summer time in New York and in Berlin."""
    gapped = outages(sensors(800, tz="UTC"), 3, 29)
    expected = gapped.fill.auto(order="index")
    found = gapped.set_axis(convert(gapped.index)).fill.auto(order="index")
    np.testing.assert_allclose(found, expected, atol=0.2)


def test_a_groups_level_is_not_carried_into_the_next():
    truth = walks(30, 12).assign(firm=np.repeat(np.arange(30), 12))[["firm", "year", "sales"]]
    truth.loc[truth["firm"].isin([9, 11]), "sales"] += 300
    gapped = scattered(truth, ["sales"], 0.1)
    gapped.loc[gapped["firm"] == 10, "sales"] = np.nan  # it never shows the column
    gapped.loc[12 * 12 : 12 * 12 + 2, "sales"] = np.nan  # the first rows of the one after
    filled = fill(gapped, "auto", **KEYS)
    assert filled.loc[filled["firm"] == 10, "sales"].between(450, 600).all()
    assert (filled - truth).loc[12 * 12 : 12 * 12 + 2, "sales"].abs().max() < 10


def test_a_whole_group_without_the_column_is_filled_when_by_is_named():
    gapped = walks(6, 60)
    gapped.loc[gapped["firm"] == "firm 2", "sales"] = np.nan
    fill(gapped, "auto", warns="explained by 'firm'", by=False, order=False)
    assert fill(gapped, "auto", **KEYS)["sales"].notna().all()


def test_missing_keys_stay_and_their_rows_are_filled():
    truth = walks(300, 8)
    gapped = scattered(truth, ["sales"])
    gapped.loc[::17, "year"], gapped.loc[5::19, "firm"] = np.nan, None
    filled = fill(gapped, "auto", warns="'year': 142 \\(named in by or order\\)", **KEYS)
    assert filled["sales"].notna().all() and filled["firm"].isna().equals(gapped["firm"].isna())
    has_no_time = gapped["year"].isna() & gapped["firm"].notna()
    assert error(*(frame[has_no_time] for frame in (truth, gapped, filled))) < 5  # sd is 30


def test_an_outage_at_the_end_is_not_explained_by_a_named_order():
    gapped = sensors(500).reset_index(names="when")
    gapped.loc[476:, "temp"] = np.nan
    assert fill(gapped, "auto", order="when")["temp"].notna().all()
    late = walks(30, 12).assign(sales=lambda d: d["sales"].where(d["year"] < 2001))
    fill(late, "auto", warns="explained by 'year'", **KEYS)
    assert fill(late, "auto", limit=2, **KEYS)["sales"].notna().all()


def test_small_groups_beside_huge_ones_are_filled_on_their_own_scale():
    truth, random = walks(40, 20)[["firm", "year"]], np.random.default_rng(0)
    logs = random.normal(0, 4, (40, 1)) + random.normal(0, 0.02, (40, 20)).cumsum(axis=1)
    truth["sales"] = np.exp(logs.ravel())
    gapped = scattered(truth, ["sales"])
    ratios = (gapped.fill.auto(rules=False, **KEYS)["sales"] / truth["sales"])[
        gapped["sales"].isna()
    ]
    assert ratios.between(0.85, 1.15).all()


def test_index_levels_may_be_named_by_numbers():
    gapped = scattered(walks(10, 10), GAPPED).set_index(["firm", "year"])
    found = gapped.rename_axis([1, 0]).fill.auto(by=1, order=0)
    assert_frame_equal(found.set_axis(gapped.index), gapped.fill.auto(**KEYS))


def test_a_series_of_noise_is_still_filled_by_the_method():
    noise = pd.Series(np.random.default_rng(3).normal(size=2000))
    filled = noise.mask(noise.index % 9 == 4).fill.auto(order="index", fallback="raise")
    assert filled.fill.audit().summary["error"].between(0.95, 1.05).all()


def test_the_weights_are_those_of_the_gaps_that_were_filled():
    gapped = walks(100, 6)
    gapped.loc[gapped.index // 6 % 5 == 0, "sales"] = np.nan  # in whole firms, so with no anchor
    weights = gapped.fill.auto(**KEYS).fill.audit().details["weights"]["sales"]
    assert weights.keys().isdisjoint(["interpolation", "bridge", "bridge_trees"])


def test_groups_of_one_row_go_by_their_other_columns():
    truth = walks(200, 1).assign(sales=lambda d: 2 * d["staff"] + np.sin(d.index))
    gapped = scattered(truth, ["sales"])
    assert error(truth, gapped, fill(gapped, "auto", **KEYS)) < 3


def test_groups_without_an_order():
    truth = walks(300, 6).drop(columns="year")
    gapped = scattered(truth, GAPPED)
    by_mean = gapped["sales"].fillna(gapped.groupby("firm")["sales"].transform("mean"))
    filled = fill(gapped, "auto", by="firm")
    assert error(truth, gapped, filled) < 0.75 * rmse(truth["sales"], gapped["sales"], by_mean)


def test_several_keys_and_index_levels_name_the_same_groups():
    gapped = scattered(walks(300, 6), GAPPED)
    expected = gapped.set_index(["firm", "year"]).fill.auto(**KEYS)
    numbers = np.repeat(np.arange(300), 6)
    index = pd.MultiIndex.from_arrays([numbers // 7, numbers % 7, gapped["year"]])
    found = gapped[GAPPED].set_axis(index).fill.auto(by=["level_0", "level_1"], order="year")
    assert_frame_equal(found.set_axis(expected.index), expected)


def test_a_trend_may_leave_the_range_but_not_pass_a_bound():
    random = np.random.default_rng(0)
    rising = pd.Series(3.0 * np.arange(200) + random.normal(0, 0.3, 200))
    filled = rising.mask((rising.index % 9 == 4) | (rising.index > 195)).fill.auto(order="index")
    assert filled.iloc[-1] > rising[195] + 5
    percent = pd.Series(np.minimum(100, 90 + 14 * np.sin(np.arange(300) / 5))).round(1)
    gapped = percent.mask((percent.index % 9 == 4) | (percent.index > 286))
    assert gapped.fill.auto(order="index").max() == 100


@pytest.mark.parametrize("n_rows", [1, 2, 3, 5, 12])
def test_tiny_series(n_rows):
    values = pd.Series([1.5, None, 3.5, 4.5, None, 6.5, 7.5, 8.5, 9.5, None, 11.5, 12.5][:n_rows])
    filled = fill(values.to_frame("v"), "auto", order="index")["v"]
    assert filled.notna().all()
    if n_rows > 2:
        assert filled[1] == pytest.approx(2.5, abs=0.3)


def test_a_series_is_filled_as_its_frame_is():
    gapped = outages(sensors(300), 2, 13)[["temp"]]
    for series in (gapped["temp"], gapped["temp"].rename(None)):
        series.attrs = {"unit": "C"}
        filled = pdfill.fill(series).auto()
        assert_series_equal(filled, gapped.fill.auto()["temp"].rename(series.name))
        assert filled.attrs["unit"] == "C"
        assert filled.fill.audit().mask.iloc[:, 0].tolist() == series.isna().tolist()
    ranks = pd.Series([*"aab", None, *"bbcc"], dtype="category")
    assert ranks.fill.auto(order="index", kind="ordinal")[3] == "b"


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"by": "frim"}, "no column or index level. Did you mean 'firm'"),
        ({"order": ["year", "sales"]}, "takes one label"),
        ({"order": "plan"}, "no numbers, times or dates"),
        ({"by": "firm", "order": "firm"}, "in both by and order"),
        ({"by": "firm", "ignore": "firm"}, "is in ignore"),
        ({"order": "year", "target": "year"}, "is in target"),
        ({"by": True}, "got a bool"),
        ({"by": pd.Series([1])}, "Add the values to the frame"),
        ({"by": "empty"}, "is empty"),
        ({"limit": 0}, "limit=0 is not allowed"),
        ({"limit": "soon"}, "is not allowed"),
        ({"limit": pd.Timedelta(days=1), "order": "year"}, "holds no dates"),
        ({"limit": 2, "order": False}, "need an order"),
        ({"direction": "forward"}, "'both', 'past'"),
    ],
)
def test_bad_parameters_are_named(parameters, message):
    with pytest.raises(FillError, match=message):
        scattered(walks(4, 6), GAPPED).assign(empty=np.nan).fill.auto(**parameters)
