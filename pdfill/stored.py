"""The pickled state of an imputer.

The parameters and the fitted rows are kept in plain types, which any later pdfill can read and
learn from again. What was learned is kept too, as a shortcut for the very same code.
"""

import pickle
import sys
from collections.abc import Hashable
from functools import cache
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd

from .errors import FillError
from .kernels.jit import Array
from .pipeline import Fitted
from .table import plain
from .table.kinds import Column, Hint
from .table.plan import Plan, Stay, learn_plan
from .table.request import Request
from .table.staying import Explanation
from .table.storage import read
from .version import __version__

FORMAT = 1
_LEARNED = ("fitted_", "labels_", "method_parameters_", "n_features_in_", "feature_names_in_")


@cache
def _build() -> str:
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    checksum = crc32(b"".join(source.read_bytes() for source in sources))
    from sklearn import __version__ as sklearn_version

    libraries = f"pandas {pd.__version__} numpy {np.__version__} sklearn {sklearn_version}"
    return f"pdfill {__version__}+{checksum:08x} {libraries} python 3.{sys.version_info.minor}"


def save(attributes: dict[str, Any], names: list[str]) -> dict[str, Any]:
    fitted = attributes.get("fitted_")
    return {
        "format": FORMAT,
        "parameters": {name: plain.pack(attributes[name]) for name in names},
        "settings": {k: v for k, v in attributes.items() if k not in (*names, *_LEARNED)},
        "fitted": fitted and _save_fitted(fitted, attributes),
        "build": _build(),
        "learned": fitted and pickle.dumps(fitted, protocol=5),
    }


def _save_fitted(fitted: Fitted, attributes: dict[str, Any]) -> dict[str, Any]:
    plan, values = fitted.plan, fitted.table.values
    encoded = {column.label: row for column, row in zip(plan.used, values, strict=True)}
    columns = []
    for label, column in plan.columns.items():
        saved: dict[str, Any] = {"label": plain.pack(label), "kind": column.kind}
        saved |= {"reason": column.reason, "stay": None}
        if column.codec:
            observed = ~np.isnan(encoded[label])
            present = column.codec.decode(encoded[label][observed])
            saved["rows"] = plain.pack_column(present, observed, column.dtype)
            saved["hint"] = plain.pack(vars(column.hint))
        if stay := plan.stays.get(label):
            saved["stay"] = {"reason": stay.reason, "asked": stay.asked, "like": None}
            if stay.explanation:  # kept as a cell that holds the explaining value
                other, value = stay.explanation
                row = int(np.argmax(values[other] == value))
                saved["stay"]["like"] = {"label": plain.pack(plan.used[other].label), "row": row}
        columns.append(saved)
    return {
        "labels": plain.pack(attributes["labels_"]),
        "parameters": plain.pack(attributes["method_parameters_"]),
        "described": fitted.step["parameters"],
        "columns": columns,
        "targets": plain.pack([column.label for column in plan.targets]),
        "index": plain.pack_index(fitted.index),
        "seed": fitted.seed,
    }


def parameters(state: dict[str, Any]) -> dict[str, Any]:
    if state.get("format") != FORMAT:
        raise FillError(
            f"This imputer was pickled in format {state.get('format')!r}, and this pdfill reads "
            f"format {FORMAT}. Upgrade pdfill to load it."
        )
    return {name: plain.unpack(value) for name, value in state["parameters"].items()}


def method_parameters(state: dict[str, Any]) -> dict[str, Any]:
    return dict(plain.unpack(state["fitted"]["parameters"]))


def labels(state: dict[str, Any]) -> list[Hashable]:
    return list(plain.unpack(state["fitted"]["labels"]))


def reusable(state: dict[str, Any]) -> Fitted | None:
    return pickle.loads(state["learned"]) if state["build"] == _build() else None


def relearn(state: dict[str, Any]) -> tuple[Plan, Array, pd.Index, int]:
    """The plan, values, row labels and seed of the fit, from its plain rows."""
    saved = state["fitted"]
    index = plain.unpack_index(saved["index"])
    columns = {plain.unpack(column["label"]): column for column in saved["columns"]}
    used = {label: column for label, column in columns.items() if "rows" in column}
    readings = {label: read(plain.unpack_column(column["rows"])) for label, column in used.items()}
    request = Request(
        targets=plain.unpack(saved["targets"]),
        subset=list(used),
        ignore=[],
        kinds={label: column["kind"] for label, column in used.items()},
        hints={label: Hint(**plain.unpack(column["hint"])) for label, column in used.items()},
    )
    plan, values = learn_plan(readings, len(index), request)
    plan.columns = {
        label: plan.columns.get(label) or Column(label, None, None, reason=column["reason"])
        for label, column in columns.items()
    }
    positions = {column.label: position for position, column in enumerate(plan.used)}
    for label, column in columns.items():
        if stay := column["stay"]:
            explanation = None
            if like := stay["like"]:
                other = positions[plain.unpack(like["label"])]
                explanation = Explanation(other, values[other, like["row"]])
            plan.stays[label] = Stay(stay["reason"], stay["asked"], explanation)
    return plan, values, index, saved["seed"]
