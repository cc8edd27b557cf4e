"""``ddf.fill`` on every dtype, and on partitions that are empty or differ from `meta`."""

import datetime as dt
import warnings
from decimal import Decimal

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow.parquet
import pytest
from contract import ignoring_drift
from dask_frames import computed, from_parts, split
from etl_tables import patients
from flavours import FLAVOURS, UNSUPPORTED, column
from pandas.testing import assert_frame_equal
from shared_data import shared_table

import pdfill
import pdfill.dask
from pdfill import FillError, FillWarning

D, S, N = pd.DataFrame, pd.Series, np.nan


@pytest.fixture(autouse=True)
def _objects_stay_objects():
    with dask.config.set({"dataframe.convert-string": False}):
        yield


def test_unknown_categories_are_matched_by_label(tmp_path):
    frame = D({"x": [1.5, 1.5, 5.5, 5.5, 9.5, 1.5], "c": ["a", "a", "b", None, "z", None]})
    ddf = split(frame, 3).astype({"c": "category"})
    assert not ddf["c"].cat.known
    assert computed(ddf.fill.knn(n_neighbors=1))["c"].tolist() == list("aabbza")
    for dtype in ("category", "string"):
        imputer = pdfill.KNNImputer(n_neighbors=1).fit(frame[:4].astype({"c": dtype}))
        out = ddf.fill.using(imputer)
        assert computed(out)["c"].tolist() == list("aabbza")
        out.to_parquet(tmp_path / dtype)
        assert pd.read_parquet(tmp_path / dtype)["c"].tolist() == list("aabbza")


@pytest.mark.parametrize(
    ("fitted", "new", "dtype"),
    [
        (S([1, 2]), S([2, N, 2.5, N]), "float64"),
        (S([0.1, 0.2]), S([2, N, 2.5, N], dtype="float32"), "float64"),
        (S(["a", "b"], dtype="category"), S(["a", None, "z", None], dtype="string"), "string"),
        (S(["a", "b"], dtype="category"), S(["b", None, "z", None], dtype="category"), "category"),
        (S(["a", "b"], dtype="string"), S(["b", None, "z", None], dtype="category"), "string"),
        (S([True, False]), S([True, None, False, None]), "object"),
    ],
)
def test_partitions_share_a_dtype_that_holds_any_new_value(fitted, new, dtype):
    imputer, new = pdfill.SimpleImputer().fit(D({"v": fitted})), D({"v": new})
    result = computed(split(new, 2).fill.using(imputer))["v"]
    assert result.dtype == dtype
    assert result.tolist() == imputer.transform(new)["v"].tolist()


def test_a_partition_that_contradicts_meta_is_refused_not_truncated():
    ddf = from_parts(D({"n": [1, 2]}), D({"n": [2.5, N]}))
    with pytest.raises(FillError, match="'n' should be int64"):
        ddf.fill.using(pdfill.SimpleImputer().fit(D({"n": [1, 2]}))).compute()
    assert computed(ddf.fill.simple())["n"].tolist() == pytest.approx([1, 2, 2.5, 5.5 / 3])


def test_empty_partitions_and_no_rows_at_all():
    frame = patients()
    ddf = dd.from_pandas(frame, npartitions=6)
    some = ddf.query("index >= 100")
    assert_frame_equal(computed(some.fill.knn()), split(frame[100:], 1).fill.knn().compute())
    none = ddf.query("index < 0").fill.knn(target="label")
    assert_frame_equal(computed(none), frame[:0], check_index_type=False)
    assert none.fill.audit().compute().summary["missing"].tolist() == [0] * 6


@pytest.mark.parametrize("blank", [N, None])
@pytest.mark.parametrize("label", ["kg", "visits", "ward", "diet"])
@ignoring_drift
def test_a_column_that_is_empty_in_one_partition(label, blank):
    frame = patients()
    ddf = from_parts(frame[:100], frame[100:140].assign(**{label: blank}), frame[140:])
    frame.loc[100:139, label] = None
    imputer = pdfill.KNNImputer().fit(frame)
    for out in (ddf.fill.knn(), ddf.fill.using(imputer)):
        assert_frame_equal(computed(out), imputer.transform(frame))


