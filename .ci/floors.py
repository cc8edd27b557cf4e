"""Print pip constraints that pin each dependency of the tests to its oldest allowed version."""

import sys
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
extras = project["optional-dependencies"]
for requirement in project["dependencies"] + extras["dask"] + extras["plot"] + extras["test"]:
    name, _, floor = requirement.partition(">=")
    name = name.partition("[")[0]
    if floor:
        print(f"{name}=={floor}")
    elif name != project["name"]:
        sys.exit(f"{requirement!r} has no floor. Give it one with >= in pyproject.toml.")
