"""The stage that says how far to trust the fills: their error, intervals and probabilities."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..audit.intervals import Bands
from ..audit.loss import Loss
from ..audit.provenance import Source
from ..holdout.clumps import MIN_GROUPS
from ..predictions import HiddenCells
from .expected_loss import expected_loss, losses, with_rare_values
from .fitted import FittedFill
from .gap_sets import GapSet, WrittenGaps
from .stages import Batch, Decision

MIN_OWN_CELLS = 30  # for a batch's own hidden cells to set its intervals


@dataclass(frozen=True)
class Uncertainty:
    """How far one column's fills can be trusted."""

    loss: Loss
    bands: Bands | None  # of a quantity
    probability: Array | None  # of a column with levels, by gap: that its fill is right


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
    written = {
        label: WrittenGaps(fitted, batch, label, decision)
        for label, decision in decisions.items()
        if (decision.source != Source.LEFT).any()
    }
    if measured is None:
        return {label: _of_fitted_rows(gaps) for label, gaps in written.items()}
    in_new_group = _in_new_groups(fitted, batch)
    return {
        label: _of_new_rows(gaps, measured.get(gaps.position), in_new_group)
        for label, gaps in written.items()
    }


def _of_fitted_rows(gaps: WrittenGaps) -> Uncertainty:
    guessed = gaps.guessed()
    loss = sum((_loss_of_guesses(gaps, part) for part in guessed), Loss())
    return _with_other_fills(gaps, guessed, loss.as_shared())


def _of_new_rows(gaps: WrittenGaps, own: HiddenCells | None, in_new_group: Array) -> Uncertainty:
    """The error is that of the batch's `own` hidden cells. Too few leave intervals to the fit's."""
    guessed, loss = gaps.guessed(), Loss()
    if guessed and own is not None:
        own = gaps.as_written(own)
        places = np.concatenate([part.places for part in guessed])
        doubts = np.concatenate([part.doubts for part in guessed])
        loss = _loss_of_guesses(gaps, GapSet(places, doubts, own))
        if len(own.truth) >= MIN_OWN_CELLS:
            return _with_other_fills(gaps, [part._replace(tested=own) for part in guessed], loss)
    if in_new_group.any():
        guessed = list(
            _new_groups_apart(gaps, guessed, in_new_group[gaps.rows] & ~gaps.has_context)
        )
    return _with_other_fills(gaps, guessed, loss)


def _in_new_groups(fitted: FittedFill, batch: Batch) -> Array:
    """A mask of the new rows whose patient, town or the like was not in the fit."""
    is_new = np.zeros(batch.rows.n_rows, bool)
    for position, column in fitted.encoder.encoded.items():
        n_groups = column.codec.n_levels
        if column.is_nominal and MIN_GROUPS <= n_groups <= fitted.encoder.n_rows / 2:
            is_new |= batch.deduced.values[position] >= n_groups
    return is_new


def _new_groups_apart(gaps: WrittenGaps, guessed: list[GapSet], is_new: Array) -> Iterator[GapSet]:
    """Split off the gaps of new groups, unless the fit hid whole groups.

    Its hidden cells had the rest of their group to go by. So all that is known of a new
    group's fill is that it is about as good as the mean or mode.
    """
    for part in guessed:
        hid_whole_groups = 2 * len(np.unique(part.tested.units)) <= len(part.tested.units)
        is_apart = is_new[part.places] & (not hid_whole_groups)
        if not is_apart.all():
            yield part.take(~is_apart)
        if is_apart.any():
            yield gaps.like_the_mean(part.places[is_apart])


def _with_other_fills(gaps: WrittenGaps, guessed: list[GapSet], loss: Loss) -> Uncertainty:
    """Add the deduced values and the fallbacks to the guesses, whose `loss` is known."""
    others = [*gaps.deduced(), *gaps.fallen_back()]
    n_guesses = int(np.count_nonzero(gaps.source == Source.METHOD))
    loss = replace(loss, n_unmeasured=n_guesses - loss.n_measured)
    loss = sum((_loss_of_others(gaps, part) for part in others), loss)
    if gaps.column.has_levels:
        return Uncertainty(loss, None, _probability(gaps, [*guessed, *others]))
    return Uncertainty(loss, _bands(gaps, [*guessed, *others]), None)


def _loss_of_guesses(gaps: WrittenGaps, part: GapSet) -> Loss:
    """The loss that the hidden cells lead one to expect, and any harm that the key rules did."""
    if len(np.unique(part.tested.units)) < 2:
        return Loss()
    column, fills, guesses = gaps.column, gaps.fills[part.places], gaps.guesses[part.places]
    loss = expected_loss(column, gaps.mean_or_mode, guesses, part.doubts, part.tested)
    if not column.has_levels:
        harm = losses(column, fills, guesses).sum()
    elif (shares := part.level_shares) is not None:
        harm = (_share_of(shares, guesses) - _share_of(shares, fills)).sum()
    else:
        harm = 0
    loss = replace(loss, own=max(0, loss.own + harm))
    if gaps.position >= gaps.fitted.table.n_columns:  # an identifier has no rare large values
        return loss
    return with_rare_values(
        loss, column, gaps.fitted.table.values[gaps.position], gaps.mean_or_mode
    )


def _loss_of_others(gaps: WrittenGaps, part: GapSet) -> Loss:
    """A fallback is the mean or mode. A deduced value also shows how far off that is."""
    tested = losses(gaps.column, part.tested.truth, part.tested.guesses)
    own = baseline = tested.sum() / max(1, len(tested)) * len(part.places)
    if gaps.source[part.places[0]] == Source.RULE:
        baseline += losses(gaps.column, gaps.fills[part.places], gaps.mean_or_mode).sum()
    return Loss(own, baseline)


def _probability(gaps: WrittenGaps, parts: list[GapSet]) -> Array:
    probability = np.full(len(gaps.rows), np.nan, np.float32)
    for places, _, tested, shares in parts:
        if shares is not None:
            probability[places] = _share_of(shares, gaps.fills[places])
        elif len(tested.truth):
            probability[places] = np.mean(tested.truth == tested.guesses)
        elif gaps.source[places[0]] == Source.RULE:
            probability[places] = 1
    return probability


def _bands(gaps: WrittenGaps, parts: list[GapSet]) -> Bands:
    doubts, set_numbers = np.full(len(gaps.rows), np.nan), np.zeros(len(gaps.rows), np.int16)
    for number, part in enumerate(parts):
        doubts[part.places], set_numbers[part.places] = part.doubts, number
    tested = [part.tested for part in parts]
    return Bands(gaps.column, gaps.guesses, gaps.fills, doubts, set_numbers, tested)


def _share_of(level_shares: Array, levels: Array) -> Array:
    chosen = levels.astype(np.intp).clip(0, level_shares.shape[1] - 1)
    return np.asarray(level_shares[np.arange(len(levels)), chosen].clip(0, 1))