STAMP = pd.Timestamp("2024-03-31 01:02:03.000000007", tz="Europe/Paris")
AWKWARD = {
    "small dtypes": D(
        {
            "u": S([3, 4, 9], dtype="uint8"),
            "f": S([0.5, N, 2], dtype="float32"),
            "c": pd.Categorical(["lo", None, "hi"], ["lo", "mid", "hi"], ordered=True),
        }
    ),
    "objects": D({"x": [1, 1, 9], "b": [True, None, False], "v": ["k", 7, None]}),
    "large integers": D({"x": [0, 0, 5], "n": pd.array([2**60 + 1, None, 2**60 + 3], "Int64")}),
    "infinity": D({"x": [1, np.inf, 2, 3], "y": [5, 6, N, 7]}),
    "times": D({"t": [STAMP, pd.NaT, STAMP], "d": [dt.date(2024, 1, 1), None, None]}),
    "decimals": D({"x": [1, 2, 3], "d": [Decimal("1.10"), None, Decimal("2.30")]}),
    "arrow": D({"x": [1, None, 3], "s": ["p", "q", None]}).convert_dtypes(dtype_backend="pyarrow"),
    "lists": D({"x": [1.5, N, 3], "l": [[1], None, [2]]}),
    "labels": D(
        [[1.5, 2.5, N, 1, 2], [N, 1.5, 3.5, 2, N]], columns=[0, "0", "a; b", "fill", "frame"]
    ),
    "repeated index": D({"x": [1.5, N, 3.5], "y": [N, 1.5, 2.5]}, index=[7, 7, 1]),
    "nothing observed": D({"x": [1, 2, 3], "y": [4, N, 6], "e": [N, N, N]}),
    "no complete row": D({"x": [1, N, N, N], "y": [N, 2, N, N], "z": [N, N, 3, N]}),
    "no gaps": D({"x": [1.5, 2.5]}),
    "placeholders": D({"x": [1, 2, 3, 4], "s": ["a", "?", None, "a"], "n": ["1", "?", "2", None]}),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_frames_fill_and_warn_as_in_pandas(name):
    frame = AWKWARD[name]
    with warnings.catch_warnings(record=True, action="always", category=FillWarning) as on_pandas:
        expected = frame.fill.knn()
    with warnings.catch_warnings(record=True, action="always", category=FillWarning) as on_dask:
        out = split(frame, len(frame)).fill.knn()
        result, audit = dask.compute(out, out.fill.audit())
    assert_frame_equal(result, expected, check_exact=True)
    assert_frame_equal(audit.summary, expected.fill.audit().summary)
    assert [str(w.message) for w in on_dask] == [str(w.message) for w in on_pandas]


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_frames_have_the_profile_of_pandas(name):
    frame = AWKWARD[name]
    profile = from_parts(frame[:1], frame[:0], frame[1:]).fill.profile()
    assert_frame_equal(profile.summary, frame.fill.profile().summary)
    assert_frame_equal(profile.patterns, frame.fill.profile().patterns)


@pytest.mark.parametrize("flavour", FLAVOURS | UNSUPPORTED)
def test_every_dtype_fills_as_in_pandas(flavour):
    rng = np.random.default_rng(0)
    numbers, missing = rng.integers(0, 60, 60), rng.random(60) < 0.15
    missing[20:25] = True
    frame = D({"x": numbers + 0.5, "v": column(flavour, numbers, missing)})
    ddf = from_parts(frame[:20], frame[:0], frame[20:25], frame[25:])
    with warnings.catch_warnings(action="ignore", category=FillWarning):
        imputer = pdfill.KNNImputer().fit(frame)
        expected = imputer.transform(frame)
        for out in (ddf.fill.knn(), ddf.fill.using(imputer)):
            assert out.dtypes.equals(frame.dtypes)
            for part in dask.compute(*out.to_delayed()):
                assert_frame_equal(part, expected.loc[part.index], check_exact=True)


@pytest.mark.parametrize(("name", "target"), [("titanic", None), ("ames", "SalePrice")])
def test_a_public_table_from_parquet(name, target, tmp_path):
    shared_table(name)[0].to_parquet(tmp_path / "in.parquet", row_group_size=200)
    with dask.config.set({"dataframe.convert-string": True}):
        ddf = dd.read_parquet(tmp_path / "in.parquet", split_row_groups=True)
        with pytest.warns(FillWarning, match="'(Cabin|PoolQC)'"):
            out = ddf.fill.knn(target=target)
        _, audit = dask.compute(out.to_parquet(tmp_path / "out", compute=False), out.fill.audit())
        with pytest.warns(FillWarning):
            expected = ddf.compute().fill.knn(target=target).fill.audit()
    assert_frame_equal(audit.summary, expected.summary)
    assert pd.read_parquet(tmp_path / "out").isna().sum().tolist() == audit.summary["left"].tolist()


@pytest.mark.parametrize("ignore", [None, ["flag", "n"]])
@pytest.mark.parametrize("fitted", [False, True])
def test_parquet_from_another_writer_with_gaps_in_one_file(fitted, ignore, tmp_path):
    """Dask declares bool and int64, and then reads objects and floats where there are gaps."""
    row = {"flag": True, "n": 3, "day": dt.date(2024, 1, 2), "fee": Decimal("1.10"), "text": "a"}
    (tmp_path / "in").mkdir()
    for name, last in (("1", row), ("2", {})):
        table = pyarrow.Table.from_pylist([row | {"x": 1.5}, last | {"x": 2.5}])
        pyarrow.parquet.write_table(table, tmp_path / "in" / f"{name}.parquet")
    frame = pd.read_parquet(tmp_path / "in").astype({"text": object})
    imputer = pdfill.KNNImputer(ignore=ignore, leave=False)
    with dask.config.set({"dataframe.convert-string": True}):
        ddf = dd.read_parquet(tmp_path / "in")
        ddf.fill.using(imputer.fit(frame) if fitted else imputer).to_parquet(tmp_path / "out")
    written = pyarrow.parquet.read_table(tmp_path / "out", columns=list(row)).to_pylist()
    assert written == [row] * 3 + [row | dict.fromkeys(ignore or ())]
