"""Awkward values and dtypes, through every method."""

import datetime as dt

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from contract import every_method, fill, transform

pytestmark = every_method
nan = np.nan


def test_narrow_dtypes_and_unused_levels_survive(method):
    size = pd.Categorical(["S", "L", None, "S"], ["S", "M", "L"], ordered=True)
    frame = pd.DataFrame({"n": np.uint8([2, 250, 7, 1]), "w": np.float32([0.1, nan, 3, 4])})
    result = fill(frame.assign(size=size), method)
    assert result["size"].cat.categories.tolist() == ["S", "M", "L"]
    assert result["size"][2] in ("S", "L")


@pytest.mark.parametrize("dtype", [object, None, "string", pd.ArrowDtype(pa.string())], ids=str)
def test_text_is_filled_in_its_own_dtype(method, dtype):
    frame = pd.DataFrame({"km": [2, 2, 40], "by": pd.Series(["foot", None, "bus"], dtype=dtype)})
    assert fill(frame, method)["by"][1] in ("foot", "bus")


def test_each_spelling_of_a_gap_among_booleans(method):
    paid = pd.Series([False, pd.NA, None, nan, True], dtype=object)
    result = fill(pd.DataFrame({"due": [3, 3, 3, 3, 50], "paid": paid}), method)
    assert result.fill.audit().summary.loc["paid", "missing"] == 3
    assert {type(value) for value in result["paid"]} == {bool}


@pytest.mark.parametrize("dtype", ["float64", "Int64"])
def test_counts_stay_whole(method, dtype):
    frame = pd.DataFrame({"m2": [40, 50, 60], "rooms": pd.Series([2, None, 3], dtype=dtype)})
    assert fill(frame, method)["rooms"][1] in (2, 3)


def test_integers_beyond_float64(method):
    serial = pd.array([2**61 + 5, None, 2**61 + 9], "Int64")
    result = fill(pd.DataFrame({"lot": [1, 1, 4], "serial": serial}), method)
    assert 5 <= int(result["serial"][1]) - 2**61 <= 9


@pytest.mark.parametrize(
    "ratio",
    [
        pd.arrays.FloatingArray(np.array([0.5, nan, 1.5]), np.zeros(3, bool)),
        pd.arrays.ArrowExtensionArray(pa.array([0.5, nan, 1.5])),
    ],
    ids=["nullable", "arrow"],
)
def test_a_true_nan_beside_na_is_a_gap(method, ratio):
    assert 0.5 <= fill(pd.DataFrame({"n": [1, 2, 3], "ratio": ratio}), method)["ratio"][1] <= 1.5


def test_infinities_are_kept_and_never_used(method):
    frame = pd.DataFrame({"a": [0.5, -np.inf, 1.5, nan, np.inf], "b": [1.5, nan, 2, 3, 4]})
    result = fill(frame, method)
    assert result["a"][[1, 4]].tolist() == [-np.inf, np.inf]
    assert result.notna().all(axis=None)


def test_values_at_the_edge_of_float64(method):
    frame = pd.DataFrame({"a": [1.7e308, -1.7e308, nan, 1.6e308], "b": [0.5, nan, 1.5, 2.5]})
    assert np.isfinite(fill(frame, method)).all(axis=None)


def test_one_value_that_dwarfs_the_rest(method):
    for row in range(6):
        a = np.roll([1e-200, 2e-200, 3e-200, 4e-200, 1.5, nan], row)
        assert fill(pd.DataFrame({"a": a, "b": np.arange(6) + 0.5}), method).notna().all(axis=None)


def test_new_values_far_outside_the_fitted_range(method):
    train = pd.DataFrame({"a": [0.1, 0.2, 0.4, 0.3], "b": [0.5, 1, 1.5, 2.5]})
    new = pd.DataFrame({"a": [1.7e308, -1.7e308, 1e30, np.inf], "b": nan})
    assert transform(train, new, method)["b"].notna().all()


def test_numbered_categories_are_not_averaged(method):
    frame = pd.DataFrame({"x": [4, 4, 4], "line": pd.Categorical([2, None, 6], [2, 4, 6])})
    assert fill(frame, method)["line"][1] in (2, 6)


def test_a_timestamp_is_copied_to_the_nanosecond(method):
    moment = pd.Timestamp("2023-10-29 00:30:00.123456789", tz="UTC").tz_convert("Europe/Oslo")
    assert fill(pd.DataFrame({"x": [1, 1], "at": [moment, pd.NaT]}), method)["at"][1] == moment


