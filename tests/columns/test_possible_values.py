"""A fill is a value that its column could have held."""

import numpy as np
import pandas as pd
import pytest
from contract import every_method, every_method_with_rules, fill
from lawful import every_way, hide, quietly
from pandas.testing import assert_frame_equal, assert_series_equal

import pdfill

N_ROWS = 500


@pytest.fixture
def random():
    return np.random.default_rng(0)


def table(values, driver):
    """A column `v` with a fifth of its cells hidden, beside one that tells of it."""
    return hide(pd.DataFrame({"v": values, "driver": driver}), ["v"], 0.2, seed=9)


def fills_of(filled, gapped):
    return filled["v"][gapped["v"].isna()]


@every_method_with_rules
@every_way
def test_a_payout_is_zero_or_a_possible_amount(way, method, random):
    risk = random.random(N_ROWS)
    is_paid = risk + random.normal(0, 0.15, N_ROWS) > 0.6
    gapped = table(np.where(is_paid, 200 + random.exponential(900, N_ROWS), 0), risk)
    fills = fills_of(way(gapped, method), gapped)
    assert ((fills == 0) | (fills >= 200)).all()
    assert ((fills > 0) == is_paid[fills.index]).mean() > 0.7


@every_method_with_rules
@pytest.mark.parametrize(("spike", "sign"), [(0, 1), (100, -1), (2.5, 1)])
def test_it_does_not_always_rain(method, random, spike, sign):
    cloud = random.random(N_ROWS)
    rain = np.where(random.random(N_ROWS) < 0.4 * cloud, random.exponential(2, N_ROWS), 0)
    gapped = table(spike + sign * rain, cloud)
    assert (fills_of(fill(gapped, method), gapped) == spike).mean() > 0.7


def test_an_amount_is_estimated_from_the_rows_that_have_one():
    frame = pd.DataFrame(
        {"v": [0, 100.5, 110.5, 120.5, 0] * 8 + [None], "driver": np.sin(range(41))}
    )
    frame["v"] += (frame["v"] > 0) * np.arange(41) / 10
    assert frame.fill.knn(n_neighbors=40)["v"][40] == pytest.approx(
        frame["v"][frame["v"] > 0].mean(), abs=0.06
    )


@every_method
@every_way
@pytest.mark.parametrize(("code", "is_item"), [(-999, False), (-9, True), (99, True), (-1, False)])
def test_a_code_for_missing_informs_nothing_and_is_named(way, method, random, code, is_item):
    driver = random.normal(size=N_ROWS)
    values = (3.5 + driver).round().clip(1, 6) if is_item else (5e4 + 9e3 * driver).round(-1) + 3
    values += 0 if is_item else random.integers(900, size=N_ROWS)
    clean = table(values, driver + random.normal(size=N_ROWS))
    is_code = clean["v"].notna() & (random.random(N_ROWS) < 0.08)
    with pytest.warns(pdfill.FillWarning, match=rf"'v' holds {code},.*na_values=\[{code}\]"):
        filled = way(clean.assign(v=clean["v"].mask(is_code, code)), method)
    expected = way(clean.assign(v=clean["v"].mask(is_code)), method)
    assert_series_equal(filled["v"], expected["v"].mask(is_code, code), check_exact=True)


def test_a_code_that_only_new_rows_have_is_found_too(random):
    x = random.normal(50, 5, N_ROWS)
    imputer = pdfill.KNNImputer().fit(
        pd.DataFrame(
            {"x": x, "y": x + random.normal(size=N_ROWS), "z": x + random.normal(size=N_ROWS)}
        )
    )
    new = pd.DataFrame({"x": [-999, None], "y": None, "z": 58.5})
    with pytest.warns(pdfill.FillWarning, match="'x' holds -999"):
        filled = imputer.transform(new)
    assert filled["x"][0] == -999 and filled["y"][0] == filled["y"][1]


