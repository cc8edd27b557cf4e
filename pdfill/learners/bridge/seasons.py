"""Finds a series' period, and reads what it did whole periods before and after a spot."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Array
from ...timeline import Anchors, Timeline, Track
from .surroundings import Cells, Surroundings

MAX_PERIOD = 1440  # a day of minutes
MAX_SLOTS = 50_000  # of the grid of steps that a period is sought on
MIN_CYCLES = 3
MIN_CORRELATION = 0.15
MIN_DEVIATIONS = 4.5  # of that correlation from chance
NEAR_PEAK = 0.7  # a shorter period wins if its peak has this share of the highest's height
MAX_HARMONICS = 4
LAGS = ((1,), (2, 3), (7,))  # in periods; each set gives one feature


class Clock(NamedTuple):
    """In the units of the times."""

    step: float  # the usual time from one row to the next
    period: float | None = None

    @classmethod
    def of(cls, timeline: Timeline, track: Track, series: Array, step: float) -> "Clock":
        return cls(step, _find_period(timeline, track, series, step))

    def waves(self, times: Array) -> list[Array]:
        """Sines and cosines of the period and its first harmonics."""
        if self.period is None:
            return []
        angles = 2 * np.pi * np.nan_to_num(times) / self.period
        harmonics = range(1, 1 + min(MAX_HARMONICS, round(self.period / self.step) // 2))
        return [wave(harmonic * angles) for harmonic in harmonics for wave in (np.sin, np.cos)]


def _find_period(timeline: Timeline, track: Track, series: Array, step: float) -> float | None:
    """The time after which the series' changes repeat, if they clearly do."""
    times, groups = track.times[:-1], timeline.places.groups[track.positions[:-1]]
    strides = np.rint(np.diff(times) / step)
    is_step = (strides == 1) & (np.diff(groups) == 0)
    longest = int(min(MAX_PERIOD, np.bincount(groups).max(initial=0) / MIN_CYCLES))
    if longest < 2 or np.count_nonzero(is_step) < MIN_DEVIATIONS**2:
        return None
    # Groups are laid end to end, too far apart to be compared.
    slots = np.cumsum(np.where(np.diff(groups) == 0, strides.clip(0, longest + 1), longest + 1))
    is_step &= slots < MAX_SLOTS + slots[is_step.argmax()]
    slots, changes = slots[is_step].astype(np.intp), np.diff(series[:-1])[is_step]
    changes = changes.clip(*np.quantile(changes, [0.01, 0.99]))
    grid = np.zeros((2, slots[-1] - slots[0] + longest + 2))
    grid[0, slots - slots[0]], grid[1, slots - slots[0]] = changes - changes.mean(), 1
    sums, counts = np.fft.irfft(np.abs(np.fft.rfft(grid)) ** 2, grid.shape[1])[:, : longest + 2]
    if sums[0] < 1e-12:
        return None
    correlations = sums / np.maximum(counts, 1) / (sums[0] / counts[0])

    # A smooth series also correlates at short lags, so a peak counts from the trough before it.
    troughs = np.maximum(np.minimum.accumulate(correlations), 0)
    heights = (correlations - troughs)[2:-1]
    is_peak = (correlations[2:-1] > correlations[1:-2]) & (correlations[2:-1] >= correlations[3:])
    is_peak &= heights >= MIN_CORRELATION
    is_peak &= heights**2 * counts[2:-1] >= MIN_DEVIATIONS**2
    if not is_peak.any():
        return None
    return float(2 + np.argmax(is_peak & (heights >= NEAR_PEAK * heights[is_peak].max()))) * step


class Lags:
    """Links each position to those on the timeline one period before and after it, or to -1."""

    def __init__(self, surroundings: Surroundings, clock: Clock) -> None:
        assert clock.period is not None and surroundings.places.times is not None
        places, self.links = surroundings.places, []
        for shift in (-clock.period,) if places.past_only else (-clock.period, clock.period):
            shifted = replace(places, times=surroundings.places.times + shift)
            self.links.append(np.append(surroundings.timeline.find(shifted, clock.step / 2), -1))

    def deviations(
        self, track: Track, anchors: Anchors, cells: Cells, completed: Array
    ) -> list[Array]:
        """How far the `completed` series lay from the same line, for each set of LAGS."""
        before, after = track.positions[anchors.before], track.positions[anchors.after]
        # Only what lies beyond the anchors is read, since the rest is part of the gap.
        first, last = cells.spots.first, cells.spots.last
        left = np.where(anchors.has_before, before + 1, first)
        right = np.where(anchors.has_after, after, last)
        sums, counts = np.zeros((2, len(LAGS), len(before)))
        for link in self.links:
            shifted, lag = np.array([cells.positions, before, after]), 0
            for number, lags in enumerate(LAGS):
                for wanted in lags:
                    while lag < wanted:
                        shifted, lag = link[shifted], lag + 1
                    is_read = (first <= shifted) & (shifted < left)
                    is_read |= (right <= shifted) & (shifted < last)
                    is_observed = track.ranks[shifted[0] + 1] > track.ranks[shifted[0]]
                    is_usable = is_read.all(axis=0) & is_observed
                    deviation = completed[shifted[0]] - anchors.between(*completed[shifted[1:]])
                    sums[number] += np.where(is_usable, deviation, 0)
                    counts[number] += is_usable
        return list(sums / np.maximum(counts, 1))
