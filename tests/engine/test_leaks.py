"""Nothing reaches a new row's fill but that row's features and the fitted table."""

import copy

import numpy as np
import pandas as pd
import pytest
from contract import ignoring_drift
from etl_tables import CLASSES, patients
from pandas.testing import assert_frame_equal
from sklearn.compose import make_column_transformer
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import pdfill

every_class = pytest.mark.parametrize("cls", CLASSES)
# Trees are built only for groups of over 4,096 rows, so each class needs more.
N_ROWS = {"exact": 300, "approximate": 14_000}


@pytest.fixture(
    scope="module",
    params=[(cls, search) for cls in CLASSES for search in N_ROWS],
    ids=lambda param: f"{param[0].method}-{param[1]}",
)
def imputer(request):
    cls, search = request.param
    return cls(target="label", search=search, leave=False).fit(patients(N_ROWS[search]))


@pytest.fixture(scope="module")
def new():
    return patients(400, seed=1, rate=0.25)


def shuffled(labels):
    return labels.sample(frac=1, random_state=0).set_axis(labels.index)


@every_class
@pytest.mark.parametrize("search", N_ROWS)
@ignoring_drift
def test_y_is_never_read(cls, search, new):
    train = patients(300 if search == "exact" else 5000)
    y = train.pop("label")
    first, second = cls(search=search), cls(search=search)
    assert_frame_equal(
        first.fit_transform(train, y), second.fit_transform(train, shuffled(y)), check_exact=True
    )
    new = new[train.columns]
    second.fit(train, object())
    assert_frame_equal(first.transform(new), second.transform(new), check_exact=True)


@ignoring_drift
def test_the_target_of_new_rows_is_not_read(imputer, new):
    expected = imputer.transform(new.drop(columns="label"))
    for labels in (new["label"], shuffled(new["label"]), None, 2.5):
        result = imputer.transform(new.assign(label=labels))
        assert_frame_equal(result.drop(columns="label"), expected, check_exact=True)


@pytest.mark.parametrize("use_target", [False, True])
@ignoring_drift
def test_a_row_gets_the_same_fill_alone_or_in_any_batch(imputer, new, use_target):
    whole = imputer.transform(new, use_target=use_target)
    order = np.random.default_rng(0).permutation(len(new))
    for rows in (*order[:25, None], order[:7], order[:150], np.tile(order, 8)):
        part = imputer.transform(new.iloc[rows], use_target=use_target)
        assert_frame_equal(part, whole.iloc[rows], check_exact=True)
    outlier = new[:1].assign(kg=1e9, cm=-1e9)
    beside = imputer.transform(pd.concat([outlier, new]), use_target=use_target)
    assert_frame_equal(beside[1:], whole, check_exact=True)


@ignoring_drift
def test_transform_changes_neither_answers_nor_parameters(imputer, new):
    attributes, state = dict(vars(imputer)), copy.deepcopy(imputer.__getstate__())
    first = imputer.transform(new)
    imputer.transform(patients(900, seed=2).assign(kg=lambda d: d["kg"] * 3), use_target=True)
    again = imputer.transform(new)
    assert_frame_equal(again, first, check_exact=True)
    assert again.fill.audit().to_json() == first.fill.audit().to_json()
    assert vars(imputer).keys() == attributes.keys()
    assert all(vars(imputer)[name] is value for name, value in attributes.items())
    assert imputer.__getstate__() | {"learned": None} == state | {"learned": None}


@every_class
@ignoring_drift
def test_editing_the_fitted_frame_or_a_result_does_not_reach_the_imputer(cls, new):
    train = patients()
    expected = cls().fit(train).transform(new)
    imputer = cls()
    for frame in (imputer.fit_transform(train), train):
        frame.iloc[:, :2] = 0.5
    assert_frame_equal(imputer.transform(new), expected, check_exact=True)


def noise(n_rows):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(n_rows, 4)), columns=list("abcd"))
    return frame.mask(rng.random(frame.shape) < 0.35).assign(label=rng.integers(0, 2, n_rows))


def accuracy(frame, *steps):
    features = make_column_transformer(("passthrough", list("abcd")))
    model = make_pipeline(*steps, features, ExtraTreesClassifier(15, random_state=0))
    return cross_val_score(model, frame, frame["label"], cv=3, error_score="raise").mean()


@every_class
@pytest.mark.parametrize(("search", "n_rows"), [("exact", 900), ("approximate", 13_500)])
def test_random_labels_stay_at_chance(cls, search, n_rows):
    score = accuracy(noise(n_rows), cls(target="label", search=search))
    assert abs(score - 0.5) < 3.5 * 0.5 / np.sqrt(n_rows)


def test_filling_before_the_split_does_leak():
    """So the test above can fail."""
    assert accuracy(noise(900).fill.using(pdfill.CoveringImputer(target="label"))) > 0.56
