"""``ddf.fill`` on Dask's local schedulers."""

import inspect

import cloudpickle
import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pandera.pandas as pa
import pytest
from dask_frames import computed, from_parts, split
from etl_tables import CLASSES, patients
from pandas.testing import assert_frame_equal

import pdfill
import pdfill.dask
from pdfill import AuditError, FillError, FillWarning
from pdfill.kernels import work
from pdfill.methods import IMPUTERS
from pdfill.partitioned import filler

D, S, N = pd.DataFrame, pd.Series, np.nan


@pytest.fixture(autouse=True)
def _objects_stay_objects():
    with dask.config.set({"dataframe.convert-string": False}):
        yield


@pytest.fixture
def fills(monkeypatch):
    """The length and the thread count of each frame that gets filled."""
    seen, fill_new_rows = [], filler.fill_new_rows

    def counting(fitted, options, given, **others):
        seen.append((len(given.frame), work._current.get().threads))
        return fill_new_rows(fitted, options, given, **others)

    monkeypatch.setattr(filler, "fill_new_rows", counting)
    return seen


@pytest.mark.parametrize("use_target", [False, True])
@pytest.mark.parametrize("cls", CLASSES)
def test_using_equals_pandas_whatever_the_partitioning(cls, use_target):
    imputer, new = cls(target="label").fit(patients()), patients(90, seed=1)
    expected = new.fill.using(imputer, use_target=use_target)
    for npartitions in (1, 7):
        ddf = dd.from_pandas(new, npartitions=npartitions)
        out = ddf.fill.using(imputer, use_target=use_target)
        assert out.divisions == ddf.divisions
        assert_frame_equal(computed(out), expected, check_exact=True)
        audit = out.fill.audit().compute()
        assert_frame_equal(audit.summary, expected.fill.audit().summary)
        assert audit.steps == expected.fill.audit().steps
        assert audit.details == expected.fill.audit().details


@pytest.mark.parametrize("method", IMPUTERS)
def test_a_named_method_fits_on_the_table_and_reads_its_target(method):
    frame = patients()
    imputer = pdfill.methods.imputer_class(method)(target="label").fit(frame)
    out = getattr(split(frame).fill, method)(target="label")
    assert_frame_equal(computed(out), imputer.transform(frame, use_target=True), check_exact=True)


def test_using_reads_the_target_only_if_asked():
    imputer, new = pdfill.GreyImputer(target="label").fit(patients()), patients(seed=1)
    blind = split(new.drop(columns="label")).fill.using(imputer).compute()
    assert_frame_equal(split(new).fill.using(imputer).compute()[blind.columns], blind)
    assert (
        not split(new).fill.using(imputer, use_target=True).compute()[blind.columns].equals(blind)
    )


def test_an_unfitted_imputer_is_fitted_on_the_frame_and_left_unfitted():
    imputer, ddf = pdfill.KNNImputer(n_neighbors=3), split(patients())
    assert_frame_equal(ddf.fill.using(imputer).compute(), ddf.fill.knn(n_neighbors=3).compute())
    assert not hasattr(imputer, "n_features_in_")


def test_using_is_lazy_and_later_changes_to_the_imputer_do_not_reach_it(fills):
    frame = patients()
    imputer = pdfill.SimpleImputer().fit(frame)
    out = split(frame).fill.using(imputer)
    assert fills == []
    expected = imputer.transform(frame)
    imputer.set_params(strategy="median").fit(patients(seed=5))
    assert_frame_equal(out.compute(), expected)


def test_the_audit_and_the_files_share_one_pass_on_one_thread(tmp_path, fills):
    frame = patients()
    split(frame, 6).to_parquet(tmp_path / "in")
    out = dd.read_parquet(tmp_path / "in").fill.knn(n_jobs=2)
    out = out.assign(bmi=out.kg / out.cm**2)[out.kg > 0][["bmi", "ward"]]
    _, audit = dask.compute(out.to_parquet(tmp_path / "out", compute=False), out.fill.audit())
    assert fills == [(40, 1)] * 6
    assert audit.summary["filled"].to_dict() == frame.isna().sum().to_dict()
    assert audit.steps[0]["rows"] == len(frame)
    assert pd.read_parquet(tmp_path / "out").count().tolist() == [len(frame)] * 2
    assert pdfill.Audit(audit.to_json()).summary.equals(audit.summary)
    with pytest.raises(AuditError, match="no cell detail"):
        audit.cells  # noqa: B018


