"""Constructive covering (Yan, Wu, Zhao and Zhang, 2019; doi 10.11992/tis.201906015)."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..errors import FillError, check_count, listing
from ..imputer import Imputer, parameters
from ..kernels.covers import Balls, draw_coverings, vote_covers
from ..kernels.distance import Metric
from ..kernels.donors import Cells, Donors, Votes
from ..kernels.jit import Array
from ..kernels.search import Rule
from ..lazy import lazy
from ..table.arrays import Model, Table
from .kmeans_maxdist import KMeansMaxDistImputer
from .prefills import PREFILLS


@parameters
class CoveringImputer(Imputer):
    """Pre-fill the gaps, cover each class with balls, and fill each gap again from its ball.

    Without a target, the classes are the clusters of `kmeans_maxdist`.

    Parameters
    ----------
    prefill : str or pdfill imputer, default "knn"
        "mean", "median", "knn", "weighted_knn", "soft_impute", "matrix_factorization" or "mice".
        Of an imputer, only the method and its own parameters count.
    n_coverings : int, default 10
        Random coverings whose results are voted. The paper uses 1.

    Examples
    --------
    >>> df = pd.DataFrame({"kg": [4.5, None, 30.5, 31.5], "pet": ["cat", "cat", "dog", "dog"]})
    >>> df.fill.covering(target="pet", prefill="weighted_knn")["kg"].tolist()
    [4.5, 4.5, 30.5, 31.5]
    """

    prefill: str | Imputer = "knn"
    n_coverings: int = 10

    method = "covering"
    uses_classes = True

    def check_parameters(self) -> None:
        super().check_parameters()
        check_count("n_coverings", self.n_coverings)
        if isinstance(self.prefill, Imputer):
            self.prefill.check_parameters()
        elif not (isinstance(self.prefill, str) and self.prefill in PREFILLS):
            raise FillError(
                f"prefill={self.prefill!r} is not allowed. "
                f"Pass one of {listing(PREFILLS)}, or a pdfill imputer."
            )

    def make_model(self, table: Table, exact: bool, seed: int) -> Model:
        prefill = self.prefill
        make = prefill.make_model if isinstance(prefill, Imputer) else PREFILLS[prefill]
        return Covering(table, exact, seed, make(table, exact, seed), self.n_coverings)


class Covers(NamedTuple):
    metric: Metric
    reach: float  # the sphere's squared radius
    balls: Balls
    owners: Array  # [covering, row]: the centre that took each row, or -1


@dataclass
class Covering(Model):
    seed: int
    prefill: Model
    n_coverings: int

    def _completed(self, rows: Table, votes: Votes) -> Array:
        """Pre-fills for every gap, inside the observed range."""
        table, columns = self.table, rows.gaps.column
        fills = votes.value.clip(table.low[columns], table.high[columns])
        unanswered = np.flatnonzero(np.isnan(fills))
        fills[unanswered] = table.typical[columns[unanswered]] if len(unanswered) else 0
        return fills

    @lazy
    def prefills(self) -> Array:
        has_gaps = len(self.table.gaps.row) > 0
        return self._completed(
            self.table, self.prefill.fill_fitted() if has_gaps else Votes.blank(0)
        )

    def _lift(self, rows: Table, prefills: Array, reach: float | None) -> tuple[Array, float]:
        """The pre-filled features, and the coordinate that puts them on a sphere."""
        table, size = self.table, self.table.n_features
        lifted = np.zeros((size + 1, rows.n_rows))
        lifted[:size] = rows.values[:size]
        lifted[rows.gaps.column, rows.gaps.row] = prefills
        for column in np.flatnonzero(~table.nominal[:size]):
            # A new row's ordinal level may be unknown, and its number far out of range.
            unit = (lifted[column] - table.low[column]) * table.scale[column]
            lifted[size] += unit.clip(-1e9, 1e9) ** 2
        reach = float(lifted[size].max()) if reach is None else reach
        lifted[size] = np.sqrt((reach - lifted[size]).clip(0))
        return lifted, reach

    def _classes(self) -> Array:
        table = self.table
        if table.classes is not None and table.n_classes > 1:
            return table.classes
        features = table.without_labels()
        return KMeansMaxDistImputer().make_model(features, self.exact, self.seed).clusters.labels

    @lazy
    def covers(self) -> Covers | None:
        """None if there is only one class, in which case the pre-fill stands."""
        table, classes, size = self.table, self._classes(), self.table.n_features
        if np.count_nonzero(np.bincount(classes + 1)[1:]) < 2:
            return None
        lifted, reach = self._lift(table, self.prefills, None)
        metric = Metric(
            np.append(table.low[:size], 0),
            np.append(table.scale[:size], 1 / np.sqrt(reach or 1)),
            np.append(table.nominal[:size], False),
            np.append(table.varies[:size], reach)[None],
            missing=0.0,
        )
        labels, rows = classes[None].astype(np.float64), np.flatnonzero(classes >= 0)
        donors = Donors(lifted, labels, np.zeros(1, int), metric, exact=self.exact, rows=rows)
        balls, owners = draw_coverings(
            donors, table.values, table.levels, self.n_coverings, self.seed
        )
        return Covers(metric, reach, balls, owners)

    @lazy
    def centres(self) -> Donors:
        """Every covering's centres. A centre gives itself, to the coverings that it is in."""
        metric, reach, balls, owners = self.covers  # type: ignore[misc]
        in_covering = np.where(owners == np.arange(self.table.n_rows), 0.0, np.nan)
        return Donors(
            self._lift(self.table, self.prefills, reach)[0],
            in_covering,
            np.zeros(len(owners), int),
            metric,
            exact=self.exact,
            rows=np.flatnonzero((in_covering == 0).any(0)),
            handicaps=balls.radii.max() - balls.radii,
        )

    def _nearest_covers(self, lifted: Array, rows: Array) -> Array:
        """`[covering, row]`: the centre with the least distance minus radius."""
        coverings = np.arange(self.n_coverings)
        cells = Cells(np.repeat(rows, len(coverings)), np.tile(coverings, len(rows)))
        return self.centres.vote(lifted, cells, Rule(1, probes=16)).donor.reshape(len(rows), -1).T

    def details(self, labels: Sequence[Hashable]) -> dict[str, Any]:
        if "covers" not in vars(self):  # nothing needed filling
            return {}
        if self.covers is None:
            return {"n_covers": 0}
        n_centres = np.count_nonzero(self.covers.owners == np.arange(self.table.n_rows))
        return {"n_covers": round(n_centres / self.n_coverings)}

    def fill_new(self, rows: Table) -> Votes:
        own, covers = rows is self.table, self.covers
        prefills = self.prefills if own else self._completed(rows, self.prefill.fill_new(rows))
        if covers is None:
            votes = Votes.blank(len(prefills))
            votes.value[:], votes.prefilled = prefills, np.ones(len(prefills), bool)
            return votes
        owners = covers.owners if own else np.full((self.n_coverings, rows.n_rows), -1, np.int32)
        with_gaps = rows.gaps.row[rows.gaps.row_bounds()[:-1]]
        if len(outside := with_gaps[owners[0, with_gaps] < 0]):
            owners, lifted = owners.copy(), self._lift(rows, prefills, covers.reach)[0]
            owners[:, outside] = self._nearest_covers(lifted, outside)
        table = self.table
        return vote_covers(covers.balls, table.values, table.levels, owners, rows.gaps, prefills)
