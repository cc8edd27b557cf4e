"""How often 95% intervals cover the truth after multiple imputation, and how wide they are.

python benchmarks/inference.py [--cache FOLDER] [--methods ...] [--samples 200] [--tuning]

The peers need R with mice, as `Rscript`, and take about three hours of one core. `--cache` keeps
their estimates for another run. The method "unasked" is `multiple` without a study's keys.
"""

import argparse
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from multiple_peers import PEERS
from scipy import stats
from scoring import markdown
from studies import STUDIES
from study_runs import BATCH, run_batch
from tuning_studies import TUNING

import pdfill

ALPHA = 0.05
METHODS = ["complete data", "complete cases", "multiple", *PEERS]


def intervals_of(estimates: pd.DataFrame) -> pd.DataFrame:
    """One sample's pooled estimates and intervals, from those of each of its frames."""
    frames = [frame.droplevel([0, 1]) for _, frame in estimates.groupby("imputation")]
    if len(frames) == 1:
        one = frames[0]
        margin = stats.t.ppf(1 - ALPHA / 2, one["df"]) * one["variance"] ** 0.5
        return one.assign(ci_low=one["estimate"] - margin, ci_high=one["estimate"] + margin)
    with warnings.catch_warnings(action="ignore", category=pdfill.FillWarning):
        return pdfill.pool((f["estimate"], f["variance"], f["df"].min()) for f in frames)


def judge_batch(name: str, method: str, first: int, cache: Path | None) -> pd.DataFrame:
    """A row for each sample and estimand."""
    study = (STUDIES | TUNING)[name]
    estimates = run_batch(name, study, method, first, cache)
    found = pd.concat(intervals_of(sample) for _, sample in estimates.groupby("sample"))
    return (
        found[["estimate", "ci_low", "ci_high"]]
        .rename_axis("estimand")
        .reset_index()
        .assign(study=name, method=method)
    )


def by_estimand(intervals: pd.DataFrame) -> pd.DataFrame:
    """Coverage, and the bias, width and interval score in complete-data standard errors."""
    studies = STUDIES | TUNING
    truth = pd.concat({name: studies[name].truth for name in intervals["study"].unique()})
    keys = pd.MultiIndex.from_frame(intervals[["study", "estimand"]])
    errors = intervals[["estimate", "ci_low", "ci_high"]].sub(truth[keys].to_numpy(), axis=0)
    is_complete = (intervals["method"] == "complete data").to_numpy()
    unit = errors["estimate"].set_axis(keys)[is_complete].groupby(level=[0, 1]).std()
    errors = errors.div(unit[keys].to_numpy(), axis=0)
    miss = np.maximum(errors["ci_low"], 0) + np.maximum(-errors["ci_high"], 0)
    width = errors["ci_high"] - errors["ci_low"]
    figures = {"coverage": miss == 0, "score": width + 2 / ALPHA * miss, "width": width}
    found = intervals.assign(**figures, bias=errors["estimate"])
    return found.groupby(["method", "study", "estimand"], sort=False)[[*figures, "bias"]].mean()


def overall(figures: pd.DataFrame) -> pd.DataFrame:
    return figures.groupby("method", sort=False).agg(
        **{
            "mean coverage": ("coverage", "mean"),
            "least": ("coverage", "min"),
            "under 87%": ("coverage", lambda shares: (shares < 0.87).sum()),
            "score": ("score", "mean"),
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path)
    parser.add_argument("--methods", nargs="+", default=METHODS)
    parser.add_argument("--studies", nargs="+")
    parser.add_argument("--samples", type=int, default=200)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--details", action="store_true", help="show every estimand")
    arguments = parser.parse_args()
    jobs = [
        (name, method, first, arguments.cache)
        for name in arguments.studies or (TUNING if arguments.tuning else STUDIES)
        for method in dict.fromkeys(["complete data", *arguments.methods])
        for first in range(0, arguments.samples, BATCH)
    ]
    with ProcessPoolExecutor() as pool:
        intervals = pd.concat(pool.map(judge_batch, *zip(*jobs, strict=True)), ignore_index=True)
    figures = by_estimand(intervals)
    print(markdown(overall(figures)))
    for figure, digits in (("score", ".1f"), ("coverage", ".3f")):
        table = figures[figure].groupby(["study", "method"], sort=False).mean()
        print(markdown(table.unstack(sort=False).rename_axis(figure), digits))
    if arguments.details:
        print(markdown(figures.drop("complete data", level="method"), ".2f"))


if __name__ == "__main__":
    main()
