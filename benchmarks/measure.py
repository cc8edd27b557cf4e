"""Times a call, and takes its peak memory, in a process of its own. Needs Linux."""

import multiprocessing
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import psutil

ENOUGH_SECONDS = 0.5
LONG_SECONDS = 3
MOST_RUNS = 200


def _measure(
    call: Callable[[], Any], warm_up: Callable[[], Any], judge: Callable[[Any], float]
) -> dict:
    warm_up()
    before, times = psutil.Process().memory_info().rss, []
    while True:
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
        if len(times) == 1:
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        enough = len(times) >= 3 and sum(times) > ENOUGH_SECONDS
        if enough or sum(times) > LONG_SECONDS or len(times) == MOST_RUNS:
            return {
                "seconds": min(times),
                "MB": max(0, peak - before) / 1e6,
                "error": judge(result),
            }
        del result


def measure(
    call: Callable[[], Any],
    warm_up: Callable[[], Any] = lambda: None,
    judge: Callable[[Any], float] = lambda result: float("nan"),
    limit: float = 120,
) -> dict[str, float]:
    """The best time of a few runs. All NaN if the call fails, or outlasts `limit` seconds."""
    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe(duplex=False)
    child = context.Process(target=lambda: writer.send(_measure(call, warm_up, judge)))
    child.start()
    child.join(limit)
    child.kill()
    child.join()
    return (
        reader.recv() if reader.poll() else dict.fromkeys(("seconds", "MB", "error"), float("nan"))
    )


def in_new_process(before: str, timed: str, env: dict[str, str] | None = None) -> float:
    """Seconds that the code `timed` takes in a new interpreter, after the code `before`."""
    clock = "time.perf_counter()"
    code = f"import time\n{before}\nstart = {clock}\n{timed}\nprint({clock} - start)"
    run = subprocess.run([sys.executable, "-c", code], env=env, check=True, capture_output=True)
    return float(run.stdout)
