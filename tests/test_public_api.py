"""The signatures and docstrings that are written out in several places agree with each other."""

import ast
import doctest
import inspect
import re
from pathlib import Path
from typing import get_type_hints

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import pdfill
import pdfill.dask
from pdfill.imputer import Imputer
from pdfill.methods import IMPUTERS, imputer_class

every_method = pytest.mark.parametrize("method", IMPUTERS)
CLASSES = [*map(imputer_class, IMPUTERS), pdfill.Audit, pdfill.Profile, pdfill.FillAccessor]
CLASSES += [pdfill.SeriesFillAccessor, pdfill.Imputations]


def parameters(function):
    """The type and the default of each parameter."""
    names = {"Imputer": Imputer, "Prefill": pdfill.dask.Prefill, "Imputations": pdfill.Imputations}
    types = get_type_hints(function, localns=names)
    listed = inspect.signature(function).parameters
    return {name: (types[name], listed[name].default) for name in listed if name != "self"}


def documented(cls):
    """The text of each entry under Parameters."""
    section = re.search(r"Parameters\n-+\n(.*?)\n\n", inspect.getdoc(cls), re.DOTALL)[1]
    return dict(re.findall(r"^(\w+) : (.*(?:\n .*)*)", section, re.MULTILINE))


@every_method
def test_both_accessors_take_the_parameters_of_the_class(method):
    expected = parameters(imputer_class(method).__init__)
    assert parameters(getattr(pdfill.FillAccessor, method)) == expected
    on_dask = parameters(getattr(pdfill.dask.DaskFillAccessor, method))
    assert on_dask == expected | {"max_donors": (int, 50_000)}


def test_multiple_takes_the_parameters_of_draw():
    expected = parameters(pdfill.DrawImputer.__init__) | {"m": (int, 20)}
    assert parameters(pdfill.FillAccessor.multiple) == expected


@pytest.mark.parametrize("cls", CLASSES)
def test_a_class_documents_every_parameter(cls):
    assert documented(cls).keys() == inspect.signature(cls).parameters.keys()


@every_method
def test_shared_parameters_are_explained_in_the_same_words(method):
    shared = inspect.signature(Imputer).parameters.keys() - {"target"}
    own, model = documented(imputer_class(method)), documented(pdfill.KNNImputer)
    assert {name: own[name] for name in shared} == {name: model[name] for name in shared}


@pytest.mark.parametrize("cls", CLASSES)
def test_the_example_of_a_class_runs(cls):
    """pytest passes over these, because they give `pdfill` as their module."""
    names = {"np": np, "pd": pd, "pdfill": pdfill}
    example = doctest.DocTestParser().get_doctest(cls.__doc__, names, cls.__name__, None, None)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


def test_fill_is_the_accessor():
    df = pd.DataFrame({"fill": [1.5, None, 3.5], "x": [1, 2, 4]})
    pd.testing.assert_frame_equal(pdfill.fill(df).knn(), df.fill.knn())
    ddf = dd.from_pandas(df, npartitions=2)
    pd.testing.assert_frame_equal(pdfill.dask.fill(ddf).knn().compute(), df.fill.knn())


def test_fill_names_what_it_got_and_where_to_take_it():
    df = pd.DataFrame({"x": [1.5, None]})
    with pytest.raises(pdfill.FillError, match=r"got a dask DataFrame.*pdfill\.dask\.fill"):
        pdfill.fill(dd.from_pandas(df, npartitions=1))
    with pytest.raises(pdfill.FillError, match="a pandas DataFrame, but got a numpy ndarray"):
        pdfill.fill(df.to_numpy())
    with pytest.raises(pdfill.FillError, match=r"got a pandas DataFrame.*pdfill\.fill"):
        pdfill.dask.fill(df)


# Of named tuples, pandas, pandera and Dask.
OTHER_LIBRARIES = {"_asdict", "_fields", "_replace"}
OTHER_LIBRARIES |= {"_concat_same_type", "_validate", "_meta", "_parameters"}


def names_in(source):
    """The private names that a module defines, and those that it imports or reads off objects."""
    defined, used = set(), set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.FunctionDef):
            defined.add(node.name)
        elif isinstance(node, ast.Attribute):
            (defined if isinstance(node.ctx, ast.Store) else used).add(node.attr)
        elif isinstance(node, ast.ImportFrom):
            used.update(alias.name for alias in node.names)
    return defined, {name for name in used if re.match("_[^_]", name)}


def test_no_module_uses_a_private_name_of_another():
    assert names_in("from .a import _b\nx._c()\nself._d = 1") == ({"_d"}, {"_b", "_c"})
    for path in Path(pdfill.__file__).parent.rglob("*.py"):
        defined, used = names_in(path.read_text())
        assert used - defined - OTHER_LIBRARIES == set(), path
