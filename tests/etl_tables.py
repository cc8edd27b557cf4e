"""Small tables for the tests of fit, transform, pickle and Dask."""

import numpy as np
import pandas as pd

from pdfill.methods import IMPUTERS, imputer_class

CLASSES = [imputer_class(method) for method in IMPUTERS]


def patients(n_rows=240, seed=0, rate=0.12):
    """Mixed columns with gaps, all related to a complete `label`."""
    rng = np.random.default_rng(seed)
    group = rng.integers(0, 3, n_rows)
    frame = pd.DataFrame(
        {
            "kg": 60 + 9 * group + rng.normal(0, 5, n_rows),
            "cm": 160 + 7 * group + rng.normal(0, 6, n_rows),
            "visits": pd.array(rng.poisson(20 + 9 * group), dtype="Int64"),
            "ward": pd.Categorical.from_codes((group + rng.integers(0, 2, n_rows)), list("nsew")),
            "diet": pd.array(
                np.where(rng.random(n_rows) < 0.2 + 0.3 * group, "a", "b"), "string[pyarrow]"
            ),
        }
    )
    frame = frame.mask(rng.random(frame.shape) < rate)
    return frame.assign(label=pd.array(np.array(["low", "mid", "high"])[group], "string[pyarrow]"))
