"""Other multiple imputers. Each takes frames of floats and categories, and fills each m times."""

import subprocess
import tempfile
import warnings
from pathlib import Path

import pandas as pd
from peers import is_category

SCRIPT = Path(__file__).with_name("mice.R")
MICEFOREST_ROUNDS = 3

Imputed = list[list[pd.DataFrame]]  # for each frame, its m fills


def mice(frames: list[pd.DataFrame], m: int, method: str = "default") -> Imputed:
    """R's mice. Each fill's `attrs` has the seconds that `mice()` itself took for all m."""
    dtypes = frames[0].dtypes
    names = [f"c{position}" for position in range(len(dtypes))]
    coded = pd.concat(
        [frame.apply(_as_r_reads).set_axis(names, axis=1) for frame in frames],
        keys=range(1, len(frames) + 1),
        names=["sample", "row"],
    )
    with tempfile.TemporaryDirectory() as folder:
        given, found = Path(folder, "given.csv"), Path(folder, "found.csv")
        coded.droplevel("row").to_csv(given)
        subprocess.run(["Rscript", SCRIPT, given, found, method, str(m)], check=True)
        rows = pd.read_csv(found)
    imputed = []
    for frame, (_, sample) in zip(frames, rows.groupby("sample"), strict=True):
        fills = [_as_given(part[names], frame) for _, part in sample.groupby(".imp")]
        for fill in fills:
            fill.attrs["seconds"] = sample["seconds"].iloc[0]
        imputed.append(fills)
    return imputed


def _as_r_reads(column: pd.Series) -> pd.Series:
    if not is_category(column):
        return column
    return column.cat.codes.map("level{:04d}".format).where(column.notna())


def _as_given(found: pd.DataFrame, given: pd.DataFrame) -> pd.DataFrame:
    columns = {}
    for (label, column), (_, values) in zip(given.items(), found.items(), strict=True):
        if is_category(column):
            codes = values.str.removeprefix("level").fillna("-1").astype(int)
            columns[label] = pd.Categorical.from_codes(codes, dtype=column.dtype)
        else:
            columns[label] = values.to_numpy(float)
    return pd.DataFrame(columns, given.index)


def mice_cart(frames: list[pd.DataFrame], m: int) -> Imputed:
    return mice(frames, m, "cart")


def miceforest(frames: list[pd.DataFrame], m: int) -> Imputed:
    """With its default mean matching, on one thread."""
    imputed = []
    for seed, frame in enumerate(frames):
        try:
            imputed.append(_by_miceforest(frame, m, seed, "normal"))
        except ValueError:  # its default fails where it gives a rare level no chance at all
            gapped = frame.loc[:, frame.isna().any()]
            strategies = {k: "fast" if is_category(c) else "normal" for k, c in gapped.items()}
            imputed.append(_by_miceforest(frame, m, seed, strategies))
    return imputed


def _by_miceforest(frame: pd.DataFrame, m: int, seed: int, strategy) -> list[pd.DataFrame]:
    from miceforest import ImputationKernel

    with warnings.catch_warnings(action="ignore"):
        kernel = ImputationKernel(frame, m, mean_match_strategy=strategy, random_state=seed)
        kernel.mice(MICEFOREST_ROUNDS, num_threads=1)
        return [kernel.complete_data(number) for number in range(m)]


PEERS = {"mice": mice, "mice cart": mice_cart, "miceforest": miceforest}
