"""Parquet to Parquet on a local Dask cluster: one worker, two, and two with one killed mid-run.

    python benchmarks/dask_etl.py [--rows 12000000] [--method knn]

The data is generated in a temporary folder, which needs about 7 GB at the default size.
"""

import argparse
import logging
import shutil
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
import pyarrow.parquet as pq
from distributed import Client, LocalCluster

import pdfill.dask
from pdfill.methods import IMPUTERS

N_MEASURES, N_FACTORS = 22, 4
REGIONS = ["north", "east", "south", "west"]
MB = 1e6


def make_partition(number, n_rows, rate):
    """Measures that share a few hidden factors, a category with gaps, and a class without."""
    loadings = np.random.default_rng(0).normal(size=(N_FACTORS, N_MEASURES))
    rng = np.random.default_rng([1, number])
    factors = rng.normal(size=(n_rows, N_FACTORS))
    measures = factors @ loadings + rng.normal(0, 0.3, (n_rows, N_MEASURES))
    measures[rng.random(measures.shape) < rate] = np.nan
    region = np.where(rng.random(n_rows) < rate, -1, factors.argmax(1))
    return (
        pd.DataFrame(measures)
        .add_prefix("x")
        .assign(
            region=pd.Categorical.from_codes(region, REGIONS),
            label=np.digitize(factors[:, 0], [-0.5, 0.5]),
        )
    )


def generate(folder, options):
    """Write the input. Returns its number of gaps and its bytes in memory."""
    folder.mkdir()
    n_gaps = n_bytes = 0
    for number, start in enumerate(range(0, options.rows, options.partition_rows)):
        n_rows = min(options.partition_rows, options.rows - start)
        frame = make_partition(number, n_rows, options.rate)
        frame.to_parquet(folder / f"part.{number}.parquet", index=False, use_dictionary=["region"])
        n_gaps += int(frame.isna().sum().sum())
        n_bytes += int(frame.memory_usage(deep=True).sum())
    return n_gaps, n_bytes


class Watcher(threading.Thread):
    """Notes the largest worker's memory as the files appear, and may kill a worker half-way."""

    def __init__(self, cluster, output, n_files, kills):
        super().__init__(daemon=True)
        self.nannies = list(cluster.workers.values())
        self.output, self.n_files, self.kills = output, n_files, kills
        self.readings, self.killed, self.done = [], False, threading.Event()

    def run(self):
        while not self.done.wait(0.1):
            progress = len(list(self.output.glob("*.parquet"))) / self.n_files
            pids = [pid for nanny in self.nannies if (pid := nanny.pid)]
            with suppress(psutil.NoSuchProcess):  # one that was killed, until it is replaced
                workers = [psutil.Process(pid) for pid in pids]
                sizes = [worker.memory_info().rss for worker in workers]
                self.readings.append((progress, max(sizes, default=0)))
                if self.kills and not self.killed and 0.5 <= progress < 1:
                    workers[0].kill()
                    self.killed = True

    def memory(self, start=0.0, stop=1.0):
        """The peak in MB while this share of the files was written."""
        sizes = [size for progress, size in self.readings if start <= progress <= stop]
        return max(sizes, default=np.nan) / MB


@dataclass
class Run:
    fit_seconds: float
    fill_seconds: float
    watcher: Watcher
    audit: pdfill.Audit

    @property
    def seconds(self):
        return self.fit_seconds + self.fill_seconds


def fill(ddf, options):
    return getattr(ddf.fill, options.method)(target="label", max_donors=options.max_donors)


