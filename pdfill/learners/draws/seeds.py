"""Seeds for new rows, by which a row gets the same draw in any batch."""

import numpy as np

from ...arrays import Array, mixed_bits, row_hashes
from ...table import Table
from .neighbours import Neighbours

NEVER = 1e-30


class Seeder:
    """A row's seed comes from its values, and from its label if many rows may have those values.

    By values alone, a table of a few categories would get one draw for hundreds of rows.
    """

    def __init__(self, table: Table) -> None:
        self.log_chances = np.log([_chance_of_a_tie(values) + NEVER for values in table.values])
        self.log_rows = np.log(table.n_rows)

    def seeds(self, values: Array, label_hashes: Array | None) -> Array:
        seeds, log_twins = row_hashes(values), np.full(values.shape[1], self.log_rows)
        for log_chance, own in zip(self.log_chances, values, strict=True):
            log_twins[~np.isnan(own)] += log_chance
        if label_hashes is not None:
            seeds += np.where(log_twins > 0, label_hashes, np.uint64(0))
        return seeds


def _chance_of_a_tie(values: Array) -> float:
    counts = np.unique(values[~np.isnan(values)], return_counts=True)[1]
    return float(counts @ (counts - 1) / max(1, counts.sum() * (counts.sum() - 1)))


def with_history(seeds: Array, panel: Neighbours) -> Array:
    """Seed each row from its group's rows so far, which are the same in any partition."""
    line = panel.line
    mixed = mixed_bits(seeds[line.rows])
    running = np.cumsum(mixed)
    before_group = (running - mixed)[line.groups.searchsorted(line.groups)]
    return np.asarray((running - before_group)[panel.positions])
