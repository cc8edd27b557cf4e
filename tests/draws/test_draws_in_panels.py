"""Draws keep the likeness of a group's rows, and of neighbours in time."""

import warnings

import numpy as np
import pandas as pd
import pytest
from contract import ignoring_drift
from lawful import public_table
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy.special import expit
from series_data import outages, rmse, scattered, sensors, walks

import pdfill
from pdfill.learners.draws.drift import Drift
from pdfill.learners.draws.neighbours import Neighbours
from pdfill.places import Places

KEYS = {"by": "firm", "order": "year"}
LABELS = ["sales", "staff", "plan"]


@pytest.mark.parametrize("past_only", [False, True])
def test_the_filter_agrees_with_the_whole_covariance_matrix(past_only):
    random = np.random.default_rng(0)
    groups, times = random.integers(3, size=30), random.uniform(0, 9, 30)
    panel = Neighbours(Places(groups, times, has_groups=True, past_only=past_only), 30)
    drift = Drift(
        np.append(np.log([1.5, 0.6, 4.0, 2.0]), np.arctanh(0.3)), np.ones(3), 1.0, (4.0, 3.0)
    )
    lever = (times - 4) / 3
    lines = 1.5 + 0.6 * lever * lever[:, None] + 0.3 * 0.9**0.5 * (lever + lever[:, None])
    memory = np.exp(-np.abs(times - times[:, None]) / 2)
    covariance = (groups == groups[:, None]) * (lines + 4 * memory) + np.eye(30)
    residuals = np.where(random.random(30) < 0.3, np.nan, random.normal(size=30))
    found = drift.expect(panel, residuals[panel.line.rows], np.arange(30))
    for row in range(30):
        known = ~np.isnan(residuals) & (times < times[row] if past_only else times != times[row])
        weights = np.linalg.solve(covariance[np.ix_(known, known)], covariance[known, row])
        variance = covariance[row, row] - weights @ covariance[known, row]
        assert_allclose(found[:, row], [weights @ residuals[known], variance**0.5], atol=1e-12)

    white, in_order = np.eye(30), covariance[np.ix_(panel.line.rows, panel.line.rows)]
    assert drift.whiten(panel.line, white) == pytest.approx(np.linalg.slogdet(in_order)[1])
    assert_allclose(white @ white.T, np.linalg.inv(in_order), atol=1e-12)


def test_a_group_without_values_gets_one_level_of_the_usual_spread():
    random, site = np.random.default_rng(0), np.arange(6000) // 10
    score = random.normal(0, 2, 600)[site] + random.normal(size=6000)
    is_ill = random.random(6000) < random.beta(0.5, 0.5, 600)[site]
    truth = pd.DataFrame({"site": site, "score": score, "ill": pd.array(is_ill, "boolean")})
    is_lost = site % 3 == 0
    gapped = truth.assign(score=truth["score"].mask(is_lost), ill=truth["ill"].mask(is_lost))
    by_site = gapped.fill.draw(by="site")[is_lost].groupby("site")
    assert by_site["score"].mean().std() == pytest.approx(2, rel=0.15)
    assert by_site["score"].var().mean() == pytest.approx(1, rel=0.15)
    assert by_site["ill"].mean().std() == pytest.approx(0.37, rel=0.15)


@pytest.mark.parametrize("keys", [KEYS, {}])
def test_a_run_moves_from_step_to_step_as_the_observed_rows_do(keys):
    truth = walks(150, 30)
    gapped = truth.assign(**outages(truth[LABELS], 6, 17))
    drawn, in_run = gapped.fill.draw(**keys), gapped["sales"].isna()
    changes = drawn.groupby("firm")[["sales", "staff"]].diff()[in_run]
    assert_allclose(changes.std(), 1.04, rtol=0.15)
    assert changes.corr().iloc[0, 1] == pytest.approx(0.92, abs=0.06)
    switches = [(d["plan"] != d["plan"].shift())[in_run].mean() for d in (drawn, truth)]
    assert switches[0] == pytest.approx(switches[1], abs=0.03)


def test_a_series_keeps_its_season():
    truth = sensors(2000)["temp"]
    gapped = outages(truth.to_frame(), 12, 100)["temp"]
    assert rmse(truth, gapped, gapped.fill.draw()) < 0.5 * rmse(truth, gapped, gapped.interpolate())


