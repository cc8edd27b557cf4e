"""Approximate search, on groups of donors large enough to get a tree."""

import numpy as np
import pandas as pd
import pytest

import pdfill
from pdfill.kernels.donors import TREE_ABOVE
from pdfill.methods import imputer_class

METHODS = ["knn", "rough_set", "grey", "kmeans_maxdist", "dcor_order", "covering"]
NUMBERS = list("abcdef")
N_ROWS = 3 * TREE_ABOVE


def table(labels, rate=0.1):
    """The true frame, and the same with gaps."""
    random, size = np.random.default_rng(0), len(labels)
    hidden = random.normal(size=(size, 3)) + (np.asarray(labels) % 2)[:, None]
    signals = hidden @ random.normal(size=(3, 7)) + random.normal(size=(size, 7)) / 5
    truth = pd.DataFrame(signals[:, :6], columns=NUMBERS)
    truth["kind"] = pd.qcut(signals[:, 6], 5, labels=list("vwxyz")).as_unordered()
    gaps = random.random(truth.shape) < rate
    gaps[gaps.sum(1) > 3] = False
    label = pd.Categorical(labels)
    return truth.assign(label=label), truth.mask(gaps).assign(label=label)


def error(truth, gappy, filled):
    wrong = ((filled[NUMBERS] - truth[NUMBERS]) / truth[NUMBERS].std())[gappy[NUMBERS].isna()]
    mistaken = (filled["kind"] != truth["kind"])[gappy["kind"].isna()]
    return np.sqrt((wrong**2).mean()).sum() + mistaken.mean()


def fill(method, frame, search="approximate", **options):
    options = {"target": "label", "fallback": "raise", "search": search} | options
    return getattr(frame.fill, method)(**options)


@pytest.fixture(scope="module")
def two_classes():
    return table(np.arange(N_ROWS) % 2)


@pytest.mark.parametrize("method", METHODS)
def test_the_error_is_near_that_of_exact_search(method, two_classes):
    truth, gappy = two_classes
    exact, approximate = (fill(method, gappy, search) for search in ("exact", "approximate"))
    assert error(truth, gappy, approximate) < 1.05 * error(truth, gappy, exact)
    assert error(truth, gappy, approximate) < 0.9 * error(truth, gappy, gappy.fill.simple())


@pytest.mark.parametrize("method", METHODS)
def test_new_rows_are_filled_as_well_and_alike_in_any_batch(method, two_classes):
    truth, gappy = (frame[-1500:] for frame in two_classes)
    exact, approximate = (
        imputer_class(method)(target="label", search=search).fit(two_classes[1][:-1500])
        for search in ("exact", "approximate")
    )
    filled = approximate.transform(gappy)
    assert error(truth, gappy, filled) < 1.05 * error(truth, gappy, exact.transform(gappy))
    pd.testing.assert_frame_equal(approximate.transform(gappy[39::-1]), filled[39::-1])


@pytest.mark.parametrize("search", ["approximate", "exact"])
@pytest.mark.parametrize("method", METHODS)
def test_threads_change_nothing(method, search, two_classes):
    gappy = two_classes[1][: 2500 if search == "exact" else None]
    one, three = (fill(method, gappy, search, n_jobs=n_jobs) for n_jobs in (1, 3))
    pd.testing.assert_frame_equal(one, three, check_exact=True)
    pd.testing.assert_frame_equal(one.fill.audit().cells, three.fill.audit().cells)


@pytest.mark.parametrize("where", ["one region", "six rows"])
@pytest.mark.parametrize("method", ["knn", "rough_set", "grey", "dcor_order", "covering"])
def test_a_rarely_observed_column_is_answered_everywhere(method, where, two_classes):
    truth, gappy = two_classes
    kept = truth["a"] > truth["a"].quantile(0.97) if where == "one region" else truth.index < 6
    rare = gappy.assign(b=truth["b"].where(kept))
    filled = fill(method, rare, subset=[*NUMBERS, "kind"])
    assert filled.notna().all(axis=None)
    assert filled["b"].between(rare["b"].min(), rare["b"].max()).all()


