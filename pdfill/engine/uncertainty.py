"""The stage that says how far to trust the fills: their error, intervals and probabilities."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, scattered
from ..audit.intervals import Bands
from ..audit.loss import Loss
from ..audit.provenance import Source
from ..holdout.clumps import MIN_GROUPS
from ..model import Mode
from ..predictions import Distribution, HiddenCells
from ..rules.base import Subset
from ..rules.keys import Key
from ..rules.repair import vote_by_key
from .expected_loss import expected_loss, losses
from .fitted import FittedFill
from .stages import Batch, Decision, mean_or_mode

MAX_ROWS_READ = 1000  # of the fitted ones, to test a rule or the fallback on
ARITHMETIC_ERROR = 1e-7  # of the range; a computed value may be so far off in its last digits
MIN_OWN_CELLS = 30  # for a batch's own hidden cells to set its intervals


@dataclass(frozen=True)
class Uncertainty:
    """Of one column's gaps. A quantity has `bands`, and a column with levels a `probability`."""

    loss: Loss
    bands: Bands | None
    probability: Array | None


class _Group(NamedTuple):
    """Some of a column's gaps, and cells with known values that were filled in the same way."""

    places: Array
    doubts: Array
    tested: HiddenCells
    level_shares: Array | None = None


def assess(
    fitted: FittedFill,
    batch: Batch,
    decisions: Mapping[Hashable, Decision],
    measured: Mapping[int, HiddenCells] | None,
) -> dict[Hashable, Uncertainty]:
    """How far the fills can be trusted, for each column that received any.

    `measured` holds the cells that were hidden in this batch to measure its error, by
    column position. If it is None, the cells hidden during the fit are used.
    """
    is_stranger = _in_new_groups(fitted, batch) if measured is not None else None
    return {
        label: _Assessment(fitted, batch, label, decision).run(measured, is_stranger)
        for label, decision in decisions.items()
        if (decision.source != Source.LEFT).any()
    }


def _in_new_groups(fitted: FittedFill, batch: Batch) -> Array:
    """A mask of the new rows whose patient, town or the like was not in the fit."""
    is_new = np.zeros(batch.rows.n_rows, bool)
    for position, column in fitted.encoder.encoded.items():
        n_groups = column.codec.n_levels
        if column.is_nominal and MIN_GROUPS <= n_groups <= fitted.encoder.n_rows / 2:
            is_new |= batch.deduced.values[position] >= n_groups
    return is_new


