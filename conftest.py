import numpy as np
import pandas as pd
import pytest

import pdfill


@pytest.fixture(autouse=True, scope="session")
def _names_for_doctests(doctest_namespace):
    doctest_namespace.update(np=np, pd=pd, pdfill=pdfill)
