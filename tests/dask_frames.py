"""Building and computing the Dask frames of the tests."""

import dask
import dask.dataframe as dd


def split(frame, npartitions=4):
    return dd.from_pandas(frame, npartitions=npartitions, sort=False)


def from_parts(*parts):
    return dd.from_map(
        lambda n: parts[n], range(len(parts)), meta=parts[0].iloc[:0], enforce_metadata=False
    )


def computed(out):
    """The frame, once every partition is seen to be as `meta` says."""
    for part in dask.compute(*out.to_delayed()):
        assert part.columns.equals(out.columns)
        assert "pdfill" not in part.attrs
        for label, dtype in out.dtypes.items():
            unknown = dtype == "category" and not out[[label]].iloc[:, 0].cat.known
            assert part.dtypes[label] == ("category" if unknown else dtype)
    return out.compute()
