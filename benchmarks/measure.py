"""Times a call, and takes its peak memory, in a process of its own. Needs Linux."""

import ctypes
import multiprocessing
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

ENOUGH_SECONDS = 0.5
LONG_SECONDS = 3
MAX_RUNS = 200


def _peak_bytes() -> int:
    return 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])


def _measure(
    call: Callable[[], Any], warm_up: Callable[[], Any], judge: Callable[[Any], float]
) -> dict:
    warm_up()
    # Freed memory that the process still holds would hide what the call needs.
    ctypes.CDLL("libc.so.6").malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before, times = _peak_bytes(), []
    while True:
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
        if len(times) == 1:
            peak = _peak_bytes()
        enough = len(times) >= 3 and sum(times) > ENOUGH_SECONDS
        if enough or sum(times) > LONG_SECONDS or len(times) == MAX_RUNS:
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
