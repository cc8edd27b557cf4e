"""The bridge as one of `auto`'s learners."""

from collections.abc import Callable, Mapping

import numpy as np

from ...arrays import Array
from ...kernels.work import in_chunks
from ...timeline import Anchors
from ..base import (
    CONTEXT_ERROR,
    CONTEXT_ESTIMATES,
    CONTEXT_SPREAD,
    Estimates,
    Learner,
    Query,
    Situation,
    Training,
    baseline_estimate,
)
from .estimates import Range, of_nominals, of_numbers
from .features import Reach
from .fitting import Fitted, Fitter, Model
from .interpolation import Interpolation
from .nominals import NominalModel
from .stage import Stage
from .surroundings import Cells, Surroundings

BLOCK_CELLS, BLOCK_NS = 4096, 1e7  # a smaller block would spend its time on calls to numpy

Estimator = Callable[[Anchors, Cells], Estimates]


class Bridge(Learner):
    names = CONTEXT_ESTIMATES
    goes_first = True
    takes_many_levels = True
    uses_context = True

    def __init__(self, training: Training) -> None:
        self.training, self.table = training, training.table
        table, fitter = training.table, Fitter(training)
        self.scales, self.completion, self.step = fitter.scales, fitter.completion, fitter.step
        self.peers = fitter.stage.peers
        self.own_stages = [fitter.stage]  # for the one estimate of the training table's own gaps
        self.baselines = [baseline_estimate(table, column) for column in range(table.n_columns)]
        self.ranges = list(map(Range.of, table.values, table.low, table.high))
        self.fitted: dict[Situation, Fitted | None] = {}
        # A key is missing only where a row has no place.
        for column in np.setdiff1d(training.asked, fitter.rows.places.key_columns).tolist():
            rows = table.gap_facts.rows_to_fill(column, np.isnan(table.values[column]))
            gaps = training.by_situation(table.values, {column: rows})
            for situation in training.situations(column) if training.for_new_rows else gaps:
                self.fitted[situation] = fitter.fit(situation, gaps.get(situation, rows[:0]))

    def findings(self) -> dict[int, str]:
        clocks = {s.column: fit.model.helpers.clock for s, fit in self.fitted.items() if fit}
        return {
            column: f"season of {round(clock.period / clock.step):,} steps"
            for column, clock in clocks.items()
            if clock.period
        }

    def estimate(self, query: Query, gaps: Mapping[int, Array]) -> dict[int, Estimates]:
        found = {column: self._without_context(column, len(rows)) for column, rows in gaps.items()}
        if not (query.is_training or query.batch):
            return found
        stage, positions = self._stage_for(query)
        for situation, rows in self.training.by_situation(query.values, gaps).items():
            if situation in self.fitted:
                places = gaps[situation.column].searchsorted(rows)
                self._bridge(stage, situation, positions[rows], found[situation.column], places)
        return found

    def _without_context(self, column: int, n_gaps: int) -> Estimates:
        found = {name: np.tile(self.baselines[column], (n_gaps, 1)) for name in self.names}
        no_context = np.full((n_gaps, 1), np.inf, np.float32)
        return found | {CONTEXT_ERROR: no_context, CONTEXT_SPREAD: np.ones((n_gaps, 1))}

    def _stage_for(self, query: Query) -> tuple[Stage, Array]:
        """What the query's rows draw on, and their positions in it."""
        if query.batch is None:
            stage = self.own_stages.pop()  # it is as large as the table, and not needed again
            return stage, stage.surroundings.positions
        assert self.table.places is not None
        values, places, fitted = query.batch.after_fitted_rows(self.table.values, self.table.places)
        n_context = values.shape[1] if query.batch.is_context else len(fitted)
        rows = Surroundings(self.table.without_new_levels(values), places, n_context, self.scales)
        rows.complete(self.completion)
        return Stage(rows, self.peers), rows.positions[len(fitted) + query.batch.asked]

    def _bridge(
        self, stage: Stage, situation: Situation, positions: Array, found: Estimates, places: Array
    ) -> None:
        """Estimate those of some gaps that have a context, and write them at their `places`."""
        column, fitted = situation.column, self.fitted[situation]
        track, values = stage.surroundings.track(column)
        gaps = np.argsort(positions, kind="stable")
        gaps = gaps[track.count_around(stage.surroundings.spots.take(positions[gaps])) > 0]
        if not len(gaps):
            return
        plain = Interpolation(self.table, column, values)
        by_model = self._estimator(stage, column, fitted.model, plain) if fitted else None

        def estimate(block: Array) -> None:
            cells = stage.surroundings.cells_at(positions[block])
            anchors = track.around(cells.spots)
            own = dict.fromkeys(self.names, plain.estimate(anchors))
            own |= by_model(anchors, cells) if by_model else {}
            own[CONTEXT_ERROR] = np.zeros((len(block), 1))
            if fitted and fitted.horizon:
                own[CONTEXT_ERROR][:, 0] = fitted.horizon.error_at(Reach.of(anchors, self.step))
            for name, values in own.items():
                found[name][places[block]] = values

        blocks = np.split(gaps, range(BLOCK_CELLS, len(gaps), BLOCK_CELLS))
        in_chunks("bridging", lambda i, j: list(map(estimate, blocks[i:j])), len(blocks), BLOCK_NS)

    def _estimator(
        self, stage: Stage, column: int, model: Model, plain: Interpolation
    ) -> Estimator:
        if isinstance(model, NominalModel):

            def by_candidates(anchors: Anchors, cells: Cells) -> Estimates:
                predicted = model.predict(stage.surroundings, plain.levels, anchors, cells)
                return of_nominals(*predicted, plain, model.table_shares, anchors)

            return by_candidates
        scene = stage.scene(column, model.helpers.clock)
        indices = model.indices(scene)

        def by_regression(anchors: Anchors, cells: Cells) -> Estimates:
            predicted = model.predict(scene, indices, anchors, cells)
            return of_numbers(predicted, self.scales, column, plain, self.ranges[column], anchors)

        return by_regression
