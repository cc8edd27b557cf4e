"""What a study estimates on a complete frame. It shares no code with pdfill."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import expit

MAX_NEWTON_STEPS = 25


@dataclass(frozen=True)
class Analysis:
    """A regression's slopes, and some columns' means and upper tails. All errors are sandwiches."""

    outcome: Callable[[pd.DataFrame], pd.Series]
    terms: Callable[[pd.DataFrame], dict[str, pd.Series]]
    means: tuple[str, ...] = ()
    tails: dict[str, float] = field(default_factory=dict)  # the share above each value
    is_logistic: bool = False
    cluster: str | None = None

    def __call__(self, frame: pd.DataFrame) -> pd.DataFrame:
        """An `estimate`, a `variance` and the degrees of freedom for each estimand."""
        terms = pd.DataFrame(self.terms(frame)).astype(float)
        clusters = pd.factorize(frame[self.cluster])[0] if self.cluster else np.arange(len(frame))
        outcome = self.outcome(frame).to_numpy(float)
        usable = terms.notna().all(axis=1).to_numpy()  # a lag is missing at a group's first row
        design = np.column_stack((np.ones(len(frame)), terms))[usable]
        found = regress(design, outcome[usable], clusters[usable], self.is_logistic)[1:]
        rows = dict(zip([f"slope of {term}" for term in terms], found, strict=True))
        columns = {f"mean of {label}": frame[label] for label in self.means}
        columns |= {f"tail of {label}": frame[label] > edge for label, edge in self.tails.items()}
        for name, column in columns.items():
            rows[name] = regress(np.ones((len(frame), 1)), column.to_numpy(float), clusters)[0]
        return pd.DataFrame.from_dict(rows, "index", columns=["estimate", "variance", "df"])


def regress(
    design: np.ndarray, outcome: np.ndarray, clusters: np.ndarray, is_logistic: bool = False
) -> np.ndarray:
    """A row for each coefficient: its estimate, its variance and the degrees of freedom."""
    slopes = np.zeros(design.shape[1])
    for _ in range(MAX_NEWTON_STEPS):
        fitted = expit(design @ slopes) if is_logistic else design @ slopes
        weights = fitted * (1 - fitted) if is_logistic else np.ones(len(design))
        bread = np.linalg.pinv(design.T @ (design * weights[:, None]))
        step = bread @ design.T @ (outcome - fitted)
        slopes += step
        if not is_logistic:
            fitted = design @ slopes
        if not is_logistic or np.abs(step).max() < 1e-8:
            break
    leverage = weights * np.einsum("ij,ij->i", design @ bread, design)
    scores = design * ((outcome - fitted) / np.maximum(1 - leverage, 0.01))[:, None]
    sums = np.array([np.bincount(clusters, own) for own in scores.T]).T
    n_clusters = np.count_nonzero(np.bincount(clusters))
    variances = np.diag(bread @ sums.T @ sums @ bread) * n_clusters / (n_clusters - 1)
    df = n_clusters - (design.shape[1] if n_clusters == len(design) else 1)
    return np.column_stack((slopes, variances, np.full(len(slopes), df)))
