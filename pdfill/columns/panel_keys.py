"""Reads the columns or index levels that give a frame's rows their groups and their order."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from ..arrays import Array
from ..errors import FillError
from ..places import Places
from . import date_text
from .codecs import Codec, Mismatch, quantity_codec
from .index_keys import IndexLevel
from .level_codecs import IdentifierCodec, LevelCodec, factorize
from .reading import NUMBERS, TIMES, ColumnData, FrameData, read
from .text import placeholders_among


def find_key(
    label: Hashable, frame_data: FrameData, index: pd.Index, *, is_named: bool
) -> ColumnData | None:
    """The cells of a column or an index level. New rows may have either under the same name."""
    level = label if isinstance(label, IndexLevel) else IndexLevel(label, 0)
    return frame_data.get(level.name) or level.read(index, even_row_numbers=is_named)


def read_key(label: Hashable, frame_data: FrameData, index: pd.Index) -> ColumnData:
    if (data := find_key(label, frame_data, index, is_named=True)) is None:
        raise FillError(
            f"by or order names {label!r}, and this frame has no such column or index level. "
            "Add it, or fit again without it."
        )
    return data


def _distinct_values(data: ColumnData) -> tuple[Array, pd.Series]:
    """The codes of some text or categories, and the values that they stand for."""
    codes, distinct = factorize(data)
    values = pd.Series(np.asarray(distinct, object)).infer_objects()
    if pd.api.types.infer_dtype(values) == "string":
        values = values.mask(placeholders_among(distinct)).str.strip()
    return codes, values


def date_formats(data: ColumnData) -> list[str]:
    """The formats that would read a column of text as dates."""
    if data.family not in ("text", "category"):
        return []
    values = _distinct_values(data)[1]
    return date_text.formats_of(values) if pd.api.types.infer_dtype(values) == "string" else []


def as_times(data: ColumnData, date_format: str | None) -> ColumnData:
    """Text as dates, if it has a format, and a category of numbers or times as those."""
    if data.family not in ("text", "category") or data.missing.all():
        return data
    codes, values = _distinct_values(data)
    if date_format and pd.api.types.infer_dtype(values) in ("string", "empty"):
        values = date_text.parse(values, date_format)
    return read(values.reindex(codes)) if read(values).family in NUMBERS + TIMES else data


def as_likely_times(data: ColumnData) -> ColumnData:
    """Read a column as `as_times` does, in the first date format that fits its text."""
    return as_times(data, next(iter(date_formats(data)), None))


@dataclass(frozen=True)
class TimeKey:
    """The key that orders the rows."""

    label: Hashable
    codec: Codec
    family: str | None
    date_format: str | None  # if it is held as text

    @classmethod
    def learn(cls, label: Hashable, given: ColumnData) -> tuple[Self, Array]:
        """The key, and each row's time."""
        _check_usable("order", label, given)
        formats = date_formats(given)
        if len(formats) > 1:
            raise FillError(f"order names {label!r}, which {date_text.AMBIGUOUS}.")
        date_format = formats[0] if formats else None
        data = as_times(given, date_format)
        if data.family not in NUMBERS + TIMES and not getattr(data.dtype, "ordered", False):
            raise FillError(
                f"order names {label!r}, whose {given.dtype} values are no numbers, times or "
                "dates. Convert it with pd.to_datetime or pd.to_numeric, or to an ordered category."
            )
        if data.family == "category":
            codes, distinct = factorize(data)
            codec: Codec = LevelCodec(data, codes, distinct.tolist(), list(data.dtype.categories))
        else:
            codec = quantity_codec(data)
        return cls(label, codec, data.family, date_format), codec.encode(data)

    def times(self, given: ColumnData, *, coerce: bool) -> Array:
        """The times of new rows. Raises Mismatch if they are of another sort.

        With `coerce`, a text that is no date counts as missing.
        """
        data = given
        if self.family != "category":
            data = as_times(given, self.date_format or date_text.ISO)
        unread = np.asarray(given.array[data.missing & ~given.missing], object)
        if not (coerce or placeholders_among(unread).all()):
            raise Mismatch
        return np.full(len(data.missing), np.nan) if data.missing.all() else self.codec.encode(data)


