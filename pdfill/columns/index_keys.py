"""The levels of a frame's index, as keys for the rules."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass

import pandas as pd

from .reading import ColumnData, read


@dataclass(frozen=True, repr=False)
class IndexLevel:
    """Labels a level of the index, which no column's label can equal."""

    name: Hashable
    position: int

    @property
    def shown(self) -> Hashable:
        return f"index level {self.position}" if self.name is None else self.name

    @property
    def names(self) -> list[Hashable]:
        """What a user may call it. One without a name also goes by its `reset_index` labels."""
        if self.name is not None:
            return [self.name]
        return [self.shown, f"level_{self.position}", *(["index"] if self.position == 0 else [])]

    def __repr__(self) -> str:
        return repr(self.shown)

    def read(self, index: pd.Index, *, even_row_numbers: bool = False) -> ColumnData | None:
        """This level of an index, if it has it."""
        if _is_row_numbers(index) and not even_row_numbers:
            return None
        names = list(index.names)
        if self.name is not None and self.name in names:
            position = names.index(self.name)
        elif self.name is None and self.position < len(names) and names[self.position] is None:
            position = self.position
        else:
            return None
        level = index.set_names([None] * len(names)).get_level_values(position)  # 0 may be a name
        return read(pd.Series(level.array, dtype=level.dtype, copy=False))


def keys_by_name(frame: pd.DataFrame) -> dict[Hashable, Hashable]:
    """The frame's column labels and index levels, by what a user may call them."""
    levels = [IndexLevel(name, position) for position, name in enumerate(frame.index.names)]
    by_name: dict[Hashable, Hashable] = {name: level for level in levels for name in level.names}
    return by_name | {label: label for label in frame.columns}


def shown(label: Hashable) -> Hashable:
    """The label of a column, or the name of an index level."""
    return label.shown if isinstance(label, IndexLevel) else label


def _is_row_numbers(index: pd.Index) -> bool:
    return bool(index.nlevels == 1 and index.name is None and index.dtype.kind in "iu")


def key_levels(index: pd.Index, labels: Collection[Hashable]) -> list[IndexLevel]:
    """The levels that could be keys. One that is also a column goes by what is said of that."""
    if _is_row_numbers(index):
        return []
    return [
        IndexLevel(name, position)
        for position, name in enumerate(index.names)
        if name is None or name not in labels
    ]
