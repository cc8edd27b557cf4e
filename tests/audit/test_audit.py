"""The audit's members, and when its cell detail is given or refused."""

import copy
import pickle

import numpy as np
import pandas as pd
import pandera.pandas as pa
import pytest

import pdfill
from pdfill import AuditError

N = np.nan


@pytest.fixture
def df():
    return pd.DataFrame(
        {
            "x": [3.5, 1.5, 2.25, 9.5, 8.5, 7.5],
            "kg": [30.5, N, 20.5, 90.5, N, 70.5],
            "town": ["a", "a", None, "b", "b", "b"],
        }
    )


@pytest.fixture
def out(df):
    return df.fill.knn(n_neighbors=1)


def assert_refused(audit, match=None):
    for member in ("cells", "mask"):
        with pytest.raises(AuditError, match=match):
            getattr(audit, member)


def assert_no_cells_for(frame):
    for member in ("cells", "mask"):
        with pytest.raises(AuditError):
            getattr(frame.fill.audit(), member)


def test_members(df, out):
    audit = out.fill.audit()
    assert audit.summary.loc["kg"].tolist() == ["numeric", 2, 2, 0, 0, "", 2 / 6]
    [step] = audit.steps
    assert (step["method"], step["rows"], step["search"]) == ("knn", 6, "exact")
    assert (step["parameters"]["n_neighbors"], step["version"]) == (1, pdfill.__version__)
    pd.testing.assert_frame_equal(audit.mask, df.isna())
    cells = audit.cells
    assert cells[["row", "column"]].to_numpy().tolist() == [[1, "kg"], [4, "kg"], [2, "town"]]
    for cell in cells.itertuples():
        assert cell.value == out.loc[cell.row, cell.column] == df.loc[cell.donor, cell.column]
        assert (cell.source, cell.n_donors) == ("method", 1)


def test_fallback_and_left_cells():
    df = pd.DataFrame({"x": [1.5, 2.5, N], "y": [4.5, N, N]})
    audit = df.fill.knn(subset="x").fill.audit()
    assert audit.cells["source"].tolist() == ["fallback", "left", "left"]
    assert audit.cells["value"].isna().tolist() == [False, True, True]
    assert audit.cells["donor"].tolist() == [None] * 3
    assert audit.mask.sum().tolist() == [1, 0]


def test_a_frame_with_no_gaps_has_an_empty_audit(df):
    audit = df.dropna().fill.simple().fill.audit()
    assert audit.cells.shape == (0, 6)
    assert not audit.mask.any(axis=None)


def test_no_record_is_an_error(df):
    with pytest.raises(AuditError, match="carries no audit"):
        df.fill.audit()


KEEPS_ROWS = {
    "assign": lambda d: d.assign(z=d.x * 2),
    "rescale another column": lambda d: d.assign(x=d.x * 2),
    "pipe": lambda d: d.pipe(lambda same: same),
    "copy": lambda d: d.copy(),
    "deepcopy": copy.deepcopy,
    "query that keeps all": lambda d: d.query("x > 0"),
    "reset_index": lambda d: d.reset_index(drop=True).assign(z=1),
    "reorder columns": lambda d: d[["town", "kg", "x"]],
    "drop a complete column": lambda d: d.drop(columns="x"),
    "sort and sort back": lambda d: d.sort_values("x").sort_index(),
    "astype": lambda d: d.astype({"town": "category", "kg": "Float64"}),
    "validate": pa.DataFrameSchema({"kg": pa.Column("float32")}, coerce=True).validate,
}
FOLLOWED = {
    "query": lambda d: d.query("x > 2"),
    "sort": lambda d: d.sort_values("x"),
    "one row": lambda d: d.iloc[[4]],
    "no rows": lambda d: d.iloc[:0],
    "drop a filled column": lambda d: d.drop(columns="kg"),
    "rename": lambda d: d.rename(columns={"kg": "weight"}).sort_values("x", ascending=False),
    "swap labels": lambda d: d.rename(columns={"x": "kg", "kg": "x"}),
    "new index": lambda d: d.set_axis(list("abcdef")),
}
KEEPS_COUNTS = {
    "sort and reset": lambda d: d.sort_values("x").reset_index(drop=True),
    "overwrite": lambda d: d.assign(kg=0.0),
    "pickle": lambda d: pickle.loads(pickle.dumps(d)),
}
CANNOT_BE_FOLLOWED = {
    "resample": lambda d: d.iloc[[0, 1, 1, 3, 4, 5]].iloc[::-1].reset_index(drop=True),
    "filter and reset": lambda d: d.query("x > 2").reset_index(drop=True),
    "filter and pickle": lambda d: pickle.loads(pickle.dumps(d.query("x > 2"))),
    "repeat a label": lambda d: d[["x", "kg", "kg", "town"]],
    "transpose": lambda d: d.T,
    "aggregate": lambda d: d.groupby("town", as_index=False).mean(),
}