def test_the_model_is_one_task_however_many_partitions():
    frame = patients(2000)
    imputer = pdfill.KNNImputer().fit(frame)
    graph = split(frame, 50).fill.using(imputer).optimize().__dask_graph__()
    sizes = sorted(len(cloudpickle.dumps(task)) for task in graph.values())
    assert sizes[-2] < imputer.fitted_.table.values.nbytes / 5 < sizes[-1]


def test_the_audit_covers_a_chain_of_fills():
    frame = patients()
    first, second = pdfill.KNNImputer(subset="kg").fit(frame), pdfill.SimpleImputer().fit(frame)
    audit = split(frame, 20).fill.using(first).fill.using(second).fill.audit()
    expected = frame.fill.using(first).fill.using(second).fill.audit()
    assert audit.compute().to_json() == expected.to_json()
    filtered = split(frame, 20).fill.using(first).query("cm > 165").fill.using(second)
    audit = filtered.fill.audit().compute()
    assert audit.summary["missing"].equals(expected.summary["missing"])
    assert "do not add up" in repr(audit)


def test_a_frame_without_a_fill_behind_it_has_no_audit():
    ddf = split(patients().rename(columns={"kg": "frame"}))
    out = ddf.fill.simple()
    for frame in (ddf, out.persist(), dd.concat([out, ddf]), out.merge(ddf, on="label")):
        with pytest.raises(AuditError, match="carries no audit"):
            frame.fill.audit()


def test_an_earlier_record_does_not_pass_for_this_fill():
    out = split(patients().fill.simple(subset="kg")).fill.simple()
    assert "pdfill" not in computed(out).attrs


def test_gaps_left_unasked_warn_once_with_the_count_of_the_whole_table():
    frame = patients().assign(pool=[1.5, 2.5] * 10 + [N] * 220)
    with pytest.warns(FillWarning, match=r"'pool': 220 \(more than half empty") as caught:
        out = split(frame).fill.knn()
        assert out.compute()["pool"].count() == 20
    assert len(caught) == 1
    split(frame).fill.knn(leave={"pool": lambda d: d["pool"].isna()}).compute()


def test_using_warns_once_when_it_meets_gaps_that_stay():
    frame = patients().assign(pool=[1.5, 2.5] * 10 + [N] * 220)
    out = split(frame, 8).fill.using(pdfill.KNNImputer().fit(frame))
    with pytest.warns(FillWarning, match="'pool'") as caught:
        out.compute()
    assert len(caught) == 1


@pytest.mark.parametrize(
    "leave",
    [
        lambda ddf, frame: lambda d: d["label"] == "low",
        lambda ddf, frame: {"kg": lambda d: d["label"] == "low"},
        lambda ddf, frame: ddf["label"] == "low",
        lambda ddf, frame: {"cm": ddf["label"] == "mid", "kg": ddf["label"] == "low"},
        lambda ddf, frame: (ddf["label"] == "low").to_frame("kg"),
        lambda ddf, frame: frame["label"] == "low",
    ],
)
def test_leave_reaches_each_partition(leave, tmp_path):
    frame = patients()
    dd.from_pandas(frame, npartitions=5).to_parquet(tmp_path)
    ddf = dd.read_parquet(tmp_path, calculate_divisions=True)
    out = ddf.fill.knn(leave=leave(ddf, frame))
    result, audit = dask.compute(out, out.fill.audit())
    assert result["kg"].isna().equals(frame["kg"].isna() & (frame["label"] == "low").astype(bool))
    assert audit.summary.loc["kg", "reason"] == "named in leave"


