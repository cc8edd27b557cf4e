"""Generated tables of any shape, whose columns depend on a few hidden factors."""

import numpy as np
import pandas as pd
from scoring import Task

N_FACTORS = 5


def generate(
    n_rows: int,
    n_columns: int,
    *,
    categorical: float = 0.0,
    n_classes: int = 0,
    n_distinct: int | None = None,
    seed: int = 0,
) -> Task:
    """Each column is a bent, noisy mix of the factors. A `categorical` share is cut into levels.

    With `n_distinct`, the rows are drawn from only that many.
    """
    random = np.random.default_rng(seed)
    factors = random.normal(size=(n_distinct or n_rows, N_FACTORS))
    columns: dict[str, object] = {}
    for j in range(n_columns):
        mix = factors @ random.normal(size=N_FACTORS) / np.sqrt(N_FACTORS)
        values = (mix, np.sin(1.5 * mix), np.exp(mix / 2))[j % 3]
        values = values + 0.2 * random.normal(size=len(mix))
        if j < categorical * n_columns:
            n_levels = (2, 4, 7, 12)[j % 4]
            values = pd.qcut(
                values, n_levels, labels=list("abcdefghijkl"[:n_levels])
            ).as_unordered()
        columns[f"x{j}"] = values
    if n_classes:
        noisy = factors[:, 0] + 0.5 * random.normal(size=len(factors))
        columns["label"] = pd.Categorical(pd.qcut(noisy, n_classes, labels=False))
    frame = pd.DataFrame(columns)
    if n_distinct:
        frame = frame.take(random.integers(n_distinct, size=n_rows)).reset_index(drop=True)
    return Task("generated", frame, ["label"] if n_classes else [])
