"""k-means with centres chosen by greatest distance (Zhao, Wang and Huang)."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from math import isqrt
from typing import Any, NamedTuple

import numpy as np

from ..errors import check_count, check_number
from ..imputer import Imputer, parameters
from ..kernels.donors import Donors, Votes
from ..kernels.jit import Array
from ..kernels.sweep import farthest_pair, nearest_centre
from ..kernels.vote import vote_groups
from ..lazy import lazy
from ..table.arrays import Model, Table

SAMPLE_ROWS = 50_000
PAIR_SWEEPS = 4


@parameters
class KMeansMaxDistImputer(Imputer):
    """Cluster the rows, incomplete ones too, and fill each gap from its cluster.

    Far-apart rows become the centres, so their number need not be given. A target is used like
    any other column.

    Parameters
    ----------
    separation : float, default 0.5
        A row becomes a centre if it is farther from every centre than this share of the greatest
        distance between rows. The paper takes 0.5 to 1; less gives more clusters.
    n_clusters : int, optional
        A fixed number of centres, in place of `separation`.
    max_iter : int, default 20
        The most rounds of assigning rows and voting centres again. 0 keeps the first centres.

    Examples
    --------
    >>> df = pd.DataFrame({"cm": [150.5, 152.5, 190.5, 191.5], "kg": [50.5, None, 90.5, 92.5]})
    >>> df.fill.kmeans_maxdist()["kg"].tolist()
    [50.5, 50.5, 90.5, 92.5]
    """

    separation: float = 0.5
    n_clusters: int | None = None
    max_iter: int = 20

    method = "kmeans_maxdist"

    def check_parameters(self) -> None:
        super().check_parameters()
        check_number("separation", self.separation, 0, 1, above_low=True)
        check_count("n_clusters", self.n_clusters, optional=True)
        check_count("max_iter", self.max_iter, 0)

    def make_model(self, table: Table, exact: bool, seed: int) -> "KMeansMaxDist":
        return KMeansMaxDist(table, exact, seed, self.separation, self.n_clusters, self.max_iter)

    @property
    def n_iter_(self) -> int:
        """The rounds that were run."""
        return int(self.fitted_.model.clusters.n_rounds)  # type: ignore[attr-defined]


class Clusters(NamedTuple):
    centres: Array  # [column, cluster]
    labels: Array  # by row; -1 for one that shares no column with any centre
    n_rounds: int


@dataclass
class KMeansMaxDist(Model):
    seed: int
    separation: float
    n_clusters: int | None
    max_iter: int

    def _laid_out(self, values: Array, rows: Array | None = None) -> Donors:
        metric, levels = self.table.metric(), self.table.levels
        return Donors(values, values[:0], levels, metric, exact=self.exact, rows=rows, n_queries=0)

    def _eligible(self, values: Array, everyone: Donors) -> Array:
        """The rows that may become centres: mostly observed, and no outliers."""
        distances = np.sqrt(
            nearest_centre(everyone, self.table.typical[:, None].copy())[1], dtype=float
        )
        measured = np.isfinite(distances)
        eligible = measured & (np.count_nonzero(np.isnan(values), axis=0) < len(values) / 2)
        if eligible.any():
            lower, upper = np.quantile(distances[measured], [0.25, 0.75])
            eligible &= distances <= (upper + 1.5 * (upper - lower)) * (1 + 1e-6)
        return np.flatnonzero(eligible) if eligible.sum() >= 2 else np.arange(len(eligible))

    def _first_centres(self, values: Array, rows: Array) -> Array:
        candidates = self._laid_out(values, rows)

        def distances_from(place: int) -> Array:
            return nearest_centre(candidates, values[:, rows[place], None].copy())[1]

        def farthest(distances: Array) -> tuple[float, int]:
            measured = np.where(distances < np.inf, distances, -1)
            return float(measured.max()), int(measured.argmax())

        if self.exact:
            span, first, second = farthest_pair(candidates)
        else:
            second = 0
            for _ in range(PAIR_SWEEPS):
                first = second
                span, second = farthest(distances_from(first))
        if span <= 0 or self.n_clusters == 1:
            return rows[:1]
        places, nearest = [first, second], distances_from(first)
        # Distances are squared. The margin makes one at the very limit fall short, as it should.
        limit = 0 if self.n_clusters else self.separation**2 * span * (1 + 1e-6)
        while len(places) < (self.n_clusters or isqrt(self.table.n_rows)):
            nearest = np.minimum(nearest, distances_from(places[-1]))
            distance, place = farthest(nearest)
            if distance <= limit:
                break
            places.append(place)
        return rows[places]

    @lazy
    def clusters(self) -> Clusters:
        table = self.table
        values = table.values if self.exact else table.sample(SAMPLE_ROWS, self.seed).values
        everyone = self._laid_out(values)
        centres = values.take(self._first_centres(values, self._eligible(values, everyone)), axis=1)
        labels, n_rounds = nearest_centre(everyone, centres)[0], 0
        while n_rounds < self.max_iter:
            centres = vote_groups(values, table.levels, labels, centres.shape[1])[0]
            before, labels, n_rounds = labels, nearest_centre(everyone, centres)[0], n_rounds + 1
            if np.array_equal(before, labels):
                break
        if values is not table.values:
            labels = nearest_centre(self._laid_out(table.values), centres)[0]
        return Clusters(centres, labels, n_rounds)

    @lazy
    def cluster_votes(self) -> tuple[Array, Array]:
        centres, labels, _ = self.clusters
        return vote_groups(self.table.values, self.table.levels, labels, centres.shape[1])

    def details(self, labels: Sequence[Hashable]) -> dict[str, Any]:
        return {"n_clusters": int(np.count_nonzero(np.bincount(self.clusters.labels + 1)[1:]))}

    def fill_new(self, rows: Table) -> Votes:
        labels = self.clusters.labels
        if rows is not self.table:
            labels = nearest_centre(self._laid_out(rows.values), self.clusters.centres)[0]
        cluster, column = labels[rows.gaps.row], rows.gaps.column
        values, counts = self.cluster_votes
        votes = Votes.blank(len(cluster))
        votes.value[:] = np.where(cluster >= 0, values[column, cluster], np.nan)
        votes.n_donors[:] = counts[column, cluster]
        return votes
