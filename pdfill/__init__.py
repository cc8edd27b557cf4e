"""Fill missing values in pandas frames. Importing pdfill registers ``df.fill``."""

from importlib import import_module
from typing import TYPE_CHECKING

from .accessor import FillAccessor
from .circular import Circular
from .dispatch import fill
from .errors import AuditError, FillError, FillWarning
from .methods import IMPUTERS
from .series import SeriesFillAccessor
from .version import __version__

# These names load on first use, because numba and scikit-learn take seconds to import.
_MODULES = {name: f".methods.{method}" for method, name in IMPUTERS.items()} | {
    "Audit": ".audit.audit",
    "Imputations": ".imputations",
    "Profile": ".audit.profile",
    "plot_comparison": ".audit.plots",
    "pool": ".pooling",
}

if TYPE_CHECKING:
    from .audit.audit import Audit
    from .audit.plots import plot_comparison
    from .audit.profile import Profile
    from .imputations import Imputations
    from .methods.auto import AutoImputer
    from .methods.covering import CoveringImputer
    from .methods.dcor_order import DcorOrderImputer
    from .methods.draw import DrawImputer
    from .methods.grey import GreyImputer
    from .methods.kmeans_maxdist import KMeansMaxDistImputer
    from .methods.knn import KNNImputer
    from .methods.rough_set import RoughSetImputer
    from .methods.simple import SimpleImputer
    from .pooling import pool
else:
    # Hidden from type checkers, which would otherwise accept any name at all.
    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'pdfill' has no attribute {name!r}")
        return getattr(import_module(_MODULES[name], __name__), name)


__all__ = [
    "Audit",
    "AuditError",
    "AutoImputer",
    "Circular",
    "CoveringImputer",
    "DcorOrderImputer",
    "DrawImputer",
    "FillAccessor",
    "FillError",
    "FillWarning",
    "GreyImputer",
    "Imputations",
    "KMeansMaxDistImputer",
    "KNNImputer",
    "Profile",
    "RoughSetImputer",
    "SeriesFillAccessor",
    "SimpleImputer",
    "__version__",
    "fill",
    "plot_comparison",
    "pool",
]


def __dir__() -> list[str]:
    return sorted({*__all__, *_MODULES})
