"""What the audit and the profile show at a glance."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..columns.column import IGNORED
from ..columns.survey import MAX_COLUMNS
from ..errors import listing
from .content import COUNTS, OUTCOMES
from .counts import has_levels
from .loss import N_STANDARD_ERRORS, UNKNOWN_STANDARD_ERROR
from .patterns import GapPatterns
from .record import INCOMPLETE, Content
from .render import Row, View, harmless

MAX_LISTED = 8
MAX_PATTERNS = 3
MAX_RULES = 5


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def percent(share: float) -> str:
    """Rounded, but never to none or all when it is neither."""
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.1%}"


def _listed(items: Iterable[object], most: int = MAX_LISTED) -> str:
    return listing(items, most, lambda item: harmless(item, 30))


def _ranked(weights: Mapping[Any, float], most: int = MAX_LISTED) -> str:
    heaviest = sorted(weights.items(), key=lambda pair: -pair[1])
    texts = [f"{harmless(name, 24)} {weight:.2f}" for name, weight in heaviest if weight >= 0.005]
    return _listed(texts, most)


def _names(labels: Iterable[Hashable]) -> list[str]:
    """Labels as text. Where two would read alike, as 0 and "0" do, text is quoted."""
    names = [str(label) for label in labels]
    return names if len(set(names)) == len(names) else [repr(label) for label in labels]


def _most_gaps_first(summary: pd.DataFrame, shown: pd.Series) -> list[dict[str, Any]]:
    table = summary.assign(label=summary.index, name=_names(summary.index))[shown.to_numpy()]
    return list(table.sort_values("missing", ascending=False, kind="stable").to_dict("records"))


def rows_of(content: Content) -> int:
    return int(max((e["rows"] for e in content["columns"]), default=content["steps"][-1]["rows"]))


def is_no_better(summary: pd.DataFrame) -> pd.Series:
    """For each column, whether its fills are not clearly better than the mean or mode."""
    return (
        summary["error"] + N_STANDARD_ERRORS * summary["error_se"].fillna(UNKNOWN_STANDARD_ERROR)
        >= 1
    )


def of_audit(
    content: Content,
    summary: pd.DataFrame,
    rules: pd.DataFrame,
    findings: pd.Series,
    remarks: Sequence[str],
) -> View:
    steps, details = content["steps"], content["details"]
    outcomes = summary[list(OUTCOMES)]
    gaps, totals = outcomes.sum(axis=1), outcomes.sum()
    if has_errors := "error" in summary and summary["error"].notna().any():
        summary = summary.assign(is_weak=is_no_better(summary) & (summary["filled"] > 0))
    columns = _most_gaps_first(summary, (gaps > 0) | (summary["missing"] > 0))
    lead = [
        f"{counted(summary['missing'].sum(), 'gap')} in {len(columns):,} of "
        f"{counted(len(summary), 'column')}: "
        + ", ".join(f"{totals[outcome]:,} {outcome}" for outcome in OUTCOMES),
        *remarks,
    ]
    if (gaps != summary["missing"]).any():
        lead.append("Rows changed between the fills, so the counts do not add up.")
    if content.get(INCOMPLETE):
        lead.append("The frame may hold earlier fills that are not counted here.")
    weights = details.get("weights", {})
    rows = [_audit_row(column, max(gaps.max(), 1), weights) for column in columns]
    facts = {name: _fact(value) for name, value in details.items() if "weights" not in name}
    if blends := [weights[c["label"]] for c in columns if c["filled"] and c["label"] in weights]:
        facts["mean weights"] = _ranked(pd.DataFrame(blends).fillna(0).mean().to_dict())
    headings = list(COUNTS)
    if has_errors:
        headings.append("error")
        if weak := summary["is_weak"].sum():
            lead.append(f"In {counted(weak, 'column')}, fills are no better than the mean or mode.")
        facts = {"error": "on held-out cells; 0 is exact, and a mean or mode fill scores 1"} | facts
    if any(step["search"] == "approximate" for step in steps):
        facts["search"] = ", then ".join(step["search"] or "none" for step in steps)
    facts = _on_ignored(summary) | _on_rules(rules) | _on_findings(findings) | facts
    return View(
        _title(content), lead, headings, rows, {k: fact for k, fact in facts.items() if fact}
    )


def _title(content: Content) -> str:
    methods, rows = [step["method"] for step in content["steps"]], counted(rows_of(content), "row")
    if "batches" not in content:
        return f"Audit of {', then '.join(methods)} on {rows}"
    parts = counted(content["batches"], "part")
    return f"Audit of {' and '.join(dict.fromkeys(methods))} on {rows}, in {parts}"


def _on_ignored(summary: pd.DataFrame) -> dict[str, str]:
    """The ignored columns that have no gaps, and so no row of their own, with their reasons."""
    ignored = summary[(summary["kind"] == IGNORED) & (summary["missing"] == 0)]
    by_reason = ignored.groupby("reason", sort=False).groups
    return {"ignored": "; ".join(f"{_listed(v)} ({k})" for k, v in by_reason.items())}


def _on_rules(rules: pd.DataFrame) -> dict[str, str]:
    """The rules that changed the most cells, or in a profile the first."""
    texts = rules["text"].tolist()
    if "deduced" in rules:
        work = (rules["deduced"] + rules["repaired"]).sort_values(ascending=False, kind="stable")
        texts = [
            f"{rule.text} ({rule.deduced:,} deduced, {rule.repaired:,} repaired)"
            for rule in rules.loc[work.index[work > 0]].itertuples()
        ]
    facts = {f"rule {number}": text for number, text in enumerate(texts[:MAX_RULES], 1)}
    if len(rules) > len(facts):
        facts["rules in all"] = f"{len(rules):,}; see .rules"
    return facts


def _on_findings(findings: pd.Series) -> dict[str, str]:
    labels: dict[str, list[Hashable]] = {}
    for label, found in findings.items():
        for finding in found:
            labels.setdefault(finding, []).append(label)
    return {finding: _listed(its_labels) for finding, its_labels in labels.items()}


def _audit_row(column: dict[str, Any], longest: int, weights: Mapping[Any, Any]) -> Row:
    figures = [f"{column[name]:,}" for name in COUNTS]
    notes, aside = [column["reason"]], ""
    if "is_weak" in column:
        figures.append(f"{column['error']:.2f}" if pd.notna(column["error"]) else "")
        if column["is_weak"]:
            notes.append(f"no better than the {'mode' if has_levels(column['kind']) else 'mean'}")
    if column["filled"]:
        aside = _ranked(weights.get(column["label"], {}), most=2)
    bar = {outcome: column[outcome] / longest for outcome in OUTCOMES}
    return Row(column["name"], column["kind"], figures, bar, "; ".join(filter(None, notes)), aside)


def _fact(value: Any) -> str:
    if isinstance(value, dict) and all(isinstance(item, int | float) for item in value.values()):
        all_equal = len(value) > 1 and len(set(value.values())) == 1
        return "all equal" if all_equal else _ranked(value)
    return _listed(value) if isinstance(value, list) else str(value)


def of_profile(summary: pd.DataFrame, counts: GapPatterns, rules: pd.DataFrame) -> View:
    n_rows, missing = counts.n_rows, summary["missing"]
    lead = ["No gaps"]
    facts = {}
    if missing.any():
        lead = [
            f"{counted(missing.sum(), 'gap')} ({percent(summary['share'].mean())} of cells) in "
            f"{counted((missing > 0).sum(), 'column')}; "
            f"{counted(counts.n_complete, 'complete row')}"
        ]
        names = np.array(_names(summary.index), object)
        commonest = zip(*counts.commonest(MAX_PATTERNS + 1), strict=True)
        patterns = [f"{_listed(names[p])} ({counted(n, 'row')})" for p, n in commonest if p.any()]
        facts["commonest patterns"] = "; ".join(patterns[:MAX_PATTERNS])
    if (summary["kind"] != IGNORED).sum() > MAX_COLUMNS:
        lead.append(f"A fill uses at most {MAX_COLUMNS:,} columns; name the rest in ignore=.")
    rows = [
        Row(
            column["name"],
            column["kind"],
            [f"{column['missing']:,}", percent(column["share"])],
            {"missing": column["share"]},
            column["notes"],
        )
        for column in _most_gaps_first(summary, (missing > 0) | (summary["notes"] != ""))
    ]
    # Notes on complete columns of codes are many and routine, so they give way to the others.
    rows.sort(key=lambda row: row.kind == "ordinal" and not row.bar["missing"])
    title = f"Profile of {counted(n_rows, 'row')} and {counted(len(summary), 'column')}"
    return View(title, lead, ["missing", "share"], rows, facts | _on_rules(rules))
