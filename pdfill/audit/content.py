"""Makes the content of a record: of one fill, of a chain of fills, and of several batches."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import reduce
from itertools import chain
from typing import Any

from ..reasons import SkipReason, in_order, in_words
from ..rule_facts import RuleFacts
from .counts import ColumnCounts, FillCounts, has_levels
from .drift import AtFit, BatchCounts
from .loss import Loss
from .record import INCOMPLETE, Content, to_text
from .sealing import is_removed

Entry = dict[str, Any]

OUTCOMES = ("filled", "fallback", "left")
COUNTS = ("missing", *OUTCOMES)
_ERROR = ("error", "error_se")
_OF_BATCH = ("at_fit", "unasked", "outside")
_FALLBACK_REASONS = (SkipReason.NO_ANSWER.value, SkipReason.NO_SUPPORT.value)


def after_fill(
    earlier: Content | None,
    step: dict[str, Any],
    counts: FillCounts,
    details: dict[str, Any],
    rules: Mapping[int, RuleFacts],
) -> Content:
    """The `earlier` content, if any, with one more fill."""
    earlier = earlier or {"steps": [], "columns": [], "rules": []}
    before = {entry["label"]: entry for entry in earlier["columns"]}
    entries = [_entry(column, counts) for column in counts.columns]
    return earlier | {
        "steps": [*earlier["steps"], step | {"rows": counts.n_rows}],
        "columns": [_chained(before.get(entry["label"]), entry) for entry in entries],
        "rules": earlier["rules"] + [_rule_entry(n, rule, counts) for n, rule in rules.items()],
        "details": details,
    }


def to_json(content: Content) -> str:
    """The content with readable labels, and without the parts that rest on cells' values."""
    rules = [_without(rule, "example") for rule in content["rules"]]
    columns = [_without(entry, "checksum") for entry in content["columns"]]
    return to_text(content | {"columns": columns, "rules": rules})


def without_removed(content: Content) -> Content:
    """The content without the columns that the frame has lost, nor their rules and details."""

    def kept(detail: Any) -> Any:
        if isinstance(detail, dict):
            return {label: item for label, item in detail.items() if not is_removed(label)}
        return [i for i in detail if not is_removed(i)] if isinstance(detail, list) else detail

    return content | {
        "columns": [entry for entry in content["columns"] if not is_removed(entry["label"])],
        "rules": [rule for rule in content["rules"] if not any(map(is_removed, rule["columns"]))],
        "details": {name: kept(detail) for name, detail in content["details"].items()},
    }


def recounted(entry: Entry, n_rows: int, counts: Mapping[str, int]) -> Entry:
    """A column's entry for some of its rows, with the `counts` of each outcome there."""
    changed = entry | dict(counts) | {"missing": sum(counts.values()), "rows": n_rows}
    if n_rows != entry["rows"]:
        changed = _without(changed, "unasked", "outside")
    if entry["missing"] and not counts["fallback"] + counts["left"]:
        changed["reason"] = ""
    return changed if n_written(changed) else _without(changed, *_ERROR)


def of_batches(contents: Sequence[Content]) -> Content:
    """The content for the rows or columns of them all."""
    columns: dict[Hashable, list[Entry]] = {}
    for content in contents:
        for entry in content["columns"]:
            columns.setdefault(entry["label"], []).append(entry)
    steps: list[Entry] = []
    for content in contents:
        for place, step in enumerate(content["steps"]):
            _add_into(steps, step | {"place": step.get("place", place)}, ("rows",))
    rules: list[Entry] = []
    for rule in (rule for content in contents for rule in content["rules"]):
        _add_into(rules, rule, ("deduced", "repaired"))
    details = contents[0]["details"]
    joined: Content = {
        "steps": sorted(steps, key=lambda step: step["place"]),
        "columns": [reduce(_added, entries) for entries in columns.values()],
        "rules": rules,
        "details": details if all(other["details"] == details for other in contents) else {},
        "batches": sum(content.get("batches", 1) for content in contents),
    }
    if any(content.get(INCOMPLETE) for content in contents):
        joined[INCOMPLETE] = True
    return joined


def _add_into(entries: list[Entry], new: Entry, counts: Sequence[str]) -> None:
    """Add the counts of `new` to the entry that is otherwise the same, or else append it."""
    for place, entry in enumerate(entries):
        if entry | {name: new[name] for name in counts} == new:
            entries[place] = entry | {name: entry[name] + new[name] for name in counts}
            return
    entries.append(new)


