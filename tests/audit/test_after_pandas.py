"""Whatever pandas does to a filled frame, its audit is true of it or is refused."""

import gc
import io
import json
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pyarrow.parquet
import pytest
from contract import every_method
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from lawful import public_table
from seeded import seeded

import pdfill
from pdfill import AuditError

pytestmark = pytest.mark.filterwarnings("ignore::pdfill.FillWarning")


def people(n_rows=60, seed=0, first_row=0):
    """Every seed gives each column as many gaps."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": random.normal(40, 9, n_rows),
            "kg": random.normal(70, 9, n_rows),
            "pets": random.integers(3, size=n_rows).astype(float),
            "town": random.choice(["Ayr", "Ely"], n_rows),
        },
        index=range(first_row, first_row + n_rows),
    )
    for label, n_gaps in (("kg", n_rows // 5), ("pets", n_rows // 6), ("town", n_rows // 9)):
        frame.loc[random.choice(frame.index, n_gaps, replace=False), label] = np.nan
    return frame


def through_parquet(frame):
    return pd.read_parquet(io.BytesIO(frame.to_parquet()))


def test_a_rename_between_two_fills_counts_each_gap_once():
    frame = people()
    for old in ("pets", "kg"):
        audit = frame.fill.knn(subset="kg").rename(columns={old: "new"}).fill.knn().fill.audit()
        expected = frame.rename(columns={old: "new"}).isna()
        assert audit.summary["missing"].to_dict() == expected.sum().to_dict()
        assert audit.summary["filled"].equals(audit.summary["missing"])
        pd.testing.assert_frame_equal(audit.mask, expected)


def test_one_units_rows_of_a_panel_do_not_pass_for_the_first_rows():
    panel = people(300).assign(unit=np.arange(300) // 30, year=np.arange(300) % 30)
    filled = panel.fill.simple()
    with pytest.raises(AuditError, match="cannot be matched"):
        filled.query("unit == 4").reset_index(drop=True).fill.audit()
    assert filled.query("unit == 4").fill.audit().mask.equals(panel.query("unit == 4").isna())


def test_a_filter_and_a_choice_of_columns_are_followed_in_a_real_panel():
    panel = public_table("dslabs/gapminder").sort_values(["country", "year"], ignore_index=True)
    filled, rows = panel.fill.simple(leave=False), panel["year"].between(1990, 2010)
    for labels in (["country", "gdp"], ["gdp"]):
        assert filled.loc[rows, labels].fill.audit().mask.equals(panel.loc[rows, labels].isna())


def test_group_numbers_do_not_pass_for_a_renamed_id():
    filled = people().assign(id=np.arange(60.0)).fill.simple()
    with pytest.raises(AuditError, match="cannot be matched"):
        filled.groupby(filled["pets"].round(), as_index=True)[
            ["kg"]
        ].mean().reset_index().fill.audit()


def test_counts_outlast_a_sort_that_moves_a_column_into_the_index():
    summary = people().fill.simple().sort_values("kg").set_index("age").fill.audit().summary
    assert summary["filled"].to_dict() == people().isna().sum().drop("age").to_dict()


def test_a_label_that_went_to_another_column_takes_no_counts_into_a_file():
    moved = people(300).fill.simple().rename(columns={"kg": "age", "age": "years"})
    audit = through_parquet(moved).fill.audit()
    assert audit.summary.index.tolist() == ["pets", "town"]
    assert "may hold earlier fills" in repr(audit)


@pytest.mark.parametrize("step", [lambda d: d, through_parquet])
def test_fills_that_are_blanked_and_filled_again_count_once(step):
    blanked = step(people().fill.simple()).assign(kg=people()["kg"])
    assert (
        blanked.fill.knn()
        .fill.audit()
        .summary["missing"]
        .equals(people().fill.knn().fill.audit().summary["missing"])
    )


@pytest.mark.parametrize("step", [lambda d: d, through_parquet])
def test_the_description_says_if_gaps_were_filled_by_other_means(step):
    audit = step(people().fill.simple(subset="kg").fillna({"pets": 0})).fill.audit()
    assert audit.describe().endswith("[Changed since the fill: 'pets'.]")


JOINS = {
    "rows": lambda a, b: pd.concat([a, b]),
    "rows, numbered anew": lambda a, b: pd.concat([a, b], ignore_index=True),
    "the second's rows": lambda a, b: pd.concat([a, b]).iloc[len(a) :],
    "columns": lambda a, b: pd.concat([a, b.add_prefix("b ")], axis=1),
    "merge": lambda a, b: a.merge(b.add_prefix("b "), left_index=True, right_index=True),
    "a file of them": lambda a, b: through_parquet(pd.concat([a, b.add_prefix("b ")], axis=1)),
}


@pytest.mark.parametrize("join", JOINS.values(), ids=JOINS)
def test_a_join_of_fills_with_equal_counts_has_no_audit(join):
    first, second = people().fill.simple(), people(seed=1).fill.simple()
    assert first.fill.audit().to_json() == second.fill.audit().to_json()
    with pytest.raises(AuditError, match=r"Audit\.concat"):
        join(first, second).fill.audit()
    for frame, seed in ((first, 0), (second, 1)):  # their own are untouched
        assert frame.assign(z=1).fill.audit().mask.iloc[:, :4].equals(people(seed=seed).isna())


def test_neither_has_a_fill_group_by_group():
    frame = pd.concat([people(), people(seed=1)], ignore_index=True)
    filled = frame.groupby(frame.index // 60, group_keys=False).apply(lambda d: d.fill.simple())
    with pytest.raises(AuditError, match=r"Audit\.concat"):
        filled.fill.audit()


def test_nor_a_folder_of_fills(tmp_path):
    for seed in range(3):
        people(seed=seed).fill.simple().to_parquet(tmp_path / f"{seed}.parquet")
    with pytest.raises(AuditError, match=r"Audit\.concat"):
        pd.read_parquet(tmp_path).fill.audit()
    total = pdfill.Audit.concat(pd.read_parquet(path).fill.audit() for path in tmp_path.iterdir())
    assert total.summary["filled"].to_dict() == (3 * people().isna().sum()).to_dict()


def test_a_file_with_as_many_other_rows_has_no_audit():
    first, second = (through_parquet(people(seed=seed).fill.simple()) for seed in (0, 1))
    second.attrs = first.attrs
    with pytest.raises(AuditError, match="None of this frame's columns"):
        second.fill.audit()


def test_a_join_keeps_the_users_attrs_and_can_be_filled_again():
    frames = [people(), people(seed=1)]
    for frame in frames:
        frame.attrs["source"] = "survey"
    fills = [frame.fill.knn(subset="kg") for frame in frames]
    joined = pd.concat(fills, ignore_index=True)
    assert joined.attrs["source"] == through_parquet(joined).attrs["source"] == "survey"
    again = joined.fill.knn()
    assert again.attrs["source"] == "survey"
    assert "may hold earlier fills" in repr(again.fill.audit())
    assert fills[0].attrs != fills[1].attrs


def test_a_join_that_drops_the_attrs_leaves_the_first_frames_audit():
    first, second = people().fill.simple(), people(seed=1).fill.simple()
    first.attrs["site"], second.attrs["site"] = "north", "south"
    assert pd.concat([first, second]).attrs == {}
    assert first.copy().fill.audit().mask.equals(people().isna())


@every_method
@pytest.mark.parametrize("label", ["Ada Lovelace", pd.Timestamp("1815-12-10")])
def test_no_file_has_the_label_of_a_column_that_it_lacks(method, label):
    frame = people(300)
    frame[label] = frame["age"].mask(frame["age"] < 33)  # it has a rule, and explains a gap
    frame["twice"] = 2 * frame[label]
    frame["badge"] = frame["kg"].mask(frame[label] > 45)
    options = {"subset": [label, "kg"], "kinds": {label: "numeric"}}
    for filled in (getattr(frame.fill, method)(), getattr(frame.fill, method)(**options)):
        for later in (filled.drop(columns=[label]), filled.rename(columns={label: "p1"})):
            later = later.set_axis(later.columns.map(str), axis=1)
            metadata = pyarrow.parquet.read_metadata(io.BytesIO(later.to_parquet())).metadata
            again = later.fill.simple()
            logs = [each.fill.audit().to_json() for each in (later, again, through_parquet(later))]
            for text in (metadata, pickle.dumps(later), pickle.dumps(later.fill.audit()), *logs):
                assert "Lovelace" not in str(text) and "1815" not in str(text)
            assert through_parquet(later).fill.audit().summary["filled"]["kg"] == 60


def test_a_record_of_format_1_loses_such_a_label_in_the_next_fill():
    filled = people().rename(columns={"kg": "Ada"}).fill.knn(subset=["Ada", "pets"])
    filled.attrs["pdfill"] = json.dumps(json.loads(filled.fill.audit().to_json()) | {"format": 1})
    again = filled.drop(columns="Ada").fill.knn()
    assert "Ada" not in again.attrs["pdfill"] + again.fill.audit().to_json()
    assert again.fill.audit().summary["filled"]["pets"] == 10
    assert "the frame now has 9 rows" in repr(filled[:9].fill.audit())


def test_a_file_gives_back_the_labels_in_rules_reasons_and_parameters():
    frame = people(300).assign(pounds=lambda d: 2 * d["kg"], pay=lambda d: d["age"][d["age"] > 35])
    filled = frame.fill.auto(target="town")
    audit, read = filled.fill.audit(), through_parquet(filled).fill.audit()
    assert "'pounds'" in audit.to_json() and "explained by 'age'" in audit.to_json()
    assert read.to_json() == audit.to_json()
    renamed = filled.rename(columns={"pounds": "lb", "age": "years"}).fill.audit().to_json()
    assert renamed == audit.to_json().replace("pounds", "lb").replace("'age'", "'years'").replace(
        '"age"', '"years"'
    )


def test_simple_reports_no_search():
    audit = people(6000).fill.simple().fill.audit()
    assert audit.steps[0]["search"] is None and "search" not in repr(audit)
    assert "search: approximate" in repr(people(6000).fill.knn().fill.audit())


@pytest.mark.parametrize(
    "damage",
    [
        lambda record: record.pop("steps"),
        lambda record: record["steps"].clear(),
        lambda record: record["steps"][0].pop("method"),
        lambda record: record["columns"][1].pop("filled"),
        lambda record: record["columns"][1].update(left="none"),
        lambda record: record["columns"].append(7),
        lambda record: record.update(rules=[{}]),
        lambda record: record.update(details=None),
        lambda record: record.update(digests=3),
    ],
)
def test_a_record_that_lacks_parts_is_refused_and_the_next_fill_works(damage):
    filled = people().fill.simple(subset="kg")
    record = json.loads(filled.attrs["pdfill"])
    damage(record)
    filled.attrs["pdfill"] = json.dumps(record)
    with pytest.raises(AuditError, match="lacks parts"):
        filled.fill.audit()
    assert filled.fill.simple().fill.audit().mask.equals(filled.isna())


def test_a_slice_does_not_keep_the_filled_frame_alive():
    values = np.random.default_rng(0).normal(size=(100_000, 10))
    values[::100, 0] = np.nan
    frame = pd.DataFrame(values)
    frame[:200].fill.simple()  # imports and compiles
    tracemalloc.start()
    part = frame.fill.simple().iloc[:101].copy()
    gc.collect()
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert kept < values.nbytes / 6
    assert part.fill.audit().cells["row"].tolist() == [0, 100]


def test_the_cells_and_intervals_can_be_written_to_parquet():
    frame = people().assign(seen=lambda d: pd.to_datetime(d["kg"].round(), unit="D"))
    audit = frame.set_index([frame.index, frame.index.astype(str)]).fill.auto().fill.audit()
    for table, name in ((audit.cells, "value"), (audit.intervals(), "low")):
        read = through_parquet(table)
        assert read.shape == table.shape and read["column"].tolist() == table["column"].tolist()
        assert read[name].tolist() == list(map(str, table[name]))
    large = people().assign(pets=pd.array([None, *range(2**60, 2**60 + 59_000, 1000)], "Int64"))
    cells = large.fill.simple(subset=["kg", "pets"]).fill.audit().cells.dropna(subset="value")
    assert through_parquet(cells)["value"].tolist() == list(map(str, cells["value"]))
    weights = audit.cells.query("column == 'kg'")
    assert through_parquet(weights)["value"].tolist() == weights["value"].tolist()


# Each step acts on the frame, and in the same way on a frame of True and False, which is the truth
# about the cells that were written.


def by_rows(choose):
    """A step that picks rows by position. Their labels go with them."""

    def step(frame, written, random):
        rows = choose(frame, random)
        return frame.iloc[rows], written.iloc[rows]

    return step


def to_both(change):
    def step(frame, written, random):
        label = frame.columns[random.integers(frame.shape[1])]
        name = f"new {random.integers(10**6)}"
        return change(frame, label, name), change(written, label, name)

    return step


def to_values(change):
    """A step that changes some values, and leaves each cell where it is."""
    return lambda frame, written, random: (change(frame), written)


def sorted_rows(frame, random):
    column = frame.iloc[:, random.integers(frame.shape[1])].reset_index(drop=True)
    return column.sort_values(ascending=bool(random.integers(2)), kind="stable").index


def filled_again(frame, written, random):
    if not frame.columns.is_unique:
        return frame, written
    if "pdfill" not in frame.attrs:
        written = written & False  # pandas dropped the record, so a new one starts
    filled = frame.fill.simple(leave=False)
    return filled, written | (frame.isna() & filled.notna()).to_numpy()


def joined(axis, fills_other):
    def step(frame, written, random):
        other = people(len(frame) or 1, int(random.integers(1, 9)), int(random.choice([0, 100])))
        if axis == 1:
            other = other.iloc[: len(frame)].add_prefix(f"{random.random()} ").set_axis(frame.index)
        part = other.fill.simple() if fills_other else other
        marks = other.isna() & part.notna()
        both = pd.concat([written, marks], axis=axis).astype(object)
        return pd.concat([frame, part], axis=axis), both.where(both.notna(), False).astype(bool)

    return step


STEPS = {
    "sort": by_rows(sorted_rows),
    "filter": by_rows(lambda d, random: np.flatnonzero(random.random(len(d)) < 0.7)),
    "head": by_rows(lambda d, random: np.arange(len(d))[:25]),
    "tail": by_rows(lambda d, random: np.arange(len(d))[-60:][len(d) // 4 :]),
    "shuffle": by_rows(lambda d, random: random.permutation(len(d))),
    "resample": by_rows(lambda d, random: random.integers(max(len(d), 1), size=len(d))),
    "dropna": by_rows(lambda d, random: np.flatnonzero(d.notna().all(axis=1))),
    "reset the index": to_both(lambda d, label, name: d.reset_index(drop=True)),
    "shift the index": to_both(lambda d, label, name: d.set_axis(np.arange(len(d)) + 5)),
    "rename": to_both(lambda d, label, name: d.rename(columns={label: name})),
    "drop": to_both(lambda d, label, name: d.drop(columns=label) if d.shape[1] > 1 else d),
    "select": to_both(lambda d, label, name: d[[label]]),
    "reverse the columns": to_both(lambda d, label, name: d.iloc[:, ::-1]),
    "split and join": to_both(lambda d, label, name: pd.concat([d.iloc[9:], d.iloc[:9]])),
    "assign": lambda d, written, random: (d.assign(z=-1.5), written.assign(z=False)),
    "copy": to_values(lambda d: d.copy()),
    "round": to_values(lambda d: d.round()),
    "convert": to_values(
        lambda d: d.astype(dict.fromkeys(d.select_dtypes(exclude="number"), "category"))
    ),
    "parquet": to_values(through_parquet),
    "pickle": to_values(lambda d: pickle.loads(pickle.dumps(d))),
    "fill again": filled_again,
    "concat a fill's rows": joined(0, fills_other=True),
    "concat a fill's columns": joined(1, fills_other=True),
    "concat plain rows": joined(0, fills_other=False),
}
ALWAYS_FOLLOWED = ["sort", "filter", "head", "shuffle", "dropna", "copy", "assign", "fill again"]


def after(steps, seed, n_rows):
    frame, random = people(n_rows, seed), np.random.default_rng(seed)
    if seed % 2:  # a panel
        frame = frame.assign(unit=np.arange(n_rows) // 5, year=np.arange(n_rows) % 5)
    filled = frame.fill.knn(n_neighbors=1, subset=["kg", "town"])
    state = filled, frame.isna() & filled.notna()
    for name in steps:
        state = STEPS[name](*state, random)
    return state


def assert_true_of(frame, written, *, needs_cells):
    audit = frame.fill.audit()
    summary = audit.summary
    assert set(summary.index) <= set(frame.columns)
    counts = (summary["filled"] + summary["fallback"]).to_dict()
    assert summary["left"].to_dict() == frame.isna().sum()[summary.index].to_dict()
    true_counts = written.sum()
    if "may hold earlier fills" in repr(audit):
        assert all(count <= true_counts[label] for label, count in counts.items())
    else:
        assert counts == true_counts[summary.index].to_dict()
        assert sum(counts.values()) == true_counts.sum()
    try:
        mask, cells = audit.mask, audit.cells
    except AuditError:
        assert not needs_cells
        return
    assert mask.index.equals(frame.index) and mask.columns.equals(frame.columns)
    assert mask.to_numpy().tolist() == written.to_numpy().tolist()
    assert len(cells) == summary["missing"].sum()


seeds, sizes = st.integers(0, 99), st.sampled_from([20, 60, 300])


@settings(seeded, max_examples=10 * seeded.max_examples)
@given(st.lists(st.sampled_from(list(STEPS)), max_size=6), seeds, sizes)
@pytest.mark.filterwarnings("ignore::FutureWarning")  # pandas 2's, on joining empty frames
def test_after_any_chain_the_audit_is_true_or_refused(steps, seed, n_rows):
    frame, written = after(steps, seed, n_rows)
    record = frame.attrs.get("pdfill")
    # A file of columns too plain for a checksum is known by its number of rows alone.
    assume(type(record) is not str or "checksum" in record or "resample" not in steps)
    try:
        frame.fill.audit()
    except AuditError:
        assert not set(steps) <= set(ALWAYS_FOLLOWED)
    else:
        assert_true_of(frame, written, needs_cells=False)


@seeded
@given(st.lists(st.sampled_from(ALWAYS_FOLLOWED), max_size=6), seeds, sizes)
def test_sorting_and_filtering_are_never_refused(steps, seed, n_rows):
    assert_true_of(*after(steps, seed, n_rows), needs_cells=True)
