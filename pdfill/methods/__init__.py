"""A file per method: an imputer that holds its parameters, and a model that sees only arrays."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..imputer import Imputer

# Each method's module here, and its class. The classes load on first use, since numba and
# scikit-learn take seconds to import.
IMPUTERS = {
    "auto": "AutoImputer",
    "draw": "DrawImputer",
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
