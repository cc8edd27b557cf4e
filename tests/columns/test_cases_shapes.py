"""Awkward shapes, labels, patterns of gaps and targets, through every method."""

import inspect
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from contract import every_method, fill, transform

from pdfill.methods import imputer_class

pytestmark = every_method
nan = np.nan


def gappy(rows=60, columns=4, share=0.15):
    rng = np.random.default_rng(3)
    values = rng.normal(size=(rows, 1)) + rng.normal(size=(rows, columns)) / 2
    return pd.DataFrame(values).mask(rng.random((rows, columns)) < share).add_prefix("c")


@pytest.mark.parametrize(
    "index",
    [
        np.arange(60)[::-1] * 7 % 61,
        ["same"] * 60,
        pd.MultiIndex.from_product([["b", "a", "b"], range(20)]),
        pd.Index([nan, 1.5] * 30),
    ],
    ids=["unsorted", "repeated", "multi", "nan"],
)
def test_the_index_does_not_matter(method, index):
    frame = gappy().assign(word=["up", None, "down"] * 20)
    result = fill(frame.set_axis(index), method).reset_index(drop=True)
    pd.testing.assert_frame_equal(result, fill(frame, method), check_exact=True)


@pytest.mark.parametrize(
    "labels",
    [
        pd.Index([1, "1", ("u", "v"), "x y;z", "fill", "dask"], tupleize_cols=False),
        pd.Index([None, 2.5, "", pd.Timestamp(0), b"b", True], dtype=object),
        pd.MultiIndex.from_product([["a", "b"], [1, 2, 3]]),
        pd.date_range("2020", periods=6),
    ],
    ids=["mixed", "odd", "multi", "dates"],
)
def test_any_column_label_works(method, labels):
    frame = gappy(columns=6)
    expected = fill(frame, method, target="c2").to_numpy()
    frame.columns = labels
    np.testing.assert_array_equal(fill(frame, method, target=labels[2]), expected)
    transform(frame, frame.head(), method, target=labels[2])


def test_an_empty_column_is_kept_and_reported(method):
    frame = pd.DataFrame({"a": [2, 4, 6], "spare": nan, "b": [1.5, nan, 0.5]})
    result = fill(frame, method, warns=r"'spare': 3 \(nothing observed\)")
    assert result.isna().sum().tolist() == [0, 3, 0]


@pytest.mark.parametrize(
    "columns",
    [
        {"a": [7.5, 7.5, nan, 7.5], "b": [1.5, nan, 2.5, 3.5]},
        {"a": [7.5, 7.5, nan, 7.5], "b": ["k", None, "k", "k"]},
        {"a": [0.0] * 99 + [nan], "b": [nan] + [0.1] * 99},
        {"a": [1.5, nan, nan], "b": [nan, 2.5, nan], "c": [nan, nan, 3.5]},
    ],
    ids=["one constant", "all constant", "identical rows", "nothing shared"],
)
def test_degenerate_tables(method, columns):
    assert fill(pd.DataFrame(columns), method).notna().all(axis=None)


def test_more_neighbours_or_clusters_than_rows(method):
    accepted = inspect.signature(imputer_class(method)).parameters
    counts = {name: 500 for name in ("n_neighbors", "n_clusters") if name in accepted}
    assert fill(gappy(rows=8), method, **counts).notna().all(axis=None)


@pytest.mark.parametrize(
    "part",
    [np.s_[:, :], np.s_[:0, :], np.s_[:, :0], np.s_[:1, :], np.s_[:0, :0]],
    ids=["no gaps", "no rows", "no columns", "one row", "nothing"],
)
def test_nothing_to_fill_gives_an_equal_copy(method, part):
    whole = gappy(share=0).assign(word="w", ok=True)
    frame = whole.iloc[part]
    pd.testing.assert_frame_equal(fill(frame, method), frame)
    pd.testing.assert_frame_equal(transform(frame, frame, method), frame)
    pd.testing.assert_frame_equal(transform(whole, whole[:0], method), whole[:0])


def test_no_rows_with_a_target(method):
    assert fill(gappy()[:0], method, target="c0").empty


