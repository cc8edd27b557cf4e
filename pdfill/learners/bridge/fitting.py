"""Fits the bridge's model of one column, in one situation."""

from typing import NamedTuple

import numpy as np

from ...arrays import Array, scattered
from ...timeline import Track
from ..base import Situation, Training, best_guess
from .features import Reach
from .helpers import Helpers
from .horizon import Horizon
from .interpolation import Interpolation
from .lessons import make_lessons
from .nominals import NominalModel
from .peers import Peers
from .quantities import QuantityModel
from .scales import Scales
from .seasons import Clock
from .stage import Stage
from .surroundings import Cells, Completion, Surroundings

MAX_SAMPLE_ROWS = 10_000
MIN_LESSONS = 12

Model = QuantityModel | NominalModel


class Fitted(NamedTuple):
    model: Model
    horizon: Horizon | None  # only new rows can lie farther from their anchors than was tested


class Fitter:
    """Completes the training table, and keeps a sample of its rows to make lessons from."""

    def __init__(self, training: Training) -> None:
        self.training, self.table = training, training.table
        assert self.table.places is not None
        self.scales = Scales(self.table)
        self.rows = Surroundings(
            self.table.values, self.table.places, self.table.n_rows, self.scales
        )
        self.step = self.rows.timeline.usual_step()
        self.sample = scattered(len(self.rows.timeline), MAX_SAMPLE_ROWS)
        self.scaled, self.lines = self.rows.scaled(self.sample), self.rows.completed[:, self.sample]
        self.surprises = (self.scaled - self.lines).astype(float)
        self.completion = Completion.fit(self.surprises, self.scales.is_nominal)
        self.rows.complete(self.completion)
        timeline = self.rows.timeline
        peers = Peers.of(timeline.places, self.rows.completed[:, : len(timeline)])
        self.stage = Stage(self.rows, peers)

    def fit(self, situation: Situation, gaps: Array) -> Fitted | None:
        """Fit a model for gaps like those in the rows `gaps`, or None if examples are too few."""
        column, for_new_rows = situation.column, self.training.for_new_rows
        if not self.table.varies[column]:
            return None
        track, values = self.rows.track(column)
        cells = self._observed_cells(situation)
        random = np.random.default_rng([self.training.seed, column])
        lessons, folds = make_lessons(
            self.rows, track, cells, gaps, random, for_new_rows=for_new_rows
        )
        if len(folds) < MIN_LESSONS:
            return None
        is_nominal, clock = self.scales.is_nominal, Clock(self.step)
        if self.rows.places.times is not None and not is_nominal[column]:
            series = self.scales.forward(column, values)
            clock = Clock.of(self.rows.timeline, track, series, self.step)
        helpers = Helpers.of(self.training, situation, is_nominal, self.surprises, clock)
        model: Model
        seed = self.training.seed + column
        if is_nominal[column]:
            shares = self.table.level_shares(column)
            model = NominalModel(self.rows, column, helpers, lessons, shares, seed)
        else:
            model = QuantityModel(self.stage.scene(column, clock), helpers, lessons, folds, seed)
        return Fitted(
            model, self._horizon(column, model, lessons, track, values) if for_new_rows else None
        )

    def _observed_cells(self, situation: Situation) -> Cells:
        """The sample's cells of a column, in rows that are completed as if they were gaps."""
        is_observed = ~np.isnan(self.scaled[situation.column])
        scaled = self.scaled[:, is_observed]
        scaled[~self.training.may_predict(situation)] = np.nan
        completed = np.nan_to_num(self.completion.apply(scaled, self.lines[:, is_observed]))
        return self.rows.cells_at(self.sample[is_observed])._replace(completed=completed)

    def _horizon(
        self, column: int, model: Model, lessons: Cells, track: Track, values: Array
    ) -> Horizon:
        anchors, truth = track.around(lessons.spots), values[track.ranks[lessons.positions]]
        reach, n_levels = Reach.of(anchors, self.step), self.table.n_levels[column]
        usual = self.table.mean_or_mode[column]
        if isinstance(model, QuantityModel) and not n_levels:
            losses = (self.scales.backward(column, model.held_out) - truth) ** 2
            return Horizon.of(reach, losses, np.mean((truth - usual) ** 2), 0.5)
        guesses = best_guess(Interpolation(self.table, column, values).estimate(anchors), n_levels)
        return Horizon.of(reach, guesses != truth, np.mean(truth != usual), 1)
