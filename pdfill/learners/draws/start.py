"""A chain's first values: all of a row's gaps at once, from one Gaussian.

From values drawn at random, closely tied columns that are missing together would take hundreds of
rounds to agree with the rest of their row.
"""

import numpy as np
from scipy.special import ndtri

from ...arrays import Array
from ...kernels.gaussian import expect
from ...table import Table
from ..gaussians import fit_gaussian
from .dice import Dice
from .scales import Scales

SAMPLE_CELLS = 400_000
MIN_SAMPLE_ROWS = 1000
CHUNK_CELLS = 500_000
N_ROUNDS = 10


class Start:
    def __init__(self, table: Table, scales: Scales, seed: int) -> None:
        self.features = features = scales.features
        size = len(features.sources)
        self.usual = np.array(
            [scales.forward(c, usual) for c, usual in enumerate(table.mean_or_mode)]
        )
        self.usual = np.nan_to_num(self.usual)
        self.of_column = {
            column: np.flatnonzero(features.sources == column)
            for column in np.unique(features.sources).tolist()
        }
        self.other_levels = {
            column: _commonest_other(table, column, features.levels[own])
            for column, own in self.of_column.items()
            if table.nominal[column]
        }
        self.covariance = np.empty((0, 0))
        if not size:
            return
        sample = table.sample(max(MIN_SAMPLE_ROWS, SAMPLE_CELLS // size), seed)
        rows = self._features_of(scales.cells(sample.values), np.arange(sample.n_rows))
        pseudo_rows = min(size**2 / len(rows), size / 4)
        self.gaussian, self.covariance = fit_gaussian(rows, pseudo_rows, N_ROUNDS)
        self.root = np.linalg.cholesky(self.covariance)

    def ties(self) -> Array:
        """`[column, column]`: the greatest squared partial correlation of their features."""
        ties, sources = np.zeros((len(self.usual),) * 2), self.features.sources
        if len(sources):
            precision = self.gaussian.precisions[0]
            squares = precision**2 / np.outer(precision.diagonal(), precision.diagonal())
            np.maximum.at(ties, (sources[:, None], sources), squares)
        return ties

    def _features_of(self, cells: Array, rows: Array) -> Array:
        """`[row, feature]`, with NaN for all the features of a gap."""
        found = self.features.block(cells, rows.astype(np.int32))[1:-1]
        found[np.isnan(cells[self.features.sources[:, None], rows])] = np.nan
        return np.ascontiguousarray(found.T)

    def complete(self, cells: Array, dice: Dice) -> None:
        """Write a value for each NaN of `cells`."""
        own = cells[: len(self.usual)]
        incomplete = np.flatnonzero(np.isnan(own).any(axis=0)).astype(np.int32)
        size = len(self.covariance)
        step = max(1, CHUNK_CELLS // max(1, size))
        for first in range(0, len(incomplete) if size else 0, step):
            rows = incomplete[first : first + step]
            # Conditioning a row of noise on the observed cells gives a draw, by Matheron's rule.
            noise = ndtri(dice.uniforms(rows, size)).T @ self.root.T
            drawn = expect(self._features_of(cells, rows) - noise, self.gaussian)[0] + noise
            for column, features in self.of_column.items():
                gaps = np.flatnonzero(np.isnan(cells[column, rows]))
                if len(gaps):
                    cells[column, rows[gaps]] = self._decode(column, drawn[gaps[:, None], features])
        np.copyto(own, self.usual[:, None], "same_kind", np.isnan(own))

    def _decode(self, column: int, drawn: Array) -> Array:
        if column not in self.other_levels:
            return drawn[:, 0]
        own = self.features.take(self.of_column[column])
        shares = drawn / 2 + own.centres
        likeliest = np.column_stack((shares, 1 - shares.sum(axis=1))).argmax(axis=1)
        return np.asarray(np.append(own.levels, self.other_levels[column])[likeliest])


def _commonest_other(table: Table, column: int, indicated: Array) -> int:
    """The commonest of the levels that have no indicator."""
    shares = table.level_shares(column)
    shares[indicated.astype(np.intp)] = -1
    return int(shares.argmax())
