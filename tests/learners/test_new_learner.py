"""A new learner needs only its class and its entry in LEARNERS."""

import numpy as np
import pandas as pd
import pytest

import pdfill
from pdfill.learners import LEARNERS, ensemble
from pdfill.learners.base import Learner


def scrambled(x):
    """A function that no other learner can follow."""
    return (x * 7919.5) % 1


class Knowing(Learner):
    """Knows that column 1 is the first one, scrambled."""

    names = ("knowing",)

    def __init__(self, training):
        self.table = training.table

    def estimate(self, query, gaps):
        return {
            column: {"knowing": scrambled(np.nan_to_num(query.completed[0, rows, None]))}
            for column, rows in gaps.items()
        }


class KnowingFirst(Knowing):
    goes_first = True


@pytest.mark.parametrize("learner", [Knowing, KnowingFirst])
def test_it_earns_its_weight_in_the_blend_on_fitted_and_new_rows(learner, monkeypatch):
    monkeypatch.setattr(ensemble, "LEARNERS", [*LEARNERS, learner])
    x = np.random.default_rng(0).random(2000)
    truth = pd.DataFrame({"x": x, "y": scrambled(x)})
    gappy = truth.assign(y=truth["y"].mask(truth.index % 10 == 0))
    imputer = pdfill.AutoImputer()
    for filled in (imputer.fit_transform(gappy), imputer.transform(gappy)):
        weights = filled.fill.audit().details["weights"]["y"]
        assert max(weights, key=weights.get) == "knowing"
    error = (gappy.fill.auto()["y"] - truth["y"])[gappy["y"].isna()].abs().mean()
    assert error < 0.05  # the mean's is 0.25
