import pickle
from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from shared_data import shared_table

import pdfill
from pdfill.audit.patterns import MAX_BANDS, GapPatterns
from pdfill.columns.reading import read_frame


def holed(n_rows, n_columns, rate=0.1):
    random = np.random.default_rng(0)
    values = random.normal(size=(n_rows, n_columns))
    return pd.DataFrame(np.where(random.random(values.shape) < rate, np.nan, values))


def notes_on(values, label="v", **wishes):
    frame = pd.DataFrame({label: values, "x": np.random.default_rng(0).random(len(values))})
    return frame.fill.profile(**wishes).summary.loc[label, "notes"]


@pytest.mark.parametrize("shape", [(500, 3), (300, 64), (300, 130), (1, 1), (2, 70)])
def test_counts_match_pandas(shape):
    frame = holed(*shape, rate=0.02)
    profile = frame.fill.profile()
    assert profile.summary.columns.tolist() == ["kind", "missing", "share", "notes"]
    assert profile.summary["missing"].tolist() == frame.isna().sum().tolist()
    assert profile.summary["share"].tolist() == pytest.approx(frame.isna().mean().tolist())
    expected = Counter(tuple(np.flatnonzero(row)) for row in frame.isna().to_numpy())
    assert dict(zip(profile.patterns["missing"], profile.patterns["rows"], strict=True)) == expected
    assert profile.patterns["rows"].is_monotonic_decreasing
    assert profile.counts.n_complete == len(frame.dropna())


def test_partitions_add_up_to_the_whole():
    frame = holed(3000, 70, rate=0.01)
    whole = frame.fill.profile()
    edges = [0, 0, 7, 1500, 1500, 3000, 3000]
    parts = [GapPatterns.of(read_frame(frame[a:b]), b - a) for a, b in pairwise(edges)]
    counts = GapPatterns.total([GapPatterns.total(parts[:1]), GapPatterns.total(parts[1:])])
    joined = pickle.loads(pickle.dumps(pdfill.Profile(whole.descriptions, counts)))
    pd.testing.assert_frame_equal(joined.summary, whole.summary)
    pd.testing.assert_frame_equal(joined.patterns, whole.patterns)
    assert len(counts.band_rows) <= MAX_BANDS
    assert counts.band_gaps[0].tolist() == frame[: counts.band_rows[0]].isna().sum().tolist()


def test_only_the_commonest_patterns_are_listed():
    profile = holed(3000, 30, rate=0.3).fill.profile()
    assert len(profile.patterns) == 1000 < profile.n_patterns


@pytest.mark.parametrize("frame", [pd.DataFrame(), pd.DataFrame(index=[1, 2]), holed(0, 2)])
def test_empty_frames(frame):
    profile = frame.fill.profile()
    assert profile.summary["missing"].tolist() == [0] * frame.shape[1]
    assert profile.patterns["rows"].sum() == profile.n_rows == len(frame)


def test_a_frame_too_wide_to_fill_is_profiled():
    frame = holed(5, 2100)
    summary = frame.fill.profile(target=2050, ignore=[3]).summary
    assert summary.index.tolist() == list(range(2100))
    assert summary["missing"].tolist() == frame.isna().sum().tolist()
    assert summary["kind"].iloc[[3, 2099]].tolist() == ["ignored", "numeric"]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1.5, 2.5] + [None] * 28, "more than half empty; leave=False"),
        ([f"note {i}" for i in range(30)], "free text; kinds={'v': 'nominal'}"),
        ([None] * 30, "nothing observed"),
        ([1, 2, 3] * 10, "3 ordered codes; kinds={'v': 'nominal'}"),
        ([f"2020-01-{day:02}" for day in range(1, 31)], "parse_dates=['v']"),
        (["1.5", "2", None] * 10, "pd.to_numeric"),
        (["1.5", "2", "?"] * 10, "na_values=['?']"),
        (["1,5", "2,25", None] * 10, "decimal=','"),
        (["a", "b", "n/a"] * 10, "na_values=['n/a']"),
        (["Yes", "yes ", "no"] * 10, ".str.strip().str.lower()"),
        ([1.5, 2.5, -999] * 10, "na_values=[-999]"),
    ],
)
def test_notes_name_the_cure(values, expected):
    assert expected in notes_on(values)


@pytest.mark.parametrize("values", [[1.5, None, 2], ["a", "b", None], [0, 1] * 9, [0.5, 70, 99]])
def test_plain_columns_have_no_note(values):
    assert notes_on(values) == ""


def test_a_code_is_suspected_by_its_name():
    codes = [10001 + 7 * i for i in range(30)]
    assert "kinds={'ZipCode': 'nominal'}" in notes_on(codes, "ZipCode")
    assert notes_on(codes, "paid") == ""


def test_the_argument_settles_the_note():
    assert notes_on([1, 2, 3] * 10, kinds={"v": "ordinal"}) == ""
    assert notes_on([1.5, 2.5] + [None] * 28, subset="v") == ""
    assert notes_on([1.5, None, 2], target="v") == "Gaps stay: the target."
    assert notes_on([1.5, None, 2], ignore="v") == "Ignored: named in ignore."
    with pytest.raises(pdfill.FillError, match="Did you mean 'v'"):
        notes_on([1.5], target="V")


@pytest.mark.parametrize("name", ["titanic", "ames"])
def test_notes_foretell_what_a_fill_leaves(name):
    frame, _ = shared_table(name)
    summary = frame.fill.profile().summary
    with pytest.warns(pdfill.FillWarning):
        audited = frame.fill.simple().fill.audit().summary
    foretold = summary["notes"].str.match("Gaps stay|Ignored") & (summary["missing"] > 0)
    assert foretold.tolist() == (audited["left"] > 0).tolist()
    assert summary["kind"].tolist() == audited["kind"].tolist()
