"""Moves rows between partitions by Dask's shuffle, packed so that no dtype or index is changed."""

import pickle
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd

from ..arrays import Array, objects
from .sample import stacked

PARCELS = pd.DataFrame({"to": np.empty(0, np.int64), "parcel": np.empty(0, object)})
UNCHECKED = {"meta": PARCELS, "enforce_metadata": False, "clear_divisions": True}


@dataclass(frozen=True)
class Parcel:
    """Some rows of one partition, and where they were."""

    origin: int
    positions: Array
    frame: pd.DataFrame
    masks: list[Any]  # those rows of the Dask masks in `leave`
    are_nearby: bool = False  # see `Delivery`


def packed(parcels: Iterable[tuple[int, Parcel]]) -> pd.DataFrame:
    """A row for each destination and its parcel."""
    pairs = [(to, pickle.dumps(parcel, protocol=5)) for to, parcel in parcels]
    destinations = np.array([to for to, _ in pairs], np.int64)
    contents = pd.Series(objects([content for _, content in pairs]), dtype=object)
    return pd.DataFrame({"to": destinations, "parcel": contents})


def unpacked(parcels: pd.DataFrame) -> list[Parcel]:
    """In the order of the partitions that they came from."""
    return sorted(map(pickle.loads, parcels["parcel"]), key=lambda parcel: parcel.origin)


def delivered(parcels: dd.DataFrame) -> dd.DataFrame:
    return parcels.set_index("to", divisions=list(range(parcels.npartitions + 1)))


class Return:
    """Puts a partition's rows back in their order, and marks that step in Dask's expression."""

    __name__ = "returned"

    def __call__(self, empty: pd.DataFrame, parcels: pd.DataFrame) -> pd.DataFrame:
        if not (parts := unpacked(parcels)):
            return empty.copy()
        positions = np.concatenate([part.positions for part in parts])
        frame = stacked([part.frame for part in parts]).take(np.argsort(positions))
        frame.attrs = parts[0].frame.attrs
        return frame

    def __dask_tokenize__(self) -> str:
        return self.__name__


def returned(parcels: dd.DataFrame, meta: pd.DataFrame, divisions: tuple[Any, ...]) -> dd.DataFrame:
    """The frame that the parcels make up, once each is back where its rows came from."""
    same_meta: Callable[[int], pd.DataFrame] = _Constant(meta)
    # Only a source can be told its divisions, so an empty one lends them to the result.
    empty = dd.from_map(same_meta, range(parcels.npartitions), meta=meta, divisions=divisions)
    return empty.map_partitions(
        Return(), delivered(parcels), meta=meta, enforce_metadata=False, align_dataframes=False
    )


@dataclass
class _Constant:
    frame: pd.DataFrame

    def __call__(self, number: int) -> pd.DataFrame:
        return self.frame