@pytest.mark.parametrize("step", KEEPS_ROWS.values(), ids=KEEPS_ROWS)
def test_cells_follow_the_same_rows(df, out, step):
    after = step(out)
    expected = df.isna().reindex(columns=after.columns, fill_value=False)
    pd.testing.assert_frame_equal(after.fill.audit().mask, expected)


@pytest.mark.parametrize("step", FOLLOWED.values(), ids=FOLLOWED)
def test_the_audit_follows_sorting_filtering_and_renaming(df, out, step):
    after = step(out)
    audit, expected = after.fill.audit(), step(df).isna()
    pd.testing.assert_frame_equal(audit.mask, expected)
    assert audit.summary["filled"].to_dict() == expected.sum().to_dict()
    assert audit.summary["share"].to_dict() == expected.mean().fillna(0).to_dict()
    assert len(audit.cells) == expected.sum().sum()
    for cell in audit.cells.itertuples():
        assert cell.value == after.loc[cell.row, cell.column]


@pytest.mark.parametrize("step", KEEPS_COUNTS.values(), ids=KEEPS_COUNTS)
def test_counts_outlast_the_cells_while_all_the_rows_are_there(out, step):
    audit = step(out).fill.audit()
    pd.testing.assert_frame_equal(audit.summary, out.fill.audit().summary)
    assert_refused(audit, "from the frame that the fill returned|into a file or pickle")


@pytest.mark.parametrize("step", CANNOT_BE_FOLLOWED.values(), ids=CANNOT_BE_FOLLOWED)
def test_other_frames_get_only_the_fills_own_counts_and_only_on_request(out, step):
    with pytest.raises(AuditError, match=r"as_filled=True"):
        step(out).fill.audit()
    audit = step(out).fill.audit(as_filled=True)
    pd.testing.assert_frame_equal(audit.summary, out.fill.audit().summary)
    assert_refused(audit)


@pytest.fixture
def alike():
    """The fill equals the other rows' values, so it cannot show by itself that rows moved."""
    return pd.DataFrame({"x": [2.5, 1.5, 3.5], "c": [None, "a", "a"]}).fill.simple()


@pytest.mark.parametrize(
    "step",
    [
        lambda d: d.sort_values("x", ignore_index=True),
        lambda d: d.sort_values("x", ignore_index=True).assign(x=lambda d: d.x * 2),
        lambda d: d.sort_values("x", ignore_index=True).drop(columns="x"),
        lambda d: d.iloc[[1, 1, 2]].reset_index(drop=True),
    ],
)
def test_a_move_is_seen_though_the_fills_look_in_place(alike, step):
    assert_no_cells_for(step(alike))


def test_a_move_among_repeated_labels_is_seen():
    out = pd.DataFrame({"x": [2.5, 1.5], "c": [None, "a"]}, index=[7, 7]).fill.simple()
    assert out.assign(x=0).fill.audit().mask["c"].tolist() == [True, False]
    assert_no_cells_for(out.sort_values("x").assign(x=0))


def swap_in_place(frame):
    frame.iloc[[0, 1], 0] = frame.iloc[[1, 0], 0].to_numpy()


def overwrite_in_place(frame):
    frame.loc[0, "c"] = "b"


@pytest.mark.parametrize(
    "edit",
    [
        swap_in_place,
        overwrite_in_place,
        lambda d: d.sort_values("x", ignore_index=True, inplace=True),
        lambda d: d.drop(index=0, inplace=True) or d.reset_index(drop=True, inplace=True),
    ],
)
@pytest.mark.filterwarnings("ignore:.*inplace")
def test_edits_in_place_are_seen_by_an_audit_taken_before(alike, edit):
    audit = alike.fill.audit()
    assert len(audit.cells) == audit.mask.sum().sum() == 1
    edit(alike)
    assert_refused(audit)
    assert_no_cells_for(alike)


def test_editing_what_the_audit_gave_changes_nothing(out):
    audit = out.fill.audit()
    cells, mask = audit.cells, audit.mask
    cells.loc[:, "value"], mask.iloc[:, :] = 0, False
    assert audit.mask.sum().sum() == 3
    assert 0 not in audit.cells["value"].tolist()


def test_columns_of_lists_do_not_hinder_the_check(df):
    out = df.assign(tags=[[i] for i in range(6)]).fill.simple()
    assert len(out.reset_index(drop=True).assign(x=0).fill.audit().cells) == 3
    assert_refused(out.assign(tags=out["tags"].tolist()[::-1]).fill.audit(), "moved")