@ignoring_drift
def test_with_the_past_alone_no_later_row_changes_a_draw():
    frame = scattered(walks(30, 20), LABELS)
    imputer = pdfill.DrawImputer(direction="past", **KEYS).fit(frame[frame["year"] < 2000])
    new = frame[frame["year"] >= 2000]
    early = new["year"] < 2005
    assert_frame_equal(
        imputer.transform(new[early]), imputer.transform(new)[early], check_exact=True
    )


@ignoring_drift
def test_unasked_a_new_row_gets_the_same_draw_in_any_batch_and_continues_its_group():
    truth = walks(30, 20)
    frame = scattered(truth, LABELS)
    imputer = pdfill.DrawImputer().fit(frame[frame["year"] < 2007])
    new = frame[frame["year"] >= 2007]
    whole = imputer.transform(new)
    assert whole.fill.audit().details["found unasked"] == ["firm", "year"]
    for rows in (new.index[::-2], *new.index[new["sales"].isna()].to_numpy()[:5, None]):
        assert_frame_equal(imputer.transform(new.loc[rows]), whole.loc[rows], check_exact=True)
    assert rmse(truth["sales"][new.index], new["sales"], whole["sales"]) < 3


def test_dropout_that_follows_the_last_visit_does_not_bias_the_final_mean():
    random, visit = np.random.default_rng(0), np.arange(5)
    level, slope = random.normal(size=(2, 1500, 1))
    truth = 3 * level + slope * visit + random.normal(0, 1.5, (1500, 5))
    leaves = random.random((1500, 4)) < expit(0.35 * truth[:, :-1] - 2.2)
    seen = np.where(np.insert(leaves.cumsum(axis=1) > 0, 0, False, axis=1), np.nan, truth)
    frame = (
        pd.DataFrame(seen).stack(future_stack=True).rename_axis(["patient", "visit"]).to_frame("y")
    )
    with warnings.catch_warnings(action="ignore", category=pdfill.FillWarning):  # of slow mixing
        long = frame.fill.multiple(5, by="patient", order="visit").long()
    assert np.nanmean(seen[:, 4]) < truth[:, 4].mean() - 1
    assert long["y"].xs(4, level="visit").mean() == pytest.approx(truth[:, 4].mean(), abs=0.2)


@ignoring_drift
@pytest.mark.parametrize("n_groups", [2, 10, 40])
def test_a_row_of_no_known_group_is_drawn_as_in_a_plain_table(n_groups):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(1200, 6))).add_prefix("z")
    is_lost, noise = random.random(1200) < 0.25, random.normal(size=1200)
    frame = frame.assign(site=frame.index % n_groups, x=(frame["z0"] + noise).mask(is_lost))
    unknown = frame.assign(site=frame["site"].mask(is_lost)).fill.draw(by="site", leave="site")
    newcomers = frame.assign(site=frame["site"].mask(is_lost, 100 + frame.index.to_series()))
    for drawn in (unknown, pdfill.DrawImputer(by="site").fit(frame).transform(newcomers)):
        assert (drawn["x"] - frame["z0"])[is_lost].std() == pytest.approx(1, abs=0.2)


def test_a_survival_time_is_not_taken_for_an_order():
    frame = public_table("survival/pbc")
    drawn = frame.fill.draw()
    assert "ordered by" not in drawn.fill.audit().details
    assert drawn["chol"].between(frame["chol"].min(), frame["chol"].max()).all()


def test_a_positive_column_stays_positive_before_its_records_begin():
    frame = public_table("dslabs/gapminder").query("continent == 'Europe' and year < 2012")
    drawn = frame.fill.draw(by="country", order="year", leave=False)
    assert drawn["gdp"].min() > 0 and (drawn["gdp"] == frame["gdp"].min()).sum() < 10


def test_visits_are_found_by_their_layout_though_neighbours_are_no_more_alike():
    random, (unit, time) = np.random.default_rng(0), np.divmod(np.arange(500), 5)
    y = random.normal(size=100)[unit] + random.normal(size=500)
    frame = scattered(pd.DataFrame({"unit": unit, "time": time, "y": y}), ["y"])
    assert frame.fill.draw().fill.audit().details["found unasked"] == ["unit", "time"]
    unrelated = frame.assign(y=random.permutation(frame["y"]))
    assert "found unasked" not in unrelated.fill.draw().fill.audit().details


def test_a_trend_leads_to_no_level_that_was_never_seen():
    stages = pd.Categorical([0] * 3 + [1] * 3 + [2] * 3 + [3] + [None] * 8, range(6), ordered=True)
    for seed in range(10):
        assert pd.Series(stages).fill.draw(order="index", random_state=seed).isin(range(4)).all()
