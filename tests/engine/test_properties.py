"""The contract, on generated frames."""

import numpy as np
import pandas as pd
import pytest
from contract import MAYBE, fill, gaps, transform
from flavours import FLAVOURS, UNSUPPORTED, column
from hypothesis import assume, given
from hypothesis import strategies as st
from pandas.api.types import infer_dtype
from seeded import seeded

from pdfill.methods import IMPUTERS, imputer_class

methods = st.sampled_from(list(IMPUTERS))
searches = st.sampled_from(["exact", "approximate"])

# Columns whose cells range over all that their dtype can hold.
TICKS = st.integers(-(2**63) + 1, 2**63 - 1)
EXTREMES = [
    (st.floats(allow_nan=False), "float64"),
    (st.floats(allow_nan=False, width=32), "float32"),
    (st.floats(allow_nan=False), "double[pyarrow]"),
    (st.integers(-(2**63), 2**63 - 1), "Int64"),
    (st.integers(0, 2**64 - 1), "UInt64"),
    (st.integers(-(10**25), 10**25), object),
    (st.integers(-(2**60), 2**60) | st.floats(allow_nan=False), object),
    (st.decimals(allow_nan=False), object),
    (st.dates(), object),
    (st.datetimes(), object),
    (TICKS.map(pd.Timestamp), "M8[ns]"),
    (TICKS.map(pd.Timedelta), "m8[ns]"),
    (st.text("aA1 ,.?-\0", max_size=3), object),
]


@st.composite
def masks(draw, rows):
    share = draw(st.sampled_from([0.2, 0, 0.05, 0.5, 0.9, 1]))
    order = np.random.default_rng(draw(st.integers(0, 3))).random(rows)  # equal seeds nest
    return (np.sort(order)[::-1] if draw(st.booleans()) else order) < share


@st.composite
def columns(draw, rows):
    missing = draw(masks(rows))
    numbers = np.random.default_rng(draw(st.integers(0, 9))).integers(0, 60, rows)
    if draw(st.booleans()):
        flavour = draw(st.sampled_from([*FLAVOURS, *UNSUPPORTED]))
        return column(flavour, numbers % draw(st.sampled_from([60, 1, 2, 5])), missing)
    elements, dtype = draw(st.sampled_from(EXTREMES))
    pool = draw(st.lists(elements, min_size=1, max_size=12))
    values = [None if gap else pool[n % len(pool)] for n, gap in zip(numbers, missing, strict=True)]
    return pd.Series(values, dtype=dtype)


@st.composite
def frames(draw):
    rows = draw(st.integers(0, 8) | st.integers(20, 70))
    frame = pd.DataFrame(dict(enumerate(draw(st.lists(columns(rows), min_size=1, max_size=5)))))
    n = np.arange(rows)
    indexes = [n, -n, n % 2, n.astype("M8[s]"), pd.MultiIndex.from_arrays([n % 3, n.astype(str)])]
    return frame.set_axis(draw(st.sampled_from(indexes)))


def assert_same(a, b):
    for (_, left), (_, right) in zip(a.items(), b.items(), strict=True):
        assert (gaps(left) == gaps(right)).all()
        assert list(left.array[~gaps(left)]) == list(right.array[~gaps(right)])


@seeded
@given(frames(), methods, searches, st.sampled_from(["simple", "keep"]))
def test_any_frame_keeps_the_contract(frame, method, search, fallback):
    result = fill(frame, method, warns=MAYBE, search=search, fallback=fallback)
    plain = frame.reset_index(drop=True)
    assert_same(result, fill(plain, method, warns=MAYBE, search=search, fallback=fallback))


@seeded
@given(frames(), methods, st.data())
def test_subset_is_filled_and_nothing_else(frame, method, data):
    subset = data.draw(st.lists(st.sampled_from(list(frame.columns)), unique=True))
    frame["label"] = column("str", np.arange(len(frame)), data.draw(masks(len(frame)))).array
    target = "label" if frame["label"].notna().any() else None
    result = fill(frame, method, warns=MAYBE, subset=subset, target=target)
    for label, counts in result.fill.audit().summary.iterrows():
        wanted = label in subset and counts["kind"] != "ignored"
        assert counts["left"] == (0 if wanted else counts["missing"])


@seeded
@given(frames(), methods, searches, st.data())
@pytest.mark.filterwarnings("ignore::pdfill.FillWarning")
def test_a_new_row_gets_the_same_fill_alone_or_in_a_batch(frame, method, search, data):
    train, new = frame.iloc[::2], frame.iloc[1::2]
    for label in frame:  # text in new rows is refused if the fitted cells were all numbers
        assume(infer_dtype(train[label]) in (infer_dtype(frame[label]), "empty"))
    batch = transform(train, new, method, warns=MAYBE, search=search)
    row = data.draw(st.integers(0, len(new)))
    alone = imputer_class(method)(search=search).fit(train).transform(new.iloc[row : row + 1])
    assert_same(alone, batch.iloc[row : row + 1])


@seeded
@given(frames())
def test_any_frame_meets_its_inferred_schema(frame):
    fill(frame, "knn", warns=MAYBE, schema=frame.fill.schema())
