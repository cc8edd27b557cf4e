"""Brings a pickled imputer's state from an earlier format to the present one."""

from typing import Any

from ..reasons import SkipReason

State = dict[str, Any]


def from_format_1(state: State) -> State:
    """A fit of that format knew no rules, and left no blank row, so it goes on that way."""
    fitted = state["fitted"]
    if fitted is None:
        return state
    sort, pairs = fitted["parameters"]
    fitted = fitted | {
        "parameters": (sort, [*pairs, ["rules", False]]),
        "columns": [_column_from_format_1(column) for column in fitted["columns"]],
        "index keys": [],
        "sklearn drives": False,
    }
    return state | {"parameters": state["parameters"] | {"rules": False}, "fitted": fitted}


def from_format_2(state: State) -> State:
    """It had no indicators, and its counts of gaps are those of its rows."""
    nothing: tuple[str, list[Any]] = ("dict", [])
    added = {"rows": None, "missing": nothing, "indicators": nothing}
    return state | {"fitted": state["fitted"] and state["fitted"] | added}


def from_format_3(state: State) -> State:
    """Its rows had no groups or order."""
    return state | {"fitted": state["fitted"] and state["fitted"] | {"panel": None}}


MIGRATIONS = (from_format_1, from_format_2, from_format_3)


def _column_from_format_1(column: State) -> State:
    stay = column["stay"] and {"reason": column["stay"]["reason"], "regions": []}
    if like := stay and column["stay"]["like"]:
        bounds = {"below": None, "above": None}
        region = {"label": like["label"], "levels": [like["row"]], "most": True} | bounds
        stay = {"reason": SkipReason.EXPLAINED.value, "regions": [region]}
    added: State = {
        "required": True,
        "period": None,
        "continuous": False,
        "codes": [],
        "named": False,
    }
    return column | added | {"stay": stay}
