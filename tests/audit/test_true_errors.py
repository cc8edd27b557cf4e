"""The reported error, intervals and probabilities, beside the truth."""

import pickle

import numpy as np
import pandas as pd
import pytest
from contract import every_method_with_rules, fill
from lawful import hide, public_table, stays

import pdfill
from pdfill import AuditError, FillError
from pdfill.imputer import parameters

pytestmark = pytest.mark.filterwarnings("ignore::pdfill.FillWarning")


def true_error(truth, gapped, filled, label):
    hidden, shown = gapped[label].isna() & truth[label].notna(), gapped[label]
    true, fills = truth[label][hidden], filled[label][hidden]
    if shown.dtype.kind not in "fM":
        return (fills != true).mean() / (true != shown.mode()[0]).mean()
    unit = shown.std()
    own, simple = (((guess - true) / unit).pow(2).mean() for guess in (fills, shown.mean()))
    return np.sqrt(own / simple)


def assert_true(truth, gapped, labels, within=0.12, **options):
    filled = gapped.fill.auto(**options)
    reported = filled.fill.audit().summary["error"][labels].to_dict()
    true = {label: true_error(truth, gapped, filled, label) for label in labels}
    assert reported == pytest.approx(true, abs=within)
    return filled


def covered(truth, intervals):
    true = pd.Series([truth.at[cell.row, cell.column] for cell in intervals.itertuples()])
    return (intervals["low"] <= true) & (true <= intervals["high"])


def prices(n_rows=1500, seed=0):
    """A price and its tax tell each other almost exactly, and income tells them a little."""
    random = np.random.default_rng(seed)
    income = random.normal(size=n_rows)
    price = 0.6 * income + 0.8 * random.normal(size=n_rows)
    return pd.DataFrame(
        {
            "income": income,
            "price": price,
            "tax": price + 0.05 * random.normal(size=n_rows),
            "band": np.where(price + 0.05 * random.normal(size=n_rows) > 0, "high", "low"),
        }
    )


def test_columns_that_go_missing_together_are_not_scored_by_one_another():
    raw = public_table("causaldata/nhefs")
    labels = [label for label in raw if label.startswith(("price", "tax"))]
    truth = raw.dropna(subset=labels)[[*labels, "sex", "age", "race", "school", "ht", "wt71"]]
    filled = assert_true(truth, hide(truth, labels, 0.3, together=True), labels)
    assert set(filled.fill.audit().details["hidden with companions"]) == set(labels)
    assert raw.fill.auto().fill.audit().summary["error"][labels].min() > 0.85


def test_gaps_alone_and_in_a_block_each_get_their_own_weights_and_intervals():
    truth, block = prices(), ["price", "tax", "band"]
    gapped = hide(hide(truth, block, 0.15, together=True), ["price"], 0.15, seed=1)
    audit = assert_true(truth, gapped, block, within=0.15).fill.audit()
    assert "price" in audit.details["weights"] and "price" in audit.details["other weights"]
    intervals = audit.intervals().query("column == 'price'").reset_index(drop=True)
    is_alone = gapped["tax"].notna()[intervals["row"]].to_numpy()
    widths = (intervals["high"] - intervals["low"]).groupby(is_alone).mean()
    assert widths[True] < 0.3 < 2 < widths[False]
    assert covered(truth, intervals).groupby(is_alone).mean().between(0.82, 0.97).all()


def flights(n_rows=3000, seed=0):
    """Joined to 120 airports. The distance tells the airport, and nothing of a new one."""
    random = np.random.default_rng(seed)
    airports = pd.DataFrame(
        {
            "dest": [f"A{n}" for n in range(120)],
            "name": [f"Airport {n}" for n in range(120)],
            "miles": random.uniform(100, 3000, 120).round(),
            "altitude": random.normal(500, 200, 120).round(),
        }
    )
    joined = airports.iloc[random.integers(120, size=n_rows)].reset_index(drop=True)
    return joined.assign(delay=random.normal(size=n_rows))


def unmatched(frame):
    lost = frame["dest"].isin([f"A{n}" for n in range(30)])
    return frame.assign(name=frame["name"].mask(lost), altitude=frame["altitude"].mask(lost))


def test_a_failed_join_is_scored_by_whole_keys():
    truth = flights()
    filled = assert_true(truth, unmatched(truth), ["name", "altitude"], 0.15, leave=False)
    audit = filled.fill.audit()
    assert set(audit.details["hidden by whole keys"]) == {"name", "altitude"}
    assert audit.cells["probability"].max() < 0.05
    assert covered(truth, audit.intervals()).mean() > 0.75