@dataclass(frozen=True)
class GroupKeys:
    """The keys that together name a group."""

    labels: list[Hashable]
    codecs: list[IdentifierCodec]
    are_numbers: list[bool]
    codes: Array  # [key, fitted group]

    @classmethod
    def learn(cls, labels: Sequence[Hashable], keys: Sequence[ColumnData]) -> tuple[Self, Array]:
        """The keys, and each row's group."""
        codecs, codes = [], []
        for label, data in zip(labels, keys, strict=True):
            _check_usable("by", label, data)
            own, distinct = factorize(data)
            codecs.append(IdentifierCodec(distinct, data.dtype))
            codes.append(np.where(np.append(placeholders_among(distinct), True)[own], -1, own))
        groups = _combined(np.array(codes))
        of_groups = np.empty((len(codes), groups.max() + 1), np.int32)
        of_groups[:, groups[groups >= 0]] = np.array(codes)[:, groups >= 0]
        return cls(list(labels), codecs, list(map(holds_numbers, keys)), of_groups), groups

    @property
    def n_groups(self) -> int:
        return int(self.codes.shape[1])

    def groups(self, codes: Sequence[Array]) -> Array:
        """The groups of new rows. Those that were not fitted get numbers beyond the fitted ones."""
        numbers = np.nan_to_num(codes, nan=-1).astype(np.int64)
        return _combined(np.hstack((self.codes, numbers)))[self.n_groups :]

    def encode(self, place: int, data: ColumnData) -> Array:
        """The codes of one key in new rows. Raises Mismatch if they are of another sort."""
        if data.missing.all():
            return np.full(len(data.missing), np.nan)
        if holds_numbers(data) != self.are_numbers[place]:
            raise Mismatch
        codes = self.codecs[place].encode(data)
        return np.where(codes == self.codecs[place].n_levels, codes + factorize(data)[0], codes)


def holds_numbers(data: ColumnData) -> bool:
    if isinstance(data.dtype, pd.CategoricalDtype):
        return bool(data.dtype.categories.dtype.kind in "iuf")
    return data.family in NUMBERS


def _combined(codes: Array) -> Array:
    """Numbers the combinations of `codes[key, row]` as they appear. A row that lacks one has -1."""
    is_whole = (codes >= 0).all(axis=0)
    numbers = np.zeros(np.count_nonzero(is_whole), np.int64)
    for key in codes[:, is_whole]:
        numbers = pd.factorize(numbers * (int(key.max(initial=0)) + 1) + key)[0]
    groups = np.full(codes.shape[1], -1, np.int32)
    groups[is_whole] = numbers
    return groups


def _check_usable(parameter: str, label: Hashable, data: ColumnData) -> None:
    if data.missing.all() or data.family is None:
        cause = "is empty" if data.missing.all() else f"holds {data.dtype} values of no usable type"
        raise FillError(f"{parameter} names {label!r}, which {cause}. Choose another column.")


def _of_another_sort(label: Hashable, data: ColumnData) -> FillError:
    return FillError(
        f"{label!r} gives the groups or their order, but now holds {data.dtype} values of another "
        "sort than at the fit. Convert it to the fitted dtype, or fit again."
    )


@dataclass(frozen=True)
class PanelKeys:
    """How rows get their places, as learned at the fit."""

    by: GroupKeys | None
    order: TimeKey | None
    named: list[Hashable]  # those of the keys that the user named. The others were found
    past_only: bool
    limit: Any  # the parameter of that name
    step: float = 1.0  # the usual time from one row to the next
    key_columns: tuple[int, ...] = ()  # see `Places`

    @property
    def is_named(self) -> bool:
        """Whether the user said that the rows have places, so that new rows inform one another."""
        return bool(self.named or self.past_only or self.limit)

    @property
    def limit_in_time(self) -> float:
        """A `limit` that is a Timedelta, in the units of the times. Any other is 0."""
        if self.order is None or not isinstance(self.limit, pd.Timedelta):
            return 0.0
        return float(self.limit / pd.Timedelta(days=1) / self.order.codec.unit_number)

    @property
    def by_labels(self) -> list[Hashable]:
        return self.by.labels if self.by else []

    @property
    def labels(self) -> list[Hashable]:
        return [*self.by_labels, *([self.order.label] if self.order else [])]

    def places(self, frame_data: FrameData, index: pd.Index) -> Places:
        """The places of new rows."""

        def encoded(label: Hashable, encode: Callable[[ColumnData], Array]) -> Array:
            if label in self.named:
                data = read_key(label, frame_data, index)
                try:
                    return encode(data)
                except Mismatch:
                    raise _of_another_sort(label, data) from None
            # The user does not know that a key was found, so rows without it just have no place.
            with suppress(Mismatch):
                if found := find_key(label, frame_data, index, is_named=False):
                    return encode(found)
            return np.full(len(index), np.nan)

        groups = times = None
        if by := self.by:
            groups = by.groups([encoded(k, partial(by.encode, n)) for n, k in enumerate(by.labels)])
        if order := self.order:
            times = encoded(order.label, partial(order.times, coerce=order.label not in self.named))
        return self.places_of(groups, times)

    def places_of(self, groups: Array | None, times: Array | None) -> Places:
        in_groups = np.zeros_like(times, np.int32) if groups is None else groups
        return Places(in_groups, times, groups is not None, self.past_only, self.key_columns)