@pytest.mark.parametrize(
    "values",
    [
        [92, 95, 99],
        [-9, -5, -2, 0, 4, 9],
        [-1, 0, 1],
        range(-1, 14),
        range(100),
        [0, 99],
        [0, 1, 6, 9],
    ],
)
def test_a_real_value_is_no_code(values):
    assert (
        pd.DataFrame({"v": [*values] * 20, "w": 1})
        .fill.profile()
        .summary["notes"]
        .str.contains("na_values")
        .sum()
        == 0
    )


@every_method
@every_way
@pytest.mark.parametrize("typo", [-9999, 1e9, 1e30])
def test_one_far_cell_does_not_move_the_fills(way, method, random, typo):
    driver = random.normal(size=N_ROWS)
    gapped = table(50 + 3 * driver + random.normal(size=N_ROWS), driver)
    row = gapped["v"].first_valid_index()
    filled = quietly(way, gapped.assign(v=gapped["v"].mask(gapped.index == row, typo)), method)
    expected = way(gapped.assign(v=gapped["v"].mask(gapped.index == row)), method)
    assert filled["v"][row] == typo
    assert_series_equal(fills_of(filled, gapped), fills_of(expected, gapped))


def test_a_far_cell_flatters_no_error_and_is_clipped_as_a_predictor(random):
    driver = random.normal(size=N_ROWS)
    gapped = table(50 + driver + random.normal(size=N_ROWS), driver)
    honest = gapped.fill.auto().fill.audit().summary.loc["v", "error"]
    with_gap = gapped["v"].isna().idxmax()
    gapped.loc[gapped["v"].first_valid_index(), "v"] = gapped.loc[with_gap, "driver"] = 1e9
    filled = gapped.fill.auto()
    assert filled.fill.audit().summary.loc["v", "error"] == pytest.approx(honest, abs=0.1)
    assert gapped.fill.compare(["auto"], subset="v", repeats=5)["error"].item() == pytest.approx(
        honest, abs=0.15
    )
    assert 51 < filled["v"][with_gap] < 55
    assert "far outliers were not used: v, driver" in repr(filled.fill.audit())
    assert "far outliers" in gapped.fill.profile().summary.loc["v", "notes"]


def test_the_giants_of_a_rare_group_are_no_outliers(random):
    frame = pd.DataFrame({"animal": ["mouse"] * 995 + ["rat"] * 5, "g": random.normal(20, 2, 1000)})
    frame.loc[995:, "g"] = [310.5, 290.5, 300.5, 305.5, np.nan]
    assert frame.assign(age=random.random(1000)).fill.grey(target="animal")["g"][999] > 280


@every_method
@every_way
def test_codes_and_ids_are_not_averaged(way, method, random):
    zips, place = random.integers(10_000, 99_000, 12), random.integers(12, size=N_ROWS)
    truth = pd.DataFrame({"zip": zips[place], "customer_id": random.permutation(10**5)[:N_ROWS]})
    gapped = hide(truth.assign(east=place + random.random(N_ROWS)), ["zip", "customer_id"], 0.2)
    with pytest.warns(pdfill.FillWarning, match="'customer_id'.*an identifier"):
        filled = way(gapped, method)
    assert filled["zip"].isin(zips).all()
    assert_series_equal(filled["customer_id"], gapped["customer_id"])
    assert way(gapped, method, leave=False)["customer_id"].isin(truth["customer_id"]).all()


@pytest.mark.parametrize(
    ("label", "is_ignored"),
    [("id", True), ("Unnamed: 0", True), ("RowNumber", True), ("day", False), (0, False)],
)
def test_a_counter_is_ignored_only_by_its_name(label, is_ignored):
    summary = pd.DataFrame({label: range(1, 31), "x": 1.5}).fill.profile().summary
    assert ("a row counter" in summary["notes"][label]) == is_ignored


