"""Draws keep what best guesses lose."""

import numpy as np
import pandas as pd
import pytest
from contract import ignoring_drift
from lawful import budgets, every_way, hide, in_sample, stays, visits
from numpy.testing import assert_allclose
from scipy.special import expit

import pdfill

N_ROWS = 6000


@pytest.fixture
def random():
    return np.random.default_rng(0)


def lost_where_high(frame, label, driver, random):
    scores = (frame[driver] - frame[driver].mean()) / frame[driver].std()
    return frame.assign(
        **{label: frame[label].mask(random.random(len(frame)) < expit(scores - 0.6))}
    )


def slopes(outcome, *terms):
    return np.linalg.lstsq(np.column_stack((*terms, np.ones(len(outcome)))), outcome, None)[0][:-1]


@every_way
def test_a_slope_and_a_spread_that_a_best_guess_distorts(way, random):
    x = random.normal(size=N_ROWS)
    truth = pd.DataFrame({"x": x, "y": 0.5 * x + random.normal(size=N_ROWS)})
    gapped = lost_where_high(truth, "x", "y", random)
    drawn, guessed = way(gapped, "draw"), in_sample(gapped, "auto")
    assert slopes(drawn["y"], drawn["x"]) == pytest.approx(0.5, abs=0.05)
    assert drawn["x"].std() == pytest.approx(1, abs=0.04)
    assert slopes(guessed["y"], guessed["x"]) > 0.6 and guessed["x"].std() < 0.88


@every_way
def test_the_slopes_of_a_square_and_a_product(way, random):
    x, z, w, noise = random.normal(size=(4, N_ROWS))
    truth = pd.DataFrame({"x": x, "z": z, "w": w, "y": 0.7 * x**2 + 0.7 * z * w + noise})
    d = way(hide(truth, ["x", "z"], 0.35), "draw")
    assert_allclose(slopes(d["y"], d["x"] ** 2, d["z"] * d["w"]), 0.7, atol=0.06)


def test_a_square_that_is_a_column_of_its_own(random):
    age, noise = random.uniform(20, 80, N_ROWS).round(1), random.normal(size=N_ROWS)
    truth = pd.DataFrame({"age": age, "squared": age**2, "pay": noise - (age - 50) ** 2 / 200})
    d = hide(truth, ["age", "squared"], 0.35, together=True).fill.draw()
    assert_allclose(d["squared"], d["age"] ** 2)
    assert_allclose(slopes(d["pay"], d["age"], d["squared"]), [0.5, -0.005], rtol=0.06)


def test_the_audit_names_a_column_that_is_drawn_to_fit_a_curve(random):
    x, z, noise = random.normal(size=(3, 1000))
    frame = hide(pd.DataFrame({"x": x, "z": z, "y": x**2 + z + noise}), ["x"], 0.3)
    assert frame.fill.draw().fill.audit().details["drawn to fit a curve"] == ["x"]


@every_way
def test_rare_levels_zeros_tails_and_heaps(way, random):
    wealth = random.normal(size=N_ROWS)
    hours = np.where(random.random(N_ROWS) < 0.5, 40, random.normal(38 + 3 * wealth, 9).round())
    truth = pd.DataFrame(
        {
            "wealth": wealth,
            "blood": random.choice(["O", "A", "B", "AB"], N_ROWS, p=[0.6, 0.3, 0.08, 0.02]),
            "claim": (random.random(N_ROWS) < expit(wealth - 1))
            * random.lognormal(5 + wealth).round(2),
            "hours": hours,
        }
    )
    drawn = way(hide(truth, ["blood", "claim", "hours"], 0.4), "draw")
    assert (drawn["blood"] == "AB").mean() == pytest.approx(0.02, abs=0.006)
    assert (drawn["claim"] == 0).mean() == pytest.approx((truth["claim"] == 0).mean(), abs=0.02)
    assert (drawn["claim"] > truth["claim"].quantile(0.98)).mean() == pytest.approx(0.02, abs=0.006)
    assert (drawn["hours"] == 40).mean() == pytest.approx((hours == 40).mean(), abs=0.03)


def test_noise_that_grows_with_another_column(random):
    x = random.uniform(0, 1, N_ROWS)
    gapped = hide(pd.DataFrame({"x": x, "y": random.normal(0, 0.2 + 2 * x)}), ["y"], 0.4)
    drawn = gapped.fill.draw()["y"][gapped["y"].isna()]
    assert drawn[x[drawn.index] < 0.2].std() == pytest.approx(0.42, rel=0.2)
    assert drawn[x[drawn.index] > 0.8].std() == pytest.approx(2.0, rel=0.2)