def _rule_entry(number: int, rule: RuleFacts, counts: FillCounts) -> Entry:
    return rule._asdict() | {"deduced": counts.deduced[number], "repaired": counts.repaired[number]}


def _entry(counts: ColumnCounts, fill: FillCounts) -> Entry:
    entry: Entry = {
        "label": counts.label,
        "kind": counts.kind,
        "rows": fill.n_rows,
        "missing": counts.missing,
        "filled": counts.filled,
        "fallback": counts.fallback,
        "left": counts.left,
        "reason": in_words(counts.reasons) if counts.reasons else "",
    }
    if counts.loss and fill.n_rows >= fill.min_rows_for_error:
        entry |= counts.loss.figures(has_levels=has_levels(counts.kind))
    if batch := counts.batch:
        entry |= {"at_fit": list(batch.at_fit), "unasked": batch.n_unasked}
        if batch.n_outside is not None:
            entry["outside"] = batch.n_outside
    return _with_findings(entry, counts.findings, batch.drift() if batch else ())


def _with_findings(entry: Entry, *findings: Iterable[str]) -> Entry:
    listed = list(dict.fromkeys(chain(entry.get("findings", ()), *findings)))
    return entry | {"findings": listed} if listed else entry


def _chained(first: Entry | None, last: Entry) -> Entry:
    """A column's entry in a chain of fills, from that of the earlier ones."""
    if first is None:
        return last
    counts = {name: first[name] + last[name] for name in ("filled", "fallback")}
    counts["missing"] = n_written(first) + last["missing"]
    if first["rows"] != last["rows"]:  # on Dask, where a filter cannot be followed
        counts |= {"missing": first["missing"], "rows": first["rows"]}
    fell_back = [words for words in _FALLBACK_REASONS if words in first["reason"]]
    reason = _reasons([last["reason"], *(fell_back if first["fallback"] else [])])
    # A later step that had nothing to write does not replace the earlier one's kind.
    entry = _without(
        first if n_written(first) and not n_written(last) else last, *_ERROR, *_OF_BATCH
    )
    # The first step that was compared with a fit saw the batch as it came.
    compared = first if "at_fit" in first else last
    entry |= {name: compared[name] for name in _OF_BATCH if name in compared}
    entry = _with_findings(entry, first.get("findings", ()), last.get("findings", ()))
    return entry | counts | {"left": last["left"], "reason": reason} | _error_of(first, last)


def _added(a: Entry, b: Entry) -> Entry:
    """A column's entry over the rows of two batches."""
    entry = _without(a, *_ERROR, *_OF_BATCH) | {n: a[n] + b[n] for n in ("rows", *COUNTS)}
    if entry["missing"]:
        entry["reason"] = _reasons(part["reason"] for part in (a, b) if part["missing"])
    entry = _with_findings(entry, b.get("findings", ()))
    if "at_fit" in a and a["at_fit"] == b.get("at_fit"):
        entry["at_fit"] = a["at_fit"]
        entry |= {n: a[n] + b[n] for n in ("unasked", "outside") if n in a and n in b}
        # Batches that are each too small to judge may be clearly worse together.
        n_unasked, n_observed = entry.get("unasked", 0), entry["rows"] - entry["missing"]
        pooled = BatchCounts(
            AtFit(*a["at_fit"]), entry["rows"], n_unasked, n_observed, entry.get("outside")
        )
        entry = _with_findings(entry, pooled.drift())
    return entry | _error_of(a, b)


def _error_of(*entries: Entry) -> dict[str, float]:
    """The error over the cells that they all wrote, if each one knows its own."""
    wrote = [entry for entry in entries if n_written(entry)]
    if len(wrote) == 1:
        return {name: wrote[0][name] for name in _ERROR if name in wrote[0]}
    if not wrote or any("error_se" not in entry for entry in wrote):
        return {}
    levels, total = has_levels(wrote[0]["kind"]), Loss()
    for entry in wrote:
        total += Loss.of_error(
            n_written(entry), entry["error"], entry["error_se"], has_levels=levels
        )
    return total.figures(has_levels=levels)


def _reasons(texts: Iterable[str]) -> str:
    return in_order(part for text in texts for part in text.split("; ") if part)


def n_written(entry: Entry) -> int:
    return int(entry["filled"] + entry["fallback"])


def _without(entry: Entry, *names: str) -> Entry:
    return {name: value for name, value in entry.items() if name not in names}
