"""The audit of new rows: their own error, how they differ from the fit, and their sum."""

import pickle
import warnings

import dask
import numpy as np
import pandas as pd
import pytest
from contract import every_method, ignoring_drift
from dask_frames import split
from lawful import hide

import pdfill
import pdfill.dask
from pdfill import Audit, AuditError, FillError, FillWarning
from pdfill.methods import imputer_class


def orders(n_rows, seed):
    random = np.random.default_rng(seed)
    size = random.normal(10, 2, n_rows)
    return pd.DataFrame(
        {
            "size": size,
            "kg": size + random.normal(0, 0.5, n_rows),
            "cost": size + random.normal(0, 0.5, n_rows),
            "carrier": np.where(size + random.normal(0, 1, n_rows) > 10, "freight", "post"),
        }
    )


def gapped(n_rows, seed):
    return hide(orders(n_rows, seed), ["kg", "cost", "carrier"], 0.05, seed)


@pytest.fixture(scope="module")
def auto():
    return pdfill.AutoImputer().fit(gapped(1500, 0))


def true_error(truth, batch, filled, label):
    hidden = batch[label].isna()
    squares = [((guess - truth[label])[hidden] ** 2).mean() for guess in (filled[label], 10)]
    return np.sqrt(squares[0] / squares[1])


def test_a_batch_like_the_fit_has_its_error_and_no_warning(auto):
    summary = gapped(1000, 1).fill.using(auto).fill.audit().summary
    assert summary["error"]["kg"] == pytest.approx(0.24, abs=0.05)
    shares = gapped(1500, 0).isna().mean()
    assert summary["share_at_fit"].to_dict() == pytest.approx(shares.to_dict(), abs=1e-6)
    assert summary["outside"].between(0, 9).all()


def test_a_column_in_other_units_is_flagged_and_spoils_the_error(auto):
    truth = orders(1000, 1).assign(size=lambda d: d["size"] * 100)
    batch = hide(truth, ["kg"], 0.05)
    with pytest.warns(FillWarning, match=r"'size' has more values outside .*\(1,000 of 1,000\)"):
        filled = batch.fill.using(auto)
    audit = filled.fill.audit()
    assert audit.summary["outside"]["size"] == 1000
    assert min(audit.summary["error"]["kg"], true_error(truth, batch, filled, "kg")) > 10
    assert "outside" in audit.findings["size"][0]
    intervals = audit.intervals()
    true = truth["kg"][intervals["row"]].to_numpy()
    assert ((intervals["low"] <= true) & (true <= intervals["high"])).mean() > 0.75


def test_a_block_that_is_new_is_flagged_and_scored_as_a_block(auto):
    truth = orders(1000, 1)
    batch = hide(truth, ["size", "kg", "cost"], 0.39, together=True)
    with pytest.warns(FillWarning, match=r"'kg' has more gaps than at fit \(\d\d% .* against 6%\)"):
        filled = batch.fill.using(auto)
    true = true_error(truth, batch, filled, "kg")
    assert filled.fill.audit().summary["error"]["kg"] == pytest.approx(true, abs=0.1)
    assert true > 0.65


def test_a_small_batch_reports_no_error_but_has_intervals(auto):
    audit = gapped(199, 1).fill.using(auto).fill.audit()
    assert audit.summary["error"].isna().all()
    assert len(audit.intervals()) == audit.summary["filled"][["kg", "cost"]].sum()


def test_the_fitted_rows_cannot_flatter_the_error():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 4))).add_prefix("x")
    noise["copy"] = np.sin(5 * noise["x0"]) + noise["x1"]
    frame = hide(noise, ["copy"], 0.1)
    own = frame.fill.auto().fill.audit().summary["error"]["copy"]
    again = pdfill.AutoImputer().fit(frame).transform(frame).fill.audit().summary["error"]["copy"]
    on_dask = split(frame).fill.auto().fill.audit().compute().summary["error"]["copy"]
    assert own - 0.05 < again == pytest.approx(on_dask, abs=0.02)


def warned(imputer, batch):
    with warnings.catch_warnings(record=True, action="always", category=FillWarning) as caught:
        imputer.transform(batch)
    return bool(caught)


@every_method
def test_the_warning_goes_by_a_test_and_not_by_the_size(method):
    imputer = imputer_class(method)().fit(gapped(1500, 0))
    assert warned(imputer, orders(8, 1).assign(kg=np.nan))
    assert warned(imputer, orders(8, 1).assign(carrier="drone"))
    assert not warned(imputer, orders(1, 1).assign(kg=np.nan, carrier="drone"))
    assert not warned(imputer, hide(orders(20_000, 1), ["kg"], 0.08))
    assert not warned(imputer.set_params(leave=["kg"]), orders(50, 1).assign(kg=np.nan))


@pytest.mark.parametrize(("n_fitted", "n_rows"), [(15, 500), (1000, 10), (1000, 300)])
def test_batches_like_the_fit_do_not_warn(n_fitted, n_rows):
    for seed in range(30):
        imputer = pdfill.SimpleImputer().fit(gapped(n_fitted, seed))
        assert not warned(imputer, gapped(n_rows, 100 + seed))


def test_new_levels_are_outside_whether_or_not_they_have_an_order():
    def sizes(*levels):
        ordered = pd.Categorical(levels * 9, dict.fromkeys(sorted(levels)), ordered=True)
        return pd.DataFrame(
            {"ordered": ordered, "text": levels * 9, "code": [*map(ord, levels)] * 9}
        )

    imputer = pdfill.SimpleImputer().fit(sizes("a", "c"))
    assert (
        imputer.transform(sizes("a", "b")[:4]).fill.audit().summary["outside"].tolist() == [2] * 3
    )


