import numpy as np
import pandas as pd
import pytest
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import pdfill
from pdfill.holdout import draw_masks
from pdfill.methods import IMPUTERS


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    x = random.normal(size=300)
    return pd.DataFrame(
        {
            "x": x,
            ("twice", 2): 2 * x + 0.1 * random.normal(size=300),
            "noise": np.where(random.random(300) < 0.2, np.nan, random.normal(size=300)),
            "count": np.rint(100 + 20 * x).astype(int),
            "side": np.where(x > 0, "right", "left"),
            "id": [f"row {i}" for i in range(300)],
        }
    )


def test_ranks_every_method_best_first_and_leaves_the_frame_alone(frame):
    before = frame.copy()
    table = frame.fill.compare(target="side")
    assert set(table.index) == set(IMPUTERS) - {"draw"}
    assert list(table) == ["error", "nrmse", "accuracy", "coverage", "spread", "seconds"]
    assert table["error"].is_monotonic_increasing
    assert table.loc["simple", ["error", "spread"]].tolist() == pytest.approx([1, 0], abs=1e-9)
    assert table.loc["grey", "spread"] == pytest.approx(1, abs=0.2)
    assert table["accuracy"].isna().all()  # the only column with levels is the target
    assert (table["seconds"] > 0).all()
    pd.testing.assert_frame_equal(frame, before)


def test_by_column_shows_which_columns_can_be_recovered(frame):
    table = frame.fill.compare(
        ["simple", "dcor_order"], by_column=True, repeats=2, mechanism="random"
    )
    assert table.index.names == ["method", "column"]
    errors = table.loc["dcor_order", "error"].to_dict()
    assert list(errors) == ["x", ("twice", 2), "noise", "count", "side"]
    assert errors["x"] < 0.4 < 0.9 < errors["noise"]
    assert table.loc["dcor_order", "accuracy"].to_dict()["side"] > 0.9


def test_scikit_learns_imputers_get_the_same_cells(frame):
    methods = {"ours": "simple", "theirs": SimpleImputer(), "near": KNNImputer()}
    table = frame.fill.compare(methods, mechanism="random").drop(columns="seconds")
    np.testing.assert_allclose(table.loc["ours"], table.loc["theirs"], atol=1e-9)
    assert table.index[0] == "near"


def test_imputers_of_one_class_get_a_row_each(frame):
    methods = [pdfill.KNNImputer(n_neighbors=3), pdfill.KNNImputer(), KNNImputer()]
    assert len(frame.fill.compare(methods)) == 3


def test_coverage_is_the_share_filled_without_fallback(frame):
    table = frame.fill.compare(
        {"shy": pdfill.RoughSetImputer(algorithm="roustida", rules=False), "knn": "knn"}
    )
    assert table.loc["shy", "coverage"] < 0.5 < 0.99 < table.loc["knn", "coverage"]


def test_an_imputers_own_target_is_never_hidden(frame):
    table = frame.fill.compare([pdfill.GreyImputer(target="side"), "simple"], by_column=True)
    assert "side" not in table.index.get_level_values("column").tolist()


def test_the_seed_decides_the_result(frame):
    a, b, c = (frame.fill.compare("knn", random_state=seed)["error"].item() for seed in (1, 1, 2))
    assert a == b != c


def test_large_frames_are_sampled(frame):
    class Counting(SimpleImputer):
        def fit_transform(self, X):
            seen.append(len(X))
            return super().fit_transform(X)

    seen = []
    frame.fill.compare([Counting()], max_rows=50)
    assert seen == [50]


def test_dependent_gaps_follow_another_column():
    values = np.random.default_rng(0).normal(size=(2, 20_000))
    hidden = next(draw_masks(values, np.array([0]), 0.2, "dependent", np.random.default_rng(0)))[0]
    assert hidden.mean() == pytest.approx(0.2, abs=0.01)
    assert abs(values[1, hidden].mean()) > 0.4 > 0.05 > abs(values[0, hidden].mean())


def test_by_default_cells_are_hidden_as_the_frame_lacks_them():
    random = np.random.default_rng(0)
    price = random.normal(size=600)
    frame = pd.DataFrame({"price": price, "tax": price + 0.01 * random.normal(size=600)})
    frame["age"] = random.normal(size=600)
    gapped = frame.mask(np.outer(random.random(600) < 0.2, [True, True, False]))
    errors = gapped.fill.compare("auto", by_column=True).loc["auto", "error"]
    assert errors.to_dict() == pytest.approx({"price": 1, "tax": 1}, abs=0.1)
    for table in (
        gapped.fill.compare("auto", by_column=True, mechanism="random", rate=0.02),
        frame.fill.compare("auto", by_column=True, rate=0.02),
    ):
        assert table.loc[("auto", "price"), "error"] < 0.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": ["gray"]}, "Did you mean 'grey'"),
        ({"methods": []}, "methods is empty"),
        ({"methods": [pdfill.KNNImputer]}, "instances"),
        ({"methods": make_pipeline(StandardScaler(), KNNImputer())}, "changes observed values"),
        ({"rate": 20}, "rate=20"),
        ({"repeats": 0}, "repeats=0"),
        ({"mechanism": "mar"}, "'dependent'"),
        ({"mechanism": "patterns", "ignore": "noise"}, "have none"),
        ({"subset": "id"}, "No cell could be hidden"),
        ({"target": "sid"}, "Did you mean 'side'"),
    ],
)
def test_bad_requests_are_refused(frame, options, message):
    with pytest.raises(pdfill.FillError, match=message):
        frame.fill.compare(**options)
