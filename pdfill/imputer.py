"""The base of every imputer: scikit-learn's interface to the engine."""

from dataclasses import dataclass
from typing import Any, Self, TypeVar, dataclass_transform, overload

import numpy as np
import pandas as pd

from . import engine, sklearn_io
from .arrays import Array
from .choices import AddIndicator, Fallback, Kinds, Labels, Leave, Schema, Search
from .engine import FillOptions, FillSpec
from .sklearn_io import Omitted
from .stored import imputer_state

Class = TypeVar("Class", bound=type)


@dataclass_transform(kw_only_default=True)
def parameters(cls: Class) -> Class:
    """Make a class's annotated attributes its keyword-only parameters."""
    return dataclass(kw_only=True, repr=False, eq=False)(cls)  # type: ignore[return-value]


@parameters
class Imputer(engine.Method, sklearn_io.Transformer):
    """The parameters that all methods share. A method adds its own, and `fit_model`."""

    target: Labels = None
    subset: Labels = None
    ignore: Labels = None
    leave: Leave = None
    kinds: Kinds = None
    schema: Schema = None
    add_indicator: AddIndicator = False
    rules: bool = True
    fallback: Fallback = "simple"
    search: Search = "auto"
    random_state: int | None = 0
    n_jobs: int | None = None
    progress: bool | None = None

    def fit(self, X: Any, y: object = Omitted.Y) -> Self:
        """Learn to fill any column of new rows.

        Parameters
        ----------
        X : DataFrame or array of shape (n_samples, n_features)
            The rows to learn from, with their gaps and any target column.
        y : array-like, optional
            Never read. A pipeline passes it, if only as None, and `leave` then defaults to False.

        Returns
        -------
        self
        """
        spec = FillSpec.of(self, sklearn_drives=sklearn_io.drives(X, y))
        self._keep(engine.fit(spec, sklearn_io.frame_to_fit(self, X)))
        return self

    @overload
    def fit_transform(self, X: Array | list[Any], y: object = Omitted.Y) -> Array: ...
    @overload
    def fit_transform(self, X: pd.DataFrame, y: object = Omitted.Y) -> pd.DataFrame: ...
    def fit_transform(self, X: Any, y: object = Omitted.Y) -> Any:
        """`fit`, and fill `X` from its own rows, as ``df.fill`` does.

        Parameters
        ----------
        X : DataFrame or array of shape (n_samples, n_features)
            The rows to learn from and to fill.
        y : array-like, optional
            Never read. A pipeline passes it, if only as None, and `leave` then defaults to False.

        Returns
        -------
        DataFrame or array
            A frame for a frame, and an array for an array.
        """
        spec = FillSpec.of(self, sklearn_drives=sklearn_io.drives(X, y))
        fitted, result = engine.fit_transform(spec, sklearn_io.frame_to_fit(self, X))
        self._keep(fitted)
        convert = sklearn_io.to_frame if isinstance(X, pd.DataFrame) else sklearn_io.to_array
        return convert(self, result)

    @overload
    def transform(self, X: Array | list[Any], *, use_target: bool = False) -> Array: ...
    @overload
    def transform(self, X: pd.DataFrame, *, use_target: bool = False) -> pd.DataFrame: ...
    def transform(self, X: Any, *, use_target: bool = False) -> Any:
        """Fill each row of `X` from the fitted table alone.

        Parameters
        ----------
        X : DataFrame or array of shape (n_samples, n_features)
            The rows to fill. The target column may be absent.
        use_target : bool, default False
            Whether to read the target column.

        Returns
        -------
        DataFrame or array
            A frame for a frame, unless it has named columns and the fit was on an array.
        """
        frame = sklearn_io.frame_to_fill(self, X)
        options = FillOptions.of(self, sklearn_drives=sklearn_io.drives(X))
        result = engine.transform(self.fitted_, options, frame, use_target=use_target)
        sklearn_io.restore_absent_targets(self, frame, result)
        return (sklearn_io.to_frame if frame is X else sklearn_io.to_array)(self, result)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The names of the output's columns: the input's or a schema's, and any indicators.

        Parameters
        ----------
        input_features : array-like of str, optional
            The input's names. They must equal `feature_names_in_`, if the fit saw any.

        Returns
        -------
        ndarray of str
        """
        return sklearn_io.output_names(self, super().get_feature_names_out(input_features))

    def _keep(self, fitted: engine.FittedFill) -> None:
        labels = fitted.input_labels
        self.fitted_, self.n_features_in_ = fitted, len(labels)
        if labels and all(isinstance(label, str) for label in labels):
            self.feature_names_in_ = np.array(labels, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def __getstate__(self) -> dict[str, Any]:
        return imputer_state.save(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = imputer_state.up_to_date(state)
        self.__init__(**imputer_state.load_parameters(state))  # type: ignore[misc]
        self.__dict__.update(state["settings"])
        if state["fitted"] is not None:
            self._keep(imputer_state.load_fit(state, self))
