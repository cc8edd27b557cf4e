"""Fills a target that `subset` names: last, from the rows nearest to the filled row."""

import numpy as np

from ..arrays import Array, Cells
from ..kernels.search import DonorPolicy
from ..model import FitContext, Mode, Model, SkippingBlankRows
from ..predictions import Predictions
from ..table import Role, Rows, Table
from .spec import Method

TARGET_NEIGHBOURS = 10


class _NearestRows(Model):
    def __init__(self, table: Table, context: FitContext) -> None:
        self.donors = table.donors(table.metric(table.standard_weights()), exact=context.exact)

    def predict(self, rows: Rows, mode: Mode) -> Predictions:
        return self.donors.vote(rows.values, rows.gaps, DonorPolicy(TARGET_NEIGHBOURS))


def fit_target_model(table: Table, context: FitContext) -> Model:
    return SkippingBlankRows(_NearestRows, table, context)


def fit_as_features(method: Method, table: Table, context: FitContext) -> Model:
    """A method's own model of the targets. A draw needs it, as the nearest rows give a mean."""
    roles = (Role.FEATURE,) * table.n_columns
    plain = Table.of(table.values, table.n_levels, table.nominal, roles)
    return method.fit_model(plain, context)


def target_gaps(filled: Array, column: int) -> Rows:
    """Rows whose features are filled, with the gaps of one target as the cells to predict."""
    missing = np.isnan(filled)
    rows = np.flatnonzero(missing[column]).astype(np.int32)
    gaps = Cells(rows, np.full(len(rows), column, np.int32))
    return Rows(filled, None, gaps, np.asarray(missing.all(axis=0)), None, None)
