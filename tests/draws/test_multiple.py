"""`df.fill.multiple()` and what it returns."""

import pickle
import tracemalloc

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pandera.pandas as pa
import pytest
import statsmodels.formula.api as smf
from contract import assert_contract
from lawful import budgets, hide, public_table
from pandas.testing import assert_frame_equal
from scipy.special import expit

import pdfill
from pdfill.audit.mixing import Traces

plt.switch_backend("agg")


def trial(n_rows=300, seed=0):
    random = np.random.default_rng(seed)
    x, noise = random.normal(size=(2, n_rows))
    arm = pd.Series(random.choice(["a", "b", "c"], n_rows))
    y = 0.5 * x + 0.8 * (arm == "c") + noise
    x[random.random(n_rows) < expit(y - 1.5)] = np.nan
    return pd.DataFrame({"x": x, "arm": arm.mask(random.random(n_rows) < 0.1), "y": y})


@pytest.fixture(scope="module")
def imputations():
    return trial().fill.multiple()


def test_it_is_a_sequence_of_frames_that_each_keep_the_contract(imputations):
    assert len(imputations) == len(list(imputations)) == 20 and len(imputations[2:5]) == 3
    for frame in imputations[:3]:
        assert_contract(trial(), frame)
    assert_frame_equal(imputations[-1], imputations[19])
    assert_frame_equal(imputations[0], trial().fill.draw())
    assert (imputations[0]["x"] != imputations[1]["x"]).sum() == trial()["x"].isna().sum()
    with pytest.raises(IndexError):
        imputations[20]
    with pytest.raises(TypeError, match=r"imputations\[0\]\['x'\]"):
        imputations["x"]


def test_no_later_edit_reaches_it():
    frame = trial()
    imputations = frame.fill.multiple(2)
    for own in (imputations, imputations.map(lambda d: d)):
        expected, taken = own[0], own[0]
        frame.iloc[:, 2] = taken.iloc[:, 0] = 0.0
        assert_frame_equal(own[0], expected)


def test_the_seed_decides_and_neither_threads_nor_m_do():
    frame = trial(5000)
    first, second = frame.fill.multiple(3, n_jobs=1), frame.fill.multiple(4, n_jobs=2)
    assert_frame_equal(
        first.long(), second.long().loc[:2], check_exact=True, check_index_type=False
    )
    assert not frame.fill.multiple(2, random_state=1)[0].equals(first[0])


@pytest.mark.filterwarnings("ignore:Up to .* of the information")
def test_intervals_cover_where_those_of_one_best_guess_do_not():
    def slope(frame):
        (estimate, _), covariance = np.polyfit(frame["x"], frame["y"], 1, cov=True)
        return estimate, covariance[0, 0]

    n_covered = n_by_guess = 0
    for seed in range(100):
        frame = trial(400, seed)[["x", "y"]]
        pooled = frame.fill.multiple(8, random_state=seed).pool(slope).iloc[0]
        n_covered += pooled["ci_low"] < 0.5 < pooled["ci_high"]
        estimate, variance = slope(frame.fill.knn())
        n_by_guess += abs(estimate - 0.5) < 1.96 * variance**0.5
    assert 89 <= n_covered < 100 and n_by_guess < 80


def test_pool_test_and_map_chain(imputations):
    def model(frame):
        return smf.ols("y ~ twice + arm", frame).fit()

    derived = imputations.map(lambda d: d.assign(twice=2 * d["x"])).map(lambda d: d[10:])
    assert isinstance(derived, pdfill.Imputations) and "changed by map" in repr(derived)
    pooled = derived.pool(model)
    assert_frame_equal(pooled, pdfill.pool(derived.map(model)))
    assert pooled.loc["twice", "ci_low"] < 0.25 < pooled.loc["twice", "ci_high"]
    assert derived.test(model, "arm")[["df1", "p_value"]].round(3).tolist() == [2, 0]
    with pytest.raises(pdfill.FillError, match="a function of one frame"):
        derived.pool(model(derived[0]))


def test_long_keeps_the_labels_and_the_users_attrs():
    frame = trial().rename_axis("patient")
    frame.attrs["source"] = "registry"
    imputations = frame.fill.multiple(3)
    long = imputations.long()
    assert long.index.names == ["imputation", "patient"] and long.attrs == frame.attrs
    assert_frame_equal(long.loc[2], imputations[2])