class _Assessment:
    """Works out one column's expected error, and each fill's interval or probability."""

    def __init__(
        self, fitted: FittedFill, batch: Batch, label: Hashable, decision: Decision
    ) -> None:
        self.fitted, self.batch, self.position = fitted, batch, fitted.encoder.positions[label]
        self.column, self.rows = fitted.encoder.encoded[self.position], batch.selection[label].rows
        self.source, self.found = decision.source, decision.predictions
        self.fills = self.found.value
        self.key_rules = batch.book.keys_around(self.position)
        # What the trials measured: the fills, but without the changes that could only harm them.
        self.guesses = self.fills
        if decision.unrepaired is not None:
            is_blind = (self.source == Source.METHOD) & ~self._knows_a_fact_of_its_key()
            self.guesses = np.where(is_blind, decision.unrepaired, self.fills)

    def run(
        self, measured: Mapping[int, HiddenCells] | None, is_stranger: Array | None
    ) -> Uncertainty:
        guessed = [
            group for group in map(self._guessed, self.found.distributions) if len(group.places)
        ]
        others = [*self._deduced(), *self._fallen_back()]
        loss = Loss()
        if measured is not None and guessed and self.position in measured:
            own = self._as_written(measured[self.position])
            places = np.concatenate([group.places for group in guessed])
            doubts = np.concatenate([group.doubts for group in guessed])
            loss = self._loss_of_guesses(_Group(places, doubts, own))
            if len(own.truth) >= MIN_OWN_CELLS:
                guessed, is_stranger = [group._replace(tested=own) for group in guessed], None
        elif measured is None:
            loss = sum(map(self._loss_of_guesses, guessed), Loss()).as_shared()
        n_guesses = int(np.count_nonzero(self.source == Source.METHOD))
        loss = replace(loss, n_unmeasured=n_guesses - loss.n_measured)
        loss = sum(map(self._loss_of_others, others), loss)
        if is_stranger is not None and is_stranger.any():
            guessed = [part for g in guessed for part in self._apart(g, is_stranger[self.rows])]
        if self.column.has_levels:
            return Uncertainty(loss, None, self._probability([*guessed, *others]))
        return Uncertainty(loss, self._bands([*guessed, *others]), None)

    def _knows_a_fact_of_its_key(self) -> Array:
        """For each gap, whether its row has a cell by which the key rules could find its key.

        Without one they only move a guess to some key's value, which can be no better.
        """
        cells, knows = Subset(self.batch.deduced.values, self.rows), np.zeros(len(self.rows), bool)
        for rule in self.key_rules:
            if rule.value != self.position:
                knows |= np.isnan(cells[rule.key]) & np.isin(cells[rule.value], rule.values)
        return knows

    def _guessed(self, part: Distribution) -> _Group:
        # The model's gaps also hold infinities and placeholders, which stay in the frame.
        places = self.rows.searchsorted(part.rows).clip(max=len(self.rows) - 1)
        kept = (self.rows[places] == part.rows) & (self.source[places] == Source.METHOD)
        shares = None if part.level_shares is None else part.level_shares[kept]
        tested = part.tested or _cells(np.empty(0), np.empty(0))
        follows_a_key = any(rule.value == self.position for rule in self.key_rules)
        if follows_a_key and self.batch.mode is Mode.IN_SAMPLE:
            # The rows of a key get the vote of their guesses, so those of a hidden key do too.
            units, groups = np.unique(tested.units, return_inverse=True)
            if len(units) < len(groups):
                votes = vote_by_key(self.column, tested.guesses, groups, len(units))
                tested = replace(tested, guesses=votes[groups])
        return _Group(places[kept], part.doubts[kept], self._as_written(tested), shares)

    def _apart(self, group: _Group, is_stranger: Array) -> Iterator[_Group]:
        """Split off the rows of new groups, unless the fit hid whole groups.

        Its hidden cells had the rest of their group to go by. So all that is known of a new
        group's fill is that it is about as good as the mean or mode.
        """
        chosen, tested = is_stranger[group.places], group.tested
        if 2 * len(np.unique(tested.units)) <= len(tested.units):
            chosen = np.zeros(len(chosen), bool)
        shares = None if group.level_shares is None else group.level_shares[~chosen]
        if not chosen.all():
            yield _Group(group.places[~chosen], group.doubts[~chosen], tested, shares)
        if chosen.any():
            yield self._like_the_mean(group.places[chosen])

    def _as_written(self, tested: HiddenCells) -> HiddenCells:
        """With possible values for guesses. One that follows a trend beyond the range stays."""
        possible, guesses = self.column.possible, tested.guesses
        is_beyond = (guesses < possible.low) | (guesses > possible.high)
        return replace(tested, guesses=np.where(is_beyond, guesses, possible.nearest(guesses)))

    def _deduced(self) -> Iterator[_Group]:
        """Each rule is tested on the fitted rows, since rounding may put it off."""
        places = np.flatnonzero(self.source == Source.RULE)
        if not len(places):
            return
        numbers = self.batch.deduced.rule_numbers[self.position][self.rows[places]]
        shown = Subset(self.fitted.observed, self._fitted_rows())
        truth, shown[self.position] = shown[self.position], shown[self.position] * np.nan
        last_digits = ARITHMETIC_ERROR * (self.column.possible.high - self.column.possible.low)
        for number in np.unique(numbers).tolist():
            rule, own = self.batch.book.rules[number], places[numbers == number]
            guesses = rule.deduce(self.position, shown)
            if not (self.column.has_levels or isinstance(rule, Key)):
                guesses = np.where(guesses == truth, truth + last_digits, guesses)
            tested = _cells(truth[~np.isnan(guesses)], guesses[~np.isnan(guesses)])
            yield _Group(own, np.full(len(own), 1.0 if len(tested.truth) else 0.0), tested)

    def _fallen_back(self) -> Iterator[_Group]:
        places = np.flatnonzero(self.source == Source.FALLBACK)
        if len(places):
            yield self._like_the_mean(places)

    def _like_the_mean(self, places: Array) -> _Group:
        truth = self.fitted.observed[self.position, self._fitted_rows()]
        guesses = np.full(len(truth), mean_or_mode(self.fitted, self.position))
        return _Group(places, np.ones(len(places)), _cells(truth, guesses))

    def _fitted_rows(self) -> Array:
        """Some of those that have a usable value of the column."""
        rows = scattered(self.fitted.observed.shape[1], MAX_ROWS_READ)
        cells = self.fitted.observed[self.position, rows]
        return np.asarray(rows[~(np.isnan(cells) | self.column.possible.is_outlier(cells))])

    def _loss_of_guesses(self, group: _Group) -> Loss:
        if len(np.unique(group.tested.units)) < 2:
            return Loss()
        fills, guesses = self.fills[group.places], self.guesses[group.places]
        centre = mean_or_mode(self.fitted, self.position)
        loss = expected_loss(self.column, centre, guesses, group.doubts, group.tested)
        if not self.column.has_levels:
            harm = losses(self.column, fills, guesses).sum()
        elif (shares := group.level_shares) is not None:
            harm = (_share_of(shares, guesses) - _share_of(shares, fills)).sum()
        else:
            harm = 0
        return self._with_rare_values(replace(loss, own=max(0, loss.own + harm)), centre)

    def _with_rare_values(self, loss: Loss, centre: float) -> Loss:
        """Add the loss on a column's few large values, if the hidden cells missed them.

        Without it, the mean's loss is next to nothing, and any slip looks enormous beside it.
        """
        if loss.own <= loss.baseline or self.position >= self.fitted.table.n_columns:
            return loss
        cells = self.fitted.table.values[self.position]
        usual = losses(self.column, cells[~np.isnan(cells)], centre).mean()
        missed = max(0, usual * loss.n_measured - loss.baseline)
        return replace(loss, own=loss.own + missed, baseline=loss.baseline + missed)

    def _loss_of_others(self, group: _Group) -> Loss:
        """A fallback is the mean or mode. A deduced value also shows how far off that is."""
        places, tested = group.places, group.tested
        per_cell = losses(self.column, tested.truth, tested.guesses).sum() / max(
            1, len(tested.truth)
        )
        own = baseline = per_cell * len(places)
        if self.source[places[0]] == Source.RULE:
            centre = mean_or_mode(self.fitted, self.position)
            baseline += losses(self.column, self.fills[places], centre).sum()
        return Loss(own, baseline)

    def _probability(self, groups: list[_Group]) -> Array:
        probability = np.full(len(self.rows), np.nan, np.float32)
        for places, _, tested, shares in groups:
            if shares is not None:
                probability[places] = _share_of(shares, self.fills[places])
            elif len(tested.truth):
                probability[places] = np.mean(tested.truth == tested.guesses)
            elif self.source[places[0]] == Source.RULE:
                probability[places] = 1
        return probability

    def _bands(self, groups: list[_Group]) -> Bands:
        doubts, tests = np.full(len(self.rows), np.nan), np.zeros(len(self.rows), np.int16)
        for number, group in enumerate(groups):
            doubts[group.places], tests[group.places] = group.doubts, number
        tested = [group.tested for group in groups]
        return Bands(self.column, self.guesses, self.fills, doubts, tests, tested)


def _cells(truth: Array, guesses: Array) -> HiddenCells:
    return HiddenCells(truth, guesses, np.ones(len(truth)), np.arange(len(truth)))


def _share_of(level_shares: Array, levels: Array) -> Array:
    chosen = levels.astype(np.intp).clip(0, level_shares.shape[1] - 1)
    return np.asarray(level_shares[np.arange(len(levels)), chosen].clip(0, 1))
