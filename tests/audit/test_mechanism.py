"""`profile().mcar` and `profile().drivers`."""

import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from lawful import budgets, hide, public_table
from pandas.testing import assert_frame_equal

import pdfill
import pdfill.dask


def people(seed=0, n_rows=1000):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(n_rows, 4)), columns=["age", "pay", "kg", "cm"])
    return frame.assign(town=random.choice(list("abcd"), n_rows), cm=frame["cm"] + frame["kg"])


def test_littles_test_gives_the_known_figures_for_airquality():
    frame = public_table("datasets/airquality")
    for profile in (frame.fill.profile(), dd.from_pandas(frame, npartitions=2).fill.profile()):
        assert profile.mcar.round(3).to_dict() == {"statistic": 35.106, "df": 14, "p_value": 0.001}


@pytest.mark.parametrize("table", [people, lambda seed: budgets(400, seed)])
def test_it_seldom_rejects_gaps_that_are_random(table):
    frames = (hide(table(seed), list(table(0))[:3], 0.15, seed) for seed in range(40))
    p_values = np.array([frame.fill.profile().mcar["p_value"] for frame in frames])
    assert np.count_nonzero(p_values < 0.05) <= 6 and 0.35 < p_values.mean() < 0.7


def test_it_sees_gaps_that_depend_on_a_level():
    frame = people()
    frame.loc[(frame["town"] == "c") & (frame.index % 2 == 0), "pay"] = np.nan
    assert frame.fill.profile().mcar["p_value"] < 1e-10
    assert frame.fill.profile(ignore="town").mcar["p_value"] > 0.01


def test_a_column_that_is_nested_in_another():
    frame = people().assign(county=lambda d: d["town"] > "b")
    assert 0.05 < hide(frame, list(frame), 0.2).fill.profile().mcar["p_value"] <= 1


def test_drivers_are_named_only_where_values_predict_the_gaps():
    frame = hide(people(), ["kg", "cm"], 0.3, together=True)
    is_shy = (frame["age"].abs() > 1.2) | (frame["town"] == "b")
    frame.loc[is_shy & (frame.index % 5 > 0), "pay"] = np.nan
    frame["note"] = [None if row < 3 else f"note {row}" for row in frame.index]
    drivers = frame.fill.profile().drivers
    assert drivers.index.tolist() == ["pay", "kg", "cm", "note"]
    assert drivers.loc["pay", "auc"] > 0.85 and set(drivers.loc["pay", "drivers"]) == {
        "age",
        "town",
    }
    assert drivers["auc"][["kg", "cm"]].between(0.43, 0.57).all()
    assert np.isnan(drivers.loc["note", "auc"]) and not any(drivers["drivers"][1:])


def test_a_column_that_is_lost_with_another_is_not_its_driver():
    frame = hide(
        people().assign(cm=lambda d: d["kg"] + d["cm"] / 9), ["pay", "kg"], 0.3, together=True
    )
    assert not any(frame.fill.profile().drivers["drivers"])


def test_they_are_of_the_frame_as_it_was_profiled():
    frame = hide(people(), ["pay"], 0.3)
    expected, profile = frame.fill.profile().drivers, frame.fill.profile()
    frame.loc[frame["pay"].isna(), "age"] = 99.0
    assert_frame_equal(profile.drivers, expected)


@pytest.mark.parametrize("frame", [people(), people()[:0], pd.DataFrame({"a": [1.5, None, 2.5]})])
def test_with_nothing_to_compare(frame):
    profile = frame.fill.profile()
    assert profile.mcar["df"] == 0 and np.isnan(profile.mcar["p_value"])
    assert profile.drivers["auc"].isna().all()


def test_refusals():
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 40))).add_prefix("c")
    with pytest.raises(pdfill.FillError, match="has 40 in 30 rows"):
        _ = hide(wide, ["c0"], 0.2).fill.profile().mcar
    saved = pickle.dumps(people(n_rows=20_000).fill.profile())
    assert len(saved) < 80_000  # a tenth of the values
    with pytest.raises(pdfill.FillError, match="once it is pickled"):
        _ = pickle.loads(saved).drivers
