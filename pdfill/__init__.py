"""Fill missing values in pandas frames. Importing pdfill registers ``df.fill``."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from . import accessor  # noqa: F401  (registers df.fill)
from .errors import AuditError, FillError, FillWarning
from .methods import IMPUTERS
from .version import __version__

if TYPE_CHECKING:
    from .methods.auto import AutoImputer
    from .methods.covering import CoveringImputer
    from .methods.dcor_order import DcorOrderImputer
    from .methods.grey import GreyImputer
    from .methods.kmeans_maxdist import KMeansMaxDistImputer
    from .methods.knn import KNNImputer
    from .methods.rough_set import RoughSetImputer
    from .methods.simple import SimpleImputer
    from .report.audit import Audit
    from .report.plots import plot_comparison
    from .report.profile import Profile

__all__ = [
    "Audit",
    "AuditError",
    "AutoImputer",
    "CoveringImputer",
    "DcorOrderImputer",
    "FillError",
    "FillWarning",
    "GreyImputer",
    "KMeansMaxDistImputer",
    "KNNImputer",
    "Profile",
    "RoughSetImputer",
    "SimpleImputer",
    "__version__",
    "plot_comparison",
]

# The classes need numba and scikit-learn, which take seconds to import, so they load on first use.
_HOMES = {name: f".methods.{method}" for method, name in IMPUTERS.items()}
_HOMES |= {"Audit": ".report.audit", "Profile": ".report.profile"}
_HOMES["plot_comparison"] = ".report.plots"


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'pdfill' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)


def __dir__() -> list[str]:
    return sorted({*__all__, *_HOMES})