def test_every_frame_keeps_rules_and_a_schema_and_has_its_indicators():
    frame = hide(budgets(), ["rent", "food", "total"], 0.25)
    frame["rooms"] = hide(frame.assign(rooms=frame.index % 7 + 1.0), ["rooms"], 0.2, 1)["rooms"]
    schema = pa.DataFrameSchema(
        {"rooms": pa.Column(int, coerce=True), "rent": pa.Column(float), "food": pa.Column(float)},
        checks=pa.Check(lambda d: ~(d["rent"] > 5 * d["food"])),
    )
    subset = ["rooms", "rent", "food", "total"]
    for filled in frame.fill.multiple(4, schema=schema, subset=subset, add_indicator="rent"):
        assert_frame_equal(schema.validate(filled), filled)
        assert np.allclose(
            filled[["rent", "food", "fuel"]].sum(axis=1), filled["total"], atol=0.011
        )
        assert filled["rent_missing"].equals(frame["rent"].isna())
        assert filled.fill.audit().mask["rooms"].equals(frame["rooms"].isna())


def test_gaps_that_stay_are_warned_of_once():
    frame = public_table("openintro/smoking")
    with pytest.warns(pdfill.FillWarning, match="amt_weekends") as caught:
        imputations = frame.fill.multiple(3)
    assert len(caught) == 1 and caught[0].filename == __file__
    assert imputations[2]["amt_weekends"].isna().equals(frame["amt_weekends"].isna())


def test_the_audit_gives_a_methods_paragraph(imputations):
    audit = imputations.audit()
    assert audit.summary["filled"].tolist() == trial().isna().sum().tolist()
    text = pdfill.Audit(audit.to_json()).describe()
    assert "Each of 20 imputations" in text and "missing at random" in text
    assert f"R-hat {imputations.convergence.max():.2f}" in text and "single value" not in text
    assert "single value" in trial().fill.draw().fill.audit().describe()


def test_convergence_tells_mixed_chains_from_stuck_and_drifting_ones(imputations):
    assert imputations.convergence.index.tolist() == ["x", "arm"]
    assert imputations.convergence.between(0.9, 1.3).all()
    noise = np.random.default_rng(0).normal(size=(10, 8))
    traces = Traces(
        {
            "mixed": noise,
            "stuck": noise + np.arange(10)[:, None],
            "drifting": noise + 2 * np.arange(8),
        }
    )
    assert (traces.r_hats() > 2).tolist() == [False, True, True]
    assert "not mixed in 'stuck', 'drifting'," in traces.warning()
    assert "max_iter=40" in traces.warning()


def test_the_plot_has_a_trace_for_each_chain(imputations):
    figure = imputations.plot()
    assert [axes.get_title().partition(":")[0] for axes in figure.axes] == ["x", "x", "arm", "arm"]
    assert len(figure.axes[0].lines) == 20
    with pytest.raises(pdfill.FillError, match="'y', where nothing was drawn"):
        imputations.plot("y")
    plt.close(figure)


def test_labels_stay_text_in_its_html():
    html = trial().rename(columns={"x": "<b>x"}).fill.multiple(2)._repr_html_()
    assert "&lt;b&gt;x" in html and "<b>x" not in html


def test_it_holds_the_fills_and_not_the_frames():
    frame = hide(
        pd.DataFrame(np.random.default_rng(0).normal(size=(20_000, 10))).add_prefix("c"),
        ["c0"],
        0.05,
    )
    frame[:500].fill.multiple(2)
    tracemalloc.start()
    imputations = frame.fill.multiple(20)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert len(imputations) == 20 and held < 2 * frame.memory_usage().sum()


def test_it_can_be_sent_to_another_process(imputations):
    assert_frame_equal(pickle.loads(pickle.dumps(imputations)).long(), imputations.long())


@pytest.mark.parametrize("frame", [trial().dropna(), trial()[:0], trial()[["x"]], trial()[:3]])
def test_small_and_complete_frames(frame):
    imputations = frame.fill.multiple(2)
    assert len(imputations.long()) == 2 * len(frame) and imputations[1].notna().all(axis=None)
    assert "2 imputations" in repr(imputations)
    plt.close(imputations.plot())


@pytest.mark.parametrize("parameters", [{"m": 1}, {"m": 2.5}, {"m": True}, {"max_iter": 0}])
def test_bad_parameters_are_refused(parameters):
    with pytest.raises(pdfill.FillError, match=next(iter(parameters))):
        trial().fill.multiple(**parameters)
