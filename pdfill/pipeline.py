"""The one pipeline: validate, encode, estimate, fall back, decode, validate, audit."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .errors import FillError, listing
from .kernels.donors import Cells, Votes
from .kernels.jit import Array
from .kernels.search import Rule
from .kernels.vote import sort_by_group
from .lazy import lazy
from .report import record
from .report.record import FALLBACK, LEFT, METHOD, PREFILL, Gaps, Trail
from .table.arrays import Model, Occasion, Report, Table, with_fills
from .table.kinds import Column
from .table.plan import NULLABLE, Plan
from .table.staying import leave_masks
from .table.storage import Reading, read
from .table.write import plain_copy, same_dtype, write_across_dtypes, write_fills

if TYPE_CHECKING:
    from .schema import Contract

BY_LEAVE = "named in leave"
NO_ANSWER = "the method had no answer"
LARGE_BATCH = 100
TARGET_NEIGHBOURS = 10
FARTHEST = 1e6  # in a column's fitted ranges


@dataclass
class Input:
    """A frame that has passed the schema's input check."""

    frame: pd.DataFrame
    readings: dict[Hashable, Reading]
    contract: "Contract | None"

    @classmethod
    def check(
        cls, frame: pd.DataFrame, schema: Any, absent: list[Hashable] | None = None
    ) -> "Input":
        contract = None
        if schema is not None:
            from .schema import Contract

            contract = Contract(schema, absent)
            attrs, frame = frame.attrs, contract.check_input(frame).copy(deep=False)
            frame.attrs = attrs
        return cls(frame, {label: read(series) for label, series in frame.items()}, contract)


@dataclass
class Job:
    """One column's gaps: where they are, and which of them are to be filled."""

    column: Column
    rows: Array
    wanted: Array
    reasons: list[str]
    unasked: tuple[int, str] | None = None  # how many are left without the user asking, and why


@dataclass
class Outcome:
    """A filled frame, its audit's rows, and what its caller should be warned of."""

    frame: pd.DataFrame
    columns: list[dict[str, Any]]
    gaps: dict[Hashable, Gaps]
    unasked: dict[Hashable, tuple[int, str]]  # the number of such gaps left, and why
    details: dict[str, Any]
    notes: dict[Hashable, str] = field(default_factory=dict)


