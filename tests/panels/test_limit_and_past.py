"""`limit` leaves long runs, and `direction="past"` lets no later row inform an earlier one."""

import numpy as np
import pandas as pd
import pytest
from contract import fill, ignoring_drift
from pandas.testing import assert_frame_equal
from series_data import rmse, scattered, sensors, walks

import pdfill


def with_runs():
    frame = sensors(200)
    for start, length in ((0, 2), (20, 3), (60, 4), (100, 1), (195, 5)):
        frame.iloc[start : start + length, 0] = np.nan
    return frame


@pytest.mark.parametrize("limit", [3, pd.Timedelta(hours=3), "3h", np.timedelta64(200, "m")])
def test_a_longer_run_stays_whole(limit):
    filled = fill(with_runs(), "auto", limit=limit)
    assert np.flatnonzero(filled["temp"].isna()).tolist() == [*range(60, 64), *range(195, 200)]
    assert filled.fill.audit().summary.loc["temp", "reason"] == "in a run longer than limit"


def test_a_run_goes_by_time_and_not_by_the_rows_order():
    filled = with_runs().sample(frac=1, random_state=0).fill.auto(limit=3).sort_index()
    assert np.flatnonzero(filled["temp"].isna()).tolist() == [*range(60, 64), *range(195, 200)]


def test_rows_that_are_absent_lengthen_a_run_in_time_only():
    frame = with_runs()
    frame = frame.drop(frame.index[101:110])
    assert frame.fill.auto(limit=3)["temp"].notna().iloc[100]
    assert frame.fill.auto(limit="3h")["temp"].isna().iloc[100]


def test_a_clock_may_jitter():
    frame = sensors(300)
    frame.index += pd.to_timedelta(np.random.default_rng(0).integers(3, size=300), "s")
    frame.iloc[2::5, 0] = np.nan
    assert frame.fill.auto(limit="1h")["temp"].notna().all()


def test_a_run_ends_with_its_group():
    frame = walks(10, 8)
    frame.loc[[6, 7, 8, 9, 20, 21, 22], "sales"] = np.nan
    filled = fill(frame, "auto", by="firm", order="year", limit=2)
    assert np.flatnonzero(filled["sales"].isna()).tolist() == [20, 21, 22]


def test_without_a_time_the_index_orders_the_runs():
    filled = pd.Series([1.5, None, 3.5, None, None, 6.5]).fill.auto(limit=1)
    assert filled.isna().tolist() == [False, False, False, True, True, False]
    with pytest.raises(pdfill.FillError, match="need an order"):
        pd.Series([1.5, None, 3.5], list("abc")).fill.auto(limit=1)
    with pytest.raises(pdfill.FillError, match="row numbers may start again"):
        pdfill.AutoImputer(direction="past").fit(filled.to_frame())


@ignoring_drift
def test_a_run_goes_on_from_the_fitted_rows():
    frame = with_runs()
    imputer = pdfill.AutoImputer(limit=3).fit(frame.iloc[:62])
    filled = imputer.transform(frame.iloc[62:150])
    assert np.flatnonzero(filled["temp"].isna()).tolist() == [0, 1]


@ignoring_drift
@pytest.mark.parametrize("limit", [None, 2])
@pytest.mark.parametrize("by", ["firm", False])
def test_no_later_row_changes_an_earlier_rows_fill(by, limit):
    truth = walks(12, 40) if by else walks(1, 400).drop(columns="firm")
    if by:
        truth["owner"] = (truth.index // 40 % 5).astype(str)  # a fact of the firm
        truth.loc[truth["firm"] == "firm 3", "year"] += 30  # so it is new in the batch
    gapped = scattered(truth, truth.columns.difference(["firm", "year"]), 0.3)
    start, middle = gapped["year"].quantile([0.55, 0.75])
    imputer = pdfill.AutoImputer(by=by, order="year", direction="past", limit=limit, leave=False)
    imputer.fit(gapped[gapped["year"] < start])
    batch = gapped[gapped["year"] >= start]
    whole, is_early = imputer.transform(batch), batch["year"] < middle
    assert_frame_equal(imputer.transform(batch[is_early]), whole[is_early], check_exact=True)
    changed = batch.assign(
        sales=batch["sales"].where(is_early, 900), staff=batch["staff"].where(is_early)
    )
    assert_frame_equal(imputer.transform(changed)[is_early], whole[is_early], check_exact=True)


def test_the_past_is_still_worth_more_than_the_last_value():
    truth = sensors(1200)
    gapped = scattered(truth, ["temp"])
    filled = fill(gapped, "auto", direction="past")["temp"]
    carried = gapped["temp"].ffill().bfill()
    assert rmse(truth["temp"], gapped["temp"], filled) < 0.5 * rmse(
        truth["temp"], gapped["temp"], carried
    )


def test_a_jump_is_not_foreseen():
    values = pd.Series(np.repeat([10.0, 50.0, 20.0, 70.0], 50) + np.sin(np.arange(200) * 7.0))
    gapped = values.mask((values.index % 11 == 3) | values.index.isin([97, 98, 99]))
    assert gapped.fill.auto(order="index", direction="past")[99] == pytest.approx(50, abs=3)
    assert gapped.fill.auto(order="index")[99] < 45
