"""A file per method. Each sees arrays, never pandas."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..imputer import Imputer

# Each name is a module here, a method of `df.fill`, and a name that `compare` knows.
IMPUTERS = {
    "auto": "AutoImputer",
    "covering": "CoveringImputer",
    "rough_set": "RoughSetImputer",
    "grey": "GreyImputer",
    "kmeans_maxdist": "KMeansMaxDistImputer",
    "dcor_order": "DcorOrderImputer",
    "knn": "KNNImputer",
    "simple": "SimpleImputer",
}


def imputer_class(method: str) -> "type[Imputer]":
    found: type[Imputer] = getattr(import_module(f".{method}", __name__), IMPUTERS[method])
    return found
