"""The seven pre-fills of the covering paper."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..kernels.donors import Votes
from ..kernels.gaussian import expect
from ..kernels.jit import Array
from ..kernels.work import in_chunks, one_blas_thread
from ..lazy import lazy
from ..table.arrays import Model, Table
from .knn import KNNImputer
from .learners.design import MOST_LEVELS, Design, decide
from .learners.gaussians import mixture_of
from .simple import SimpleImputer

SAMPLE_CELLS = 400_000  # the models are learned on about this many
ROUNDS = 100


class SoftImpute:
    """Soft-thresholded SVD (Mazumder, Hastie and Tibshirani), at 1/10 of the top singular value."""

    def __init__(self, rows: Array, seed: int) -> None:
        gaps, filled = np.isnan(rows), np.nan_to_num(rows)
        shrinkage = max(np.sqrt(np.linalg.eigvalsh(filled.T @ filled)[-1]) / 10, 1e-6)
        for _ in range(ROUNDS):
            squares, axes = np.linalg.eigh(filled.T @ filled)
            singular = np.sqrt(squares.clip(1e-12))
            kept = (singular - shrinkage).clip(0)
            fills = (filled @ ((axes * (kept / singular)) @ axes.T))[gaps]
            change, filled[gaps] = np.linalg.norm(fills - filled[gaps]), fills
            if change <= 1e-3 * np.linalg.norm(fills):
                break
        # At the fixed point, each row is its conditional mean under this covariance.
        covariance = (axes * (kept / shrinkage + 1)) @ axes.T
        self.gaussian = mixture_of(np.ones(1), np.zeros((1, len(axes))), covariance[None])

    def __call__(self, rows: Array) -> Array:
        return expect(rows, self.gaussian)[0]


class MatrixFactorization:
    """rows ~ U V with an L1 penalty on U and an L2 penalty on V, by proximal gradient steps."""

    L1, L2 = 0.3, 0.3  # per row, on standardised columns
    MOST_RANK = 10

    def __init__(self, rows: Array, seed: int) -> None:
        present, known = ~np.isnan(rows), np.nan_to_num(rows)
        rank = max(1, min(self.MOST_RANK, rows.shape[1] // 2))
        self.loadings = np.linalg.eigh(known.T @ known)[1].T[-rank:]
        scores, penalty = known @ self.loadings.T, self.L2 * len(rows)
        for _ in range(ROUNDS):
            scores = self._improve(scores, known, present, 1)
            gradient = (
                scores.T @ ((scores @ self.loadings - known) * present) + penalty * self.loadings
            )
            self.loadings = self.loadings - gradient / (
                np.linalg.norm(scores.T @ scores, 2) + penalty
            )

    def _improve(self, scores: Array, known: Array, present: Array, n_steps: int) -> Array:
        step = 1 / max(np.linalg.norm(self.loadings, 2) ** 2, 1e-9)
        for _ in range(n_steps):
            scores = scores - step * ((scores @ self.loadings - known) * present) @ self.loadings.T
            scores -= scores.clip(-step * self.L1, step * self.L1)
        return scores

    def __call__(self, rows: Array) -> Array:
        start = np.zeros((len(rows), len(self.loadings)))
        return self._improve(start, np.nan_to_num(rows), ~np.isnan(rows), 30) @ self.loadings


class Mice:
    """Chained equations, by scikit-learn."""

    def __init__(self, rows: Array, seed: int) -> None:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.experimental import enable_iterative_imputer  # noqa: F401
        from sklearn.impute import IterativeImputer

        self.chain = IterativeImputer(
            n_nearest_features=30, keep_empty_features=True, random_state=seed % 2**32
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self.chain.fit(rows)  # ten rounds are enough for a pre-fill

    def __call__(self, rows: Array) -> Array:
        return np.asarray(self.chain.transform(rows))


@dataclass
class Modelled(Model):
    """A pre-fill by a model of the design matrix. Many-levelled columns go by neighbours."""

    seed: int
    learner: Callable[[Array, int], Callable[[Array], Array]]

    @lazy
    def learned(self) -> tuple[Design, Callable[[Array], Array] | None]:
        sample = self.table.sample(max(1000, SAMPLE_CELLS // len(self.table.values)), self.seed)
        design = Design(sample)
        return design, self.learner(
            design.encode(sample.values), self.seed
        ) if design.size else None

    @lazy
    def neighbours(self) -> Model:
        return KNNImputer().make_model(self.table, self.exact, self.seed)

    @one_blas_thread
    def fill_new(self, rows: Table) -> Votes:
        (design, complete), cells, levels = self.learned, rows.gaps, self.table.levels
        votes = Votes.blank(len(cells.row))
        if (wide := levels[cells.column] > MOST_LEVELS).any():
            votes.value[wide] = self.neighbours.fill_new(rows).value[wide]

        def task(start: int, stop: int) -> None:
            if start == stop or complete is None:
                return
            # Rounding hides BLAS's last digits, which depend on the size of the batch.
            completed = complete(design.encode(rows.values[:, start:stop])).round(7)
            chosen = np.arange(*cells.row.searchsorted([start, stop]))
            chosen = chosen[~wide[chosen]]
            for column in np.unique(cells.column[chosen]).tolist():
                own = chosen[cells.column[chosen] == column]
                estimates = design.decode(
                    column, completed[cells.row[own] - start, design.slots(column)]
                )
                votes.value[own] = decide(estimates, voted=levels[column] > 0)

        in_chunks("pre-filling", task, rows.n_rows, 100 * design.size)
        return votes


PREFILLS: dict[str, Callable[[Table, bool, int], Model]] = {
    "mean": SimpleImputer().make_model,
    "median": SimpleImputer(strategy="median").make_model,
    "knn": KNNImputer().make_model,
    "weighted_knn": KNNImputer(weights="distance").make_model,
    "soft_impute": partial(Modelled, learner=SoftImpute),
    "matrix_factorization": partial(Modelled, learner=MatrixFactorization),
    "mice": partial(Modelled, learner=Mice),
}
