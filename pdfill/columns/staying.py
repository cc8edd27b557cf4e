"""Decides which of a column's gaps stay: because the user said so, or as they mean "has none"."""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..reasons import Reason, SkipReason
from . import text
from .column import SMALL_FRAME, Column, EncodedColumn
from .level_codecs import LevelCodec, factorize
from .population import Population
from .reading import FrameData
from .regions import MIN_ROWS, Region, RegionFinder
from .roles import ColumnRoles

MAX_GAP_SHARE = 0.5
MIN_GROUPS_IN_REGION = 3
_TICKS = {"y", "yes", "x", "true", "t", "1", "on", "checked", "ticked", "\N{CHECK MARK}"}


class Skip(NamedTuple):
    """A column keeps its gaps: all of them, or those in `regions`."""

    reason: Reason
    regions: tuple[Region, ...] = ()

    def covers(self, values: Array, rows: Array) -> Array:
        """For each of `rows`, whether its gap stays."""
        covered = np.full(len(rows), not self.regions)
        for region in self.regions:
            covered |= region.covers(values[region.driver, rows])
        return covered


def must_be_filled(label: Hashable, roles: ColumnRoles) -> bool:
    """Whether the user asked for every gap of a column, by `subset` or by a schema."""
    return _asked_for(label, roles) is None and (
        roles.subset is not None or label in roles.constraints
    )


def find_skips(
    columns: Mapping[Hashable, Column],
    used: Sequence[EncodedColumn],
    values: Array,
    frame_data: FrameData,
    roles: ColumnRoles,
    population: Population,
) -> dict[Hashable, Skip]:
    """Why each column keeps gaps, if it does. `values` are those of the `used` columns."""
    skips = {}
    for label, column in columns.items():
        if cause := _asked_for(label, roles) or column.ignored_as:
            skips[label] = Skip(Reason(cause))
        elif label in roles.by | roles.order and not must_be_filled(label, roles):
            skips[label] = Skip(Reason(SkipReason.PANEL_KEY))
    judged = [
        column
        for column in used
        if population.n_missing[column.label]
        and column.label not in skips
        and not must_be_filled(column.label, roles)
    ]
    has_many_gaps = any(population.n_missing[column.label] >= MIN_ROWS for column in judged)
    finder = RegionFinder(values, used, roles.by) if has_many_gaps else None
    for column in judged:
        missing = frame_data[column.label].missing
        regions = finder.find(missing) if finder else ()
        regions = tuple(r for r in regions if _holds_in_panel(r, used, values, roles, frame_data))
        drivers = tuple(dict.fromkeys(used[region.driver].label for region in regions))
        explained = Skip(Reason(SkipReason.EXPLAINED, drivers), regions) if regions else None
        if _is_tick_box(column, population):
            skips[column.label] = Skip(Reason(SkipReason.TICK_BOX))
        elif _is_mostly_empty(column.label, missing, explained, values, population):
            skips[column.label] = Skip(Reason(SkipReason.MOSTLY_EMPTY))
        elif explained:
            skips[column.label] = explained
    return skips


def _asked_for(label: Hashable, roles: ColumnRoles) -> SkipReason | None:
    """The parameter by which the user keeps a column's gaps, if any."""
    if label in roles.ignore:
        return SkipReason.IGNORE
    if roles.subset is not None and label in roles.subset:
        return None
    if label in roles.targets:
        return SkipReason.TARGET
    if roles.subset is not None:
        return SkipReason.SUBSET
    if label in roles.constraints and roles.constraints[label].nullable:
        return SkipReason.NULLABLE
    return None


def _holds_in_panel(
    region: Region,
    used: Sequence[EncodedColumn],
    values: Array,
    roles: ColumnRoles,
    frame_data: FrameData,
) -> bool:
    """Whether a region is more than one event, going by the keys that the user named.

    A group or two may just lack the column, and a single series may end in an outage.
    """
    inside = region.holds(values[region.driver])
    if used[region.driver].label in roles.order:
        times = values[region.driver, inside]
        if roles.judges_runs or len(np.unique(times)) == len(times):
            return False
    codes = [factorize(frame_data[label])[0][inside] for label in roles.by if label in frame_data]
    return not codes or np.unique(codes, axis=1).shape[1] >= MIN_GROUPS_IN_REGION


def _is_tick_box(column: EncodedColumn, population: Population) -> bool:
    """Whether a column shows one value only. A few cells may by chance, unless they read "yes"."""
    codec = column.codec
    if not isinstance(codec, LevelCodec):
        return False
    n_observed = population.n_rows - population.n_missing[column.label]
    if codec.n_shown != 1 or population.n_missing[column.label] <= population.n_blank_rows:
        return False
    return n_observed > SMALL_FRAME or text.folded(codec.levels[0]) in _TICKS


def _is_mostly_empty(
    label: Hashable, missing: Array, explained: Skip | None, values: Array, population: Population
) -> bool:
    """Whether most rows lack the column, apart from those whose gaps stay anyway."""
    n_missing = population.n_missing[label]
    n_observed = population.n_rows - n_missing
    if population.n_rows <= SMALL_FRAME or n_missing <= MAX_GAP_SHARE * population.n_rows:
        return False
    gap_rows = population.representative(missing)
    stays = np.isnan(values[:, gap_rows]).all(axis=0) & (population.n_blank_rows > 0)
    if explained:
        stays |= explained.covers(values, gap_rows)
    if label in population.in_leave:
        stays |= population.in_leave[label][gap_rows]
    n_open = n_missing * (1 - stays.mean())
    return bool(n_open > MAX_GAP_SHARE * (n_open + n_observed))
