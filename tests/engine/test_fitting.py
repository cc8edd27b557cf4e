"""A fit does all the learning, a fill changes nothing, and a model sees every row."""

import numpy as np
import pandas as pd
import pytest
from contract import ignoring_drift
from etl_tables import CLASSES, patients
from joblib import hash as content_hash
from pandas.testing import assert_frame_equal

import pdfill
from pdfill.imputer import Imputer, parameters
from pdfill.kernels import donors
from pdfill.learners import ensemble, trees
from pdfill.model import Mode, Model
from pdfill.predictions import Predictions

every_class = pytest.mark.parametrize("cls", CLASSES)
EVERY_COLUMN = list(patients())


@every_class
@pytest.mark.parametrize("fit", ["fit", "fit_transform"])
@pytest.mark.parametrize("search", ["exact", "approximate"])
@ignoring_drift
def test_transform_changes_nothing_that_was_learned(cls, fit, search):
    imputer = cls(target="label", subset=EVERY_COLUMN, search=search)
    getattr(imputer, fit)(patients())
    learned = content_hash(imputer.fitted_)
    new = patients(seed=1, rate=0.4)
    new["label"] = new["label"].mask(new.index % 3 == 0)
    for use_target in (False, True):
        imputer.transform(new, use_target=use_target)
    assert content_hash(imputer.fitted_) == learned


@pytest.mark.parametrize("cls", [cls for cls in CLASSES if cls.method != "kmeans_maxdist"])
@pytest.mark.parametrize("fit", ["fit", "fit_transform"])
def test_transform_builds_no_index_and_fits_no_learner(cls, fit, monkeypatch):
    """kmeans_maxdist is left out, because it lays out the new rows themselves as an index."""
    imputer = cls(target="label", subset=EVERY_COLUMN)
    getattr(imputer, fit)(patients(rate=0))
    monkeypatch.delattr(donors, "build_index")
    monkeypatch.delattr(trees, "grow_forest")
    monkeypatch.delattr(ensemble, "LEARNERS")
    one_gap_per_row = patients(60, seed=1, rate=0).mask(np.tile(np.eye(6, dtype=bool), (10, 1)))
    for use_target in (False, True):
        assert imputer.transform(one_gap_per_row, use_target=use_target).notna().all(axis=None)


@every_class
@pytest.mark.parametrize("n_rows", [240, 6000])
@pytest.mark.parametrize("rate", [0, 0.001, 0.12])
@ignoring_drift
def test_what_a_fit_is_for_changes_no_fill(cls, n_rows, rate):
    train, new = patients(n_rows, rate=rate), patients(seed=1)
    imputer = cls(target="label")
    by_class, by_accessor = imputer.fit_transform(train), train.fill.using(cls(target="label"))
    assert_frame_equal(by_class, by_accessor, check_exact=True)
    assert by_class.fill.audit().to_json() == by_accessor.fill.audit().to_json()
    only_fitted = cls(target="label").fit(train)
    assert_frame_equal(imputer.transform(new), only_fitted.transform(new), check_exact=True)


class RowNumbers(Model):
    """Fills each gap with the position of its row, and notes what it was asked."""

    def __init__(self, table, context):
        self.n_rows, self.context, self.modes = table.n_rows, context, []

    def predict(self, rows, mode):
        self.modes.append(mode)
        return Predictions.of(rows.gaps.row.astype(float))


@parameters
class RowNumberImputer(Imputer):
    method = "row_number"

    def fit_model(self, table, context):
        return RowNumbers(table, context)


def test_a_model_is_given_blank_rows_and_can_fill_them():
    frame = pd.DataFrame({"a": [-0.5, None, None, 9.5], "b": [-1.5, None, 3.5, 8.5]})
    imputer = RowNumberImputer(leave=False, rules=False)
    filled = imputer.fit_transform(frame)
    assert imputer.fitted_.model.n_rows == 4
    assert filled.iloc[1].tolist() == [1, 1]
    assert filled.fill.audit().summary["fallback"].sum() == 0


def test_the_caller_says_which_rows_are_in_sample():
    frame = pd.DataFrame({"a": [0.5, None, 9.5], "y": ["p", "q", "p"]})
    imputer = RowNumberImputer(target="y", rules=False)
    imputer.fit_transform(frame)
    imputer.transform(frame)
    imputer.transform(frame, use_target=True)
    assert imputer.fitted_.model.modes == list(Mode)
    context = RowNumberImputer(rules=False).fit(frame).fitted_.model.context
    assert (context.in_sample, context.new_rows) == (False, True)


def test_donors_are_named_rightly_around_blank_rows():
    frame = pd.DataFrame(
        {"x": [None, 1.5, None, 1.75, 9.5], "y": [None, 10.5, None, None, 90.5]}, list("abcde")
    )
    imputer = pdfill.KNNImputer(n_neighbors=1, leave=False)
    for filled in (imputer.fit_transform(frame), imputer.transform(frame)):
        cells = filled.fill.audit().cells.dropna(subset="donor")
        assert cells[["row", "value", "donor"]].to_numpy().tolist() == [["d", 10.5, "b"]]
