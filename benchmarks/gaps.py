"""Gaps as real tables have them. These share no code with pdfill's own trials."""

import numpy as np
import pandas as pd

BLOCK_SHARE = 1 / 3  # of the columns


def block(values: np.ndarray, columns: np.ndarray, rate: float, random) -> np.ndarray:
    """A mask over `values[column, row]`: related columns, missing together in some rows.

    They are one column, drawn at random, and those whose ranks correlate most with its own.
    """
    ranks = pd.DataFrame(values[columns].T).rank()
    strengths = ranks.corrwith(ranks[random.integers(len(columns))]).abs().fillna(0).to_numpy()
    size = max(2, round(BLOCK_SHARE * len(columns)))
    related = columns[np.argsort(-strengths, kind="stable")[:size]]
    hidden = np.zeros(values.shape, bool)
    hidden[related] = random.random(values.shape[1]) < rate
    return hidden


def failed_join(frame: pd.DataFrame, key: str, rate: float, random) -> np.ndarray:
    """A mask by `[column, row]`: all that follows from `key`, for some of the keys."""
    is_joined = (frame.groupby(key, observed=True).nunique() <= 1).all()
    is_joined = is_joined.reindex(frame.columns, fill_value=False).to_numpy()
    keys = frame[key].dropna().unique()
    unmatched = random.choice(np.asarray(keys), round(rate * len(keys)), replace=False)
    return np.outer(is_joined, frame[key].isin(unmatched))
