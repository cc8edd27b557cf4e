import ast
import io
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from contract import every_method, every_method_with_rules, fill
from lawful import budgets, every_way, hide, in_sample, public_table, quietly
from pandas.testing import assert_frame_equal, assert_series_equal
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import pdfill


def test_gaps_in_the_explaining_column_do_not_hide_the_explanation():
    random = np.random.default_rng(0)
    area = np.where(np.arange(400) < 100, 0, random.uniform(10, 50, 400))
    frame = pd.DataFrame(
        {
            "area": np.where(random.random(400) < 0.2, np.nan, area),
            "finish": np.where(area == 0, None, random.choice(["rough", "fine"], 400)),
            "price": area + 20 * random.normal(size=400),
        }
    )
    with pytest.warns(pdfill.FillWarning, match="explained by 'area'"):
        filled = frame.fill.knn()
    assert filled["finish"].isna().tolist() == (area == 0).tolist()
    assert filled["area"].notna().all()


@every_method
@every_way
def test_children_have_no_jobs(way, method):
    raw = public_table("openintro/acs12")
    gapped = hide(raw, ["employment"], 0.1)
    with pytest.warns(pdfill.FillWarning, match="'employment'.*explained by 'age'"):
        filled = way(gapped, method)
    assert filled["employment"].isna().equals(raw["age"] < 16)
    assert filled["income"].isna().equals(raw["age"] < 15)


@every_method_with_rules
def test_a_worker_is_not_given_a_child_s_age(method):
    filled = quietly(in_sample, hide(public_table("openintro/acs12"), ["age"], 0.2), method)
    assert filled["age"].notna().all() and filled.dropna(subset="employment")["age"].min() >= 16


@every_method
@every_way
def test_cancelled_flights_do_not_land(way, method):
    random = np.random.default_rng(0)
    is_cancelled, departure = random.random(900) < 0.06, random.uniform(6, 22, 900)
    times = pd.DataFrame({"departure": departure, "arrival": departure + random.uniform(1, 3, 900)})
    frame = hide(times.mask(pd.Series(is_cancelled), axis=0), ["arrival"], 0.15)
    frame = frame.assign(status=np.where(is_cancelled, "cancelled", "flown"), km=random.random(900))
    filled = quietly(way, frame, method)
    assert (filled[["departure", "arrival"]].isna().to_numpy() == is_cancelled[:, None]).all()


@pytest.mark.parametrize("method", ["knn", "simple"])
def test_years_that_no_country_has_stay(method):
    raw = public_table("dslabs/gapminder")
    filled = quietly(in_sample, raw, method)
    assert filled["gdp"].isna().equals(raw["year"] > 2011)


@every_method
@every_way
@pytest.mark.parametrize("leave", [None, lambda d: (d["smoke"] == "No").to_numpy(bool)])
def test_smokers_amounts_are_filled(way, method, leave):
    amounts = ["amt_weekends", "amt_weekdays"]
    gapped = hide(public_table("openintro/smoking"), amounts, 0.1)
    filled = quietly(way, gapped, method, leave=leave)
    assert filled[amounts].isna().eq(gapped["smoke"] == "No", axis=0).all(axis=None)


def test_half_empty_is_judged_outside_leave():
    frame = hide(budgets()[["rent", "people"]], ["rent"], 0.6)
    fill(frame, "knn", warns="more than half empty")
    in_leave = frame["rent"].isna() & (frame.index < 200)
    assert fill(frame, "knn", leave=in_leave)["rent"].isna().equals(in_leave)


@pytest.mark.parametrize("rate", [0.1, 0.45])
def test_a_slope_is_no_cliff(rate):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"age": random.uniform(0, 1, 3000), "group": random.integers(25, size=3000)}
    )
    frame["x"] = pd.Series(random.random(3000)).mask(random.random(3000) < 2 * rate * frame["age"])
    assert fill(frame, "simple").notna().all(axis=None)


@every_method
@every_way
@pytest.mark.parametrize(("tick", "n_rows"), [("Y", 200), ("Y", 6), (True, 200), ("agreed", 200)])
def test_a_blank_tick_box_is_no_consent(way, method, tick, n_rows):
    frame = budgets(n_rows).assign(consent=pd.array([tick, tick, None] * n_rows)[:n_rows])
    with pytest.warns(pdfill.FillWarning, match="'consent'.*tick box"):
        assert way(frame, method)["consent"].isna().equals(frame["consent"].isna())


def test_a_few_equal_cells_are_no_tick_box():
    assert (
        fill(budgets(4).assign(eyes=["blue", "blue", None, "blue"]), "knn").notna().all(axis=None)
    )