@every_way
@pytest.mark.parametrize("together", [True, False])
def test_the_ties_between_the_gaps_of_a_row(way, together, random):
    age, size = random.normal(size=(2, N_ROWS))
    left = age + size
    truth = pd.DataFrame({"age": age, "left": left, "right": left + random.normal(0, 0.05, N_ROWS)})
    gapped = hide(truth, ["left", "right"], 0.4, together=together)
    drawn = way(gapped, "draw")[gapped[["left", "right"]].isna().all(axis=1)]
    assert (drawn["left"] - drawn["right"]).std() == pytest.approx(0.05, rel=0.25)
    assert slopes(drawn["left"], drawn["age"]) == pytest.approx(1, abs=0.1)
    assert (drawn["left"] - drawn["age"]).std() == pytest.approx(1, abs=0.1)


@every_way
def test_a_table_of_few_categories_gets_many_different_draws(way, random):
    sex = random.choice(["f", "m"], N_ROWS)
    smokes = np.where(random.random(N_ROWS) < np.where(sex == "f", 0.2, 0.4), "yes", "no")
    gapped = hide(pd.DataFrame({"sex": sex, "smokes": smokes}), ["smokes"], 0.4)
    drawn = way(gapped, "draw")[gapped["smokes"].isna()]
    assert_allclose((drawn["smokes"] == "yes").groupby(drawn["sex"]).mean(), [0.2, 0.4], atol=0.06)


def test_many_levels_follow_their_predictors(random):
    towns = random.uniform(0, 10, (24, 2))
    town = random.integers(24, size=N_ROWS)
    truth = pd.DataFrame(
        towns[town] + random.normal(0, 0.1, (N_ROWS, 2)), columns=["east", "north"]
    )
    truth["town"] = pd.Categorical(town)
    gapped = hide(truth, ["town"], 0.3)
    assert (gapped.fill.draw()["town"] == truth["town"])[gapped["town"].isna()].mean() > 0.9


@every_way
def test_dummies_that_are_missing_together_keep_their_shares(way, random):
    levels = pd.Series(random.choice(list("abc"), N_ROWS, p=[0.6, 0.3, 0.1]))
    truth = pd.get_dummies(levels, dtype=float).assign(x=random.normal(size=N_ROWS))
    gapped = hide(truth, list("abc"), 0.4, together=True)
    drawn = way(gapped, "draw").loc[gapped["a"].isna(), list("abc")]
    assert (drawn.sum(axis=1) == 1).all()
    assert_allclose(drawn.mean(), [0.6, 0.3, 0.1], atol=0.05)


def test_a_total_follows_its_parts_and_does_not_narrow_them():
    truth = budgets(N_ROWS)
    gapped = hide(truth, ["rent", "total"], 0.4, together=True)
    drawn = gapped.fill.draw()
    assert_allclose(drawn[["rent", "food", "fuel"]].sum(axis=1), drawn["total"], atol=0.011)
    spreads = [(d["rent"] / d["people"])[gapped["rent"].isna()].std() for d in (drawn, truth)]
    assert spreads[0] == pytest.approx(spreads[1], rel=0.1)


def test_a_duration_keeps_its_spread():
    truth = stays(2000)
    gapped = hide(truth, ["discharged"], 0.4)
    drawn = gapped.fill.draw()
    days = (drawn["discharged"] - drawn["admitted"]).dt.days[gapped["discharged"].isna()]
    assert (days - 10 * truth["severity"]).std() == pytest.approx(1.3, rel=0.15)


@pytest.mark.parametrize("keys", [{"by": "patient"}, {"by": False, "order": False}])
def test_the_facts_of_a_key_are_drawn_once_with_their_whole_spread(keys):
    gapped = visits(900)
    is_lost = gapped.index // 4 % 3 == 0
    gapped.loc[is_lost, ["sex", "height"]] = None
    drawn = gapped.fill.draw(**keys)
    assert (drawn.groupby("patient")[["sex", "height"]].nunique() == 1).all(axis=None)
    assert drawn["height"][is_lost].std() == pytest.approx(gapped["height"].std(), rel=0.15)
    assert (drawn["sex"][is_lost] == "f").mean() == pytest.approx(0.5, abs=0.12)
    assert set(drawn.fill.audit().details["drawn once for each key"]) == {"sex", "height"}


@ignoring_drift
def test_a_target_in_subset_is_drawn_too(random):
    x, noise = random.normal(size=(2, 3000))
    gapped = hide(pd.DataFrame({"x": x, "y": x + noise}), ["y"], 0.4)
    imputer = pdfill.DrawImputer(target="y", subset=["x", "y"])
    for drawn in (imputer.fit_transform(gapped), imputer.transform(gapped, use_target=True)):
        assert (drawn["y"] - x)[gapped["y"].isna()].std() == pytest.approx(1, abs=0.1)


def test_more_columns_than_rows(random):
    factors = random.normal(size=(120, 2))
    truth = pd.DataFrame(factors @ random.normal(size=(2, 200)) + random.normal(0, 0.5, (120, 200)))
    gapped = truth.mask(random.random(truth.shape) < 0.1)
    errors = (gapped.fill.draw() - truth).to_numpy()[gapped.isna()]
    assert errors.std() == pytest.approx(0.5 * 2**0.5, rel=0.2)
