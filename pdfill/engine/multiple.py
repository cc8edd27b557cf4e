"""Fills one frame several times from one fit, and keeps only the fills."""

import threading
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Array
from ..audit.counts import FillCounts
from ..audit.mixing import Traces
from ..audit.provenance import FilledGaps, is_from_model
from ..audit.record import R_HAT
from ..audit.recording import before_fill
from ..audit.warning import UnexpectedGaps, warn_of
from ..columns.encoder import TableEncoder
from ..kernels.work import side_by_side
from ..model import Mode
from .counting import count, gap_totals
from .fitted import FittedFill
from .indicators import Indicators, with_indicators
from .inputs import CheckedInput, check_input
from .recorder import Recorder
from .run import fit_in_sample
from .selection import GapTotals, unexpected_gaps
from .spec import FillOptions, FillSpec
from .stages import Batch, decide, decode, keep_rules, predict, write
from .validation import as_validated, validate

MIN_ROWS_FOR_THREADS = 1500  # with fewer, threads mostly wait for the interpreter


class Imputation(NamedTuple):
    counts: FillCounts
    gaps: dict[Hashable, FilledGaps]
    totals: dict[Hashable, GapTotals]
    traces: dict[Hashable, Array]


@dataclass(frozen=True)
class MultipleFill:
    """One copy of a frame, and the fills of each of its imputations."""

    given: CheckedInput
    encoder: TableEncoder
    indicators: Indicators
    recorder: Recorder
    imputations: list[Imputation]
    traces: Traces

    def frame(self, number: int) -> pd.DataFrame:
        """A new frame with the fills of one imputation, and its audit."""
        counts, gaps, _, _ = self.imputations[number]
        frame = write(self.encoder, self.given, gaps)
        if self.given.schema:
            frame, gaps = as_validated(self.given.schema.check_output(frame), frame, gaps)
        frame = with_indicators(frame, self.given, self.indicators)
        self.recorder.mark(frame, counts, gaps)
        return frame


def fill_multiple(spec: FillSpec, frame: pd.DataFrame, m: int) -> MultipleFill:
    with spec.options.execution("multiple"):
        given = check_input(frame.copy(), spec.options.schema)
        earlier = before_fill(given.frame)
        fitted, batch = fit_in_sample(spec, given, new_rows=False)
        validating = threading.Lock()  # a user's checks need not be safe on threads
        on_threads = len(frame) >= MIN_ROWS_FOR_THREADS
        imputations = side_by_side(
            "drawing",
            lambda number: _impute(fitted, spec.options, batch, number, validating),
            m,
            on_threads=on_threads,
        )
    first = imputations[0]
    traces = Traces(
        {
            label: np.array([own.traces[label] for own in imputations])
            for label in first.traces
            if all(label in own.traces for own in imputations)
        }
    )
    recorder = Recorder.of(fitted, Mode.IN_SAMPLE, earlier)
    step = fitted.step | {"method": "multiple", "parameters": {"m": m} | fitted.step["parameters"]}
    highest = traces.r_hats().max()
    details = recorder.details | ({R_HAT: round(float(highest), 2)} if highest > 0 else {})
    recorder = replace(recorder, step=step, details=details)

    unexpected: dict[Hashable, list[UnexpectedGaps]] = {}
    for own in imputations:
        unexpected |= unexpected_gaps(own.totals)
    warn_of(unexpected, fitted.encoder.notes(has_gaps=bool(batch.selection)), traces.warning())
    result = MultipleFill(given, fitted.encoder, fitted.indicators, recorder, imputations, traces)
    if fitted.indicators:  # so that a clash of labels is refused now
        result.frame(0)
    return result


def _impute(
    fitted: FittedFill, options: FillOptions, batch: Batch, number: int, validating: threading.Lock
) -> Imputation:
    batch = replace(batch, rows=replace(batch.rows, imputation=number))
    decisions = decide(fitted, batch, predict(fitted, batch), options.fallback)
    n_repaired = keep_rules(fitted, batch, decisions)
    if batch.given.schema:
        with validating:
            validate(fitted, batch, decisions)
    traces = {
        label: decision.predictions.traces
        for label, decision in decisions.items()
        if decision.predictions.traces is not None and is_from_model(decision.source).any()
    }
    gaps = decode(fitted.encoder, batch.selection, decisions)
    counts, totals = count(fitted, batch, decisions, n_repaired), gap_totals(batch, decisions)
    return Imputation(counts, gaps, totals, traces)
