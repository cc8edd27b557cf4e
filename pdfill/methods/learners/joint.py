"""The learners that model all columns at once: a Gaussian, and two sets of mixtures."""

from typing import NamedTuple

import numpy as np

from ...kernels.gaussian import Mixture, component_ns, expect
from ...kernels.jit import Array
from ...table.arrays import Table
from .design import MOST_LEVELS, Design
from .gaussians import fit_gaussian, fit_mixtures

# Work is rationed by a cost model, never by the clock, so results do not depend on the machine.
ROUND_NS = 5e7  # all mixtures, once over a small table
LEAST_ROW_NS = 6000  # all mixtures, for one row of a large table
GAUSSIAN_ROUND_NS = 3e8
SAMPLE_ROWS = 20_000
LEAST_SAMPLE_ROWS = 2000
MOST_RESTARTS = 3
CHUNK_SLOTS = 500_000


class Joint(NamedTuple):
    design: Design
    mixtures: list[Mixture]

    def estimate(self, rows: Table) -> dict[int, Array]:
        """For each column with gaps and few levels, the mean estimate of the mixtures."""
        design, parts = self.design, dict[int, list[Array]]()
        step = max(1, CHUNK_SLOTS // max(1, design.size))
        for start in range(0, rows.n_rows, step):
            values = rows.values[:, start : start + step]
            missing, encoded = np.isnan(values), design.encode(values)
            completed = [expect(encoded, mixture)[0] for mixture in self.mixtures]
            for column in np.flatnonzero(missing.any(1) & (rows.levels <= MOST_LEVELS)).tolist():
                lacking, slots = np.flatnonzero(missing[column]), design.slots(column)
                stacked = design.decode(column, np.vstack([c[lacking, slots] for c in completed]))
                mean = sum(np.split(stacked, len(completed))) / len(completed)
                parts.setdefault(column, []).append(mean)  # type: ignore[arg-type]
        return {column: np.concatenate(part) for column, part in parts.items()}


def _mixture_sizes(n_rows: int, affordable: float) -> tuple[list[int], list[int]]:
    """The numbers of components of the coarse mixtures and of the fine ones."""
    k = int(min(np.clip(np.sqrt(n_rows) / 6, 2, 16), max(2, affordable / 15.5)))
    coarse, fine = [max(2, k // 2), k, 2 * k], [4 * k, 8 * k]
    while fine and sum(coarse + fine) > max(affordable, 0) + 2:
        fine.pop()
    while coarse and sum(coarse) > affordable:
        coarse.pop(0)
    restarts = int(np.clip(affordable // max(1, sum(coarse + fine)), 1, MOST_RESTARTS))
    return coarse * restarts, fine * restarts


def fit_joint(table: Table, budget_rows: int, seed: int) -> dict[str, Joint]:
    """By name. Wide tables get fewer mixtures or none, as a table of `budget_rows` can afford."""
    sample = table.sample(SAMPLE_ROWS, seed)
    plain = Design(sample)
    if not plain.size:
        return {}
    gap_share = 1 - sample.n_observed[plain.column_of].mean() / sample.n_rows
    cost = component_ns(plain.size, gap_share * plain.size)
    sample = sample.sample(max(LEAST_SAMPLE_ROWS, int(GAUSSIAN_ROUND_NS / cost)), seed)
    rows, random = plain.encode(sample.values), np.random.default_rng(seed)
    # The mixtures follow close ties, so the lone Gaussian is the cautious one: well shrunk.
    joint = {"gaussian": Joint(plain, [fit_gaussian(rows, 2 + plain.size)[0]])}
    coarse, fine = _mixture_sizes(budget_rows, max(LEAST_ROW_NS, ROUND_NS / budget_rows) / cost)
    if coarse:
        warped = Design(sample, warp=True)
        mixtures = fit_mixtures(warped.encode(sample.values), coarse, 0.5, random)
        joint["mixture"] = Joint(warped, mixtures)
    if fine:
        joint["fine_mixture"] = Joint(plain, fit_mixtures(rows, fine, 0.25, random))
    return joint
