"""How often filled rows break a table's laws, what rules do to the error, and false alarms.

    python benchmarks/rules.py [--every 1] [--peers-every 8] [--parts laws peers shuffled]

The tables are those of `sweep.py`, with 10% of their cells hidden at random.
"""

import argparse
import warnings
from collections.abc import Callable, Iterator

import laws
import numpy as np
import pandas as pd
import peers
import sweep
from scoring import Task, markdown

import pdfill
from pdfill.methods import IMPUTERS

RATE = 0.1
MAX_LEVELS = 200  # text with more is an identifier, and is not scored
MAX_PEER_LEVELS, MAX_PEER_ROWS = 50, 2000
PEERS = {"missForest": peers.missforest, "IterativeImputer": peers.sklearn_iterative}


def tables(every: int) -> Iterator[tuple[str, pd.DataFrame]]:
    for name in sweep.table_names()[::every]:
        if (frame := sweep.read_table(name)) is not None:
            yield name, frame


def as_task(name: str, frame: pd.DataFrame, max_levels: int) -> Task:
    """The columns that can be scored, as floats and categories."""
    numbers = frame.select_dtypes("number").columns
    frame = frame.loc[:, frame.columns.isin(numbers) | (frame.nunique() <= max_levels)]
    frame = frame.loc[:, (frame.nunique() > 1) & ~frame.isin([np.inf, -np.inf]).any()]
    return Task(
        name, frame.astype(dict.fromkeys(frame.columns.difference(numbers), "category")), []
    )


def judge(found: list[laws.Law], filled: pd.DataFrame, gapped: pd.DataFrame) -> dict[str, int]:
    has_fill = (gapped.isna() & filled.notna()).any(axis=1)
    is_broken = laws.broken_rows(found, filled, gapped).any(axis=1)
    return {"filled rows": has_fill.sum() if found else 0, "broken": is_broken.sum()}


def run_methods(name: str, frame: pd.DataFrame, methods: list[str]) -> Iterator[dict]:
    found, gapped = laws.find_laws(frame), sweep.hide(frame, RATE, 0)
    task = as_task(name, frame, MAX_LEVELS)
    shown = task.frame.mask(gapped.isna())
    unrounded = {
        "kinds": dict.fromkeys(frame.select_dtypes("number").dropna(axis=1, how="all"), "numeric")
    }
    for method in methods:
        for rules in (True, False):
            fill: Callable[..., pd.DataFrame] = getattr(gapped.fill, method)
            filled = fill(rules=rules)
            errors = {
                "error": task.error(shown, filled),
                "error, unrounded": task.error(shown, fill(rules=rules, **unrounded)),
            }
            yield (
                {"table": name, "method": method, "rules": rules}
                | errors
                | judge(found, filled, gapped)
            )


def run_peers(name: str, frame: pd.DataFrame, methods: list[str]) -> Iterator[dict]:
    """Peers take no identifiers and are slow, so all are given the same part of the table."""
    frame = as_task(name, frame.head(MAX_PEER_ROWS), MAX_PEER_LEVELS).frame
    frame = frame.loc[:, frame.notna().mean() > 0.5]
    if frame.shape[1] < 2:
        return
    found, gapped = laws.find_laws(frame), sweep.hide(frame, RATE, 0)
    fills = {method: getattr(gapped.fill, method)() for method in methods}
    fills |= {peer: fill(gapped) for peer, fill in PEERS.items()}
    for method, filled in fills.items():
        yield {"table": name, "method": method} | judge(found, filled, gapped)


def broken_shares(results: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Over the tables that have a law: the share of all filled rows, and the mean table's."""
    results = results[results["filled rows"] > 0]
    groups = results.assign(share=results["broken"] / results["filled rows"]).groupby(
        by, sort=False
    )
    return pd.DataFrame(
        {
            "tables": groups.size(),
            "broken, % of all rows": 100 * groups["broken"].sum() / groups["filled rows"].sum(),
            "broken, % in the mean table": 100 * groups["share"].mean(),
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, help="take every n-th table")
    parser.add_argument("--peers-every", type=int, default=8)
    parser.add_argument("--methods", nargs="+", default=list(IMPUTERS))
    parser.add_argument("--parts", nargs="+", default=["laws", "peers", "shuffled"])
    options = parser.parse_args()
    warnings.simplefilter("ignore", pdfill.FillWarning)

    def results(run: Callable[..., Iterator[dict]], every: int) -> pd.DataFrame:
        return pd.DataFrame(row for table in tables(every) for row in run(*table, options.methods))

    if "laws" in options.parts:
        own, by = results(run_methods, options.every), ["method", "rules"]
        errors = own.groupby(by, sort=False)[["error", "error, unrounded"]].mean()
        print(f"{own['table'].nunique()} tables\n\n{markdown(broken_shares(own, by).join(errors))}")
    if "peers" in options.parts:
        print(markdown(broken_shares(results(run_peers, options.peers_every), ["method"]), ".2f"))
    if "shuffled" in options.parts:
        found = {
            name: len(sweep.shuffle_columns(frame, 0).fill.profile().rules)
            for name, frame in tables(options.every)
        }
        alarms = [name for name, count in found.items() if count]
        print(
            f"With each column shuffled, {len(alarms)} of {len(found)} tables show a rule: {alarms}"
        )


if __name__ == "__main__":
    main()
