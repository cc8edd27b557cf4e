"""Gaps that should stay, and public tables straight from `read_csv`."""

import numpy as np
import pandas as pd
import pytest
from contract import MAYBE, every_method, fill, transform
from shared_data import shared_table

import pdfill

STAYS = ("more than half empty", "explained by", "an identifier", "the target")


def houses(rows=200):
    rng = np.random.default_rng(0)
    cars = rng.permutation(np.arange(rows) % 4)
    frame = pd.DataFrame({"m2": rng.uniform(40, 200, rows), "cars": cars})
    frame["door"] = pd.Series(rng.choice(["roller", "swing"], rows)).where(cars > 0)
    frame["pool"] = pd.Series(rng.choice(["heated", "cold"], rows)).where(frame["m2"] > 180)
    return frame


@every_method
def test_gaps_that_mean_none_stay_cell_by_cell(method):
    frame = houses()
    frame.loc[frame["door"].first_valid_index(), "door"] = None
    result = fill(frame, method, warns="'door': 50 .explained by 'cars'.*'pool'.*by 'm2'")
    assert result["door"].isna().equals(frame["cars"] == 0)
    assert result["pool"].equals(frame["pool"])


def test_subset_fills_them_regardless():
    assert fill(houses(), "knn", subset=["door", "pool"]).notna().all(axis=None)


def test_leave_accepts_them_silently():
    result = fill(houses(), "knn", leave={"door": lambda d: d["cars"] == 0, "pool": [True] * 200})
    assert result.isna().equals(houses().isna())


def test_they_are_settled_at_fit():
    new = pd.DataFrame({"m2": [50.5, 190.5], "cars": [0, 2], "door": None, "pool": None})
    result = transform(houses(), new, "knn", warns="'door': 1 .*'pool': 1 ")
    assert result["door"].isna().tolist() == result["pool"].isna().tolist() == [True, False]


def test_a_large_batch_that_lost_a_column_is_flagged():
    train = houses()[["m2", "cars"]]
    transform(train, train.assign(m2=np.nan), "knn", warns="'m2' has more gaps than at fit")


def test_a_column_of_codes_is_explained_only_by_its_own_code():
    new = pd.DataFrame({"m2": [50.5], "cars": [-1], "door": None, "pool": "cold"})
    assert transform(houses(), new, "knn")["door"].notna().all()


@every_method
@pytest.mark.parametrize("name", ["titanic", "horse_colic", "ames"])
def test_public_tables_keep_only_gaps_that_should_stay(method, name):
    frame, _ = shared_table(name)
    result = fill(frame, method, warns=MAYBE)
    summary = result.fill.audit().summary
    assert summary["reason"][summary["left"] > 0].str.startswith(STAYS).all()
    if name == "ames":
        assert result["LotFrontage"].notna().all()
        for label in ["PoolQC", "Alley", "Fence", "GarageType", "GarageQual", "BsmtQual"]:
            assert result[label].equals(frame[label])
        for label, area in [("GarageYrBlt", "GarageArea"), ("BsmtExposure", "TotalBsmtSF")]:
            assert result[label].isna().equals(frame[area] == 0)


@every_method
def test_adult(method):
    frame, about = shared_table("adult")
    with pytest.warns(pdfill.FillWarning, match="^Column 'capital_gain' holds 99999"):
        result = getattr(frame.fill, method)(target=about["target"])
    assert result.notna().all(axis=None)
    pd.testing.assert_frame_equal(result.mask(frame.isna()), frame)
