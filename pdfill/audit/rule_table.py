"""The table of rules that the audit and the profile show."""

from typing import Any

import pandas as pd


def rule_table(rules: list[dict[str, Any]], *further_counts: str) -> pd.DataFrame:
    names = ["kind", "columns", "support", "exceptions", "text", *further_counts]
    counts = dict.fromkeys(["support", "exceptions", *further_counts], "int64")
    return pd.DataFrame(rules, columns=names).astype(counts)
