"""Public tables that may lie beside the checkout. Tests that need them skip otherwise."""

import json
from pathlib import Path

import pandas as pd
import pytest

DATA = Path(__file__).parents[2] / "shared" / "data"


def shared_table(name, **options):
    """The table as `read_csv` gives it, and its description."""
    if not DATA.is_dir():
        pytest.skip("the public tables are not here")
    about = json.loads((DATA / "tables.json").read_text())[name]
    return pd.read_csv(DATA / about["file"], **options), about
