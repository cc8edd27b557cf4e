"""The names under which pdfill 0.1.0 pickled an audit. Only unpickling imports this module."""

import sys
from collections import namedtuple
from types import SimpleNamespace

from .audit.audit import Audit
from .audit.json_values import StoredLabel

__all__ = ["Audit", "CellDetail", "Gaps", "StoredLabel"]

# These only carry their contents to `audit.pickling.migrate`.
CellDetail = Gaps = SimpleNamespace
_Part = namedtuple("_Part", ["position", "gaps", "donors", "is_last"])

for _submodule in ("audit", "cells", "record"):
    sys.modules[f"{__name__}.{_submodule}"] = sys.modules[__name__]
