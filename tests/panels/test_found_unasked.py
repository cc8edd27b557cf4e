"""Groups and an order are used unasked where they are plain to see, and nowhere else."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from series_data import scattered, sensors, walks

import pdfill

pytestmark = pytest.mark.filterwarnings("ignore::pdfill.FillWarning")


def keys(frame, **parameters):
    details = frame.fill.auto(**parameters).fill.audit().details
    return details.get("grouped by"), details.get("ordered by")


def panel():
    return scattered(walks(25, 10), ["sales", "staff"])


def series():
    return scattered(sensors(200), ["temp"])


@pytest.mark.parametrize(
    "frame",
    [
        panel(),
        panel().sample(frac=1, random_state=0),
        panel().sort_values("year"),
        panel().set_index(["firm", "year"]),
        panel().set_index(["year", "firm"]),
        panel().set_index("firm"),
        panel().assign(firm=np.repeat(np.arange(25), 10)).sample(frac=1, random_state=0),
        panel().assign(year=lambda d: d["year"].astype(str) + "-06-30"),
    ],
)
def test_a_panel(frame):
    assert keys(frame) == (["firm"], ["year"])
    assert frame.fill.auto().fill.audit().details["found unasked"] == ["firm", "year"]


def test_a_number_that_rises_within_groups():
    ages = np.random.default_rng(0).uniform(0.5, 2, (25, 10)).cumsum(axis=1).ravel()
    assert keys(panel().drop(columns="year").assign(age=ages)) == (["firm"], ["age"])


def test_a_series():
    assert keys(series()) == (None, ["index level 0"])
    as_column = series().rename_axis("when").reset_index()
    night = as_column.assign(night=as_column["when"].dt.hour < 6)
    for frame in (as_column, as_column.astype({"when": str}), night):
        assert keys(frame) == (None, ["when"])


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%b %d, %Y"])
def test_dates_as_people_write_them(form):
    days = pd.date_range("2024-01-01", periods=200)
    frame = series().reset_index(drop=True).assign(day=days.strftime(form))
    expected = frame.assign(day=days.strftime("%Y-%m-%d")).fill.auto()
    assert_frame_equal(frame.fill.auto()[["temp"]], expected[["temp"]])
    # A batch that would be unclear on its own is read as the fit was.
    imputer = pdfill.AutoImputer(order="day").fit(frame[:182])
    filled = imputer.transform(frame[182:192].assign(temp=np.nan))
    assert (filled["temp"] - sensors(200)["temp"].to_numpy()[182:192]).abs().max() < 3


def test_dates_that_may_have_the_day_or_the_month_first_are_named():
    months = pd.date_range("2000-01-01", periods=200, freq="MS").strftime("%d/%m/%Y")
    frame = series().reset_index(drop=True).assign(month=months)
    with pytest.warns(pdfill.FillWarning, match="'month' holds dates as text.*dayfirst=True"):
        assert keys(frame) == (None, None)
    with pytest.raises(pdfill.FillError, match="whether the day or the month comes first"):
        frame.fill.auto(order="month")


def test_an_identifier_alone():
    assert keys(scattered(walks(300, 4), ["sales"]).drop(columns="year")) == (["firm"], None)


def test_a_measurement_that_determines_its_own_bands_is_no_group():
    random = np.random.default_rng(0)
    storms = pd.DataFrame({"wind": 5 * random.integers(4, 30, 600)})
    storms["band"], storms["hpa"] = storms["wind"] // 30, random.normal(1020 - storms["wind"], 9)
    assert keys(scattered(storms, ["hpa"])) == (None, None)


def test_the_other_key_is_found_beside_a_named_one():
    assert keys(panel(), by="firm") == keys(panel(), order="year") == (["firm"], ["year"])


def test_false_turns_it_off():
    assert keys(panel(), by=False, order=False) == (None, None)
    assert keys(series(), order=False) == (None, None)


def test_not_when_scikit_learn_drives():
    details = pdfill.AutoImputer().fit_transform(panel(), None).fill.audit().details
    assert "grouped by" not in details and "ordered by" not in details
    named = pdfill.AutoImputer(by="firm").fit_transform(panel(), None).fill.audit().details
    assert named["grouped by"] == ["firm"] and "ordered by" not in named


def test_not_through_an_ignored_column_or_the_target():
    assert keys(panel(), ignore="firm")[0] is None
    assert keys(panel(), target="year")[1] is None


def test_row_position_is_no_order_even_as_a_saved_index():
    bare = series().reset_index(drop=True)
    saved = bare.reset_index(names="Unnamed: 0")
    assert keys(bare) == keys(saved) == keys(bare.rename_axis("id")) == (None, None)
    assert_frame_equal(saved.fill.auto()[bare.columns], bare.fill.auto())


def test_a_table_sorted_by_a_measurement_is_no_series():
    random = np.random.default_rng(0)
    people = pd.DataFrame({"cm": np.sort(random.normal(170, 10, 300))})
    people["kg"] = people["cm"] - 100 + random.normal(0, 3, 300)
    assert keys(scattered(people, ["kg"])) == (None, None)


@pytest.mark.parametrize("n_rows", [6, 12, 30, 200])
def test_nothing_is_found_in_noise(n_rows):
    for seed in range(8):
        random = np.random.default_rng(seed)
        noise = pd.DataFrame(random.normal(size=(n_rows, 3)), columns=list("abc"))
        noise["id"], noise["visit"] = np.divmod(np.arange(n_rows), 3)
        noise.index = pd.date_range("2024-01-01", periods=n_rows)
        assert keys(scattered(noise, "abc")) == (None, None)
