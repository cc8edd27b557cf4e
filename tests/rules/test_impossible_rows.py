"""Rows that could not have been observed, were each cell filled on its own."""

import numpy as np
import pandas as pd
import pytest
from contract import every_method_with_rules, fill, ignoring_drift
from lawful import budgets, every_way, hide, in_sample, public_table, quietly, stays, visits
from pandas.testing import assert_frame_equal, assert_series_equal

import pdfill
from pdfill.methods import imputer_class


@every_method_with_rules
@every_way
@pytest.mark.parametrize("dtype", ["float64", "boolean"])
def test_dummies_that_are_blank_together_get_exactly_one_1(way, method, dtype):
    random = np.random.default_rng(0)
    region = random.integers(4, size=300)
    truth = pd.get_dummies(region).add_prefix("region ").astype(dtype)
    names = truth.columns.tolist()
    truth["east"] = region + random.normal(0, 0.4, 300)
    gapped = hide(truth, names, 0.2, together=True)
    filled, is_gap = way(gapped, method)[names], gapped["region 0"].isna()
    assert (filled.sum(axis=1) == 1).all() and filled.isin([0, 1]).all(axis=None)
    assert (filled == truth[names]).all(axis=1)[is_gap].mean() > 0.4  # chance gives 0.25


@every_method_with_rules
@every_way
def test_a_blank_part_is_the_exact_remainder(way, method):
    truth = budgets()
    assert_frame_equal(way(hide(truth, ["food"], 0.2), method), truth, check_exact=True)


@every_method_with_rules
@every_way
def test_several_blank_parts_add_up_to_the_cent(way, method):
    filled = way(hide(budgets(), ["rent", "food", "fuel", "total"], 0.3), method)
    cents = (100 * filled[["rent", "food", "fuel", "total"]]).round(6)
    assert (cents == cents.round()).all(axis=None) and (cents > 0).all(axis=None)
    assert (cents["rent"] + cents["food"] + cents["fuel"] == cents["total"]).all()


@every_method_with_rules
@every_way
@pytest.mark.parametrize("is_midpoint", [True, False])
def test_low_mean_and_high_stay_in_order(way, method, is_midpoint):
    random = np.random.default_rng(0)
    season = random.normal(size=700)
    low = (10 + 8 * season + random.normal(0, 3, 700)).round()
    high = low + random.integers(0, 7, 700)
    share = 0.5 if is_midpoint else random.random(700)
    truth = pd.DataFrame({"low": low, "mean": low + share * (high - low), "high": high})
    gapped = hide(truth.assign(season=season), ["low", "mean", "high"], 0.2, together=True)
    filled = way(hide(gapped, ["low", "high"], 0.1, seed=1), method)
    assert filled.notna().all(axis=None)
    assert filled["mean"].between(filled["low"], filled["high"]).all()
    assert (filled["mean"] == (filled["low"] + filled["high"]) / 2).all() == is_midpoint


@every_method_with_rules
@every_way
def test_a_product_is_kept_as_closely_as_it_is_recorded(way, method):
    random = np.random.default_rng(0)
    cm, kg = random.normal(170, 9, 400).round(), random.normal(75, 12, 400).round(1)
    truth = pd.DataFrame({"cm": cm, "kg": kg, "bmi": (kg / (cm / 100) ** 2).round(2)})
    gapped = hide(truth.assign(age=random.uniform(20, 80, 400)), ["cm", "kg", "bmi"], 0.2)
    filled = way(gapped, method)
    squares = (filled["cm"] / 100) ** 2
    # Perhaps no likely height and weight give an observed bmi exactly.
    rounding = np.where(gapped[["cm", "kg"]].isna().all(axis=1), 0.05 / squares, 0.005)
    assert ((filled["bmi"] - filled["kg"] / squares).abs() <= 1.1 * rounding).all()
    one_gap = gapped.isna().sum(axis=1) == 1
    assert_frame_equal(filled.loc[one_gap, truth.columns], truth[one_gap], check_exact=True)


@every_method_with_rules
@every_way
@pytest.mark.parametrize("blank", [["discharged"], ["admitted", "discharged"]])
def test_a_stay_lasts_as_long_as_stays_do(way, method, blank):
    filled = way(hide(stays(), blank, 0.2), method)
    assert (filled["discharged"] - filled["admitted"]).dt.days.between(0, 14).all()
    assert (filled["discharged"] == filled["discharged"].dt.normalize()).all()


@every_method_with_rules
@pytest.mark.parametrize("blank", ["discharged", "admitted"])
@pytest.mark.parametrize("start", ["2020-01-08", "2023-06-01", "2017-01-01"])
@ignoring_drift
def test_so_does_one_beyond_the_fitted_week(method, blank, start):
    truth = stays(200, days=7, start=start, seed=1)
    filled = imputer_class(method)().fit(stays(days=7)).transform(hide(truth, [blank], 0.3))
    assert (filled["discharged"] - filled["admitted"]).dt.days.between(0, 14).all()
    assert (filled[blank] - truth[blank]).abs().mean() < pd.Timedelta(days=1.5)


