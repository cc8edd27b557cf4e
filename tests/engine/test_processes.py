"""The same fills from any thread or process, and a prompt stop on Ctrl-C."""

import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from contract import every_method

import pdfill
from pdfill.kernels import donors, work
from pdfill.learners.draws import chain
from pdfill.methods import IMPUTERS, imputer_class

PATIENCE = 600  # seconds; only so that a hang fails


def table(rows=300):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, 1)) + rng.normal(size=(rows, 4)), columns=[*"abcd"])
    frame["word"] = rng.choice(["ash", "elm", "oak"], rows)
    return frame.mask(rng.random(frame.shape) < 0.1).assign(label=rng.choice(["x", "y"], rows))


def fill_with(method):
    return getattr(table().fill, method)(target="label", subset={"a", "b", "word"}, n_jobs=2)


def threaded_fill():
    return table(5000).fill.knn(n_jobs=2)


@pytest.fixture(scope="module")
def expected():
    return [fill_with(method) for method in IMPUTERS]


def assert_identical(results, expected):
    for result, frame in zip(results, expected, strict=True):
        pd.testing.assert_frame_equal(result, frame, check_exact=True)


def run_python(code, given=None, folder=None, **environment):
    """What `code` leaves in `result`, in a new process where `given` is defined."""
    script = (
        "import pickle, sys\ngiven = pickle.load(sys.stdin.buffer)\n"
        f"{code}\npickle.dump(result, sys.stdout.buffer)"
    )
    paths = [
        folder or Path(pdfill.__file__).parents[1],
        Path(__file__).parent,
        Path(__file__).parents[1],
    ]
    done = subprocess.run(
        [sys.executable, "-c", script],
        input=pickle.dumps(given),
        capture_output=True,
        cwd=paths[0],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths))} | environment,
        timeout=PATIENCE,
    )
    assert done.returncode == 0, done.stderr.decode()
    return pickle.loads(done.stdout)


@every_method
@pytest.mark.parametrize("search", ["exact", "approximate"])
def test_n_jobs_does_not_change_the_fills(method, search, monkeypatch):
    monkeypatch.setattr(work, "MIN_CHUNK_NS", 1)  # so that a small table is shared out
    one, three = (getattr(table().fill, method)(search=search, n_jobs=n) for n in (1, 3))
    assert_identical([one], [three])


def test_threads(expected):
    with ThreadPoolExecutor(4) as pool:
        assert_identical(pool.map(fill_with, [*IMPUTERS] * 2), expected * 2)


@every_method
def test_threads_that_share_a_fitted_imputer(method):
    imputer, batches = imputer_class(method)().fit(table()), [table(n) for n in range(40, 48)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(imputer.transform, batches))
    assert_identical(results, map(imputer.transform, batches))


def test_joblib_workers(expected):
    with joblib.parallel_config("loky", n_jobs=2):
        results = joblib.Parallel(timeout=PATIENCE)(map(joblib.delayed(fill_with), IMPUTERS))
    assert_identical(results, expected)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this platform cannot fork")
def test_a_fork_after_threaded_fills_and_under_another_hash_seed(expected):
    code = (
        "import multiprocessing\n"
        "from test_processes import IMPUTERS, fill_with, threaded_fill\n"
        "result = [*map(fill_with, IMPUTERS), threaded_fill()]\n"
        "with multiprocessing.get_context('fork').Pool(1) as pool:\n"
        "    result += [*pool.map(fill_with, IMPUTERS), pool.apply(threaded_fill)]"
    )
    assert_identical(run_python(code, PYTHONHASHSEED="1"), [*expected, threaded_fill()] * 2)


def test_pickled_imputers_in_a_new_process():
    imputers = [imputer_class(method)().fit(table()) for method in IMPUTERS]
    code = "result = [imputer.transform(given[1]) for imputer in given[0]]"
    results = run_python(code, (imputers, table(50)), PYTHONHASHSEED="2")
    assert_identical(results, [imputer.transform(table(50)) for imputer in imputers])


def test_an_install_with_nowhere_to_write(tmp_path):
    # Files stand where the cache folders would go, since permissions do not bind root.
    package = tmp_path / "pdfill"
    shutil.copytree(pdfill.__path__[0], package, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in [package, *filter(Path.is_dir, package.rglob("*"))]:
        (folder / "__pycache__").touch()
    blocked = str(package / "__pycache__")
    code = "import pdfill\nresult = pdfill.__file__, given.fill.simple()"
    source, result = run_python(
        code, table(), tmp_path, HOME=blocked, XDG_CACHE_HOME=blocked, NUMBA_CACHE_DIR=blocked
    )
    assert Path(source).parent == package and not list(tmp_path.rglob("*.nbi"))
    assert_identical([result], [table().fill.simple()])


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_abandons_the_remaining_work(n_jobs, monkeypatch):
    frame, started, interrupted = table(30_000), [], threading.Lock()

    def interrupting(stage, task, n_items, *arguments, **options):
        def chunk(start, stop):
            started.append((stop - start) / n_items)
            if stop and interrupted.acquire(blocking=False):
                os.kill(os.getpid(), signal.SIGINT)
            return task(start, stop)

        return work.in_chunks(stage, chunk, n_items, *arguments, **options)

    monkeypatch.setattr(donors, "in_chunks", interrupting)
    threads = set(threading.enumerate())
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs ignore it
    try:
        with pytest.raises(KeyboardInterrupt):
            frame.fill.knn(search="exact", n_jobs=n_jobs)
    finally:
        signal.signal(signal.SIGINT, before)
    assert 0 < sum(started) < 0.9
    for thread in set(threading.enumerate()) - threads:
        thread.join(PATIENCE)
        assert not thread.is_alive()
    assert frame.equals(table(30_000))
    assert table().fill.knn().notna().all(axis=None)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_stops_chains_in_the_middle(n_jobs, monkeypatch):
    frame, steps, interrupted = table(30_000), [], threading.Lock()

    def interrupting(stage, n_steps):
        steps.append(1 / n_steps)
        if interrupted.acquire(blocking=False):
            os.kill(os.getpid(), signal.SIGINT)
        work.step_done(stage, n_steps)

    monkeypatch.setattr(chain, "step_done", interrupting)
    threads = set(threading.enumerate())
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            frame.fill.multiple(max_iter=200, n_jobs=n_jobs)
    finally:
        signal.signal(signal.SIGINT, before)
    assert 0 < sum(steps) < 0.9  # of one chain
    assert set(threading.enumerate()) <= threads
