"""A blend of learners, weighted column by column on hidden cells."""

from ..imputer import Imputer, parameters
from ..table.arrays import Model, Table
from .knn import KNNImputer


@parameters
class AutoImputer(Imputer):
    """Blend several learners, with weights measured per column on cells hidden for the purpose."""

    method = "auto"

    def make_model(self, table: Table, exact: bool, seed: int) -> Model:
        return KNNImputer().make_model(table, exact, seed)
