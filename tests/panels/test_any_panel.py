"""The contract holds for any small panel, however ragged."""

import warnings

import numpy as np
import pandas as pd
import pytest
from contract import MAYBE, fill
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import pdfill
from pdfill.methods import imputer_class


@st.composite
def panels(draw):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    size, n_groups = draw(st.sampled_from([2, 5, 30, 90])), draw(st.sampled_from([1, 3, 40]))
    walk = random.normal(size=size).cumsum()
    frame = pd.DataFrame(
        {
            "unit": random.integers(n_groups, size=size).astype(float),
            "time": random.integers(draw(st.sampled_from([1, 8, 500])), size=size).astype(float),
            "level": np.exp(walk * draw(st.sampled_from([0, 0.1, 5]))),
            "rain": np.maximum(0, walk).round(1),
            "grade": pd.Categorical(np.digitize(walk, [-1, 0, 1]), range(4), ordered=True),
            "colour": pd.Categorical(random.choice(list("abcd"), size), list("abcd")),
            "flag": pd.array(walk > 0, "boolean"),
            "seen": pd.Timestamp("2024-01-01") + pd.to_timedelta(walk.round(), "D"),
        }
    )
    rates = [draw(st.sampled_from([0, 0.2, 0.7])) for _ in frame]
    hidden = random.random(frame.shape) < rates
    hidden[0] = False
    return frame.mask(hidden)


PARAMETERS = st.fixed_dictionaries(
    {
        "by": st.sampled_from(["unit", None, False]),
        "order": st.just("time"),
        "limit": st.sampled_from([None, 1]),
        "direction": st.sampled_from(["both", "past"]),
        "leave": st.booleans(),
    }
) | st.just({"by": "unit", "order": False})


both_methods = pytest.mark.parametrize("method", ["auto", "draw"])


@both_methods
@settings(max_examples=40, deadline=None, derandomize=True)
@given(panels(), PARAMETERS)
def test_in_sample(method, frame, parameters):
    fill(frame, method, warns=MAYBE, **parameters)


@both_methods
@settings(max_examples=25, deadline=None, derandomize=True)
@given(panels(), panels(), PARAMETERS)
def test_new_rows_of_one_group_do_not_depend_on_the_others(method, train, new, parameters):
    with warnings.catch_warnings(action="ignore", category=pdfill.FillWarning):
        imputer = imputer_class(method)(**parameters | {"by": "unit"}).fit(train)
        whole, chosen = imputer.transform(new), new["unit"] == new["unit"].iloc[0]
        assert_frame_equal(imputer.transform(new[chosen]), whole[chosen], check_exact=True)
