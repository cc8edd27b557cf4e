"""`df.fill` as it looks at a prompt."""

import inspect
import re
import subprocess
import sys

import pandas as pd
import pytest
from IPython.core.completer import provisionalcompleter
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import pdfill
from pdfill.methods import IMPUTERS

PUBLIC = sorted(
    [*IMPUTERS, "audit", "compare", "highlight", "multiple", "profile", "schema", "using"]
)


@pytest.fixture
def df():
    return pd.DataFrame({"kg": [60.5, None, 80.5]})


@pytest.fixture
def shell(df, tmp_path):
    main = sys.modules["__main__"]
    config = Config({"HistoryManager": {"enabled": False}})
    yield InteractiveShell(config=config, ipython_dir=str(tmp_path), user_ns={"df": df})
    sys.modules["__main__"] = main


def test_only_the_methods_are_public(df):
    assert [name for name in dir(df.fill) if not name.startswith("_")] == PUBLIC


def test_tab_lists_them(shell):
    with provisionalcompleter():
        offered = [completion.text for completion in shell.Completer.completions("df.fill.", 8)]
    assert sorted(text.rpartition(".")[2] for text in offered) == PUBLIC


@pytest.mark.parametrize("method", PUBLIC)
def test_help_shows_every_parameter_and_an_example(shell, df, method):
    shown = shell.object_inspect(f"df.fill.{method}")
    assert ">>>" in shown["docstring"]
    parameters = list(inspect.signature(getattr(df.fill, method)).parameters)
    if method in IMPUTERS:
        assert sorted(parameters) == sorted(getattr(pdfill, IMPUTERS[method])().get_params())
    for name in parameters:
        assert name in shown["definition"]
        assert re.search(rf"\b{name}\b", shown["docstring"])


def test_a_misspelt_parameter_gets_a_suggestion(df):
    with pytest.raises(TypeError, match="Did you mean 'n_neighbors'"):
        df.fill.grey(n_neighbours=3)


def test_a_positional_argument_is_refused(df):
    with pytest.raises(TypeError, match=r"by name.*target='kg'"):
        df.fill.grey("kg")


def test_a_column_named_fill(df):
    out = df.rename(columns={"kg": "fill"}).fill.simple()
    assert out["fill"].tolist() == [60.5, 70.5, 80.5]


def test_every_exported_name_loads():
    assert all(getattr(pdfill, name) for name in pdfill.__all__)


def test_import_loads_no_heavy_library():
    code = "import sys, pandas, pdfill; pandas.DataFrame().fill; print(*sys.modules)"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    loaded = set(run.stdout.split())
    assert "pdfill.accessor" in loaded
    assert not loaded & {"numba", "sklearn", "pandera", "scipy", "matplotlib", "dask", "tqdm"}
