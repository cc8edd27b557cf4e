"""Each kind of law, planted in random tables, is kept; and unrelated columns show none."""

import os

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lawful import as_new_rows, in_sample, quietly

from pdfill.methods import IMPUTERS

METHODS = [method for method in IMPUTERS if method != "simple"]


# No planted column has just a few values across zero: its sign would prevail over a law.
def key(random, n_rows):
    n_keys = int(random.integers(5, n_rows // 5))
    keys = random.integers(n_keys, size=n_rows)
    facts = {"colour": random.permutation(np.arange(n_keys) % 3), "size": random.random(n_keys)}
    columns = {"key": [f"k{k}" for k in keys]} | {name: v[keys] for name, v in facts.items()}
    return columns, lambda d: (d.groupby("key")[list(facts)].nunique() <= 1).all(axis=None)


def weighted_sum(random, n_rows):
    n_parts, decimals = random.integers(2, 5), int(random.integers(0, 3))
    parts = random.uniform(0, 500, (n_parts, n_rows)).round(decimals)
    weights = random.choice([1, 1, 2, -1], n_parts)
    names = [f"part {number}" for number in range(n_parts)]
    columns = dict(zip(names, parts, strict=True)) | {"total": (weights @ parts).round(decimals)}
    return columns, lambda d: np.allclose(d[names] @ weights, d["total"], rtol=0, atol=1e-6)


def dummies(random, n_rows):
    n_levels = int(random.integers(2, 7))
    levels = random.integers(n_levels, size=n_rows)
    columns = {f"is {level}": 1.0 * (levels == level) for level in range(n_levels)}
    return columns, lambda d: (d[list(columns)].sum(axis=1) == 1).all()


def product(random, n_rows):
    first, second = random.lognormal(2, 0.7, (2, n_rows))
    power, factor = random.choice([1, -1, 2, -2]), random.choice([1, 100, 0.37])
    columns = {"first": first, "second": second, "result": factor * first * second**power}
    return columns, lambda d: np.allclose(factor * d["first"] * d["second"] ** power, d["result"])


def logarithm(random, n_rows):
    wage = (2 + random.lognormal(3, 0.8, n_rows)).round(2)
    columns = {"wage": wage, "log": np.log(wage)}
    return columns, lambda d: np.allclose(np.log(d["wage"]), d["log"], rtol=0, atol=2e-3)


def order(random, n_rows):
    middle, decimals = (
        random.normal(random.choice([0, 200]), 20, n_rows),
        int(random.integers(0, 3)),
    )
    below, above = random.exponential(5, (2, n_rows))
    columns = {"low": middle - below, "middle": middle, "high": middle + above}
    columns = {name: values.round(decimals) for name, values in columns.items()}
    return columns, lambda d: d["middle"].between(d["low"], d["high"]).all()


def duration(random, n_rows):
    start = pd.Timestamp("2021-03-01") + pd.to_timedelta(random.integers(10**6, size=n_rows), "min")
    lasts = pd.to_timedelta(random.integers(5, 600, n_rows), "min")
    unit = random.choice(["s", "ns"])
    columns = {"start": start.as_unit(unit), "end": (start + lasts).as_unit(unit)}
    return columns, lambda d: (d["end"] - d["start"]).between(lasts.min(), lasts.max()).all()


def combination(random, n_rows):
    first = random.integers(2, size=n_rows)
    second = np.where(first == 0, random.integers(2, size=n_rows), random.integers(1, 3, n_rows))
    columns = {"first": np.array(["a", "b"])[first], "second": np.array(["x", "y", "z"])[second]}
    return columns, lambda d: not (d["first"] + d["second"]).isin(["az", "bx"]).any()


@pytest.mark.parametrize(
    "plant", [key, weighted_sum, dummies, product, logarithm, order, duration, combination]
)
@settings(max_examples=int(os.environ.get("PDFILL_EXAMPLES", 25)), deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 2**32 - 1),
    n_rows=st.integers(300, 700),
    n_others=st.integers(1, 6),
    rate=st.floats(0.02, 0.2),
    method=st.sampled_from(METHODS),
    way=st.sampled_from([in_sample, as_new_rows]),
)
def test_a_planted_law_is_kept(plant, seed, n_rows, n_others, rate, method, way):
    random = np.random.default_rng(seed)
    columns, is_kept = plant(random, n_rows)
    others = {f"other {number}": random.normal(size=n_rows) for number in range(n_others)}
    truth = pd.DataFrame(columns | others)
    assert is_kept(truth)
    gapped = truth.mask(random.random(truth.shape) < rate)[random.permutation(truth.columns)]
    filled = quietly(way, gapped.dropna(how="all"), method)
    assert filled.drop(columns="key", errors="ignore").notna().all(axis=None)
    assert is_kept(filled)


@pytest.mark.parametrize("n_rows", [8, 12, 25, 60, 400])
def test_unrelated_columns_show_no_rule(n_rows):
    random, n_with_rules = np.random.default_rng(n_rows), 0
    for _ in range(100):
        columns = [
            *random.integers(2, size=(3, n_rows)),
            *(random.random((2, n_rows)) < 0.1),
            *random.integers(1, 6, (3, n_rows)),
            *random.poisson(0.5, (2, n_rows)),
            *random.normal(10, 3, (3, n_rows)).round(1),
            random.choice(list("abcdefgh"), n_rows),
        ]
        frame = pd.DataFrame(dict(enumerate(columns)))
        n_with_rules += not frame.mask(random.random(frame.shape) < 0.1).fill.profile().rules.empty
    assert n_with_rules <= 1