@every_method
@every_way
def test_blank_lines_are_no_people(way, method):
    frame = pd.read_csv(io.StringIO("sex,age\nf,34\nm,\nf,51\n,\n,\n"))
    with pytest.warns(pdfill.FillWarning, match="blank rows"):
        filled = way(frame, method)
    assert filled.isna().sum(axis=1).tolist() == [0, 0, 0, 2, 2]


@every_method
@every_way
@pytest.mark.parametrize("in_index", [False, True])
def test_a_row_of_totals_passes_through_and_informs_nothing(way, method, in_index):
    rows = hide(budgets(60), ["rent", "people"], 0.2).drop(columns="total")
    rows.insert(0, "town", ["north", "south", "west"] * 20)
    total = rows.sum(numeric_only=True).drop("people").to_frame(60).T.assign(town="Total")
    frame = pd.concat([rows, total])
    if in_index:
        rows, frame = rows.set_index("town"), frame.set_index("town")
    with pytest.warns(pdfill.FillWarning, match="ends in a row labelled 'Total'|a row of totals"):
        filled = way(frame, method)
    assert_frame_equal(
        filled[:60] if not in_index else filled.iloc[:60], way(rows, method), check_index_type=False
    )
    assert_frame_equal(filled.iloc[60:], frame.iloc[60:], check_dtype=False, check_index_type=False)


@pytest.fixture
def survey():
    frame = hide(budgets(200)[["rent", "food", "people"]], ["food"], 0.1)
    frame["car"] = frame["rent"].where(frame["people"] > 14) * np.linspace(1, 2, 200)
    frame["pool"] = np.where(frame.index % 5, np.nan, np.sin(frame.index))
    frame["email"] = [None if row % 9 == 0 else f"{row}@" for row in range(200)]
    return frame.assign(consent=["Y", None] * 100).reindex(range(201))


@every_way
def test_leave_takes_labels_true_and_false(way, survey):
    survey = survey.drop(columns="email")
    assert way(survey, "knn", leave=False).notna().all(axis=None)
    assert_frame_equal(quietly(way, survey, "knn", leave=True), quietly(way, survey, "knn"))
    for leave in ("food", ["food", "rent"]):
        assert_series_equal(quietly(way, survey, "knn", leave=leave)["food"], survey["food"])


def test_every_remedy_works_as_typed(survey):
    with pytest.warns(pdfill.FillWarning) as caught:
        survey.fill.knn()
    remedies = re.findall(r"pass (\w+)=(.*)\.$", str(caught[0].message), re.MULTILINE)
    use, fill_all, keep = ({name: ast.literal_eval(value)} for name, value in remedies)
    assert quietly(survey.fill.knn, **use)["email"][:200].notna().all()
    assert survey.fill.knn(**use, **fill_all).notna().all(axis=None)
    assert_frame_equal(survey.fill.knn(**keep), survey)


@pytest.mark.parametrize("y", [None, np.arange(201)])
def test_a_pipeline_gets_no_nan(survey, y):
    numbers = survey.select_dtypes("number").assign(
        case_id=np.where(survey.index % 7, 3 * survey.index, np.nan)
    )
    pipeline = make_pipeline(pdfill.KNNImputer(), StandardScaler())
    assert np.isfinite(pipeline.fit_transform(numbers, y)).all()
    assert np.isfinite(pickle.loads(pickle.dumps(pipeline)).transform(numbers)).all()
    assert np.isfinite(pdfill.KNNImputer().fit_transform(numbers.to_numpy())).all()
    with pytest.warns(pdfill.FillWarning):
        assert pdfill.KNNImputer(leave=True).fit_transform(numbers, y)["pool"].hasnans


def test_gaps_that_grow_steeply_likelier_are_no_region():
    for seed in range(40):
        random = np.random.default_rng(seed)
        x, noise = random.normal(size=(2, 600))
        is_lost = random.logistic(size=600) < 3 * (x + noise) - 2.5
        frame = pd.DataFrame({"x": np.where(is_lost, np.nan, x), "y": x + noise})
        assert frame.fill.simple().notna().all(axis=None)


def test_the_last_few_numbered_sites_are_no_region_if_others_lack_the_column_too():
    site = np.arange(500) // 10
    beds = np.random.default_rng(0).normal(200, 30, 50)[site]
    is_lost = (site >= 47) | ((site < 42) & (site % 4 == 0))
    frame = pd.DataFrame({"site": site, "beds": np.where(is_lost, np.nan, beds)})
    assert frame.fill.simple().notna().all(axis=None)
    with pytest.warns(pdfill.FillWarning, match="explained by 'site'"):
        frame.assign(beds=np.where(site >= 47, np.nan, beds)).fill.simple()
