"""The learner that models all columns at once: by one Gaussian, and by two sets of mixtures."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..kernels.gaussian import Mixture, component_ns, expect
from .base import SPREAD, Estimates, Learner, Query, Training
from .design import Design
from .gaussians import MIN_VARIANCE, fit_gaussian, fit_mixtures

# Work is rationed by a cost model, never by the clock, so results do not depend on the machine.
ROUND_NS = 5e7  # all mixtures, once over a small table
MIN_ROW_NS = 6000  # all mixtures, for one row of a large table
GAUSSIAN_ROUND_NS = 3e8
MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS = 2000, 20_000
MAX_RESTARTS = 3
CHUNK_CELLS = 500_000  # of the design matrix

# The covariance of a component is drawn toward this share of the whole table's.
COARSE_NARROWING, FINE_NARROWING = 0.5, 0.25


class MixtureSet(NamedTuple):
    """Mixtures over one design matrix, whose estimates are averaged."""

    design: Design
    mixtures: list[Mixture]

    def estimate(
        self, values: Array, gaps: Mapping[int, Array], *, with_spreads: bool
    ) -> tuple[dict[int, Array], dict[int, Array]]:
        """By column: the estimates, and for quantities their conditional standard deviations."""
        estimates: dict[int, list[Array]] = {}
        spreads: dict[int, list[Array]] = {}
        chunk_rows = max(1, CHUNK_CELLS // self.design.size)
        for start in range(0, values.shape[1], chunk_rows):
            stop = start + chunk_rows
            encoded = self.design.encode(values[:, start:stop])
            squares = np.zeros_like(encoded) if with_spreads else None
            completed = [expect(encoded, mixture, squares=squares)[0] for mixture in self.mixtures]
            for column, rows in gaps.items():
                in_chunk = rows[slice(*rows.searchsorted((start, stop)))] - start
                if not len(in_chunk):
                    continue
                cells = in_chunk, self.design.features(column)
                means = [one[cells] for one in completed]
                estimates.setdefault(column, []).append(self._mean_estimate(column, means))
                if squares is not None and column not in self.design.shares:
                    spreads.setdefault(column, []).append(
                        self._spread(column, means, squares[cells])
                    )
        return _joined(estimates), _joined(spreads)

    def _mean_estimate(self, column: int, means: list[Array]) -> Array:
        decoded = self.design.decode(column, np.vstack(means))
        return np.asarray(sum(np.split(decoded, len(means))) / len(means))

    def _spread(self, column: int, means: list[Array], squares: Array) -> Array:
        mean = np.asarray(sum(means) / len(means))
        variance = np.maximum(squares / len(means) - mean**2, MIN_VARIANCE)
        return self.design.decode_spread(column, mean, np.sqrt(variance))


def _joined(parts: dict[int, list[Array]]) -> dict[int, Array]:
    return {column: np.concatenate(its_parts) for column, its_parts in parts.items()}


class JointModels(Learner):
    goes_first = True

    def __init__(self, training: Training) -> None:
        self.models = _fit_models(training)
        self.names = tuple(self.models)
        self.completing = self.names[1:] or self.names  # the mixtures, if there are any
        self.spreading = self.completing[:1]

    def estimate(self, query: Query, gaps: Mapping[int, Array]) -> dict[int, Estimates]:
        estimates: dict[int, Estimates] = {column: {} for column in gaps}
        for name, model in self.models.items():
            found, spreads = model.estimate(query.values, gaps, with_spreads=name in self.spreading)
            for column, estimate in found.items():
                estimates[column][name] = estimate
            for column, spread in spreads.items():
                estimates[column][SPREAD] = spread
        return estimates

    def spreads(self, values: Array, gaps: Mapping[int, Array]) -> dict[int, Array]:
        if not (self.spreading and gaps):
            return {}
        return self.models[self.spreading[0]].estimate(values, gaps, with_spreads=True)[1]


def _fit_models(training: Training) -> dict[str, MixtureSet]:
    """Fit the Gaussian and the Gaussian mixtures, and return them by name.

    A wide table gets fewer mixtures or none, as its budget allows.
    """
    seed, budget_rows = training.seed, training.budget_rows
    sample = training.table.sample(MAX_SAMPLE_ROWS, seed)
    plain = Design(sample)
    if not plain.size:
        return {}
    gap_share = 1 - sample.n_observed[plain.column_of].mean() / sample.n_rows
    cost = component_ns(plain.size, gap_share * plain.size)
    sample = sample.sample(max(MIN_SAMPLE_ROWS, int(GAUSSIAN_ROUND_NS / cost)), seed)
    rows, random = plain.encode(sample.values), np.random.default_rng(seed)

    # The mixtures follow close ties, so the lone Gaussian is the cautious one: well shrunk.
    models = {"gaussian": MixtureSet(plain, [fit_gaussian(rows, 2 + plain.size)[0]])}
    coarse, fine = _mixture_sizes(budget_rows, max(MIN_ROW_NS, ROUND_NS / budget_rows) / cost)
    if coarse:
        logged = Design(sample, log_heavy_tails=True)
        mixtures = fit_mixtures(logged.encode(sample.values), coarse, COARSE_NARROWING, random)
        models["mixture"] = MixtureSet(logged, mixtures)
    if fine:
        models["fine_mixture"] = MixtureSet(plain, fit_mixtures(rows, fine, FINE_NARROWING, random))
    return models


def _mixture_sizes(n_rows: int, affordable: float) -> tuple[list[int], list[int]]:
    """The numbers of components of the coarse and the fine mixtures, about `affordable` in all."""
    # The five sizes below add up to 15.5 times k.
    k = int(min(np.clip(np.sqrt(n_rows) / 6, 2, 16), max(2, affordable / 15.5)))
    coarse, fine = [max(2, k // 2), k, 2 * k], [4 * k, 8 * k]
    while fine and sum(coarse + fine) > max(affordable, 0) + 2:
        fine.pop()
    while coarse and sum(coarse) > affordable:
        coarse.pop(0)
    restarts = int(np.clip(affordable // max(1, sum(coarse + fine)), 1, MAX_RESTARTS))
    return coarse * restarts, fine * restarts