def test_a_chain_adds_up(df):
    first = df.fill.simple(subset="kg")
    audit = first.assign(z=[N, 1.5, 2, 3, 4, 5]).fill.knn().fill.audit()
    assert [step["method"] for step in audit.steps] == ["simple", "knn"]
    assert audit.summary["missing"].tolist() == audit.summary["filled"].tolist() == [0, 2, 1, 1]
    assert audit.summary["reason"].tolist() == [""] * 4
    assert audit.cells["source"].tolist() == ["method"] * 4
    pd.testing.assert_frame_equal(audit.mask[df.columns], df.isna())
    assert len(first.fill.audit().steps) == 1


def test_a_chain_keeps_the_reason_for_an_earlier_fallback():
    df = pd.DataFrame({"x": [1.5, 2.5, N, N], "y": [4.5, 5.5, N, 6.5], "note": "seen"})
    out = df.fill.knn(leave={"x": [False, False, False, True]}, ignore="note")
    assert out.fill.audit().summary.loc["x", "reason"] == "named in leave; the method had no answer"
    assert out.fill.knn().fill.audit().summary.loc["x"].tolist()[1:] == [
        *(2, 1, 1, 0),
        "the method had no answer",
        0.5,
    ]


def test_a_chain_follows_a_filter_between_its_fills(df):
    audit = df.fill.simple(subset="kg").query("x > 2").fill.simple().fill.audit()
    pd.testing.assert_frame_equal(audit.mask, df.query("x > 2").isna())
    assert audit.summary["missing"].tolist() == audit.summary["filled"].tolist() == [0, 1, 1]


def test_a_chain_over_rows_that_cannot_be_followed_says_so_and_names_the_remedy(df):
    fewer = df.fill.simple(subset="kg").query("x > 2").reset_index(drop=True)
    for frame in (fewer, pickle.loads(pickle.dumps(fewer))):
        audit = frame.fill.simple().fill.audit()
        assert (len(audit.steps), audit.summary["filled"].tolist()) == (1, [0, 0, 1])
        assert "may hold earlier fills" in repr(audit)
        assert_refused(audit, "earlier fill.*attrs.pop")
    fewer.attrs.pop("pdfill")
    assert fewer.fill.simple().fill.audit().cells["row"].tolist() == [1]


def test_multiindex_rows_and_columns(df):
    df.index = pd.MultiIndex.from_product([["p", "q"], [1, 2, 3]])
    df.columns = pd.MultiIndex.from_tuples([("m", "x"), ("m", "kg"), ("n", "town")])
    audit = df.fill.knn(n_neighbors=1).fill.audit()
    assert audit.summary.index.tolist() == df.columns.tolist()
    pd.testing.assert_frame_equal(audit.mask, df.isna())
    cell = audit.cells.iloc[0]
    assert cell[["row", "column"]].tolist() == [("p", 2), ("m", "kg")]
    assert df.loc[cell["donor"], cell["column"]] == cell["value"]


def test_a_pickled_audit_keeps_its_cells_but_not_the_frame():
    df = pd.DataFrame(np.random.default_rng(0).random((20_000, 2)))
    df.iloc[5, 1] = N
    audit = df.fill.knn().fill.audit()
    pickled = pickle.dumps(audit)
    assert len(pickled) < 5000
    for twin in (pickle.loads(pickled), copy.deepcopy(pickle.loads(pickled))):
        for member in ("summary", "cells", "mask"):
            pd.testing.assert_frame_equal(getattr(twin, member), getattr(audit, member))
        assert (twin.steps, twin.to_json()) == (audit.steps, audit.to_json())
        with pytest.raises(AuditError, match="no frame"):
            twin.plot()


def test_a_pickled_audit_holds_only_the_donors_labels(df):
    imputer = pdfill.KNNImputer(n_neighbors=1).fit(df.set_axis([f"id{i}" for i in range(6)]))
    audit = imputer.transform(df.iloc[[4]]).fill.audit()
    pickled = pickle.dumps(audit)
    assert [f"id{i}" for i in range(6) if b"id%d" % i in pickled] == audit.cells["donor"].tolist()


def test_a_pickled_audit_of_moved_rows_still_refuses(out):
    twin = pickle.loads(pickle.dumps(out.sort_values("x", ignore_index=True).fill.audit()))
    assert twin.summary["filled"].sum() == 3
    assert_refused(twin)


def test_a_chain_of_fills_on_long_doubles_keeps_its_cells():
    df = pd.DataFrame({"x": np.array([1.5, np.nan, 3.5], np.longdouble), "y": [1.5, 2.5, np.nan]})
    audit = df.fill.simple(subset="y").fill.simple().fill.audit()
    assert audit.cells["value"].tolist() == [2.5, 2.0]
