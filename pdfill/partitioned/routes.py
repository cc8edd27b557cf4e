"""Decides which rows must be filled together: those of a group, or of a span of time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ..arrays import Array, sort_by_group
from ..columns.panel_keys import PanelKeys
from ..engine import CheckedInput
from ..places import CONTEXT_ROWS
from .key_values import KeyLabels

MIN_SKETCH_SIZE = 1000  # of the times that each partition reports
SKETCH_SIZE_PER_PARTITION = 8


class Delivery(NamedTuple):
    """Some rows of a partition, and the partition that they go to."""

    destination: int
    rows: Array
    are_nearby: bool = False  # whether they go only to inform the rows there


class Route(Protocol):
    def deliveries(self, given: CheckedInput) -> Iterator[Delivery]:
        """Where a partition's rows go. Each is filled in one place, and may inform others."""


def split_by(destinations: Array) -> Iterator[Delivery]:
    order, bounds = sort_by_group(destinations, int(destinations.max(initial=0)) + 1)
    for destination in np.flatnonzero(np.diff(bounds)).tolist():
        yield Delivery(destination, order[bounds[destination] : bounds[destination + 1]])


@dataclass(frozen=True)
class ByGroup:
    keys: KeyLabels
    n_partitions: int

    def deliveries(self, given: CheckedInput) -> Iterator[Delivery]:
        top_bits = (self.keys.group_hashes(given) >> np.uint64(32)).astype(np.int64)
        return split_by(top_bits % self.n_partitions)


class Sketch(NamedTuple):
    """Every so many of a partition's times, in their order."""

    times: Array
    stride: int

    @classmethod
    def of(cls, keys: PanelKeys, n_partitions: int, given: CheckedInput) -> "Sketch":
        times = _times(keys, given)
        size = max(MIN_SKETCH_SIZE, SKETCH_SIZE_PER_PARTITION * n_partitions)
        stride = len(times) // size + 1
        return cls(np.sort(times[~np.isnan(times)])[::stride].copy(), stride)


def _times(keys: PanelKeys, given: CheckedInput) -> Array:
    times = keys.places(given.data, given.frame.index).times if len(given.frame) else None
    return np.empty(0) if times is None else times


@dataclass(frozen=True)
class ByTime:
    """Each destination gets a span of time, and the rows that overlap it on either side."""

    keys: PanelKeys
    cuts: Array  # where one span ends and the next begins
    earliest: Array  # by destination, of the rows that it needs
    latest: Array

    @classmethod
    def of(cls, keys: PanelKeys, sketches: list[Sketch]) -> "ByTime":
        times = np.concatenate([sketch.times for sketch in sketches])
        strides = np.concatenate([np.full(len(s.times), s.stride) for s in sketches])
        times, numbers = np.unique(times, return_inverse=True)
        ranks = np.append(0, np.cumsum(np.bincount(numbers, strides)))  # of each time's first row
        # A rank is off by less than a stride for each partition.
        n_nearby = CONTEXT_ROWS + 2 * sum(sketch.stride for sketch in sketches)
        n_nearby += keys.limit if isinstance(keys.limit, int) else 0
        n_spans = int(np.clip(ranks[-1] // n_nearby, 1, len(sketches)))
        cuts = np.unique(ranks[1:].searchsorted(ranks[-1] * np.arange(1, n_spans) / n_spans))
        padded = np.concatenate(([-np.inf], times, [np.inf, np.inf]))
        earliest = padded[ranks.searchsorted(ranks[cuts] - n_nearby, "right").clip(1) - 1]
        latest = padded[ranks.searchsorted(ranks[cuts + 1] + n_nearby) + 1]
        extra = keys.limit_in_time + keys.step
        return cls(
            keys,
            times[cuts],
            np.append(-np.inf, earliest - extra),
            np.append(latest + extra, np.inf),
        )

    def deliveries(self, given: CheckedInput) -> Iterator[Delivery]:
        times = _times(self.keys, given)
        destinations = self.cuts.searchsorted(times, "right")  # a missing time goes to the last
        yield from split_by(destinations)
        order = np.argsort(times, kind="stable")
        starts = times[order].searchsorted(self.earliest, "left")
        stops = times[order].searchsorted(self.latest, "right")
        for destination, (start, stop) in enumerate(zip(starts, stops, strict=True)):
            rows = order[start:stop]
            if len(rows := rows[destinations[rows] != destination]):
                yield Delivery(destination, np.sort(rows), are_nearby=True)