@every_method_with_rules
@every_way
def test_patients_keep_their_sex_and_arm(way, method):
    truth = public_table("survival/pbcseq")[["id", "trt", "sex", "day", "bili", "albumin"]]
    truth = truth.astype({"trt": float, "sex": "string"})
    gapped = hide(truth, ["sex", "trt"], 0.5).where(truth["id"].duplicated(), truth, axis=0)
    assert_frame_equal(way(gapped, method), truth, check_dtype=False)


@every_method_with_rules
@every_way
@pytest.mark.parametrize("index", [None, "patient", ["patient", "visit"]])
def test_any_number_of_text_ids_serve_as_keys_in_a_column_or_the_index(way, method, index):
    truth = visits()
    is_later = (truth["visit"] > 0) & (np.random.default_rng(0).random(len(truth)) < 0.4)
    gapped = truth.assign(**truth[["sex", "height"]].mask(is_later, axis=0))
    if index:
        truth, gapped = truth.set_index(index), gapped.set_index(index)
    if isinstance(index, list) and way.__name__ == "on_dask":
        pytest.skip("Dask has no MultiIndex")
    assert_frame_equal(way(gapped, method), truth, check_dtype=False, check_index_type=False)


def test_an_identifier_is_deduced_from_another_and_otherwise_stays():
    truth = visits().assign(name=lambda d: "name of " + d["patient"])
    gapped = truth.assign(name=truth["name"].mask((truth["visit"] == 1) | (truth.index < 4)))
    filled = fill(gapped, "knn", warns="'name': 4 .an identifier")
    assert_series_equal(filled["name"][4:], truth["name"][4:])


def flights_with(table, key, columns, unmatched):
    flights = public_table("nycflights13/weather")[["temp", "wind_speed"]].dropna().head(4000)
    keys = np.random.default_rng(0).choice(table[key], len(flights))
    joined = table.loc[~table[key].isin(unmatched), [key, *columns]]
    return flights.assign(**{key: keys}).merge(joined, how="left", on=key)


@every_method_with_rules
@every_way
def test_an_unmatched_aircraft_gets_one_model_of_its_maker(way, method):
    planes = public_table("nycflights13/planes").sample(600, random_state=0)
    facts = ["manufacturer", "model", "seats"]
    gapped = flights_with(planes, "tailnum", facts, planes["tailnum"][:90])
    filled = quietly(way, gapped, method)
    assert filled.notna().all(axis=None)
    assert (filled.groupby("tailnum")[facts].nunique() == 1).all(axis=None)
    pairs = [
        set(zip(d["manufacturer"], d["model"], strict=True)) for d in (filled, gapped.dropna())
    ]
    assert pairs[0] == pairs[1]


@every_method_with_rules
@every_way
def test_an_unmatched_airport_gets_no_other_airport_s_name(way, method):
    airports = public_table("nycflights13/airports").drop_duplicates("name").head(100)
    gapped = flights_with(airports, "faa", ["name", "alt"], airports["faa"][:4])
    with pytest.warns(pdfill.FillWarning, match="'name'.*never seen for this value of 'faa'"):
        filled = way(gapped, method)
    assert filled["name"].isna().equals(gapped["name"].isna()) and filled["alt"].notna().all()
    assert way(gapped, method, leave=False)["name"].notna().all()


@every_method_with_rules
@every_way
def test_a_follow_up_answer_fits_its_filter_question(way, method):
    random = np.random.default_rng(0)
    drives = random.random(600) < 0.5
    truth = pd.DataFrame(
        {
            "drives": np.where(drives, "yes", "no"),
            "fuel": np.where(drives, random.choice(["petrol", "diesel", "none"], 600), "none"),
            "km": np.where(drives & (random.random(600) < 0.8), random.lognormal(8, 1, 600), 0),
        }
    ).join(pd.DataFrame(random.normal(size=(600, 6))).add_prefix("noise"))
    filled = way(hide(truth, ["drives", "fuel", "km"], 0.25), method)
    walkers = filled[filled["drives"] == "no"]
    assert (walkers["fuel"] == "none").all() and (walkers["km"] == 0).all()


@every_method_with_rules
def test_a_counter_that_is_no_index_puts_a_column_on_its_line(method):
    truth = pd.DataFrame({"day": np.arange(1, 61), "level": 3.5 + 0.25 * np.arange(1, 61)})
    assert_frame_equal(fill(hide(truth, ["level"], 0.2), method), truth)
    later = pd.DataFrame({"day": [61, 400], "level": np.nan})
    assert imputer_class(method)().fit(truth).transform(later)["level"].tolist() == [18.75, 103.5]