def run(source, output, n_workers, kills, options):
    with (
        LocalCluster(
            n_workers=n_workers,
            threads_per_worker=1,
            memory_limit=int(options.memory_mb * MB),
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.ERROR,
            local_directory=str(source.parent / "spill"),
        ) as cluster,
        Client(cluster) as client,
    ):
        # Imports and kernels load before the clock starts.
        small = dd.from_pandas(make_partition(0, 6000, options.rate), npartitions=8)
        fill(small, options).compute()
        ddf = dd.read_parquet(source, split_row_groups=False)
        watcher = Watcher(cluster, output, ddf.npartitions, kills)
        pids = client.run(lambda: psutil.Process().pid)
        watcher.start()
        start = time.perf_counter()
        filled = fill(ddf, options)
        fitted = time.perf_counter()
        write = filled.to_parquet(
            output, write_index=False, compute=False, use_dictionary=["region"]
        )
        _, audit = dask.compute(write, filled.fill.audit())
        end = time.perf_counter()
        watcher.done.set()
        watcher.join()
        client.wait_for_workers(n_workers, timeout=120)
        lost = set(pids.values()) - set(client.run(lambda: psutil.Process().pid).values())
        require(len(lost) == kills, f"{len(lost)} workers died, where {kills:d} should have")
    return Run(fitted - start, end - fitted, watcher, audit)


def require(condition, fault):
    if not condition:
        raise SystemExit(f"Check failed: {fault}.")


def pairs_of_files(first, second):
    names = sorted(path.name for path in first.iterdir())
    require(names == sorted(path.name for path in second.iterdir()), "the files differ in name")
    return ((pq.read_table(first / name), pq.read_table(second / name)) for name in names)


def check_whole(source, output):
    for tables in pairs_of_files(source, output):
        before, after = (table.to_pandas() for table in tables)
        require(not after.isna().any(axis=None), "gaps are left")
        require(after.mask(before.isna()).equals(before), "rows or observed cells have changed")


def check_equal(first, output):
    for expected, found in pairs_of_files(first, output):
        require(expected.equals(found), "the output differs from that of one worker")


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=12_000_000)
    parser.add_argument("--method", choices=list(IMPUTERS), default="knn")
    parser.add_argument("--rate", type=float, default=0.01, help="share of cells that are gaps")
    parser.add_argument("--partition-rows", type=int, default=100_000)
    parser.add_argument("--max-donors", type=int, default=pdfill.dask.MAX_DONORS)
    parser.add_argument("--memory-mb", type=int, default=1000, help="each worker's limit")
    parser.add_argument("--folder", help="where to make the temporary folder")
    return parser.parse_args()


def main():
    options = parse_options()
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        source, first, later = (Path(folder, name) for name in ("in", "first", "later"))
        n_gaps, n_bytes = generate(source, options)
        print(
            f"`{options.method}`: {options.rows:,} rows x {N_MEASURES + 2} columns, {n_gaps:,} "
            f"gaps, {n_bytes / MB:,.0f} MB in memory. Each worker has one thread and a limit of "
            f"{options.memory_mb:,} MB. Memory is the largest worker's resident size.\n\n"
            "| Workers | Sample and fit, s | Fill and write, s | Total, s | Speed-up "
            "| Peak, MB | Second quarter, MB | Last quarter, MB |\n|---|" + "---:|" * 7
        )
        runs = []
        for name, n_workers, kills in (
            ("1", 1, False),
            ("2", 2, False),
            ("2, one killed", 2, True),
        ):
            result = run(source, later if runs else first, n_workers, kills, options)
            counted = result.audit.summary[["filled", "fallback"]].to_numpy().sum()
            require(counted == n_gaps, f"the audit counts {counted:,} fills")
            if runs:
                check_equal(first, later)
                shutil.rmtree(later)
            else:
                check_whole(source, first)
            runs.append(result)
            memory = result.watcher.memory
            print(
                f"| {name} | {result.fit_seconds:.1f} | {result.fill_seconds:.1f} "
                f"| {result.seconds:.1f} | {runs[0].seconds / result.seconds:.2f} "
                f"| {memory():.0f} | {memory(0.25, 0.5):.0f} | {memory(0.75, 1):.0f} |",
                flush=True,
            )
        print("\nThe three outputs are equal, with every gap filled and every other cell kept.")


if __name__ == "__main__":
    main()
