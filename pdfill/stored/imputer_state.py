"""The pickled state of an imputer.

The parameters and the fitted rows are kept in plain types, which any later pdfill can read and
learn from again. What was learned is kept too, as bytes that only the very same code opens.
"""

import json
import pickle
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd
import sklearn

from ..audit import json_values
from ..engine import FillOptions, FillSpec, FittedFill, fit_model, learn_laws
from ..engine.spec import parameters_of
from ..errors import FillError
from ..version import __version__
from . import plain
from .fitted_rows import load_encoder, save_fit
from .migrations import MIGRATIONS
from .saved_panel import load_panel

FORMAT = 4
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
        "fitted": fitted and save_fit(fitted),
        "build": current_build(),
        "learned": fitted and pickle.dumps(fitted, protocol=5),
    }


def up_to_date(state: State) -> State:
    """The state in the present format. Raises FillError if it is of a later one."""
    if state.get("format") not in range(1, FORMAT + 1):
        raise FillError(
            f"This imputer was pickled in format {state.get('format')!r}, and this pdfill reads "
            f"formats 1 to {FORMAT}. Upgrade pdfill to load it."
        )
    for migrate in MIGRATIONS[state["format"] - 1 :]:
        state = migrate(state)
    return state


def load_parameters(state: State) -> dict[str, Any]:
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
    spec = FillSpec.of(as_fitted, sklearn_drives=saved["sklearn drives"])
    spec = replace(spec, seed=saved["seed"])
    row_labels, input_labels = plain.unpack_index(saved["index"]), plain.unpack(saved["labels"])
    with FillOptions.of(imputer).execution(spec.name):
        laws = learn_laws(spec, *load_encoder(saved, len(row_labels), rules=spec.rules))
        laws = replace(laws, panel=load_panel(saved["panel"], laws.encoder))
        indicators = plain.unpack(saved["indicators"])
        fitted = fit_model(
            spec, laws, row_labels, input_labels, indicators, in_sample=False, new_rows=True
        )
    described = json_values.loads(json.dumps(saved["described"]), input_labels)
    return replace(fitted, step=fitted.step | {"parameters": described})
