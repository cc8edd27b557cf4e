"""All that a fit learns from an encoded table."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..audit.record import to_json_value
from ..columns.encoder import TableEncoder
from ..model import Abstaining, FitContext, Mode, Model, Report, SkippingBlankRows
from ..rules import RULES
from ..rules.base import Rule
from ..table import Table
from ..version import __version__
from .deduction import deduce
from .spec import FillSpec, describe_parameters
from .targets import fit_target_model

MAX_EXACT_ROWS = 5000


@dataclass(frozen=True, repr=False)
class FittedFill:
    """A method, fitted to a frame. No fill changes it."""

    encoder: TableEncoder
    observed: Array  # the fitted rows, encoded
    table: Table  # the same, with what the rules deduce
    row_labels: pd.Index
    input_labels: list[Hashable]  # the frame's columns, before any schema
    rules: list[Rule]
    model: Model
    target_model: Model | None  # for new rows, if `subset` names a target
    context: FitContext
    model_parameters: dict[str, Any]  # for a later pdfill to learn again from
    # For the audit.
    step: dict[str, Any]
    reports: dict[Mode, Report]
    private_details: dict[str, Any]  # those that quote values, and so never reach a file

    def mode_for_new_rows(self, use_target: bool) -> Mode:
        return Mode.NEW_ROWS_WITH_TARGET if use_target and self.encoder.n_targets else Mode.NEW_ROWS


def fit_encoded(
    spec: FillSpec,
    encoder: TableEncoder,
    values: Array,
    row_labels: pd.Index,
    input_labels: list[Hashable],
    *,
    in_sample: bool,
    new_rows: bool,
) -> FittedFill:
    """Discover the rules, and fit the method for filling these rows, new rows, or both."""
    if not spec.method.uses_classes:
        encoder = replace(encoder, classes=None)
    table = encoder.table(values)
    rules = [rule for kind in RULES for rule in kind.discover(table, encoder.used)]
    if (completed := deduce(rules, values)) is not None:
        table = encoder.table(completed)

    n_usable_rows = table.n_rows - np.count_nonzero(table.blank)
    exact = spec.search == "exact" or (spec.search == "auto" and n_usable_rows <= MAX_EXACT_ROWS)
    context = FitContext(bool(exact), spec.seed, in_sample, new_rows)
    model = _fit_model(spec, table, context)
    fills_a_target = any(column.label not in encoder.skips for column in encoder.targets)
    modes = list(Mode) if new_rows else [Mode.IN_SAMPLE]
    return FittedFill(
        encoder=encoder,
        observed=values,
        table=table,
        row_labels=row_labels,
        input_labels=input_labels,
        rules=rules,
        model=model,
        target_model=fit_target_model(table, context) if new_rows and fills_a_target else None,
        context=context,
        model_parameters=spec.model_parameters(),
        step={
            "method": spec.name,
            "parameters": to_json_value(describe_parameters(spec.parameters)),
            "search": "exact" if exact else "approximate",
            "version": __version__,
        },
        reports={mode: _report(model, encoder, mode) for mode in modes},
        private_details=_cut_points(encoder),
    )


def _fit_model(spec: FillSpec, table: Table, context: FitContext) -> Model:
    if not table.n_features:
        return Abstaining()
    if spec.method.skips_blank_rows:
        return SkippingBlankRows(spec.method.fit_model, table, context)
    return spec.method.fit_model(table, context)


def _report(model: Model, encoder: TableEncoder, mode: Mode) -> Report:
    report = model.report([column.label for column in encoder.used], mode)
    details = dict(report.details)
    if encoder.classes and encoder.classes.cut:
        details["classes"] = "quartiles of the target"
    return Report(to_json_value(details), report.errors)


def _cut_points(encoder: TableEncoder) -> dict[str, Any]:
    """Where a numeric target was cut into classes."""
    classes = encoder.classes
    if classes and classes.cut and (codec := encoder.targets[0].codec):
        return {"cut": codec.decode(classes.marks[:-1]).tolist()}
    return {}
