"""A frame whose observed rows meet a schema's row-wise checks comes back valid."""

import numpy as np
import pandas as pd
import pandera.pandas as pa
import pytest
from contract import every_method
from lawful import budgets, every_way, hide

import pdfill


def orders(n_rows=400):
    random = np.random.default_rng(0)
    weight, is_air = random.uniform(1, 60, n_rows), random.random(n_rows) < 0.7
    return pd.DataFrame(
        {
            "weight": weight,
            "by": np.where(is_air & (weight < 30), "air", "road"),
            "width": (width := random.uniform(1, 9, n_rows)),
            "length": random.uniform(0, 1, n_rows) * (10 - width),
            "bottles": 6 * random.integers(1, 900, n_rows),
        }
    )


CHECKS = [
    pa.Check(lambda d: (d["by"] != "air") | (d["weight"] < 30), name="light by air"),
    pa.Check(lambda d: d["width"] + d["length"] <= 10, name="fits the box"),
    pa.Check(lambda row: row["bottles"] % 6 == 0, element_wise=True, name="whole packs"),
]


@every_method
@every_way
def test_checks_that_no_rule_knows_are_met(way, method):
    truth, schema = orders(), pa.DataFrameSchema(checks=CHECKS)
    gapped = hide(truth, truth.columns.tolist(), 0.15)
    filled = way(gapped, method, schema=schema)
    schema.validate(filled)
    assert filled.notna().all(axis=None)
    assert (filled == truth)[gapped.notna()].all(axis=None)


def test_a_fill_that_passes_is_kept_and_one_that_fails_moves_little():
    gapped = hide(orders(), ["length"], 0.3)
    plain = gapped.fill.simple()["length"]
    checked = gapped.fill.simple(schema=pa.DataFrameSchema(checks=CHECKS[1]))
    room = 10 - gapped["width"]
    assert (
        checked["length"][plain <= room].equals(plain[plain <= room]) and (plain > room).sum() > 9
    )
    assert (room - checked["length"])[plain > room].mean() < 0.4
    cells = checked.fill.audit().cells
    assert cells["value"].tolist() == checked["length"][cells["row"]].tolist()


@pytest.mark.parametrize("method", ["auto", "knn"])
def test_a_test_for_equal_floats_is_met_to_the_last_digit(method):
    truth = budgets().eval("total = rent + food + fuel")
    schema = pa.DataFrameSchema(
        checks=pa.Check(lambda d: d["total"] == d["rent"] + d["food"] + d["fuel"])
    )
    filled = getattr(hide(truth, ["rent", "food", "total"], 0.2).fill, method)(schema=schema)
    assert filled.notna().all(axis=None) and schema.validate(filled) is not None


def test_a_deduced_value_or_a_trend_keeps_to_the_schema_s_bounds():
    day = np.arange(1.0, 101)
    noise = np.random.default_rng(0).normal(0, 2, 100)
    train = pd.DataFrame({"day": day, "exact": day / 2, "noisy": 0.75 * day + noise})
    schema = pa.DataFrameSchema(
        {name: pa.Column(float, pa.Check.le(100)) for name in ("exact", "noisy")}
    )
    new = pd.DataFrame({"day": [120.0, 300.0], "exact": np.nan, "noisy": np.nan})
    filled = pdfill.AutoImputer(schema=schema).fit(train).transform(new)
    assert filled["exact"][0] == 60 and filled["noisy"][0] > 85
    assert filled.loc[1, ["exact", "noisy"]].between(50, 100).all()
    assert filled.fill.audit().cells["source"].tolist().count("rule") == 1


def test_when_no_fill_can_pass_the_error_is_short_and_says_so():
    gapped = hide(orders(5000), ["length"], 0.2)
    gapped.loc[gapped["length"].isna(), "width"] = 11.5
    schema = pa.DataFrameSchema(checks=CHECKS[1])
    with pytest.raises(pdfill.FillError, match=r"'fits the box' and keep gaps .* leave=False"):
        gapped.fill.knn(schema=schema)
    with pytest.raises(
        pdfill.FillError, match=r"fills of 'length' fail .*'fits the box' in rows \d"
    ) as caught:
        gapped.fill.knn(schema=schema, leave=False)
    assert len(str(caught.value)) < 400 and caught.value.__context__ is None


def test_such_a_fill_is_withdrawn_from_a_nullable_column():
    gapped = hide(orders(), ["length"], 0.2)
    too_wide = gapped["length"].isna() & (gapped.index < 50)
    gapped.loc[too_wide, "width"] = 11.5
    check = pa.Check(lambda d: ~(d["width"] + d["length"] > 10))
    schema = pa.DataFrameSchema({"length": pa.Column(float, nullable=True)}, checks=check)
    with pytest.warns(pdfill.FillWarning, match=f"'length': {too_wide.sum()} .no fill passes"):
        filled = gapped.fill.knn(schema=schema, subset="length")
    assert filled["length"].isna().equals(too_wide)
    assert filled.fill.audit().summary.loc["length", "left"] == too_wide.sum()


@pytest.mark.parametrize("other_gaps", [[], ["weight"]])
def test_an_observed_row_that_fails_is_the_source_s_fault(other_gaps):
    gapped = hide(orders(), ["length"], 0.2)
    row = gapped["length"].first_valid_index()
    gapped.loc[row, "width"], gapped.loc[row, other_gaps] = 11.5, np.nan
    with pytest.raises(pa.errors.SchemaError, match="fits the box"):
        gapped.fill.knn(schema=pa.DataFrameSchema(checks=CHECKS[1]))


def test_an_inferred_schema_allows_what_a_fill_deduces_and_leaves():
    gapped = budgets().reindex(range(301))
    gapped.loc[gapped["total"].idxmax(), "total"] = np.nan
    with pytest.warns(pdfill.FillWarning, match="blank rows"):
        filled = gapped.fill.knn()
    assert gapped.fill.schema().validate(filled)["total"].max() > gapped["total"].max()
