"""A frame whose columns hold the values of several others, and that Parquet can still take."""

from typing import Any

import pandas as pd

from ..columns.codecs import MAX_EXACT_INTEGER


class MixedFrame(pd.DataFrame):
    """`to_parquet` writes a column as text if its values are of several types."""

    @property
    def _constructor(self) -> type["MixedFrame"]:
        return MixedFrame

    def to_parquet(self, *args: Any, **options: Any) -> Any:
        plain = pd.DataFrame(self)
        for label, cells in self.items():
            if cells.dtype == object and not _has_one_type(cells.dropna()):
                plain = plain.assign(**{str(label): cells.map(str, na_action="ignore")})
        return plain.to_parquet(*args, **options)

    def __reduce__(self) -> tuple[Any, ...]:
        return pd.DataFrame, (pd.DataFrame(self),)  # a pickle must not need this file


def _has_one_type(cells: pd.Series) -> bool:
    inferred = pd.api.types.infer_dtype(cells)
    if inferred in ("integer", "mixed-integer-float"):
        return all(isinstance(n, float) or abs(n) < MAX_EXACT_INTEGER for n in cells)
    return inferred in ("string", "floating", "boolean", "date", "empty")
