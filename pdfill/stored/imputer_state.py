"""The pickled state of an imputer.

The parameters and the fitted rows are kept in plain types, which any later pdfill can read and
learn from again. What was learned is kept too, as bytes that only the very same code opens.
"""

import pickle
import sys
from collections.abc import Hashable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd
import sklearn

from ..arrays import Array
from ..columns.encoder import TableEncoder
from ..columns.kinds import Column, ColumnConstraints
from ..columns.reading import read
from ..columns.roles import ColumnRoles
from ..columns.staying import Explanation, Skip
from ..columns.survey import learn_encoder
from ..engine import FillOptions, FillSpec, FittedFill, fit_encoded
from ..engine.spec import parameters_of
from ..errors import FillError
from ..reasons import Reason, SkipReason
from ..version import __version__
from . import plain

FORMAT = 1
_FITTED_ATTRIBUTES = ("fitted_", "n_features_in_", "feature_names_in_")

State = dict[str, Any]


@cache
def current_build() -> str:
    """Identify this code and its libraries. Only the same build opens a saved model's bytes."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    checksum = crc32(b"".join(source.read_bytes() for source in sources))
    libraries = f"pandas {pd.__version__} numpy {np.__version__} sklearn {sklearn.__version__}"
    return f"pdfill {__version__}+{checksum:08x} {libraries} python 3.{sys.version_info.minor}"


def save(imputer: Any) -> State:
    parameters, fitted = parameters_of(imputer), vars(imputer).get("fitted_")
    saved_apart = {*parameters, *_FITTED_ATTRIBUTES}
    return {
        "format": FORMAT,
        "parameters": {name: plain.pack(value) for name, value in parameters.items()},
        "settings": {k: v for k, v in vars(imputer).items() if k not in saved_apart},
        "fitted": fitted and _save_fit(fitted),
        "build": current_build(),
        "learned": fitted and pickle.dumps(fitted, protocol=5),
    }


def _save_fit(fitted: FittedFill) -> State:
    return {
        "labels": plain.pack(fitted.input_labels),
        "parameters": plain.pack(fitted.model_parameters),
        "described": fitted.step["parameters"],
        "columns": [_save_column(fitted, column) for column in fitted.encoder.columns.values()],
        "targets": plain.pack([column.label for column in fitted.encoder.targets]),
        "index": plain.pack_index(fitted.row_labels),
        "seed": fitted.context.seed,
    }


def _save_column(fitted: FittedFill, column: Column) -> State:
    skip = fitted.encoder.skips.get(column.label)
    saved = {
        "label": plain.pack(column.label),
        "kind": column.kind,
        "reason": column.ignored_as.value if column.ignored_as else "",
        "stay": skip and _save_skip(fitted, skip),
    }
    if column.codec:
        encoded = fitted.observed[fitted.encoder.positions[column.label]]
        observed = ~np.isnan(encoded)
        present = column.codec.decode(encoded[observed])
        saved["rows"] = plain.pack_column(present, observed, column.dtype)
        saved["hint"] = plain.pack(vars(column.constraints))
    return saved


def _save_skip(fitted: FittedFill, skip: Skip) -> State:
    like = None
    if skip.explanation:  # its value is kept as a row that holds it, whatever the encoding
        column, value = skip.explanation
        row = int(np.argmax(fitted.observed[column] == value))
        like = {"label": plain.pack(fitted.encoder.used[column].label), "row": row}
    return {"reason": str(skip.reason), "asked": not skip.reason.unexpected, "like": like}


def load_parameters(state: State) -> dict[str, Any]:
    if state.get("format") != FORMAT:
        raise FillError(
            f"This imputer was pickled in format {state.get('format')!r}, and this pdfill reads "
            f"format {FORMAT}. Upgrade pdfill to load it."
        )
    return {name: plain.unpack(value) for name, value in state["parameters"].items()}


def load_fit(state: State, imputer: Any) -> FittedFill:
    """What a fitted imputer had learned. `imputer` has its parameters loaded."""
    if state["build"] == current_build():
        fitted: FittedFill = pickle.loads(state["learned"])
        return fitted
    return relearn(state["fitted"], imputer)


def relearn(saved: State, imputer: Any) -> FittedFill:
    """Fit again from the saved rows and seed, with the parameters as they were at the fit."""
    as_fitted = type(imputer)(**plain.unpack(saved["parameters"]))
    spec = replace(FillSpec.of(as_fitted), seed=saved["seed"])
    row_labels, input_labels = plain.unpack_index(saved["index"]), plain.unpack(saved["labels"])
    with FillOptions.of(imputer).execution(spec.name):
        encoder, values = _load_encoder(saved, len(row_labels))
        fitted = fit_encoded(
            spec, encoder, values, row_labels, input_labels, in_sample=False, new_rows=True
        )
    return replace(fitted, step=fitted.step | {"parameters": saved["described"]})


def _load_encoder(saved: State, n_rows: int) -> tuple[TableEncoder, Array]:
    """Learn the codecs from the saved rows. Kinds and gaps that stay are taken as saved."""
    columns = {plain.unpack(column["label"]): column for column in saved["columns"]}
    used = {label: column for label, column in columns.items() if "rows" in column}
    roles = ColumnRoles(
        targets=plain.unpack(saved["targets"]),
        subset=frozenset(used),
        ignore=frozenset(),
        kinds={label: column["kind"] for label, column in used.items()},
        constraints={
            label: ColumnConstraints(**plain.unpack(column["hint"]))
            for label, column in used.items()
        },
    )
    frame_data = {label: read(plain.unpack_column(used[label]["rows"])) for label in used}
    encoder, values = learn_encoder(frame_data, n_rows, roles)

    every_column: dict[Hashable, Column] = {}
    skips = {}
    for label, column in columns.items():
        if label in used:
            every_column[label] = encoder.columns[label]
        else:
            every_column[label] = Column(label, None, None, ignored_as=SkipReason(column["reason"]))
        if column["stay"]:
            skips[label] = _load_skip(column["stay"], encoder, values)
    return replace(encoder, columns=every_column, skips=skips), values


def _load_skip(saved: State, encoder: TableEncoder, values: Array) -> Skip:
    if saved["like"] is None:
        return Skip(Reason(SkipReason(saved["reason"])))
    label = plain.unpack(saved["like"]["label"])
    column = encoder.positions[label]
    explanation = Explanation(column, values[column, saved["like"]["row"]])
    return Skip(Reason(SkipReason.EXPLAINED, (label,)), explanation)
