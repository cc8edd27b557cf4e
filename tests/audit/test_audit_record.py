"""The record in `attrs`: its format, its way through pandas and files, and what it leaves out."""

import datetime as dt
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pandera.pandas as pa
import pyarrow.parquet
import pytest

import pdfill
from pdfill import Audit, AuditError
from pdfill.methods import IMPUTERS

N = np.nan
DAY = pd.Timestamp("2020-01-02")
FIXTURE = Path(__file__).parents[1] / "fixtures" / "audit_format_1.json"


@pytest.fixture
def out():
    df = pd.DataFrame({"x": [1.5, 2.5, 3.5], "kg": [60.5, N, 80.5], "town": ["a", "b", "b"]})
    df.attrs["source"] = "scales"
    return df.fill.simple()


@pytest.mark.parametrize("form", ["parquet", "feather", "pickle"])
def test_the_record_survives_a_file(out, form, tmp_path):
    getattr(out, f"to_{form}")(tmp_path / "frame")
    back = getattr(pd, f"read_{form}")(tmp_path / "frame")
    pd.testing.assert_frame_equal(back, out)
    if form == "feather" and "source" not in back.attrs:
        pytest.skip("this pyarrow writes no attrs to Feather")
    assert type(back.attrs["pdfill"]) is str
    assert back.attrs["source"] == "scales"
    pd.testing.assert_frame_equal(back.fill.audit().summary, out.fill.audit().summary)
    with pytest.raises(AuditError, match="does not follow a frame into a file"):
        _ = back.fill.audit().cells
    assert len(back.fill.simple().fill.audit().steps) == 2


def test_pandas_does_not_copy_the_record(out):
    assert out.iloc[:2].assign(z=1).astype({"z": float}).attrs["pdfill"] is out.attrs["pdfill"]


def test_concat_merge_and_groupby(out):
    assert pd.concat([out[:1], out[1:]]).fill.audit().mask.sum().sum() == 1
    assert pd.concat([out, out.fill.simple()]).attrs["source"] == "scales"
    assert out.groupby("town")["kg"].mean().tolist() == [60.5, 75.5]
    assert out.nlargest(1, "kg")["x"].tolist() == [3.5]
    merged = out.merge(pd.DataFrame({"town": ["a", "b"], "n": [1, 2]}))
    assert merged["n"].tolist() == [1, 2, 2]
    with pytest.raises(AuditError, match="merge"):
        merged.fill.audit()


def test_odd_labels_stay_distinct():
    labels = [0, "0", ("p", "q"), "('p', 'q')", "a b;c", "fill", "$label", 1.5, (DAY, 1), np.inf]
    labels += [DAY, str(DAY), dt.date(2020, 1, 2), pd.Period("2020-01-02"), "2020-01-02", b"0"]
    values = np.random.default_rng(0).random((20, len(labels)))
    values[np.triu_indices(len(labels))] = N
    df = pd.DataFrame(values, columns=pd.Index(labels, dtype=object, tupleize_cols=False))
    out = df.fill.simple(subset=labels[:8]).fill.grey()
    audit, counts = out.fill.audit(), list(range(1, len(labels) + 1))
    assert audit.summary.index.tolist() == list(audit.details["importance"]) == labels
    assert audit.steps[0]["parameters"]["subset"] == labels[:8]
    assert audit.summary["missing"].tolist() == audit.mask.sum().tolist() == counts
    assert audit.cells["column"].tolist() == [
        label for label, count in zip(labels, counts, strict=True) for _ in range(count)
    ]
    assert Audit(audit.to_json()).summary.index.is_unique
    reopened = pickle.loads(pickle.dumps(out)).fill.audit()
    assert (reopened.steps, reopened.details) == (audit.steps, audit.details)
    later = out.iloc[:, :2].fill.simple()
    assert later.fill.audit().summary["missing"].to_dict() == {0: 1, "0": 2}


@pytest.mark.parametrize("method", IMPUTERS)
def test_no_cell_value_reaches_json_or_parquet_metadata(method, tmp_path):
    rows = np.arange(120)
    df = pd.DataFrame(
        {
            "pay": np.where(rows % 7 == 0, N, 987654000.5 + rows % 13),
            "ward": np.where(rows < 30, "secret_a", "secret_b"),
            "dose": np.where(rows < 30, N, 987654000.25 + rows % 5),
            "score": 987654000.75 + rows,
        },
        index=[f"secret_{row}" for row in rows],
    )
    schema = pa.DataFrameSchema({"ward": pa.Column(checks=pa.Check.isin(["secret_a", "secret_b"]))})
    with pytest.warns(pdfill.FillWarning, match="explained by 'ward'"):
        out = getattr(df.fill, method)(target="score", schema=schema, leave=df["pay"] > 0)
    out.to_parquet(tmp_path / "frame")
    metadata = repr(pyarrow.parquet.read_metadata(tmp_path / "frame").metadata)
    for text in (out.fill.audit().to_json(), metadata, repr(pickle.dumps(out.attrs))):
        assert "explained by" in text
        assert "secret" not in text
        assert "9876540" not in text


@pytest.mark.parametrize("record", ["", "[]", "{}", '{"format": 1}', 3, {"format": 1}])
def test_a_foreign_record_is_refused(out, record):
    out.attrs["pdfill"] = record
    with pytest.raises(AuditError, match="not an audit record"):
        out.fill.audit()


def test_an_unknown_format_is_refused(out):
    out.attrs["pdfill"] = json.dumps({"format": 3})
    for call in (out.fill.audit, out.fill.simple):
        with pytest.raises(AuditError, match=r"format 3.*Upgrade"):
            call()


def test_a_stored_record_of_format_1_opens_whole():
    text = FIXTURE.read_text()
    stored, audit = json.loads(text), Audit(text)
    assert audit.to_json() == text
    assert list(map(repr, audit.summary.index)) == ["'kg'", "0", "('p', 'q')", str(DAY)]
    assert audit.summary.drop(columns=["error", "error_se", "share"]).to_numpy().tolist() == [
        ["numeric", 2, 1, 1, 0, "the method had no answer"],
        ["numeric", 1, 1, 0, 0, ""],
        ["nominal", 2, 0, 0, 2, "named in leave"],
        ["numeric", 1, 1, 0, 0, ""],
    ]
    assert audit.steps == stored["steps"]
    assert [step["method"] for step in audit.steps] == ["knn", "auto"]
    assert audit.summary["error"].tolist() == pytest.approx(
        [N, 0.4134, 0.3333, 0.4919], nan_ok=True
    )
    weights = [blend for _, blend in stored["details"]["weights"]["$pairs"]]
    assert audit.details == {"weights": dict(zip(audit.summary.index[1:], weights, strict=True))}
    assert "Audit of knn, then auto on 8 rows" in repr(audit)

    frame = pd.DataFrame({DAY: [1.5, 2.5], "new": [N, 1.5]})
    frame.attrs["pdfill"] = text
    assert frame.fill.simple().fill.audit().summary["filled"].to_dict() == {DAY: 1, "new": 1}