def test_a_fit_without_gaps_is_ready_for_a_failed_join():
    truth = flights()
    gapped = unmatched(truth)
    imputer = pdfill.AutoImputer().fit(gapped.dropna())
    audit = imputer.transform(gapped[gapped["name"].isna()]).fill.audit()
    assert covered(truth, audit.intervals()).mean() > 0.75
    assert not audit.summary["error"]["altitude"] < 0.85


def test_so_is_one_whose_own_gaps_took_other_columns_along():
    truth = flights().assign(feet=lambda d: (3.28 * d["altitude"] + d["miles"] % 7).round())
    new = truth["dest"].isin([f"A{n}" for n in range(90, 120)])
    train = unmatched(truth[~new]).assign(feet=lambda d: d["feet"].mask(d["altitude"].isna()))
    imputer = pdfill.AutoImputer(ignore="name").fit(train)
    for blank in (["altitude"], ["altitude", "feet"]):
        audit = imputer.transform(hide(truth[new], blank, 1)).fill.audit()
        assert covered(truth, audit.intervals()).mean() > 0.7


def test_a_new_group_does_not_get_the_narrow_intervals_of_a_known_one():
    truth = public_table("dslabs/gapminder")[["country", "year", "life_expectancy", "region"]]
    is_new = truth["country"].isin(truth["country"].unique()[::5])
    imputer = pdfill.AutoImputer().fit(truth[~is_new & (truth["year"] % 5 > 0)])
    batch = truth[truth["year"] % 5 == 0].assign(life_expectancy=np.nan)
    intervals = imputer.transform(batch).fill.audit().intervals()
    is_new = is_new[intervals["row"]].to_numpy()
    assert covered(truth, intervals).groupby(is_new).mean().min() > 0.8
    widths = (intervals["high"] - intervals["low"]).groupby(is_new).mean()
    assert widths[True] > 3 * widths[False]


