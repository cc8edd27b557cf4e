"""The sample that Dask's named methods learn from."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import pdfill
import pdfill.dask
from pdfill.engine import FillSpec
from pdfill.partitioned import learn
from pdfill.partitioned.sample import Sampler

N_ROWS = 120_000


@pytest.fixture(scope="module")
def table():
    """Each column hides something that a uniform sample, or one partition, would get wrong."""
    rng, row = np.random.default_rng(0), np.arange(N_ROWS)

    def text(values):
        return pd.array(values, dtype="string")

    area = np.where(row % 4000 == 17, 0, rng.random(N_ROWS) + 1)
    return pd.DataFrame(
        {
            "row": np.where(row == 5, np.nan, row + 1),
            "almost_row": row + (row > 60_000),
            "drift": np.where(row % 7 == 0, np.nan, row + 0.5),
            "scarce": np.where(row % 40_000 == 9, row + 0.5, np.nan),
            "just_over_half": np.where(row <= N_ROWS / 2, np.nan, rng.random(N_ROWS)),
            "just_under_half": np.where(row > N_ROWS / 2 + 1, np.nan, rng.random(N_ROWS)),
            "area": area,
            "garage": text(np.where(area == 0, None, "built")),
            "city": text(np.where(row < N_ROWS - 4, "big", row.astype(str).astype(object) + "x")),
            "notes": text(np.where(row < 250, row.astype(str).astype(object) + "x", "none given")),
            "sparse_names": text(np.where(row < 40, row.astype(str).astype(object) + "x", None)),
            "eleven": np.where(row == 77, 99, row % 10),
            "label": text(np.select([row == 100_001, row % 10_000 == 3], ["one", "few"], "most")),
        }
    )


def fit(table, max_donors, npartitions=24, **parameters):
    ddf = dd.from_pandas(table, npartitions=npartitions)
    return learn.fit_on_sample(
        FillSpec.of(pdfill.KNNImputer(target="label", **parameters)), ddf, max_donors
    )[0]


def observed(fitted, label):
    position = [column.label for column in fitted.encoder.used].index(label)
    encoded = fitted.table.values[position]
    return pd.Series(fitted.encoder.used[position].codec.decode(encoded[~np.isnan(encoded)]))


@pytest.fixture(scope="module")
def fitted(table):
    return fit(table, 1000)


def test_kinds_and_staying_gaps_are_those_of_the_whole_table(table, fitted):
    def decisions(encoder):
        kinds = {
            label: (column.kind, column.ignored_as) for label, column in encoder.columns.items()
        }
        return kinds, {label: stay.reason for label, stay in encoder.skips.items()}

    kinds, stays = decisions(fitted.encoder)
    assert (kinds, stays) == decisions(
        pdfill.SimpleImputer(target="label").fit(table).fitted_.encoder
    )
    assert stays.keys() == {
        *("row", "scarce", "just_over_half", "garage", "notes", "sparse_names", "label"),
        "just_under_half",  # it stops at some `drift`
    }


def test_the_profile_is_that_of_the_whole_table(table):
    profile = dd.from_pandas(table, npartitions=24).fill.profile(target="label")
    expected = table.fill.profile(target="label")
    pd.testing.assert_frame_equal(profile.summary, expected.summary)
    pd.testing.assert_frame_equal(profile.patterns, expected.patterns)


def test_rare_classes_levels_and_values_are_all_among_the_donors(fitted):
    assert fitted.table.n_rows == 1000
    assert observed(fitted, "label").value_counts().to_dict() == {"most": 987, "few": 12, "one": 1}
    assert observed(fitted, "city").nunique() == 5
    assert len(observed(fitted, "scarce")) == 3


def test_donors_come_evenly_from_all_partitions(fitted):
    counts = np.bincount((observed(fitted, "drift") // (N_ROWS / 6)).astype(int))
    assert len(counts) == 6
    assert counts.max() < 1.5 * counts.min()


def test_the_seed_alone_decides_the_sample(table, fitted):
    relabelled = table.set_axis(table.index * 3 + 1)
    np.testing.assert_array_equal(fit(relabelled, 1000).table.values, fitted.table.values)
    assert not observed(fit(table, 1000, random_state=1), "area").equals(observed(fitted, "area"))


def test_no_class_is_lost_even_with_more_classes_than_donors():
    table = pd.DataFrame(
        {"x": np.linspace(0, 1, 30_000), "label": np.arange(30_000) ** 3 // 10**11}
    )
    assert observed(fit(table, 100, 7), "label").nunique() == table["label"].nunique() > 100


def test_no_task_holds_more_than_a_few_bounded_samples(table, monkeypatch):
    held, merge = [], Sampler.merge

    def measuring(self, *samples):
        held.append([len(sample.frame) for sample in samples])
        return merge(self, *samples)

    monkeypatch.setattr(Sampler, "merge", measuring)
    fit(table, 1000)
    assert max(map(len, held)) <= 4
    assert max(map(max, held)) < 12_000


def test_a_rare_class_is_filled_from_its_own_rows():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.random(40_000), "y": rng.random(40_000), "label": 0})
    table.loc[[5, 20_000, 39_999], ["y", "label"]] = [[7.5, 1], [np.nan, 1], [7.5, 1]]
    out = dd.from_pandas(table, npartitions=8).fill.grey(target="label", max_donors=200)
    assert out.compute().loc[20_000, "y"] == pytest.approx(7.5)
