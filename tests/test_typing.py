"""What mypy makes of users' code: it passes the right calls, and finds each wrong one."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from pdfill.methods import IMPUTERS

ROOT = Path(__file__).parents[1]

# pandas ships no types. This much of pandas-stubs tells a frame from anything else.
PANDAS_STUB = """
from typing import Any
class DataFrame:
    def __getattr__(self, name: str) -> Any: ...
def __getattr__(name: str) -> Any: ...
"""

SETUP = """
from typing import Any, assert_type
import dask.dataframe as dd
import numpy as np
import numpy.typing as npt
import pandas as pd
import pdfill
import pdfill.dask
df = pd.DataFrame()
ddf: dd.DataFrame
array = np.zeros((3, 2))
"""

RIGHT = [
    *(f"assert_type(pdfill.fill(df).{method}(), pd.DataFrame)" for method in IMPUTERS),
    *(f"pdfill.dask.fill(ddf).{method}(max_donors=100)" for method in IMPUTERS),
    *(f"assert_type(pdfill.{cls}().fit(df), pdfill.{cls})" for cls in IMPUTERS.values()),
    "pdfill.fill(df).grey(n_neighbors=5, target='y', subset=['a', 0], fallback='keep')",
    "pdfill.fill(df).knn(kinds={'zip': 'nominal'}, leave=lambda d: d, n_jobs=None)",
    "pdfill.fill(df).covering(prefill=pdfill.KNNImputer(weights='distance'))",
    "assert_type(pdfill.fill(df).using(pdfill.SimpleImputer()), pd.DataFrame)",
    "assert_type(pdfill.fill(df).compare(mechanism='patterns'), pd.DataFrame)",
    "assert_type(pdfill.fill(df).audit(), pdfill.Audit)",
    "assert_type(pdfill.fill(df).audit().summary, pd.DataFrame)",
    "assert_type(pdfill.fill(df).profile(target='y'), pdfill.Profile)",
    "assert_type(pdfill.GreyImputer().fit_transform(df), pd.DataFrame)",
    "assert_type(pdfill.GreyImputer().fit(df).transform(df, use_target=True), pd.DataFrame)",
    "assert_type(pdfill.GreyImputer().fit_transform(array), npt.NDArray[Any])",
    "assert_type(pdfill.GreyImputer().transform([[1.5, None]]), npt.NDArray[Any])",
]

WRONG = {
    "pdfill.GreyImputr": "attr-defined",
    "pdfill.fill(df).gray()": "attr-defined",
    "pdfill.fill(df).audit().sumary": "attr-defined",
    "pdfill.fill(df).grey(n_neighbours=5)": "call-arg",
    "pdfill.fill(df).auto(max_donors=5)": "call-arg",
    "pdfill.GreyImputer(neighbors=5)": "call-arg",
    "pdfill.fill(df).grey(fallback='kep')": "arg-type",
    "pdfill.fill(df).grey(n_neighbors='5')": "arg-type",
    "pdfill.fill(df).covering(prefill='nearest')": "arg-type",
    "pdfill.fill(df).compare(mechanism='mar')": "arg-type",
    "pdfill.fill(df).knn(kinds={'zip': 'category'})": "dict-item",
    "pdfill.GreyImputer(fallback='kep')": "arg-type",
    "pdfill.SimpleImputer(strategy='mode')": "arg-type",
    "pdfill.dask.fill(ddf).knn(search='fast')": "arg-type",
}


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("mypy")


@pytest.fixture(scope="module", params=["with pandas types", "without"])
def errors(request, cache, tmp_path_factory):
    """mypy's error codes for each line of user code."""
    folder = tmp_path_factory.mktemp("user")
    if request.param != "without":
        (folder / "pandas.pyi").write_text(PANDAS_STUB)
    lines = [*SETUP.splitlines(), *RIGHT, *WRONG]
    (folder / "script.py").write_text("\n".join(lines))
    options = ["--follow-imports=silent", "--ignore-missing-imports", f"--cache-dir={cache}"]
    run = subprocess.run(
        [sys.executable, "-m", "mypy", *options, "script.py"],
        cwd=folder,
        env=os.environ | {"MYPYPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 1, run.stdout + run.stderr
    found = {}
    for number, code in re.findall(r"^script.py:(\d+): error: .*\[(.+)\]$", run.stdout, re.M):
        found.setdefault(lines[int(number) - 1], []).append(code)
    return found


def test_right_code_passes(errors):
    assert {line: codes for line, codes in errors.items() if line not in WRONG} == {}


def test_each_wrong_line_is_found(errors):
    assert {line: errors.get(line) for line in WRONG} == {k: [code] for k, code in WRONG.items()}
