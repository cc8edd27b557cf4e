"""Progress bars show on long work where someone is watching, and nowhere else."""

import os
import sys
from contextlib import contextmanager, redirect_stderr
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from pdfill.kernels import work


@pytest.fixture(scope="module")
def df():
    values = np.random.default_rng(0).random((200, 3))
    values[::7, 0] = np.nan
    frame = pd.DataFrame(values)
    frame.fill.knn(progress=False)  # compiling would be announced
    return frame


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """Each reading is `step` seconds after the last, so work is as long as a test says."""
    clock = SimpleNamespace(now=0.0, step=0.0)

    def monotonic():
        clock.now += clock.step
        return clock.now

    monkeypatch.setattr(work, "time", SimpleNamespace(monotonic=monotonic))
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    return clock


@contextmanager
def terminal():
    """Makes stderr a real terminal, and gives a function that returns what it has shown."""
    termios = pytest.importorskip("termios")
    screen, device = os.openpty()
    termios.tcsetwinsize(device, (24, 80))
    with open(screen, "rb", 0) as reader, open(device, "w") as stream, redirect_stderr(stream):

        def shown():
            print("END", end="", file=stream, flush=True)
            text = b""
            while not text.endswith(b"END"):
                text += reader.read(4096)
            return text[:-3].decode()

        yield shown


def test_long_work_shows_a_bar_in_a_terminal_and_clears_it(df, clock):
    clock.step = 3
    with terminal() as shown:
        df.fill.knn()
        *drawn, last, rest = shown().split("\r")
    assert any(line.startswith("knn") and "%|" in line for line in drawn)
    assert last.strip() == rest == ""


@pytest.mark.parametrize(("step", "progress"), [(0, None), (3, False)])
def test_short_or_silenced_work_shows_nothing(df, clock, step, progress):
    clock.step = step
    with terminal() as shown:
        df.fill.knn(progress=progress)
        assert shown() == ""


def test_long_work_is_silent_in_a_log(df, clock, capfd):
    clock.step = 3
    df.fill.knn()
    assert capfd.readouterr() == ("", "")


def test_long_work_shows_a_bar_in_a_notebook(df, clock, capfd, monkeypatch):
    clock.step = 3
    monkeypatch.setitem(sys.modules, "ipykernel", SimpleNamespace())
    df.fill.knn()
    assert "%|" in capfd.readouterr().err


def test_progress_true_shows_a_bar_anywhere(df, capfd):
    df.fill.knn(progress=True)
    printed = capfd.readouterr()
    assert "%|" in printed.err
    assert printed.out == ""


def test_compare_has_one_bar(df, clock):
    df.fill.compare(["knn", "simple"], progress=False)
    clock.step = 3
    with terminal() as shown:
        df.fill.compare(["knn", "simple"])
        assert {line.split()[0] for line in shown().split("\r") if line.strip()} == {"compare"}


@pytest.mark.parametrize("n_copies", [1, 10])
def test_multiple_has_one_bar_for_all_its_chains(df, clock, n_copies):
    frame = pd.concat([df * (1 + copy) for copy in range(n_copies)], ignore_index=True)
    frame.fill.multiple(2, progress=False)
    clock.step = 3
    with terminal() as shown:
        frame.fill.multiple(2)
        lines = [line for line in shown().split("\r") if line.strip()]
    assert {line.split()[0] for line in lines} == {"multiple"} and "drawing" in lines[-1]