@ignoring_drift
def test_partitions_that_deduce_all_do_not_speak_for_those_that_cannot_be_measured():
    towns = np.arange(1200) % 40
    frame = pd.DataFrame(
        {"town": towns.astype(str), "height": np.sin(towns) * 99, "x": np.cos(np.arange(1200))}
    )
    batch = pd.concat(
        [
            hide(frame[frame["town"] != "7"], ["height"], 0.2),
            frame[towns == 7].assign(height=np.nan),
        ]
    )
    imputer = pdfill.AutoImputer().fit(frame[towns != 7].assign(x=lambda d: d["x"] / 2))
    summary = split(batch).fill.using(imputer).fill.audit().compute().summary
    assert np.isnan(summary["error"]["height"])


def test_later_dates_and_counts_are_outside_but_no_cause_for_a_warning():
    frame = gapped(600, 0).assign(day=np.arange(600), on=pd.date_range("2024-01-01", periods=600))
    summary = pdfill.KNNImputer().fit(frame[:300]).transform(frame[300:]).fill.audit().summary
    assert summary["outside"][["day", "on"]].tolist() == [300, 300]


@ignoring_drift
@pytest.mark.parametrize("npartitions", [1, 20])
def test_dask_gives_the_batchs_own_figures(auto, npartitions):
    batch = hide(orders(1000, 1), ["size", "kg", "cost"], 0.39, together=True)
    expected = batch.fill.using(auto).fill.audit()
    found = split(batch, npartitions).fill.using(auto).fill.audit().compute()
    errors = ["error", "error_se"]
    pd.testing.assert_frame_equal(*(a.summary.drop(columns=errors) for a in (found, expected)))
    pd.testing.assert_frame_equal(found.summary[errors], expected.summary[errors], atol=0.08)
    pd.testing.assert_series_equal(found.findings, expected.findings)


def test_dask_warns_of_a_worse_batch(auto):
    filled = split(orders(400, 1).assign(kg=np.nan)).fill.using(auto)
    with pytest.warns(FillWarning, match="'kg' has more gaps"):
        dask.compute(filled)


def test_the_audits_of_batches_add_up(auto):
    whole = gapped(1200, 1)
    parts = [whole[start : start + 400].fill.using(auto) for start in (0, 400, 800)]
    audits, expected = [part.fill.audit() for part in parts], whole.fill.using(auto).fill.audit()
    total, errors = Audit.concat(audits), ["error", "error_se"]
    pd.testing.assert_frame_equal(*(a.summary.drop(columns=errors) for a in (total, expected)))
    each = pd.concat([audit.summary.loc[["kg"], errors] for audit in audits])
    assert each["error"].min() <= total.summary["error"]["kg"] <= each["error"].max()
    assert total.summary["error_se"]["kg"] < each["error_se"].min()
    assert [step["rows"] for step in total.steps] == [1200]
    pd.testing.assert_frame_equal(total.mask, whole.isna())
    assert len(total.intervals()) == len(expected.intervals())
    assert "on 1,200 rows, in 3 parts" in repr(total)

    from_logs = Audit.concat(Audit(audit.to_json()) for audit in audits)
    in_turn = Audit.concat([Audit.concat(audits[:2]), audits[2]])
    for other in (from_logs, in_turn, Audit(total.to_json()), pickle.loads(pickle.dumps(total))):
        pd.testing.assert_frame_equal(other.summary, total.summary, atol=1e-3)
        assert other.steps == total.steps
    with pytest.raises(AuditError, match="no cell detail"):
        _ = from_logs.mask


def test_batches_too_small_to_judge_are_judged_together():
    imputer, worse = pdfill.KNNImputer().fit(gapped(500, 0)), hide(orders(120, 1), ["kg"], 0.5)
    audits = [imputer.transform(worse[n : n + 2]).fill.audit() for n in range(0, 120, 2)]
    assert not any("more gaps" in repr(audit) for audit in audits)
    assert "has more gaps than at fit" in Audit.concat(audits).findings["kg"]


@ignoring_drift
def test_a_later_fill_keeps_what_was_found_of_the_batch(auto):
    first = orders(50, 1).assign(size=99.5).fill.using(auto)
    before, after = first.fill.audit(), first.fill.simple().fill.audit()
    assert after.findings["size"] == before.findings["size"]
    pd.testing.assert_frame_equal(after.summary, before.summary)


def test_a_sum_has_no_error_where_one_batch_does_not_know_its_own(auto):
    audits = [gapped(n_rows, 1).fill.using(auto).fill.audit() for n_rows in (400, 100)]
    assert Audit.concat(audits).summary["error"].isna().all()


def test_the_audits_of_other_columns_go_side_by_side():
    whole = gapped(100, 0)
    parts = whole[["size", "kg"]].fill.knn(), whole[["cost", "carrier"]].fill.simple(leave=False)
    total = Audit.concat(part.fill.audit() for part in parts)
    pd.testing.assert_frame_equal(total.mask, whole.isna())
    assert total.summary["share"].to_dict() == whole.isna().mean().to_dict()
    assert "Audit of knn and simple on 100 rows" in repr(total)


@pytest.mark.parametrize("audits", [[], None, [pd.DataFrame()]])
def test_only_audits_can_be_added(audits):
    with pytest.raises(FillError, match="one or more audits"):
        Audit.concat(audits)