@dataclass
class Fitted:
    """A method, fitted to a frame."""

    plan: Plan
    table: Table
    index: pd.Index  # the labels of the table's rows
    model: Model
    seed: int
    step: dict[str, Any]  # for the audit
    reports: dict[Occasion, Report] = field(default_factory=dict)

    def fill_fitted(
        self, given: Input, values: Array, rows: Array, leave: Any, fallback: str
    ) -> Outcome:
        """Fill the very frame that was fitted. `rows` are the table's positions in it."""
        jobs = self._jobs(given, values, leave, new_rows=False)
        outcome = self._fill(given, jobs, self.table, rows, Occasion.FITTED, fallback)
        outcome.notes = self.plan.notes(has_gaps=bool(jobs))
        return outcome

    def fill_new(self, given: Input, leave: Any, fallback: str, *, use_target: bool) -> Outcome:
        """Fill rows from the fitted table alone."""
        unread = [] if use_target else [column.label for column in self.plan.targets]
        readings = {key: value for key, value in given.readings.items() if key not in unread}
        values = self.plan.encode(readings, len(given.frame))
        jobs = self._jobs(given, values, leave, new_rows=True)
        notes = self.plan.notes_on_new(readings, values)
        if self.table.n_rows:
            np.maximum(values, self._reach[0], out=values)
            np.minimum(values, self._reach[1], out=values)
        table, rows = self.plan.table(values)
        outcome = self._fill(given, jobs, table, rows, self._occasion(use_target), fallback)
        outcome.notes = notes
        if len(given.frame) > LARGE_BATCH:
            for label, job in jobs.items():
                lost = np.count_nonzero(job.wanted) / len(given.frame)
                if (
                    lost > 0.5
                    and self.table.n_observed[self._positions[label]] >= self.table.n_rows / 2
                ):
                    outcome.notes[label] = (
                        "is more than half empty in this batch, but was not at fit. "
                        "It was filled; check its source"
                    )
        return outcome

    def prepare(self, *, use_target: bool = False) -> dict[str, Any]:
        """Do now the learning that new rows would set off. Returns the audit's details."""
        return self._report(self._occasion(use_target)).details

    def audited(self, given: Input, outcome: Outcome) -> pd.DataFrame:
        """The outcome's frame, with its record."""
        result = outcome.frame
        earlier = given.frame.attrs.get(record.KEY)
        snapshot = result.copy(deep=False)
        snapshot.attrs = {}
        trail = Trail(snapshot, outcome.gaps, self.index, self._private_details)
        step = self.step | {"rows": len(result)}
        result.attrs[record.KEY] = record.extend(
            earlier, step, outcome.columns, outcome.details, trail
        )
        return result

    def _occasion(self, use_target: bool) -> Occasion:
        return Occasion.NEW_WITH_LABELS if use_target and self.plan.n_labels else Occasion.NEW

    def _report(self, occasion: Occasion) -> Report:
        if occasion not in self.reports:
            details, errors = Report({}, {})
            if self.table.n_features:
                if occasion is not Occasion.FITTED:
                    self._rehearse(occasion)
                details, errors = self.model.report([c.label for c in self.plan.used], occasion)
            if self._private_details:
                details["classes"] = "quartiles of the target"
            self.reports[occasion] = Report(record.to_json_value(details), errors)
        return self.reports[occasion]

    def _rehearse(self, occasion: Occasion) -> None:
        """Fill a made-up gap in every column."""
        table = self.table
        probe = np.repeat(table.typical[:, None], table.n_features, axis=1)
        labelled = occasion is Occasion.NEW_WITH_LABELS
        probe[table.n_features :] = table.low[table.n_features :, None] if labelled else np.nan
        np.fill_diagonal(probe, np.nan)
        if (rows := self.plan.table(probe)[0]).n_rows:
            self.model.fill_new(rows)

    @lazy
    def _private_details(self) -> dict[str, Any]:
        classes, targets = self.plan.classes, self.plan.targets
        if not (classes and classes.cut and targets[0].codec):
            return {}
        return {"cut": targets[0].codec.decode(classes.marks[:-1]).tolist()}

    @lazy
    def _reach(self) -> tuple[Array, Array]:
        """By column, the bounds past which a new value counts as no farther, lest it overflow."""
        table = self.table
        margin = FARTHEST * np.where(table.varies, table.high - table.low, 1)
        return (table.low - margin)[:, None], (table.high + margin)[:, None]

    @lazy
    def _positions(self) -> dict[Hashable, int]:
        return {column.label: position for position, column in enumerate(self.plan.used)}

    def _jobs(
        self, given: Input, values: Array, leave: Any, *, new_rows: bool
    ) -> dict[Hashable, Job]:
        """The columns that have gaps. Refuses a schema that the result could not meet."""
        masks = leave_masks(
            leave, given.frame, list(self.plan.columns | given.readings), new_rows=new_rows
        )
        jobs = {}
        for label, reading in given.readings.items():
            rows = reading.missing.nonzero()[0]
            if not len(rows):
                continue
            job = jobs[label] = Job(self.plan.column(label), rows, np.ones(len(rows), bool), [])
            if label in masks and masks[label][rows].any():
                job.wanted = ~masks[label][rows]
                job.reasons.append(BY_LEAVE)
            if stay := self.plan.stay(label):
                stays = job.wanted.copy()
                if stay.explanation:
                    stays &= stay.explanation.applies(values, rows)
                if stays.any():
                    job.wanted &= ~stays
                    job.reasons.append(stay.reason)
                    job.unasked = None if stay.asked else (int(stays.sum()), stay.reason)
        if given.contract:
            given.contract.refuse_unmeetable(
                given.frame,
                {label for label, job in jobs.items() if job.wanted.any()},
                {label: "; ".join(job.reasons) for label, job in jobs.items() if job.reasons},
            )
        return jobs

    def _estimate(self, jobs: dict[Hashable, Job], table: Table) -> dict[int, tuple[Array, Votes]]:
        """By table column: the table rows that lack it, and their votes."""
        wanted = [self._positions[label] for label, job in jobs.items() if job.wanted.any()]
        if not wanted or not table.n_rows:
            return {}
        cells = table.gaps
        votes = Votes.blank(0)
        if len(cells.row):
            votes = self.model.fill_fitted() if table is self.table else self.model.fill_new(table)
        order, bounds = sort_by_group(cells.column, table.n_features)
        answers = {}
        for position in wanted:
            if position < table.n_features:
                chosen = order[bounds[position] : bounds[position + 1]]
                answers[position] = cells.row[chosen], votes.where(chosen)
            else:
                answers[position] = self._estimate_target(table, votes, position)
        return answers

    def _estimate_target(self, table: Table, votes: Votes, position: int) -> tuple[Array, Votes]:
        """A target is filled last, by the nearest fitted rows to the filled row."""
        filled = with_fills(table.values, table.gaps, votes.value)
        rows = np.flatnonzero(np.isnan(filled[position])).astype(np.int32)
        fitted = self.table.like(filled) if table is self.table else self.table
        donors = fitted.donors(fitted.metric(fitted.standard_weights), exact=self.model.exact)
        cells = Cells(rows, np.full(len(rows), position, np.int32))
        return rows, donors.vote(filled, cells, Rule(TARGET_NEIGHBOURS))

    def _settle(
        self, job: Job, answer: tuple[Array, Votes] | None, table_rows: Array, fallback: str
    ) -> Gaps:
        """Each gap's source and value, after the fallback."""
        votes, source = Votes.blank(len(job.rows)), np.full(len(job.rows), LEFT, np.int8)
        gaps = Gaps(job.rows, source, votes.n_donors, votes.donor, votes.value[:0])
        if not job.wanted.any() or job.column.codec is None:
            return gaps
        source[job.wanted] = METHOD
        if answer is not None:
            rows, found = table_rows[answer[0]], answer[1]
            # The two differ by blank rows, and by infinities and placeholders, which stay.
            place: Any = slice(None)
            if not np.array_equal(rows, job.rows):
                _, place, chosen = np.intersect1d(job.rows, rows, True, return_indices=True)
                found = found.where(chosen)
            votes.put(place, found)
            if found.prefilled is not None:
                source[place] = np.where(
                    found.prefilled & job.wanted[place], PREFILL, source[place]
                )
        position = self._positions[job.column.label]
        unanswered = job.wanted & np.isnan(votes.value)
        if unanswered.any():
            if fallback == "raise":
                raise FillError(
                    f"The method has no answer for {np.count_nonzero(unanswered):,} gaps in column "
                    f"{job.column.label!r}, at positions {listing(job.rows[unanswered].tolist())}."
                    " Pass fallback='simple' for the mean or mode, or 'keep' to leave them."
                )
            job.reasons.append(NO_ANSWER)
            source[unanswered] = LEFT if fallback == "keep" else FALLBACK
            votes.value[unanswered] = self.table.typical[position]
        votes.n_donors[source >= FALLBACK], votes.donor[source >= FALLBACK] = 0, -1
        fills = votes.value[source != LEFT]
        fills = np.minimum(np.maximum(fills, self.table.low[position]), self.table.high[position])
        if (allowed := job.column.allowed) is not None:
            fills = allowed[np.searchsorted(allowed[:-1] / 2 + allowed[1:] / 2, fills)]
        gaps.fills = job.column.codec.decode(fills)
        return gaps

    def _fill(
        self,
        given: Input,
        jobs: dict[Hashable, Job],
        table: Table,
        table_rows: Array,
        occasion: Occasion,
        fallback: str,
    ) -> Outcome:
        answers = self._estimate(jobs, table)
        gaps = {
            label: self._settle(
                job, answers.pop(self._positions.get(label, -1), None), table_rows, fallback
            )
            for label, job in jobs.items()
        }
        result = self._written(given, gaps)
        details, errors = self._report(occasion)
        columns = [
            self._counts(label, jobs.get(label), gaps.get(label)) for label in given.readings
        ]
        for counts in columns if errors else ():
            if (position := self._positions.get(counts["label"], -1)) in errors:
                counts["error"] = errors[position]
        if given.contract:
            left = {c["label"]: c["reason"] for c in columns if c["left"]}
            given.contract.refuse_unmeetable(result, set(), left)
            attrs, result = result.attrs, given.contract.check_output(result)
            result.attrs = attrs
            for label, settled in gaps.items():
                settled.fills = result[label].array.take(settled.rows[settled.source != LEFT])
        unasked = {label: job.unasked for label, job in jobs.items() if job.unasked}
        if not any(job.wanted.any() for job in jobs.values()):
            unasked |= {
                c["label"]: (c["left"], NULLABLE) for c in columns if c["reason"] == NULLABLE
            }
        return Outcome(result, columns, gaps, unasked, details)

    def _written(self, given: Input, gaps: dict[Hashable, Gaps]) -> pd.DataFrame:
        result = plain_copy(given.frame)
        for position, (label, reading) in enumerate(given.readings.items()):
            column, settled = self.plan.column(label), gaps.get(label)
            if column.codec is None:
                continue
            rows = np.empty(0, int) if settled is None else settled.rows[settled.source != LEFT]
            if reading.dtype is column.dtype or same_dtype(reading.dtype, column.dtype):
                if settled and len(rows):
                    write_fills(result, position, reading, rows, settled.fills)
            else:
                fills = settled.fills if settled and len(rows) else column.codec.decode(np.empty(0))
                write_across_dtypes(result, position, reading, rows, fills, column.dtype)
        return result

    def _counts(self, label: Hashable, job: Job | None, gaps: Gaps | None) -> dict[str, Any]:
        column = self.plan.column(label)
        by_source = [0] * 4 if gaps is None else np.bincount(gaps.source, minlength=4).tolist()
        return {
            "label": label,
            "kind": column.kind,
            "missing": sum(by_source),
            "filled": by_source[METHOD] + by_source[PREFILL],
            "fallback": by_source[FALLBACK],
            "left": by_source[LEFT],
            "reason": "; ".join(job.reasons) if job else column.reason,
        }