def test_runs_are_scored_by_runs():
    random, hours = np.random.default_rng(0), np.arange(6000)
    level = np.convolve(random.normal(size=6019), np.ones(20), "valid")
    truth = pd.DataFrame({"hour": hours + 0.5, "level": level})
    is_out = np.isin(hours // 60, random.choice(100, 20, replace=False))
    gapped = truth.assign(level=truth["level"].mask(is_out))
    audit = assert_true(truth, gapped, ["level"], within=0.15).fill.audit()
    assert audit.details["hidden in runs"] == ["level"]
    scattered = assert_true(truth, hide(truth, ["level"], 0.2), ["level"]).fill.audit()
    assert scattered.summary["error"]["level"] < 0.5 < 0.9 < audit.summary["error"]["level"]
    assert not any(name.startswith("hidden") for name in scattered.details)


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_so_are_runs_in_each_unit_of_a_panel_whatever_the_order_of_the_rows(is_shuffled):
    truth = public_table("dslabs/gapminder")[["country", "year", "life_expectancy", "region"]]
    random = np.random.default_rng(0)
    starts = pd.Series(random.integers(1900, 2010, 185), truth["country"].unique())
    is_out = (truth["year"] - truth["country"].map(starts).astype(int)).between(0, 24)
    gapped = truth.assign(life_expectancy=truth["life_expectancy"].mask(is_out))
    gapped = gapped.sample(frac=1, random_state=0) if is_shuffled else gapped
    audit = assert_true(truth.loc[gapped.index], gapped, ["life_expectancy"]).fill.audit()
    assert audit.details["hidden in runs"] == ["life_expectancy"]
    assert covered(truth, audit.intervals()).mean() > 0.82


def test_gaps_that_stay_do_not_shape_the_trials():
    truth, block = prices(), ["price", "tax", "band"]
    is_child = truth["income"] < -0.5
    truth[block] = truth[block].mask(is_child)
    filled = assert_true(truth, hide(truth, ["price"], 0.1), ["price"], within=0.05)
    assert filled["price"].isna().equals(is_child)


def test_deduced_cells_count_as_exact_and_fallbacks_as_the_mean():
    truth = pd.DataFrame(
        np.random.default_rng(0).normal(50, 9, (2000, 3)).round(1), columns=[*"abc"]
    )
    truth["total"] = truth.sum(axis=1).round(1)
    assert_true(truth, hide(truth, [*"abc"], 0.3), [*"abc"], within=0.08)
    exact = hide(truth, ["a"], 0.2).fill.auto().fill.audit()
    assert exact.summary["error"]["a"] == 0
    assert exact.intervals()["low"].equals(exact.intervals()["high"])
    truth = prices()
    assert_true(truth, hide(truth, list(truth), 0.1, together=True), ["price"], 0.01, leave=False)


def test_a_column_with_one_large_value_gets_no_enormous_error():
    email = public_table("openintro/email").select_dtypes("number").astype(float)
    for seed in range(3):
        gapped = hide(email, list(email), 0.2, seed)
        filled = gapped.fill.auto(kinds=dict.fromkeys(email, "numeric"))
        assert filled.fill.audit().summary["error"].max() < 3


def test_dummies_that_are_partly_missing_are_scored_that_way():
    truth = public_table("COUNT/mdvis").astype(float)
    errors = hide(truth, list(truth), 0.2).fill.auto().fill.audit().summary["error"]
    assert errors[["educ", "educ1", "educ2", "educ3"]].between(0, 0.3).all()


def test_a_coin_flip_is_no_better_than_the_mode():
    pbc, n_flagged = public_table("survival/pbc")[["age", "sex", "bili", "albumin", "protime"]], 0
    for seed in range(20):
        coin = np.random.default_rng(seed).choice(["heads", "tails"], len(pbc))
        audit = hide(pbc.assign(coin=coin), ["coin"], 0.2, seed).fill.auto().fill.audit()
        n_flagged += "no better than the mode" in repr(audit)
    assert n_flagged >= 19


def test_the_standard_error_is_the_spread_of_the_error():
    figures = pd.DataFrame(
        hide(prices(400, seed)[["income", "price"]], ["price"], 0.3, seed)
        .fill.auto()
        .fill.audit()
        .summary.loc["price", ["error", "error_se"]]
        .astype(float)
        for seed in range(30)
    )
    assert 0.6 < figures["error_se"].mean() / figures["error"].std() < 1.6


def stacked():
    first, second = prices(300)[["price", "tax"]], prices(300, 1)[["price", "tax"]]
    return pd.concat([first, second.add_prefix("other ")], ignore_index=True)


@every_method_with_rules
def test_files_with_no_column_in_common_give_fallbacks(method):
    filled = fill(stacked(), method)
    summary = filled.fill.audit().summary
    assert summary["fallback"].tolist() == [300] * 4
    assert (summary["reason"] == "never observed with what the row has").all()
    if method == "draw":
        assert filled["price"][300:].std() == pytest.approx(filled["price"][:300].std(), rel=0.2)
    else:
        assert filled["price"][300:].nunique() == 1
    assert fill(stacked(), method, fallback="keep", warns=None).isna().sum().tolist() == [300] * 4


def test_their_other_gaps_are_still_filled_and_scored():
    gapped = stacked()
    gapped.loc[:29, "price"] = np.nan
    summary = gapped.fill.auto(fallback="keep", leave=False).fill.audit().summary
    assert summary.loc["price", ["filled", "left"]].tolist() == [30, 300]
    assert summary["error"]["price"] < 0.15
    assert stacked().fill.auto().fill.audit().summary["error"].tolist() == [1] * 4
    assert not stacked().fill.auto(rules=False).fill.audit().summary["fallback"].any()


@pytest.mark.parametrize("level", [0.5, 0.9, 0.99])
def test_intervals_cover_their_level_and_follow_the_local_spread(level):
    random = np.random.default_rng(0)
    x = random.uniform(1, 10, 4000)
    truth = pd.DataFrame({"x": x, "y": x * random.lognormal(0, 0.2, 4000)})
    filled = hide(truth, ["y"], 0.3).fill.auto()
    intervals = filled.fill.audit().intervals(level)
    assert list(intervals) == ["row", "column", "low", "high"]
    is_small = x[intervals["row"]] < 4
    assert covered(truth, intervals).mean() == pytest.approx(level, abs=0.05)
    assert covered(truth, intervals)[is_small].mean() == pytest.approx(level, abs=0.12)
    widths = (intervals["high"] - intervals["low"]).groupby(is_small).mean()
    assert widths[False] > 2 * widths[True]
    assert covered(filled, intervals).all()


@pytest.mark.parametrize("blank", [["admitted"], ["discharged"], ["admitted", "discharged"]])
def test_times_that_follow_each_other(blank):
    truth = stays(1500)
    audit = assert_true(truth, hide(truth, blank, 0.3, together=True), blank, 0.05).fill.audit()
    intervals = audit.intervals()
    assert intervals["low"].dtype == truth["admitted"].dtype
    assert 0.85 < covered(truth, intervals).mean() <= 1
    is_short = (intervals["high"] - intervals["low"]).mean() < pd.Timedelta(days=7)
    assert is_short == (len(blank) == 1)


def test_the_interval_of_a_bearing_wraps_around():
    random = np.random.default_rng(0)
    x = random.normal(size=1500)
    truth = pd.DataFrame({"x": x, "wind": (20 * x + random.normal(0, 10, 1500)) % 360})
    filled = hide(truth, ["wind"], 0.3).fill.auto(kinds={"wind": pdfill.Circular(360)})
    audit = filled.fill.audit()
    assert audit.summary["error"]["wind"] == pytest.approx(10 / np.hypot(20, 10), abs=0.06)
    low, high = audit.intervals()["low"], audit.intervals()["high"]
    true = truth["wind"][audit.intervals()["row"]].to_numpy()
    assert (low > high).any() and ((high - low) % 360).mean() < 45
    assert 0.85 < ((true - low) % 360 <= (high - low) % 360).mean() < 0.96


def test_the_ends_of_an_interval_are_possible_values():
    random = np.random.default_rng(0)
    x = random.normal(size=1500)
    truth = pd.DataFrame({"x": x, "visits": random.poisson(np.exp(2 + x / 2)).astype(float)})
    intervals = hide(truth, ["visits"], 0.3).fill.auto().fill.audit().intervals()
    assert intervals[["low", "high"]].isin(truth["visits"].tolist()).all(axis=None)
    assert 0.87 < covered(truth, intervals).mean() < 0.97


@pytest.mark.parametrize("as_dummies", [False, True])
def test_a_levels_probability_is_how_often_it_is_right(as_dummies):
    truth = prices(5000)[["income", "band"]]
    truth["band"] = truth["band"].mask(truth["income"] > 1, "top")
    if as_dummies:
        truth = pd.get_dummies(truth).astype(float)
    labels = list(truth)[1:]
    cells = hide(truth, labels, 0.3, together=True).fill.auto().fill.audit().cells
    is_right = cells["value"] == [truth.at[cell.row, cell.column] for cell in cells.itertuples()]
    is_sure = cells["probability"] > 0.8
    assert 0.1 < is_sure.mean() < 0.9
    claimed = cells["probability"].groupby(is_sure).mean().tolist()
    assert is_right.groupby(is_sure).mean().tolist() == pytest.approx(claimed, abs=0.06)


def test_intervals_follow_sorting_and_filtering():
    filled = hide(prices(300), ["price", "tax"], 0.2).fill.auto()
    part = filled.sort_values("income").query("income > 0")
    whole, found = (f.fill.audit().intervals().set_index(["row", "column"]) for f in (filled, part))
    assert len(found) == part.fill.audit().summary["filled"].sum() > 0
    pd.testing.assert_frame_equal(found, whole.loc[found.index])


def test_intervals_are_refused_where_they_are_not_known():
    gapped = hide(prices(100), ["price"], 0.2)
    with pytest.raises(AuditError, match="Only auto"):
        gapped.fill.knn().fill.audit().intervals()
    audit = gapped.fill.auto().fill.audit()
    with pytest.raises(AuditError, match="pickled"):
        pickle.loads(pickle.dumps(audit)).intervals()
    with pytest.raises(FillError, match="level=90"):
        audit.intervals(90)


def test_the_description_has_the_audits_figures():
    gapped = hide(prices(400).assign(noise=np.arange(400) * 7919.5 % 31), ["price", "noise"], 0.2)
    audit = gapped.fill.auto(leave={"price": gapped.index < 100}).fill.audit()
    text, summary = audit.describe(), audit.summary
    assert "\n" not in text
    for part in (
        f"In 400 rows and 5 columns, {gapped.isna().sum().sum()} values were missing",
        f"{summary['filled'].sum()} values were imputed with pdfill {pdfill.__version__}",
        f"{summary['left'].sum()} values were left missing, in price (named in leave)",
        f"from {summary['error'].min():.2f} to {summary['error'].max():.2f} over 2 columns",
        "For noise it was not clearly below 1",
        "standard errors",
    ):
        assert part in text
    assert pdfill.Audit(audit.to_json()).describe() == text
    chain = gapped.fill.knn(subset="price").fill.simple(strategy="median").fill.audit().describe()
    assert "10 neighbours, seed 0), and then by each column's median or mode" in chain
    assert "no missing values" in prices(50).fill.knn().fill.audit().describe()


def test_any_method_that_measures_its_error_gets_intervals():
    @parameters
    class Blending(pdfill.AutoImputer):
        method = "blending"

    gapped = hide(prices(400), ["price"], 0.2)
    expected = gapped.fill.auto().fill.audit().intervals()
    pd.testing.assert_frame_equal(gapped.fill.using(Blending()).fill.audit().intervals(), expected)
