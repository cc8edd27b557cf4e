"""Under exact search, every method gives what its literal version gives."""

from itertools import product

import numpy as np
import pytest
from oracles import baselines, covering, dcor_order, grey, kmeans_maxdist, rough_set
from oracles.tables import SHAPES, TARGETS, Case, as_rows

from pdfill.methods import imputer_class

ORACLES = {
    "simple": baselines.simple,
    "knn": baselines.knn,
    "rough_set": rough_set.rough_set,
    "grey": grey.grey,
    "kmeans_maxdist": kmeans_maxdist.kmeans_maxdist,
    "dcor_order": dcor_order.dcor_order,
    "covering": covering.covering,
}
DEFAULTS = [(method, {}) for method in ORACLES] + [("rough_set", {"algorithm": "roustida"})]
VARIANTS = [
    ("simple", {"strategy": "median"}),
    ("knn", {"weights": "distance", "n_neighbors": 4}),
    ("knn", {"n_neighbors": 500}),
    ("rough_set", {"n_neighbors": 1, "missing_distance": 1.0}),
    ("rough_set", {"n_neighbors": 2, "missing_distance": 0.0, "max_iter": 1}),
    ("rough_set", {"algorithm": "roustida", "max_iter": 1}),
    ("grey", {"importance": "dependency", "n_neighbors": 4}),
    ("grey", {"importance": "mutual_info", "resolution": 0.1}),
    ("kmeans_maxdist", {"separation": 0.25}),
    ("kmeans_maxdist", {"n_clusters": 5, "max_iter": 1}),
    ("kmeans_maxdist", {"n_clusters": 1}),
    ("kmeans_maxdist", {"max_iter": 0}),
    ("dcor_order", {"threshold": 0.0, "n_neighbors": 3}),
    ("dcor_order", {"threshold": 0.95, "n_neighbors": 1}),
    ("covering", {"prefill": "mean", "n_coverings": 1, "random_state": 5}),
    ("covering", {"prefill": "median", "n_coverings": 2}),
    ("covering", {"prefill": "weighted_knn", "n_coverings": 3}),
]


def each(settings):
    ids = ["-".join([method, *map(str, options.values())]) for method, options in settings]
    return pytest.mark.parametrize(("method", "options"), settings, ids=ids)


def assert_same(case, given, frame, oracle, method):
    """`oracle` takes the rows that have something observed; only `simple` answers the others."""
    expected, usable = given.copy(), ~np.isnan(given).all(1) | (method == "simple")
    expected[usable] = np.array(oracle(as_rows(given[usable])), float)
    found, whole = case.values(frame), np.array(case.kinds) == "integer"
    found, expected = found[:, : case.n_features], expected[:, : case.n_features]
    whole = whole[: case.n_features]
    # Weights by distance come from float32.
    np.testing.assert_allclose(found[:, ~whole], expected[:, ~whole], rtol=1e-7, atol=0)
    np.testing.assert_array_equal(found[:, whole], np.rint(found[:, whole]))
    np.testing.assert_allclose(found[:, whole], expected[:, whole], rtol=0, atol=0.5 + 1e-5)


def check(method, options, case):
    oracle, sheet = ORACLES[method], case.sheet
    imputer = imputer_class(method)(**case.options, **options)
    filled = imputer.fit_transform(case.frame(case.fitted))

    def on_new(rows):
        return oracle(sheet, rows, **options)

    def in_sample(rows):
        return on_new(rows) if method == "simple" else oracle(sheet, **options)

    assert_same(case, case.fitted, filled, in_sample, method)
    new, unlabelled = case.frame(case.new), case.new.copy()
    unlabelled[:, case.n_features :] = np.nan
    assert_same(case, unlabelled, imputer.transform(new), on_new, method)
    if case.n_labels:
        assert_same(case, case.new, imputer.transform(new, use_target=True), on_new, method)


def cases(method, seed, n_rows, rate=0.2):
    """Every shape with every target that the method takes."""
    targets = [t for t in TARGETS if t != "several" or not imputer_class(method).uses_classes]
    for number, (shape, target) in enumerate(product(SHAPES, targets)):
        yield Case.draw(100 * seed + number, n_rows, shape, target, rate)


@each(DEFAULTS)
@pytest.mark.parametrize(("seed", "n_rows", "rate"), [(0, 12, 0.2), (1, 60, 0.1), (2, 45, 0.5)])
def test_defaults(method, options, seed, n_rows, rate):
    for case in cases(method, seed, n_rows, rate):
        check(method, options, case)


@each(VARIANTS)
def test_options(method, options):
    for case in cases(method, 3, 40):
        check(method, options, case)


@each(DEFAULTS)
@pytest.mark.parametrize(
    ("n_rows", "shape", "target"),
    [(129, "categorical", "none"), (257, "duplicated", "class"), (300, "mixed", "gappy")],
)
def test_several_blocks_of_donors(method, options, n_rows, shape, target):
    check(method, options, Case.draw(n_rows, n_rows, shape, target, 0.12))


def test_covers_of_hundreds_of_rows():
    case = Case.draw(0, 300, "numeric", "class", 0.1)
    for values in (case.fitted, case.new):
        values[:, -1] = np.arange(len(values)) % 2
        values[:, :-1] += 200 * values[:, -1:]
    check("covering", {"n_coverings": 3}, case)
    covered = case.frame(case.fitted).fill.covering(**case.options)
    assert covered.fill.audit().cells["n_donors"].max() > 100


@pytest.mark.parametrize("method", ["grey", "rough_set", "covering"])
def test_a_scarce_class_beside_a_full_one_and_a_single_row(method):
    case = Case.draw(1, 90, "mixed", "gappy", 0.1)
    scarce = np.flatnonzero(case.fitted[:, -1] == 1)
    case.fitted[scarce, np.arange(len(scarce)) % 3] = np.nan
    case.fitted[np.flatnonzero(case.fitted[:, -1] == 3)[1:], -1] = 0
    check(method, {}, case)


@pytest.mark.parametrize("method", ["grey", "rough_set", "covering"])
def test_a_target_with_one_class(method):
    case = Case.draw(2, 50, "mixed", "gappy")
    for values in (case.fitted, case.new):
        values[:, -1] *= 0
    check(method, {}, case)


@pytest.mark.parametrize("measure", ["range", "dependency", "mutual_info"])
@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_grey_importances(measure, rate):
    for case in cases("grey", 4, 70, rate):
        filled = case.frame(case.fitted).fill.grey(importance=measure, **case.options)
        found = list(filled.fill.audit().details["importance"].values())
        np.testing.assert_allclose(found, grey.importances(case.sheet, measure), atol=1e-12)


@pytest.mark.parametrize("rate", [0.02, 0.3])
def test_the_order_of_columns(rate):
    for case in cases("dcor_order", 5, 50, rate):
        order = dcor_order.column_order(case.sheet, dcor_order.correlations(case.sheet))
        expected = [case.names[c] for c in order if any(row[c] is None for row in case.sheet.rows)]
        filled = case.frame(case.fitted).fill.dcor_order(**case.options)
        assert filled.fill.audit().details["order"] == expected
