"""The files that users of a release keep, and the tables that they were made from.

With a release installed, ``python tests/stored/released.py FOLDER`` writes its files, and beside
them what it answered. A folder is never remade, since it stands for the files that users have.
"""

import gzip
import json
import pickle
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import pdfill

N_ROWS = 64
DAY = pd.Timestamp("2024-01-02")


def homes(seed):
    """Mixed dtypes, a blank row, and a column for every reason to leave a gap."""
    random = np.random.default_rng(seed)
    size = random.normal(size=N_ROWS)
    cars = np.arange(N_ROWS) % 3

    def gapped(values):
        return pd.Series(values).mask(random.random(N_ROWS) < 0.15)

    frame = pd.DataFrame(
        {
            "row": np.arange(N_ROWS),
            "area": gapped((90 + 25 * size).round(1)),
            "rooms": gapped(pd.array((14 + 4 * size).astype(int), "Int64")),
            "heating": gapped(pd.Categorical(np.where(size > 0.3, "gas", "wood"))),
            "sold": gapped(DAY + pd.to_timedelta((40 * size).round(), "D")),
            "cars": cars,
            "door": pd.array(
                np.where(cars == 0, None, np.where(size > 0, "up", "swing")), "string"
            ),
            "pool": np.where(np.arange(N_ROWS) % 8, np.nan, 20 + size),
            "owner": gapped(pd.array([f"owner {n}" for n in range(N_ROWS)], "string")),
            "tax": gapped(pd.array([f"{n},5" for n in range(N_ROWS)], "string")),
            "tags": gapped([[n] for n in range(N_ROWS)]),
            "empty": np.nan,
            "note": gapped(size + 1),
            "price": (300 + 80 * size + 20 * random.normal(size=N_ROWS)).round(2),
        }
    )
    return frame.reindex(range(N_ROWS + 1)).rename(lambda n: f"home {n}")


def imputers():
    common = {"target": "price", "ignore": "note"}
    return {
        "auto": pdfill.AutoImputer(**common),
        "covering": pdfill.CoveringImputer(prefill=pdfill.KNNImputer(n_neighbors=4), **common),
        "rough_set": pdfill.RoughSetImputer(n_neighbors=5, **common),
        "grey": pdfill.GreyImputer(importance="mutual_info", **common),
        "kmeans_maxdist": pdfill.KMeansMaxDistImputer(n_clusters=4, **common),
        "dcor_order": pdfill.DcorOrderImputer(threshold=0.5, fallback="keep", **common),
        "knn": pdfill.KNNImputer(weights="distance", subset=["area", "heating"], **common),
        "simple": pdfill.SimpleImputer(strategy="median", kinds={"rooms": "numeric"}, **common),
    }


def filled_twice():
    """A chain of two fills, with a label that JSON cannot hold and a target that is cut."""
    frame = homes(0).rename(columns={"area": DAY, "rooms": ("rooms", 1)})
    return frame.fill.auto(subset=[DAY, "heating"]).fill.covering(target="price")


def plain(table):
    """A table in JSON's types: floats as they are, and other values as text."""

    def cell(value):
        if pd.api.types.is_scalar(value) and pd.isna(value):
            return None
        return value if isinstance(value, float) else str(value)

    columns = {str(label): list(map(cell, cells.tolist())) for label, cells in table.items()}
    return {"index": list(map(str, table.index))} | columns


def summary_of(audit):
    """The columns that the first release had."""
    return plain(
        audit.summary.filter(["kind", "missing", "filled", "fallback", "left", "reason", "error"])
    )


def audit_facts(audit):
    details = repr(audit.details)
    return {"summary": summary_of(audit), "steps": repr(audit.steps), "details": details}


def cell_facts(audit):
    return {"cells": plain(audit.cells), "mask": plain(audit.mask)}


def answers(imputer, use_target, stop=None):
    filled = imputer.transform(homes(1).iloc[-13:stop], use_target=use_target)
    audit = filled.fill.audit()
    return {"frame": plain(filled), "summary": summary_of(audit), "cells": plain(audit.cells)}


def write(folder):
    def save(name, content):
        (folder / name).write_bytes(gzip.compress(content, mtime=0))

    folder.mkdir(parents=True)
    expected = {}
    for method, imputer in imputers().items():
        save(f"{method}.pkl.gz", pickle.dumps(imputer.fit(homes(0))))
        expected[method] = [answers(imputer, use_target) for use_target in (False, True)]

    filled = filled_twice()
    audit = filled.fill.audit()
    save("audit.pkl.gz", pickle.dumps(audit))
    expected["audit"] = audit_facts(audit) | cell_facts(audit)

    (folder / "audit.json").write_text(audit.to_json())
    from_json = pdfill.Audit(audit.to_json())
    expected["json"] = audit_facts(from_json)
    save("audit_from_json.pkl.gz", pickle.dumps(from_json))

    homes(0).drop(columns="tags").fill.knn().to_parquet(folder / "filled.parquet")
    expected["parquet"] = audit_facts(pd.read_parquet(folder / "filled.parquet").fill.audit())
    save("expected.json.gz", json.dumps(expected).encode())


if __name__ == "__main__":
    warnings.simplefilter("ignore", pdfill.FillWarning)
    write(Path(sys.argv[1]))
