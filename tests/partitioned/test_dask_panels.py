"""With named keys, Dask's values are pandas', whatever the partitioning."""

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from contract import ignoring_drift
from dask_frames import computed, from_parts, split
from distributed import Client
from pandas.testing import assert_frame_equal
from series_data import interpolated, outages, rmse, scattered, sensors, walks

import pdfill
import pdfill.dask
from pdfill import places, timeline
from pdfill.partitioned import routes

pytestmark = ignoring_drift

KEYS = {"by": "firm", "order": "year"}


@pytest.fixture(autouse=True)
def _keep_dtypes():
    with dask.config.set({"dataframe.convert-string": False}):
        yield


def panel(n_groups=40):
    truth = walks(n_groups, 12).assign(owner=lambda d: (d.index // 12 % 5).astype(str))
    return scattered(truth, ["sales", "staff", "plan", "owner"])


@pytest.mark.parametrize(
    "imputer",
    [
        pdfill.AutoImputer(**KEYS),
        pdfill.AutoImputer(direction="past", limit=2, **KEYS),
        pdfill.AutoImputer(by="firm", order=False),
        pdfill.DrawImputer(**KEYS),
        pdfill.DrawImputer(direction="past", **KEYS),
        pdfill.DrawImputer(by="firm", order=False),
        pdfill.KNNImputer(by="firm", n_neighbors=2),
        pdfill.SimpleImputer(by="firm"),
    ],
)
def test_a_panel(imputer):
    frame = panel()
    is_fitted = (frame["year"] < 1998) & (frame.index < 360)
    imputer.fit(frame[is_fitted])
    new = frame[~is_fitted].sample(frac=1, random_state=0)
    expected = imputer.transform(new)
    for ddf in (split(new, 1), split(new, 7), from_parts(new[:1], new[:0], new[1:90], new[90:])):
        out = ddf.fill.using(imputer)
        assert_frame_equal(computed(out), expected, check_exact=True)
        assert (
            out.map_partitions(len).compute().tolist() == ddf.map_partitions(len).compute().tolist()
        )
    counts = ["missing", "filled", "fallback", "left"]
    assert_frame_equal(
        out.fill.audit().compute().summary[counts], expected.fill.audit().summary[counts]
    )


@pytest.mark.parametrize(
    "parameters", [{}, {"direction": "past"}, {"limit": pd.Timedelta(hours=150)}]
)
def test_a_series_overlaps_its_partitions(parameters, monkeypatch):
    monkeypatch.setattr(timeline, "REACH", 50)
    for module in (places, routes):
        monkeypatch.setattr(module, "CONTEXT_ROWS", 100)
    frame = scattered(sensors(2400).rename_axis("when"), ["temp", "humid"])
    frame.iloc[1000:1140, 0] = frame.iloc[1500:1700, 1] = np.nan
    imputer = pdfill.AutoImputer(order="when", **parameters).fit(frame[:600])
    new, spans = frame[500:], []
    of = routes.ByTime.of
    monkeypatch.setattr(routes.ByTime, "of", lambda *given: spans.append(of(*given)) or spans[-1])

    in_order = dd.from_pandas(new, npartitions=11)
    out = in_order.fill.using(imputer)
    assert out.divisions == in_order.divisions and len(spans[0].cuts) > 5
    assert_frame_equal(computed(out), imputer.transform(new), check_exact=True, check_freq=False)
    shuffled = new.sample(frac=1, random_state=0)
    found = computed(split(shuffled, 5).fill.using(imputer))
    assert_frame_equal(found, imputer.transform(shuffled), check_exact=True)


def test_the_draws_of_a_series_agree_up_to_rounding(monkeypatch):
    for module in (places, routes):
        monkeypatch.setattr(module, "CONTEXT_ROWS", 100)
    frame = scattered(sensors(2400).rename_axis("when"), ["temp", "humid"])
    imputer = pdfill.DrawImputer(order="when").fit(frame[:600])
    out = dd.from_pandas(frame[500:], npartitions=11).fill.using(imputer)
    assert_frame_equal(computed(out), imputer.transform(frame[500:]), rtol=1e-6, check_freq=False)


def test_a_named_method_equals_a_fit_and_transform_on_pandas():
    frame = panel()
    expected = pdfill.AutoImputer(**KEYS).fit(frame).transform(frame)
    for n_partitions in (1, 6):
        assert_frame_equal(computed(split(frame, n_partitions).fill.auto(**KEYS)), expected)
    found = computed(split(frame, 6).fill.simple(by="firm"))
    assert_frame_equal(found, frame.fill.simple(by="firm"))


def test_a_large_panel_is_sampled_by_whole_groups_whatever_the_partitioning():
    truth, frame = walks(1500, 12), panel(1500).sample(frac=1, random_state=0)
    few, many = (
        split(frame, n).fill.auto(max_donors=2000, **KEYS).compute().sort_index() for n in (2, 9)
    )
    assert_frame_equal(few, many)
    frame = frame.sort_index()
    by_line = rmse(truth["sales"], frame["sales"], interpolated(frame, "sales"))
    assert rmse(truth["sales"], frame["sales"], few["sales"]) < 0.75 * by_line
    assert (few.groupby("firm")["owner"].nunique() == 1).all()


def test_a_long_series_is_sampled_by_stretches():
    truth = sensors(30_000).rename_axis("when")
    frame = outages(truth, 3, 29)
    filled = dd.from_pandas(frame, npartitions=3).fill.auto(order="when", max_donors=5000).compute()
    by_line = rmse(truth["temp"], frame["temp"], frame["temp"].interpolate())
    assert rmse(truth["temp"], frame["temp"], filled["temp"]) < 0.8 * by_line


def test_a_group_is_known_in_partitions_of_other_dtypes():
    first = pd.DataFrame({"shop": [1, 2, 3], "sold": [1.5, 20.5, 300.5]})
    second = pd.DataFrame({"shop": [3.0, 2.0, 1.0], "sold": np.nan}, index=[3, 4, 5])
    imputer = pdfill.SimpleImputer(by="shop").fit(
        pd.DataFrame({"shop": [8.0, 9], "sold": [0.5, 999.5]})
    )
    found = from_parts(second, first, first[:0]).fill.using(imputer).compute()
    assert found["sold"].tolist()[:3] == [300.5, 20.5, 1.5]


def test_on_a_cluster_with_a_dask_mask(tmp_path):
    frame = panel().astype({"plan": "category"})
    imputer = pdfill.AutoImputer(leave={"sales": lambda d: d["year"] > 1999}, **KEYS).fit(frame)
    expected, ddf = imputer.transform(frame), dd.from_pandas(frame, npartitions=4)
    with Client(n_workers=2, processes=False, dashboard_address=None):
        out = ddf.fill.using(imputer.set_params(leave={"sales": ddf["year"] > 1999}))
        found, audit = dask.compute(out, out.fill.audit())
    assert_frame_equal(found, expected)
    assert audit.summary["left"].equals(expected.fill.audit().summary["left"])


def test_each_row_is_filled_once_for_the_frame_and_its_audit(monkeypatch):
    from pdfill.partitioned import filler

    sizes, fill_new_rows = [], filler.fill_new_rows

    def counting(fitted, options, given, **others):
        sizes.append(len(given.frame))
        return fill_new_rows(fitted, options, given, **others)

    monkeypatch.setattr(filler, "fill_new_rows", counting)
    out = split(panel(), 4).fill.simple(by="firm")
    dask.compute(out, out.fill.audit())
    assert sum(sizes) == len(panel())


def test_limit_needs_a_named_order():
    with pytest.raises(pdfill.FillError, match="need a named order"):
        split(panel()).fill.auto(limit=2)