def test_masks_that_cannot_be_matched_to_partitions_are_refused():
    frame = patients()
    ddf, mask = dd.from_pandas(frame, npartitions=4), frame["label"] == "low"
    with pytest.raises(FillError, match="leave is a ndarray"):
        ddf.fill.knn(leave=mask.to_numpy())
    with pytest.raises(FillError, match="known divisions"):
        ddf.clear_divisions().fill.knn(leave=mask)
    with pytest.raises(FillError, match="partitioned differently"):
        ddf.fill.knn(leave=dd.from_pandas(mask, npartitions=3))
    with pytest.raises(FillError, match="over the fitted rows"):
        ddf.fill.using(pdfill.KNNImputer(leave=mask).fit(frame))


SCHEMA = pa.DataFrameSchema(
    {
        "kg": pa.Column("float32", pa.Check.gt(0), coerce=True),
        "cm": pa.Column(float, parsers=pa.Parser(lambda cm: cm / 100)),
        "visits": pa.Column(int),
        "diet": pa.Column("category", coerce=True),
    },
    checks=pa.Check(lambda d: d["cm"].mean() < 3),
    strict="filter",
)


@pytest.mark.parametrize("fitted", [False, True])
def test_a_schema_sets_meta_and_parses_once(fitted):
    frame = patients().astype({"visits": float})
    imputer = pdfill.KNNImputer(schema=SCHEMA).fit(frame)
    ddf = from_parts(frame[:100], frame[:0], frame[100:])
    out = ddf.fill.using(imputer) if fitted else ddf.fill.knn(schema=SCHEMA)
    assert out.dtypes.astype(str).tolist() == ["float32", "float64", "int64", "category"]
    assert_frame_equal(computed(out), imputer.transform(frame))


def test_a_schema_checks_every_partition():
    frame = patients()
    imputer = pdfill.KNNImputer(schema=SCHEMA).fit(frame)
    frame.loc[239, "kg"] = -1.0
    with pytest.raises(pa.errors.SchemaError, match="greater_than"):
        split(frame).fill.knn(schema=SCHEMA)
    out = split(frame).fill.using(imputer)
    assert len(out.partitions[0].compute()) == 60
    with pytest.raises(pa.errors.SchemaError, match="greater_than"):
        out.compute()


def test_a_schema_that_cannot_be_met_is_refused_at_the_call():
    with pytest.raises(FillError, match="'kg' is not nullable"):
        split(patients()).fill.knn(schema=SCHEMA, subset="cm")


def test_a_nullable_schema_warns_only_if_it_leaves_nothing_to_fill():
    schema = pa.DataFrameSchema({"x": pa.Column(float, nullable=True)})
    frame = D({"x": [N, 1.5, 2.5, 3.5], "y": [1.5, 2.5, N, 3.5]})
    split(frame, 2).fill.using(pdfill.KNNImputer(schema=schema).fit(frame)).compute()
    split(frame, 2).fill.knn(schema=schema).compute()
    with pytest.warns(FillWarning, match="left nothing to fill"):
        split(frame.fillna({"y": 0.5}), 2).fill.knn(schema=schema)


def test_mistakes_are_refused_before_any_partition_is_read():
    def unread(number):
        raise AssertionError

    frame = patients()
    ddf = dd.from_map(unread, [0], meta=frame[:0])
    with pytest.raises(FillError, match="Did you mean 'label'"):
        ddf.fill.grey(target="lable")
    with pytest.raises(FillError, match="max_donors=0"):
        ddf.fill.knn(max_donors=0)
    with pytest.raises(TypeError, match="n_neighbors"):
        ddf.fill.knn(n_neighbours=3)
    with pytest.raises(FillError, match="yet now missing"):
        ddf.drop(columns="kg").fill.using(pdfill.KNNImputer().fit(frame))
    with pytest.raises(FillError, match="instance of a pdfill imputer"):
        ddf.fill.using("knn")


@pytest.mark.parametrize("method", IMPUTERS)
def test_methods_take_the_parameters_of_pandas(method):
    frame = D({"x": [1.5]})
    on_dask, on_pandas = (inspect.signature(getattr(f.fill, method)) for f in (split(frame), frame))
    assert list(on_dask.parameters) == [*on_pandas.parameters, "max_donors"]
