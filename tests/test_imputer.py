"""Every imputer as a scikit-learn transformer."""

import numpy as np
import pandera.pandas as pa
import pytest
import sklearn
from etl_tables import CLASSES, patients
from pandas.testing import assert_frame_equal
from sklearn.base import clone
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils import estimator_checks

import pdfill
from pdfill import FillError

every_class = pytest.mark.parametrize("cls", CLASSES)
NUMBERS = ["kg", "cm"]


def classifier(imputer):
    encode = ColumnTransformer(
        [("numbers", StandardScaler(), NUMBERS), ("levels", OneHotEncoder(), ["ward", "diet"])]
    )
    return make_pipeline(imputer, encode, LogisticRegression())


@every_class
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_the_estimator_checks(cls):
    results = estimator_checks.check_estimator(cls())
    skipped = {result["check_name"] for result in results if result["status"] != "passed"}
    assert skipped <= {"check_array_api_input"}


@every_class
@pytest.mark.parametrize(
    "check",
    [
        "check_dataframe_column_names_consistency",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_global_output_transform_pandas",
    ],
)
def test_the_feature_name_and_set_output_checks(cls, check):
    getattr(estimator_checks, check)(cls.__name__, cls())


@every_class
def test_a_pipeline_trains_with_the_target_and_predicts_without(cls):
    train, new = patients(), patients(seed=1)
    model = classifier(cls(target="label")).fit(train, train["label"])
    assert model.score(new.drop(columns="label"), new["label"]) > 0.6  # chance is a third


@every_class
def test_a_column_transformer(cls):
    train, new = patients(), patients(seed=1)
    columns = ColumnTransformer([("fill", cls(), ["kg", "ward"])], remainder="passthrough")
    result = columns.set_output(transform="pandas").fit(train).transform(new)
    expected = cls(leave=False).fit(train[["kg", "ward"]]).transform(new[["kg", "ward"]])
    assert_frame_equal(result.iloc[:, :2], expected.add_prefix("fill__"))
    assert result.columns.tolist() == columns.get_feature_names_out().tolist()
    numbers = ColumnTransformer([("fill", cls(), make_column_selector(dtype_include="float64"))])
    assert np.isfinite(numbers.fit(train).transform(new)).all()


def test_a_grid_search_in_two_processes_scores_as_in_one():
    frame = patients()
    grid = {"knnimputer": [cls(target="label") for cls in CLASSES]}
    one, two = (
        GridSearchCV(classifier(pdfill.KNNImputer()), grid, cv=2, n_jobs=n, error_score="raise")
        .fit(frame, frame["label"])
        .cv_results_["mean_test_score"]
        for n in (1, 2)
    )
    np.testing.assert_array_equal(one, two)
    assert len(set(one)) > 1


def test_a_grid_search_reaches_the_parameters():
    frame = patients()
    grid = {"greyimputer__n_neighbors": np.array([1, 15])}
    search = GridSearchCV(classifier(pdfill.GreyImputer()), grid, cv=2, error_score="raise")
    search.fit(frame, frame["label"])
    step = search.best_estimator_[0].transform(frame).fill.audit().steps[0]
    assert step["parameters"]["n_neighbors"] == search.best_params_["greyimputer__n_neighbors"]


@every_class
@pytest.mark.parametrize("absent", [[], ["label"]])
def test_pandas_output_keeps_dtypes_index_and_audit(cls, absent):
    train = patients()[["kg", "label", "visits", "ward"]]
    new = patients(seed=1)[train.columns][::-2].drop(columns=absent)
    result = cls(target="label").set_output(transform="pandas").fit(train).transform(new)
    assert_frame_equal(result[new.columns], cls(target="label").fit(train).transform(new))
    assert result.dtypes.equals(train.dtypes)
    assert result[absent].isna().all(axis=None)
    assert result.fill.audit().mask[new.columns].equals(new.isna())


@pytest.mark.parametrize("labels", [[3, 1, 2], [0, "0", ("p", "q")]])
def test_pandas_output_with_labels_that_are_not_text(labels):
    frame = patients()[["kg", "cm", "ward"]].set_axis(labels, axis=1)
    with sklearn.config_context(transform_output="pandas"):
        imputer = pdfill.KNNImputer()
        results = imputer.fit_transform(frame), imputer.transform(frame)
        assert frame.fill.using(imputer).columns.tolist() == labels
    for result in results:
        assert result.columns.tolist() == imputer.get_feature_names_out().tolist()
        assert_frame_equal(result.set_axis(labels, axis=1), frame.fill.knn())
    assert frame.columns.tolist() == labels


def test_feature_names_follow_a_schema_that_drops_columns():
    schema = pa.DataFrameSchema({"cm": pa.Column(float), "kg": pa.Column(float)}, strict="filter")
    imputer = pdfill.KNNImputer(schema=schema).set_output(transform="pandas")
    assert imputer.fit_transform(patients()).columns.tolist() == NUMBERS
    assert imputer.get_feature_names_out().tolist() == NUMBERS


@every_class
def test_frames_and_arrays_mix_between_fit_and_transform(cls):
    train, new = patients()[NUMBERS], patients(seed=1)[NUMBERS]
    expected = cls(leave=False).fit(train).transform(new)
    from_array = cls().fit(train.to_numpy())
    for imputer in (cls().fit(train), from_array):
        result = imputer.transform(new.to_numpy())
        assert type(result) is np.ndarray
        np.testing.assert_array_equal(result, expected)
    np.testing.assert_array_equal(from_array.transform(new), expected)


def test_an_array_may_lack_the_target():
    train = patients()[NUMBERS].assign(label=np.arange(240) % 2)[["kg", "label", "cm"]]
    imputer = pdfill.GreyImputer(target="label").fit(train)
    result = imputer.transform(train[NUMBERS].to_numpy())
    np.testing.assert_array_equal(result, imputer.transform(train[NUMBERS]))


def test_an_array_of_objects_is_filled_column_by_column():
    frame = patients()[["kg", "diet"]].astype(object)
    frame = frame.where(frame.notna(), None)
    result = pdfill.KNNImputer().fit(frame).transform(frame.to_numpy())
    assert result.tolist() == frame.fill.knn(leave=False).to_numpy().tolist()


def test_the_classes_want_the_fitted_order_and_using_aligns():
    frame = patients()
    imputer, shuffled = pdfill.KNNImputer().fit(frame), frame.iloc[:, ::-1].assign(extra=1)
    with pytest.raises(FillError, match="same order"):
        imputer.transform(frame.iloc[:, ::-1])
    assert_frame_equal(shuffled.fill.using(imputer)[frame.columns], imputer.transform(frame))
    with pytest.raises(FillError, match="use_target=True, but"):
        pdfill.KNNImputer(target="label").fit(frame).transform(frame.iloc[:, :-1], use_target=True)


def test_using_fits_a_clone_of_an_unfitted_imputer():
    frame, imputer = patients(), pdfill.GreyImputer(n_neighbors=3)
    assert_frame_equal(frame.fill.using(imputer), frame.fill.grey(n_neighbors=3))
    for unfitted in (imputer, clone(clone(imputer).fit(frame))):
        with pytest.raises(NotFittedError):
            unfitted.transform(frame)
