"""Learns a frame's encoder: each column's kind, the table's order, and which gaps stay."""

from collections.abc import Hashable

import numpy as np

from ..arrays import Array
from ..errors import FillError
from ..reasons import SkipReason
from .classes import Classes
from .encoder import TableEncoder
from .kinds import Column, ColumnConstraints, learn_column, surely_usable
from .misread import misread_notes
from .population import Population, count_records
from .reading import FrameData
from .roles import ColumnRoles
from .staying import find_skip

MAX_COLUMNS = 2000


def learn_encoder(
    frame_data: FrameData, n_rows: int, roles: ColumnRoles, population: Population | None = None
) -> tuple[TableEncoder, Array]:
    """The encoder, and the values of the columns that it uses as `[column, row]`.

    Pass a `population` if the rows are only a sample of the table to fill.
    """
    population = population or Population.of(frame_data, n_rows)
    learned, values = _learn_columns(frame_data, roles, population.positions)
    columns = {
        label: learned.get(label)
        or Column(label, data.dtype, data.family, ignored_as=SkipReason.IGNORE)
        for label, data in frame_data.items()
    }
    used = [column for column in learned.values() if column.codec]
    labels = [column.label for column in used]
    skips = {}
    for label, column in columns.items():
        if skip := find_skip(column, frame_data[label].missing, roles, population, values, labels):
            skips[label] = skip
    n_targets = len(roles.targets) if n_rows else 0  # without rows, no column is used
    classes = Classes.learn(used[-1], values[-1]) if n_targets == 1 else None
    notes = misread_notes(columns, frame_data, count_records(frame_data, n_rows))
    return TableEncoder(columns, used, n_targets, skips, classes, notes), values


def _learn_columns(
    frame_data: FrameData, roles: ColumnRoles, positions: Array
) -> tuple[dict[Hashable, Column], Array]:
    """The columns outside `ignore`, in the table's order, and the values of the usable ones."""
    others = {*roles.ignore, *roles.targets}
    features = [label for label in frame_data if label not in others]
    n_columns = len(features) + len(roles.targets)
    if n_columns > MAX_COLUMNS:  # refused before any is encoded, if a glance is enough
        n_usable = sum(surely_usable(frame_data[label]) for label in features)
        if n_usable + len(roles.targets) > MAX_COLUMNS:
            raise _too_many_columns(n_columns)

    def learn(label: Hashable, *, is_target: bool) -> tuple[Column, Array | None]:
        constraints = roles.constraints.get(label, ColumnConstraints())
        column, encoded = learn_column(
            label, frame_data[label], roles.kinds.get(label), constraints, positions, is_target
        )
        if is_target and encoded is None and len(positions):
            raise _unusable_target(column)
        return column, encoded

    # Targets go first, so that a bad one is refused at once, but they come last in the table.
    targets = {label: learn(label, is_target=True) for label in roles.targets}
    columns, n_used = {}, 0
    values = np.empty((min(n_columns, MAX_COLUMNS), len(positions)))
    for label in (*features, *targets):
        columns[label], encoded = targets.get(label) or learn(label, is_target=False)
        if encoded is None:
            continue
        if n_used == MAX_COLUMNS:
            raise _too_many_columns(n_columns)
        values[n_used] = encoded
        n_used += 1
    return columns, values[:n_used]


def _unusable_target(column: Column) -> FillError:
    cause = column.ignored_as.value if column.ignored_as else ""
    detail = f"It {column.parse_warning}. " if column.parse_warning else ""
    return FillError(
        f"target {column.label!r} cannot guide a fill: {cause}. {detail}"
        "Choose another column, or give this one a kind with kinds=."
    )


def _too_many_columns(count: int) -> FillError:
    return FillError(
        f"The frame has {count:,} columns to use, and pdfill takes at most {MAX_COLUMNS:,}. "
        "Name those that should not inform the fill in ignore=."
    )
