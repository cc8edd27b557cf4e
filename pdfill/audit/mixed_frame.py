"""A frame whose columns hold the values of several others, and that Parquet can still take."""

from typing import Any

import pandas as pd

_ONE_TYPE = ("string", "floating", "integer", "mixed-integer-float", "boolean", "date", "empty")


class MixedFrame(pd.DataFrame):
    """`to_parquet` writes a column as text if its values are of several types."""

    @property
    def _constructor(self) -> type["MixedFrame"]:
        return MixedFrame

    def to_parquet(self, *args: Any, **options: Any) -> Any:
        plain = pd.DataFrame(self)
        for label, cells in self.items():
            if cells.dtype == object and pd.api.types.infer_dtype(cells.dropna()) not in _ONE_TYPE:
                plain = plain.assign(**{str(label): cells.map(str, na_action="ignore")})
        return plain.to_parquet(*args, **options)

    def __reduce__(self) -> tuple[Any, ...]:
        return pd.DataFrame, (pd.DataFrame(self),)  # a pickle must not need this file
