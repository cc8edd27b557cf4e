"""A new kind of rule needs only its class and its entry in RULES."""

import pickle
from dataclasses import dataclass

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from contract import every_method

import pdfill
import pdfill.dask
from pdfill.engine import fitted
from pdfill.methods import imputer_class
from pdfill.rules import RULES
from pdfill.rules.base import ColumnFills, Rule


@dataclass
class Doubles(Rule):
    """One column is twice another."""

    double: int
    half: int

    @classmethod
    def discover(cls, table, columns):
        values, pairs = table.values, np.ndindex(table.n_features, table.n_features)
        return [cls(a, b) for a, b in pairs if np.nanmax(abs(values[a] - 2 * values[b])) == 0]

    def deduce(self, values):
        rows = np.arange(values.shape[1])
        return {
            self.double: ColumnFills(rows, 2 * values[self.half]),
            self.half: ColumnFills(rows, values[self.double] / 2),
        }

    def repair(self, values, fills):
        if self.double in fills and self.half in fills:
            assert np.array_equal(fills[self.double].rows, fills[self.half].rows)
            fills[self.half].values = fills[self.double].values / 2


@pytest.fixture
def with_doubles(monkeypatch):
    monkeypatch.setattr(fitted, "RULES", [*RULES, Doubles])


@pytest.fixture
def frame():
    """The greatest `x` is known only by deduction, and only through `half`."""
    x = np.random.default_rng(0).uniform(1, 9, 40)
    frame = pd.DataFrame({"quarter": x / 4, "half": x / 2, "x": x, "other": x + 0.3})
    frame.iloc[:3, :3] = [[50.25, np.nan, np.nan], [np.nan, np.nan, 5.5], [np.nan] * 3]
    return frame


@every_method
@pytest.mark.usefixtures("with_doubles")
def test_a_rule_deduces_before_the_method_and_repairs_after_it(frame, method):
    imputer = imputer_class(method)()
    for filled in (imputer.fit_transform(frame), imputer.transform(frame)):
        assert filled.iloc[:2, :3].to_numpy().tolist() == [[50.25, 100.5, 201], [1.375, 2.75, 5.5]]
        assert filled.loc[2, "half"] == filled.loc[2, "x"] / 2
        audit = pickle.loads(pickle.dumps(filled.fill.audit()))
        assert audit.cells.query("source == 'rule'")["row"].tolist() == [1, 0, 1, 0]
        assert audit.summary["filled"].tolist() == [2, 3, 2, 0]
    assert "rule" in filled.fill.highlight().caption


@pytest.mark.usefixtures("with_doubles")
def test_deduced_values_count_as_observed_but_are_written_only_where_wanted(frame):
    frame.loc[0, "quarter"] = 2.125
    filled = frame.fill.simple(subset="x")
    assert filled.loc[2, "x"] == pytest.approx((frame["x"].sum() + 8.5) / 39)
    assert filled["half"].isna().sum() == 3


@pytest.mark.usefixtures("with_doubles")
def test_a_new_row_may_be_deduced_beyond_the_fitted_range_on_dask_too(frame):
    imputer, new = pdfill.KNNImputer().fit(frame[3:]), frame[:2]
    on_dask = dd.from_pandas(new, npartitions=2).fill.using(imputer).compute()
    assert on_dask["x"].tolist() == imputer.transform(new)["x"].tolist() == [201, 5.5]


def test_a_repair_sees_the_distribution_of_each_guess(monkeypatch):
    seen = {}

    class Watching(Rule):
        @classmethod
        def discover(cls, table, columns):
            return [cls()]

        def repair(self, values, fills):
            seen.update(fills)

    monkeypatch.setattr(fitted, "RULES", [Watching])
    random = np.random.default_rng(0)
    x = random.normal(size=400)
    frame = pd.DataFrame({"x": x, "y": x + random.normal(size=400) / 2, "sign": np.sign(x)})
    frame.loc[[5, 300], ["y", "sign"]] = frame.loc[0] = np.nan  # row 0 is blank
    imputer = pdfill.AutoImputer()
    for fill in (imputer.fit_transform, imputer.transform):
        fill(frame)
        (quantity,), (levels,) = seen[1].distributions, seen[2].distributions
        assert quantity.rows.tolist() == levels.rows.tolist() == [5, 300]
        assert quantity.residuals.std() == pytest.approx(0.5, abs=0.1)
        np.testing.assert_allclose(levels.level_shares.sum(axis=1), 1, rtol=1e-5)
        assert levels.level_shares.argmax(axis=1).tolist() == seen[2].values[1:].tolist()
        seen.clear()