@every_method
@every_way
@pytest.mark.parametrize(("label", "start"), [("wind_dir", 0), ("Longitude", -180)])
def test_bearings_around_north_stay_there(way, method, random, label, start):
    turn = random.uniform(-30, 30, N_ROWS)
    gapped = table(turn.round() % 360 + start, turn + random.normal(0, 25, N_ROWS))
    filled = way(gapped.rename(columns={"v": label}), method)[label]
    assert (((filled - start + 180) % 360 - 180).abs() <= 30).all()


@pytest.mark.parametrize("method", ["auto", "knn"])
def test_a_circle_of_any_period_can_be_named_and_its_error_is_true(method, random):
    hour = random.uniform(0, 24, 1000)
    seen = 2 * np.pi / 24 * (hour + random.normal(0, 1, 1000))
    gapped = table(hour, np.sin(seen)).assign(cosine=np.cos(seen), coin=random.uniform(0, 24, 1000))
    gapped = hide(gapped, ["coin"], 0.1)
    filled = fill(gapped, method, kinds=dict.fromkeys(["v", "coin"], pdfill.Circular(24)))
    assert ((fills_of(filled - pd.DataFrame({"v": hour}), gapped) + 12) % 24 - 12).abs().max() < 5
    if method == "auto":
        errors = filled.fill.audit().summary["error"]
        assert errors["v"] < 0.4 and errors["coin"] > 0.95


def test_a_circle_needs_numbers_and_a_period():
    with pytest.raises(pdfill.FillError, match="period=0 is not allowed"):
        pdfill.Circular(0)
    with pytest.raises(pdfill.FillError, match="circular, but its dtype"):
        pd.DataFrame({"t": pd.to_datetime(["2020-01-01"])}).fill.knn(
            kinds={"t": pdfill.Circular(7)}
        )


@every_method_with_rules
def test_tariffs_holes_and_precision(method, random):
    driver = random.random(N_ROWS)
    noisy = driver + random.normal(0, 0.3, N_ROWS)
    start = pd.Timestamp("2024-01-01 00:05")
    truth = pd.DataFrame(
        {
            "tariff": np.array([4.99, 7.49, 19.95, 120])[(noisy * 4).clip(0, 3).astype(int)],
            "two sorts": random.normal(np.where(random.random(N_ROWS) < driver, 100, 0), 3),
            "kg": random.normal(70, 15, N_ROWS).round(1).astype("float32"),
            "slot": start + pd.to_timedelta(15 * random.integers(10**4, size=N_ROWS), "min"),
        }
    )
    gapped = hide(truth.assign(driver=driver), truth.columns.tolist(), 0.2)
    filled = fill(gapped, method)
    assert filled["tariff"].isin(truth["tariff"]).all()
    assert not filled["two sorts"].between(15, 85).any()
    assert (filled["kg"] == filled["kg"].astype(float).round(1).astype("float32")).all()
    assert ((filled["slot"] - start) % pd.Timedelta(minutes=15) == pd.Timedelta(0)).all()
    assert filled.fill.audit().findings.index.tolist() == truth.columns.tolist()


def test_numeric_keeps_fills_continuous_but_still_passes_over_codes(random):
    driver = random.random(N_ROWS)
    gapped = table(
        np.where(driver + random.normal(0, 0.2, N_ROWS) > 0.5, 2.5, 0) + (driver > 0.9), driver
    )
    plain = gapped.fill.knn(rules=False)
    assert_frame_equal(gapped.fill.knn(kinds={"v": "numeric"}), plain)
    gapped.loc[gapped["v"].dropna().index[:9], "v"] = -999
    assert fills_of(quietly(gapped.fill.knn, kinds={"v": "numeric"}), gapped).min() >= 0
    assert fills_of(gapped.fill.knn(rules=False), gapped).min() < 0


def test_the_median_of_one_column():
    frame = pd.DataFrame({"v": [1.5, 2.5, 100.5, None]})
    assert fill(frame, "simple", strategy="median")["v"][3] == 2.5


def test_an_8_and_a_9_that_do_not_repeat_are_no_codes():
    filled = fill(pd.DataFrame({"level": [1.0, None, 3, 4, 8, 9]}), "simple")
    assert filled["level"][1] == 5
