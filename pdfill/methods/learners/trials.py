"""Hides observed cells, and records what each learner makes of them."""

from dataclasses import replace

import numpy as np

from .blend import Evidence
from .ensemble import NEIGHBOURS, Ensemble

HIDDEN_SHARE = 0.12
WANTED_CELLS = 300  # per column; small tables take more trials to come near it
WANTED_IN_ALL = 10_000  # columns pool their evidence, so wide tables need less of each
MOST_TRIALS = 3
TRIAL_ROWS = 20_000
TRIAL_CELLS = 1_000_000


def gather_evidence(whole: Ensemble, columns: tuple[int, ...]) -> dict[int, Evidence]:
    """Each trial hides another share of the cells of `columns`, in a sample of the rows."""
    table, random = whole.table, np.random.default_rng([whole.seed, 1])
    size = min(TRIAL_ROWS, max(2000, TRIAL_CELLS // len(table.values)))
    rows = table.sample_rows(size, whole.seed)
    values = table.values.take(rows, axis=1)
    trial_of, n_hidden = np.full(values.shape, -1, np.int8), []
    for column in columns:
        observed = random.permutation(np.flatnonzero(~np.isnan(values[column])))
        n_hidden.append(np.ceil(HIDDEN_SHARE * len(observed)))
        if len(observed) > 2:
            trial_of[column, observed] = np.arange(len(observed)) // n_hidden[-1]

    evidence = {column: Evidence(int(table.levels[column])) for column in columns}
    # Neighbours improve with every row, so a sample's are sought in the whole table.
    sampled = len(rows) < table.n_rows
    names = [name for name in whole.names if not (sampled and name in NEIGHBOURS)]
    wanted = min(WANTED_CELLS / (np.median(n_hidden) + 1), WANTED_IN_ALL / (sum(n_hidden) + 1))
    for trial in range(np.clip(round(wanted), 1, MOST_TRIALS)):
        hidden = trial_of == trial
        if not hidden.any():
            break
        shown = table.part(np.where(hidden, np.nan, values))
        needed = dict.fromkeys(np.flatnonzero(hidden.any(1)).tolist(), names)
        ensemble = replace(whole, table=shown, forests={})
        for column, lacking, estimates in ensemble.estimate(shown, needed):
            scored = lacking[hidden[column, lacking]]
            estimates = {name: part[hidden[column, lacking]] for name, part in estimates.items()}
            if sampled:
                estimates |= whole.neighbours(shown, column, scored, selves=rows[scored])
            evidence[column].truths.append(values[column, scored])
            evidence[column].trials.append(estimates)
    return evidence