def test_knn_finds_every_donor_of_a_rarely_observed_column(two_classes):
    truth, gappy = two_classes
    rare = gappy.assign(b=truth["b"].where(truth.index < 8))
    filled = fill("knn", rare, subset="b")
    np.testing.assert_allclose(filled["b"][8:], rare["b"].mean())


@pytest.mark.parametrize("method", ["rough_set", "grey", "covering"])
def test_large_and_tiny_classes_keep_to_their_own_donors(method):
    sizes = [3, TREE_ABOVE + 700, 130, 2, TREE_ABOVE + 1, 40]
    labels = np.random.default_rng(1).permutation(np.repeat(np.arange(len(sizes)), sizes))
    truth, gappy = table(labels)
    gappy["own"] = labels + 0.5
    for label in range(len(sizes)):
        rows = np.flatnonzero(labels == label)
        gappy.loc[rows[0], truth.columns] = truth.loc[rows[0]]
        gappy.loc[rows[1::5], "own"] = np.nan
    gappy.loc[np.flatnonzero(labels == 1)[2::15], "label"] = np.nan
    # A vote over several coverings may include a pre-fill, which knows no classes.
    options = {"n_coverings": 1} if method == "covering" else {}
    options["rules"] = False  # or the class would give `own` away
    filled, exact = (fill(method, gappy, search, **options) for search in ("approximate", "exact"))
    cells = filled.fill.audit().cells.query("column == 'own' and source == 'method'")
    rows = cells["row"].to_numpy(int)
    assert len(rows) > 0.5 * gappy["own"].isna().sum()
    assert (filled["own"][rows] == labels[rows] + 0.5).all()
    assert error(truth, gappy, filled) < 1.05 * error(truth, gappy, exact)


def test_a_few_rows_repeated_are_restored():
    truth = table(np.arange(40) % 2)[0].sample(N_ROWS, replace=True, random_state=0)
    truth = truth.reset_index(drop=True)
    gappy = truth.assign(a=truth["a"].mask(truth.index % 7 == 0))
    for method in ("knn", "rough_set", "grey"):
        pd.testing.assert_frame_equal(fill(method, gappy), truth, check_exact=True)
    pd.testing.assert_frame_equal(fill("rough_set", gappy, algorithm="roustida"), truth)


@pytest.mark.parametrize("target", [None, 0])
def test_roustida_fills_only_what_exact_search_fills(target):
    random = np.random.default_rng(0)
    codes = random.integers([2, *[4] * 7], size=(N_ROWS, 8))
    frame = pd.DataFrame(codes).mask(random.random(codes.shape) < 0.05)
    options = {"algorithm": "roustida", "max_iter": 1, "fallback": "keep", "target": target}
    exact, approximate = (
        frame.fill.rough_set(search=search, **options) for search in ("exact", "approximate")
    )
    pd.testing.assert_frame_equal(approximate, exact.where(approximate.notna()))
    n_exact, n_found = (
        filled.fill.audit().summary["filled"].sum() for filled in (exact, approximate)
    )
    assert n_found > 0.9 * n_exact > 100


@pytest.mark.parametrize(("n_rows", "expected"), [(5000, "exact"), (5001, "approximate")])
def test_size_chooses_the_search(n_rows, expected, two_classes):
    filled = pdfill.KNNImputer().fit_transform(two_classes[1][:n_rows])
    assert pd.DataFrame(filled.fill.audit().steps)["search"].tolist() == [expected]


def test_a_large_tie_is_a_fair_sample_under_approximate_search():
    # The tree sorts the tied donors by "answer", so the first block met holds one answer only.
    random = np.random.default_rng(0)
    answers = random.choice(["a", "b", "c"], 9000, p=[0.7, 0.15, 0.15])
    frame = pd.DataFrame({"group": random.choice(list("uvwxyz"), 9000), "answer": answers})
    frame.loc[::20, "answer"] = None
    filled = frame.fill.rough_set(search="approximate", n_neighbors=40)
    assert (filled["answer"][::20] == "a").all()