def test_a_blank_row_stays_or_falls_back(method):
    frame = gappy(share=0)
    frame.iloc[5] = nan
    assert fill(frame, method, warns="blank rows").iloc[5].isna().all()
    result = fill(frame, method, leave=False)
    if method == "draw":
        assert (frame == result.iloc[5]).all(axis=1).sum() == 1
        return
    np.testing.assert_allclose(result.iloc[5], frame.mean())
    if method != "simple":  # it needs nothing of the row
        assert (result.fill.audit().summary["fallback"] == 1).all()
        assert fill(frame, method, leave=False, fallback="keep").iloc[5].isna().all()


def test_one_column_falls_back(method):
    result = fill(pd.DataFrame({"kg": [1.5, nan, 4.5]}), method)
    source = "method" if method in ("simple", "draw") else "fallback"
    assert result["kg"][1] in ((1.5, 4.5) if method == "draw" else (3,))
    assert result.fill.audit().cells["source"].tolist() == [source]


def test_a_wide_table_with_no_complete_row(method):
    frame = gappy(rows=50, columns=80, share=0.2)
    assert frame.dropna().empty
    assert fill(frame, method).notna().all(axis=None)


def test_subset_leaves_predictors_silently(method):
    frame = gappy()
    result = fill(frame, method, subset=["c1"])
    assert result["c1"].notna().all()
    pd.testing.assert_frame_equal(result.drop(columns="c1"), frame.drop(columns="c1"))


@pytest.mark.parametrize("change", [lambda n: n * 1024, lambda n: n + 10**12], ids=["x", "+"])
def test_the_unit_of_one_column_does_not_move_other_fills(method, change):
    frame = gappy()
    frame["c0"] = (frame["c0"] * 40).round()
    changed = fill(frame.assign(c0=change(frame["c0"])), method)
    pd.testing.assert_frame_equal(changed.iloc[:, 1:], fill(frame, method).iloc[:, 1:])


@pytest.mark.parametrize(
    "labels",
    [["a", None, "b"] * 20, ["a"] * 60, ["rare"] + ["a", "b"] * 29 + ["a"], [None] * 59 + ["a"]],
    ids=["gaps", "one class", "class of one", "one label"],
)
def test_awkward_targets_guide_and_are_not_filled(method, labels):
    frame = gappy().assign(label=labels)
    result = fill(frame, method, target="label")
    pd.testing.assert_series_equal(result.pop("label"), frame["label"])
    assert result.notna().all(axis=None)


def test_a_class_that_never_has_a_column(method):
    frame = gappy(share=0).assign(label=["a", "b", "b", "b"] * 15)
    frame.loc[frame["label"] == "a", "c0"] = nan
    assert fill(frame, method, target="label").notna().all(axis=None)


def test_identical_rows_with_different_labels(method):
    frame = pd.DataFrame({"a": [1.5] * 6, "b": [2.5] * 5 + [nan], "label": list("xyzxyz")})
    assert fill(frame, method, target="label")["b"][5] == 2.5


def peak_bytes(call):
    tracemalloc.start()
    try:
        return call(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_ids_and_many_levels_take_ordinary_memory(method):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.random(50_000), "id": [f"u{n}" for n in range(50_000)]})
    frame["shop"] = pd.Categorical.from_codes(np.arange(50_000) % 20_000, range(20_000))
    frame.loc[:4, "x"], frame.loc[5:9, "shop"] = nan, nan
    getattr(frame[:300].fill, method)()  # loads the kernels
    result, peak = peak_bytes(getattr(frame.fill, method))
    assert result.notna().all(axis=None)
    assert peak < 200e6  # a byte per row and level would take 1,000 MB


def test_one_gap_in_a_long_table(method):
    frame = gappy(rows=200_000, columns=3, share=0)
    frame.iloc[123_456, 1] = nan
    result = getattr(frame.fill, method)()
    assert result.fill.audit().summary["filled"].tolist() == [0, 1, 0]
    pd.testing.assert_frame_equal(result.drop(123_456), frame.drop(123_456), check_exact=True)


def test_one_column_of_text_with_no_rows(method):
    frame = pd.DataFrame({"a;b": pd.array([], "string")})
    assert frame.fill.profile().n_rows == 0
    pd.testing.assert_frame_equal(getattr(frame.fill, method)(), frame)