@pytest.mark.parametrize("driver", ["day", "date"])
@ignoring_drift
def test_auto_follows_a_strong_trend_but_keeps_the_sign(driver):
    random, day = np.random.default_rng(0), np.arange(1, 401)
    truth = pd.DataFrame(
        {
            driver: day if driver == "day" else pd.date_range("2020-01-01", periods=400),
            "rising": 50 + 2 * day + random.normal(0, 9, 400),
            "falling": 330.5 - day + random.normal(0, 3, 400),
            "level": 9 * np.tanh(day / 40) + random.normal(0, 0.2, 400),
        }
    )
    later = truth[300:].assign(rising=np.nan, falling=np.nan, level=np.nan)
    filled = pdfill.AutoImputer().fit(truth[:300]).transform(later)
    assert (filled["rising"] - truth["rising"][300:]).abs().mean() < 12
    assert (filled["falling"] - truth["falling"][300:].clip(0)).abs().mean() < 5
    assert filled["falling"].min() == 0 and filled["level"].between(8.5, 9.5).all()
    assert "rising" in filled.fill.audit().details["follow a trend"]
    plain = pdfill.AutoImputer(rules=False).fit(truth[:300]).transform(later)
    assert plain["rising"].max() <= truth["rising"][:300].max()


@pytest.mark.parametrize("dtype", ["Int8", "UInt8", "float32"])
def test_a_deduced_value_may_leave_the_range_but_not_the_dtype_or_the_sign(dtype):
    random = np.random.default_rng(0)
    parts = pd.DataFrame(random.integers(0, 4, (200, 2)), columns=["a", "b"])
    imputer = pdfill.KNNImputer().fit(parts.assign(total=parts.sum(axis=1)).astype(dtype))
    new = pd.DataFrame({"a": [9, 7, 127], "b": [30, None, 127], "total": [None, 5, None]})
    filled = imputer.transform(new.astype(dtype))
    assert filled.dtypes.tolist() == [dtype] * 3
    assert filled.loc[0, "total"] == 39 and filled.loc[1, "b"] >= 0
    assert (filled.loc[2, "total"] == 254) == (dtype != "Int8") and filled.loc[2, "total"] >= 0


@every_method_with_rules
def test_a_few_exceptions_do_not_hide_a_law_and_are_kept(method):
    truth = budgets(1000)
    truth.loc[[3, 500, 900], "total"] *= 10
    gapped = hide(truth, ["food"], 0.2).assign(
        food=lambda d: d["food"].fillna(truth["food"][[3, 500, 900]])
    )
    filled = fill(gapped, method)
    assert_frame_equal(filled, truth, check_exact=True)
    (law,) = filled.fill.audit().rules.query("kind == 'sum'").itertuples()
    assert (law.support, law.exceptions) == (gapped["food"].count(), 3)


def test_a_remainder_that_would_be_negative_is_the_least_possible_value():
    truth = budgets()
    new = truth[:1].assign(food=np.nan, total=truth["rent"][0] + truth["fuel"][0] - 5)
    assert pdfill.KNNImputer().fit(truth).transform(new)["food"][0] == truth["food"].min()


def test_rules_false_and_simple_find_none():
    gapped = hide(budgets(), ["food"], 0.2)
    for filled in (gapped.fill.knn(rules=False), in_sample(gapped, "simple")):
        assert filled.fill.audit().rules.empty
        assert (filled["food"] != filled["food"].round(2)).any()


@every_method_with_rules
def test_a_quantity_that_is_a_key_takes_the_value_that_suits_its_row(method):
    random, town = np.random.default_rng(0), np.arange(900) // 3
    truth = pd.DataFrame(
        {"state": town // 20, "year": 1990 + town % 20, "cases": random.random(900)}
    )
    truth["people"] = random.integers(10**6, 2 * 10**6, 300)[town] * 1.0
    gapped = truth.assign(people=truth["people"].mask(truth.index % 6 == 0))
    assert_frame_equal(fill(gapped, method), truth)


@every_method_with_rules
@pytest.mark.parametrize("with_id", [True, False])
def test_the_facts_of_a_joined_table_stay_one_row_of_it(method, with_id):
    random = np.random.default_rng(0)
    towns = pd.DataFrame(random.normal(size=(60, 4))).add_prefix("fact ")
    facts, town = towns.columns.tolist(), random.integers(60, size=900)
    truth = towns.iloc[town].reset_index(drop=True).assign(own=random.random(900))
    truth = truth.assign(town_id=town) if with_id else truth
    gapped = hide(hide(truth, facts, 0.1, together=True), [*truth.columns.drop("own")], 0.2, seed=1)
    filled = fill(gapped, method)
    assert len(filled.drop(columns="own").drop_duplicates()) == 60
    has_a_fact = gapped.drop(columns="own").notna().any(axis=1)
    assert_frame_equal(filled[has_a_fact], truth[has_a_fact], check_dtype=False)
    assert len(filled.fill.audit().rules) == 2 * (truth.shape[1] - 2)


def test_a_guessed_id_does_not_drag_a_rare_persons_facts_into_empty_rows():
    frame = public_table("causaldata/adult_services")
    filled, is_gap = quietly(frame.fill.auto), frame["black"].isna()
    assert frame["black"].mean() < 0.1
    assert filled["black"][is_gap].mean() < 0.5