def test_codes_held_as_floats_are_voted_on(method):
    rng = np.random.default_rng(0)
    code = rng.permutation([1.0] * 90 + [5.0] * 90 + [3.0] + [nan] * 30)
    frame = pd.DataFrame({"noise": rng.random(len(code)), "code": code})
    assert (fill(frame, method)["code"][np.isnan(code)] == 3).sum() <= 1


def test_nat_is_never_read_as_a_number(method):
    frame = pd.DataFrame(
        {
            "sent": pd.to_datetime(["2024-05-01", None, "2024-05-04", "2024-05-09"]),
            "took": pd.to_timedelta(["1h", "3h", None, "2h"]),
            "kg": [1.5, 2.5, 3.5, nan],
        }
    )
    result = fill(frame, method)
    assert result.notna().all(axis=None)
    assert result["sent"][1] == result["sent"][1].normalize()


def test_dates_beyond_nanosecond_range(method):
    until = [dt.datetime(1, 1, 1, 5), None, dt.datetime(9999, 12, 31)]
    frame = pd.DataFrame({"x": [1, 2, 3], "until": pd.Series(until, dtype=object)})
    frame["day"] = [dt.date.min, None, dt.date.max]
    assert fill(frame, method).notna().all(axis=None)


def test_free_text_and_lists_are_left_with_the_reason(method):
    frame = pd.DataFrame({"remark": [f"call back on day {n}" for n in range(59)] + [None]})
    frame["tags"] = [None] + [["a", n] for n in range(59)]
    frame["kg"] = [nan, *np.linspace(0.5, 9, 59)]
    summary = fill(frame, method, warns="'remark'.*'tags'").fill.audit().summary
    assert summary["left"].tolist() == [1, 1, 0]
    assert "free text" in summary["reason"]["remark"] and "type" in summary["reason"]["tags"]


def test_a_tie_between_text_and_a_number_is_stable(method):
    frame = pd.DataFrame({"x": [2, 2, 2], "v": pd.Series([None, "q", 4], dtype=object)})
    assert len({fill(frame, method)["v"][0] for _ in range(3)}) == 1


@pytest.mark.parametrize(
    ("values", "cure"),
    [
        (["1.5", "?", None, "2"], r"'\?'.*na_values=\['\?'\]"),
        (["1.5", "n/a", None, "2"], r"'n/a'.*na_values=\['n/a'\]"),
        (["1.5", " ", None, "2"], r"' '.*na_values=\[' '\]"),
        (["1,5", "2,25", None, "2"], r"'1,5'.*decimal=','"),
        (["1,500.5", "20.5", None, "2"], r"'1,500.5'.*thousands=','"),
    ],
)
def test_numbers_held_as_text_are_left_and_the_cure_named(method, values, cure):
    frame = pd.DataFrame({"dose": values, "kg": [nan, 1.5, 2.5, 3.5]})
    result = fill(frame, method, warns=f"Column 'dose'.*{cure}")
    assert result.isna().sum().tolist() == [1, 0]


@pytest.mark.parametrize("dtype", [None, "category"])
def test_placeholders_stay_and_are_never_copied(method, dtype):
    town = pd.Series(["?", "?", "?", "", " ", "n/a", None, "Ayr"], dtype=dtype)
    frame = pd.DataFrame({"x": [1, 1, 1, 1, 1, 1, 1, 9], "town": town})
    assert fill(frame, method, warns=r"'town' holds the placeholders")["town"][6] == "Ayr"


def test_levels_match_by_label_in_new_rows(method):
    train = pd.DataFrame({"x": [1.5] * 9 + [9.5] * 3, "pet": ["cat"] * 9 + ["dog"] * 3})
    train["pet"] = train["pet"].astype("category")
    pet = pd.Categorical(["dog", "emu", None, "dog"], ["emu", "dog"])
    result = transform(train, pd.DataFrame({"x": [9.5, 5.5, 1.5, nan], "pet": pet}), method)
    assert result["pet"].tolist() == ["dog", "emu", "cat", "dog"]
    assert result["pet"].cat.categories.tolist() == ["emu", "dog", "cat"]
    as_text = pd.DataFrame({"x": [nan], "pet": ["dog"]}, index=[3])
    assert result["x"][3] == transform(train, as_text, method)["x"][3]


def test_kinds_come_from_the_fit(method):
    train = pd.DataFrame({"x": [0.5, 1.5, 2.5], "n": [1, 2, 4], "ok": [True, True, False]})
    result = transform(train, pd.DataFrame({"x": [1], "n": [nan], "ok": [None]}), method)
    assert result.dtypes.tolist() == train.dtypes.tolist()
