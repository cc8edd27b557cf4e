"""Sorts a column's written gaps by how they were filled, and finds known cells to test each way."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, scattered
from ..audit.provenance import Source
from ..model import Mode
from ..predictions import Distribution, HiddenCells
from ..rules.base import Subset
from ..rules.keys import Key
from ..rules.repair import vote_by_key
from .fitted import FittedFill
from .stages import Batch, Decision, mean_or_mode

MAX_ROWS_READ = 1000  # of the fitted ones, to test a rule or the fallback on
ARITHMETIC_ERROR = 1e-7  # of the range; a computed value may be so far off in its last digits


class GapSet(NamedTuple):
    """Some of a column's gaps, and cells with known values that were filled in the same way."""

    places: Array  # among the column's gaps
    doubts: Array
    tested: HiddenCells
    level_shares: Array | None = None

    def take(self, chosen: Array) -> "GapSet":
        shares = None if self.level_shares is None else self.level_shares[chosen]
        return GapSet(self.places[chosen], self.doubts[chosen], self.tested, shares)


class WrittenGaps:
    """One column's gaps after a fill."""

    def __init__(
        self, fitted: FittedFill, batch: Batch, label: Hashable, decision: Decision
    ) -> None:
        self.fitted, self.batch = fitted, batch
        self.position = fitted.encoder.positions[label]
        self.column = fitted.encoder.encoded[self.position]
        self.rows = batch.selection[label].rows
        self.source = decision.source
        self.distributions = decision.predictions.distributions
        self.fills = decision.predictions.value
        shares = decision.predictions.from_context
        self.has_context = np.zeros(len(self.rows), bool) if shares is None else shares > 0
        self.mean_or_mode = mean_or_mode(fitted, self.position)
        self.key_rules = batch.book.keys_around(self.position)
        # What the trials measured: the fills, but without the changes that could only harm them.
        self.guesses = self.fills
        if decision.unrepaired is not None:
            is_blind = (self.source == Source.METHOD) & ~self._knows_a_fact_of_its_key()
            self.guesses = np.where(is_blind, decision.unrepaired, self.fills)

    def _knows_a_fact_of_its_key(self) -> Array:
        """For each gap, whether its row has a cell by which the key rules could find its key.

        Without one they only move a guess to some key's value, which can be no better.
        """
        cells, knows = Subset(self.batch.deduced.values, self.rows), np.zeros(len(self.rows), bool)
        for rule in self.key_rules:
            if rule.value != self.position:
                knows |= np.isnan(cells[rule.key]) & np.isin(cells[rule.value], rule.values)
        return knows

    def guessed(self) -> list[GapSet]:
        """The gaps that the model filled, with the cells that it hid from itself at the fit."""
        sets = map(self._guessed, self.distributions)
        return [gaps for gaps in sets if len(gaps.places)]

    def _guessed(self, part: Distribution) -> GapSet:
        # The model's gaps also hold infinities and placeholders, which stay in the frame.
        places = self.rows.searchsorted(part.rows).clip(max=len(self.rows) - 1)
        kept = (self.rows[places] == part.rows) & (self.source[places] == Source.METHOD)
        tested = part.tested or _known_cells(np.empty(0), np.empty(0))
        follows_a_key = any(rule.value == self.position for rule in self.key_rules)
        if follows_a_key and self.batch.mode is Mode.IN_SAMPLE:
            # The rows of a key get the vote of their guesses, so those of a hidden key do too.
            units, groups = np.unique(tested.units, return_inverse=True)
            if len(units) < len(groups):
                votes = vote_by_key(self.column, tested.guesses, groups, len(units))
                tested = replace(tested, guesses=votes[groups])
        return GapSet(places, part.doubts, self.as_written(tested), part.level_shares).take(kept)

    def as_written(self, tested: HiddenCells) -> HiddenCells:
        """The cells with their guesses made possible values. A trend beyond the range stays."""
        possible, guesses = self.column.possible, tested.guesses
        is_beyond = (guesses < possible.low) | (guesses > possible.high)
        return replace(tested, guesses=np.where(is_beyond, guesses, possible.nearest(guesses)))

    def deduced(self) -> Iterator[GapSet]:
        """The gaps that each rule filled. Rounding may put a rule off, so fitted rows test it."""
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
            tested = _known_cells(truth[~np.isnan(guesses)], guesses[~np.isnan(guesses)])
            yield GapSet(own, np.full(len(own), 1.0 if len(tested.truth) else 0.0), tested)

    def fallen_back(self) -> Iterator[GapSet]:
        places = np.flatnonzero(self.source == Source.FALLBACK)
        if len(places):
            yield self.like_the_mean(places)

    def like_the_mean(self, places: Array) -> GapSet:
        """Gaps whose fills are only known to be about as good as the mean or mode."""
        truth = self.fitted.observed[self.position, self._fitted_rows()]
        tested = _known_cells(truth, np.full(len(truth), self.mean_or_mode))
        return GapSet(places, np.ones(len(places)), tested)

    def _fitted_rows(self) -> Array:
        """Some fitted rows that have a usable value of the column."""
        rows = scattered(self.fitted.observed.shape[1], MAX_ROWS_READ)
        cells = self.fitted.observed[self.position, rows]
        return np.asarray(rows[~(np.isnan(cells) | self.column.possible.is_outlier(cells))])


def _known_cells(truth: Array, guesses: Array) -> HiddenCells:
    return HiddenCells(truth, guesses, np.ones(len(truth)), np.arange(len(truth)))
