"""An audit in words, for the methods section of a paper."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from ..errors import listing
from .record import GROUPED_BY, INCOMPLETE, ORDERED_BY, R_HAT, ROUNDS, Content
from .render import harmless
from .views import counted, is_no_better, percent, rows_of

MAX_NAMED = 6

DRAWS = (
    "chained equations: Bayesian linear and logistic regressions on the other columns and on "
    "selected squares and products, with residuals drawn from similar rows"
)
METHODS = {
    "auto": "a blend of Gaussian mixtures, nearest neighbours and extremely randomised trees, "
    "weighted for each column on held-out cells",
    "draw": DRAWS,
    "multiple": DRAWS,
    "covering": "constructive covering",
    "rough_set": "rough-set neighbours",
    "grey": "grey relational analysis",
    "kmeans_maxdist": "k-means clustering from the most distant centres",
    "dcor_order": "nearest neighbours on columns chosen by distance correlation",
    "knn": "nearest neighbours",
}


DRAWING = ("draw", "multiple")
_PANEL_TERMS = {GROUPED_BY: "an effect for each group", ORDERED_BY: "correlation over time"}


def describe(content: Content, summary: pd.DataFrame, remarks: Sequence[str]) -> str:
    """The paragraph, followed by any `remarks` on how the frame has changed since the fill."""
    text = _paragraph(content, summary)
    return f"{text} [{harmless(' '.join(remarks))}]" if remarks else text


def _paragraph(content: Content, summary: pd.DataFrame) -> str:
    gapped = summary[summary["missing"] > 0]
    table = f"{counted(rows_of(content), 'row')} and {counted(len(summary), 'column')}"
    if gapped.empty:
        return f"The data ({table}) had no missing values."
    n_cells, most = sum(entry["rows"] for entry in content["columns"]), gapped["share"].argmax()
    sentences = [
        f"In {table}, {_were(gapped['missing'].sum(), 'value')} missing "
        f"({percent(gapped['missing'].sum() / n_cells)}), in {counted(len(gapped), 'column')}; "
        f"the highest share was {percent(gapped['share'].max())} ({harmless(gapped.index[most])})."
    ]
    n_written = gapped["filled"].sum() + gapped["fallback"].sum()
    if n_written:
        sentences += [
            _on_methods(content, n_written),
            *_on_panel(content),
            *_on_sources(content, gapped),
        ]
    if len(left := gapped[gapped["left"] > 0]):
        named = [f"{harmless(k)} ({harmless(why)})" for k, why in left["reason"].items()]
        where = listing(named, MAX_NAMED, str)
        sentences.append(f"{_were(left['left'].sum(), 'value')} left missing, in {where}.")
    if "error" in gapped and gapped["error"].notna().any():
        sentences += _on_errors(gapped[gapped["error"].notna()])
    if content.get(INCOMPLETE):
        sentences.append("Other values may have been imputed earlier, and count here as observed.")
    if n_written and content["steps"][-1]["method"] == "multiple":
        sentences += _on_imputations(content)
    elif n_written:
        sentences.append(
            "Each gap received a single value, so standard errors computed from the filled data "
            "do not reflect the uncertainty of the imputation."
        )
    return " ".join(sentences)


def _on_methods(content: Content, n_written: int) -> str:
    steps = content["steps"]
    versions = " and ".join(dict.fromkeys(str(step.get("version")) for step in steps))
    joint = ", and by " if "batches" in content else ", and then by "
    methods = joint.join(dict.fromkeys(map(_method, steps)))
    return f"{_were(n_written, 'value')} imputed with pdfill {versions}, by {methods}."


def _method(step: dict[str, Any]) -> str:
    name, parameters = step["method"], step["parameters"]
    words = METHODS.get(name, "a custom method")
    if name == "simple":
        words = f"each column's {parameters.get('strategy', 'mean')} or mode"
    settings = [f"method {name}"]
    if "n_neighbors" in parameters:
        settings.append(counted(parameters["n_neighbors"], "neighbour"))
    if name != "simple" and parameters.get("random_state") is not None:
        settings.append(f"seed {parameters['random_state']}")
    return f"{words} ({', '.join(settings)})"


def _on_panel(content: Content) -> list[str]:
    details, step = content["details"], content["steps"][-1]
    keys = [
        f"{name} {listing(details[name], MAX_NAMED, harmless)}"
        for name in (GROUPED_BY, ORDERED_BY)
        if details.get(name)
    ]
    if not keys:
        return []
    if step["method"] in DRAWING:
        use = "the regressions had " + " and ".join(
            words for name, words in _PANEL_TERMS.items() if details.get(name)
        )
    elif step["method"] != "auto":
        use = "each group was imputed from its own values where it had any"
    elif ORDERED_BY not in details:
        use = "the blend also had estimates from each group's other values"
    elif step["parameters"].get("direction") == "past":
        use = "the blend also had the last observed value, and regressions on earlier rows"
    else:
        use = "the blend also had linear interpolation, and regressions on the neighbouring rows"
    return [f"Rows were {' and '.join(keys)}, and {use}."]


def _on_sources(content: Content, gapped: pd.DataFrame) -> list[str]:
    sentences = []
    if rules := [rule for rule in content["rules"] if rule["deduced"] or rule["repaired"]]:
        kinds = listing(dict.fromkeys(rule["kind"] for rule in rules), MAX_NAMED, str)
        sentences.append(
            f"Values were deduced from, or adjusted to keep, {counted(len(rules), 'rule')} found "
            f"in the observed rows ({kinds})."
        )
    if n_fallback := gapped["fallback"].sum():
        all_draw = all(step["method"] in DRAWING for step in content["steps"])
        outcome = (
            "the draws rest on no observed association"
            if all_draw
            else "the column's mean or mode was used"
        )
        sentences.append(
            f"For {counted(n_fallback, 'value')} the method had nothing to go by, and {outcome}."
        )
    return sentences


def _on_imputations(content: Content) -> list[str]:
    steps, details = content["steps"], content["details"]
    chains = f"Each of {steps[-1]['parameters']['m']:,} imputations came from a chain of its own"
    if ROUNDS in details:
        chains += f", of {counted(details[ROUNDS], 'round')}"
    if R_HAT in details:
        chains += f" (highest R-hat {details[R_HAT]:.2f})"
    sentences = [
        f"{chains}.",
        "This assumes that the values were missing at random, given the observed ones.",
    ]
    if len(steps) > 1:
        sentences.append("Values from the earlier fills are the same in every imputation.")
    return sentences


def _on_errors(measured: pd.DataFrame) -> list[str]:
    errors = measured["error"]
    figures = f"was {errors.iloc[0]:.2f} ({harmless(errors.index[0])})"
    if len(errors) > 1:
        figures = (
            f"ranged from {errors.min():.2f} to {errors.max():.2f} over "
            f"{len(errors):,} columns (median {errors.median():.2f})"
        )
    how = (
        "hidden in the patterns of the real gaps"
        if measured["error_se"].notna().all()
        else "hidden at random"
    )
    sentences = [
        f"On observed values that were {how}, the error relative to mean or mode imputation "
        f"{figures}; this assumes that the missing values resemble the observed ones."
    ]
    if len(weak := measured.index[is_no_better(measured)]):
        sentences.append(f"For {listing(weak, MAX_NAMED, harmless)} it was not clearly below 1.")
    return sentences


def _were(number: int, noun: str) -> str:
    return f"{counted(number, noun)} {'was' if number == 1 else 'were'}"
