"""The base of every imputer: the common parameters, and scikit-learn's interface."""

import secrets
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, fields
from inspect import cleandoc
from numbers import Integral, Real
from typing import Any, ClassVar, Self, TypeVar, dataclass_transform

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_array

from . import stored
from .errors import FillError, check_choice, check_count, listing
from .kernels.jit import Array
from .kernels.work import job
from .pipeline import Fitted, Input
from .report.record import to_json_value
from .report.warning import warn_of
from .table.arrays import Model, Table
from .table.plan import Plan, learn_plan
from .table.request import Request, check_same_columns, labels_of, make_request
from .table.write import holds_gaps
from .version import __version__

EXACT_UP_TO_ROWS = 5000
# A fit keeps what these came to in its plan, so a method never sees them.
_SETTLED_BY_PLAN = ("target", "subset", "ignore", "leave", "kinds", "schema")

Class = TypeVar("Class", bound=type)


@dataclass_transform(kw_only_default=True)
def parameters(cls: Class) -> Class:
    """Make a class's annotated attributes its keyword-only parameters."""
    return dataclass(kw_only=True, repr=False, eq=False)(cls)  # type: ignore[return-value]


@parameters
class Imputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """
    Other Parameters
    ----------------
    target : label, optional
        The column that guides the fill. It is not itself filled unless `subset` names it.
    subset : labels, optional
        The columns to fill. The others still inform the fill, and keep their gaps.
    ignore : labels, optional
        Columns neither used nor filled: ids, or an outcome that must not reach the features.
    leave : mask, dict or callable, optional
        Gaps that mean "not applicable": a boolean row mask, ``{column: mask}``, or a callable
        that takes the frame and gives either.
    kinds : dict, optional
        ``{column: "numeric" | "integer" | "ordinal" | "nominal"}``, over the inferred kinds.
    schema : pandera DataFrameSchema or DataFrameModel, optional
        Checks the input with gaps allowed, guides the fill, and validates the output.
    fallback : {"simple", "keep", "raise"}, default "simple"
        For a gap that the method cannot answer: the mean or mode, no fill, or an error.
    search : {"auto", "exact", "approximate"}, default "auto"
        How donors are found. "auto" is exact up to 5,000 rows.
    random_state : int or None, default 0
        The seed. None draws a new one.
    n_jobs : int, optional
        Threads; all usable cores by default. It never changes the result.
    progress : bool, optional
        Whether to show a bar. By default one appears after 2 s, in a terminal or notebook.
    """

    target: Any = None
    subset: Any = None
    ignore: Any = None
    leave: Any = None
    kinds: Mapping[Any, str] | None = None
    schema: Any = None
    fallback: str = "simple"
    search: str = "auto"
    random_state: int | None = 0
    n_jobs: int | None = None
    progress: bool | None = None

    method: ClassVar[str]
    uses_classes: ClassVar[bool] = False

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # Help on any imputer lists the common parameters too, ahead of its example.
        own, heading, example = cleandoc(cls.__doc__ or "").partition("Examples\n")
        cls.__doc__ = f"{own.strip()}\n\n{cleandoc(Imputer.__doc__ or '')}\n\n{heading}{example}"

    def check_parameters(self) -> None:
        """Raise FillError for a bad parameter. A method adds the checks of its own."""
        check_choice("fallback", self.fallback, ("simple", "keep", "raise"))
        check_choice("search", self.search, ("auto", "exact", "approximate"))
        check_count("random_state", self.random_state, 0, optional=True)
        if self.n_jobs != -1:
            check_count("n_jobs", self.n_jobs, optional=True)
        if not isinstance(self.progress, bool | None):
            raise FillError(f"progress={self.progress!r} is not allowed. Pass True, False or None.")

    def make_model(self, table: Table, exact: bool, seed: int) -> Model:
        """The method, for one table."""
        raise NotImplementedError

    def fit(self, X: Any, y: object = None) -> Self:
        """Learn from `X`, ready to fill any column of new rows. `y` is never read."""
        self.check_parameters()
        with job(self.method, self.n_jobs, self.progress):
            frame = self._as_frame(X, fitting=True)
            fitted = self._learn(frame)[0]
            fitted.prepare()
        self._keep(fitted, labels_of(frame))
        warn_of({}, fitted.plan.notes(has_gaps=True))
        return self

    def fit_transform(self, X: Any, y: object = None) -> Any:
        """Learn from `X` and fill it, as the method's paper does. `y` is never read."""
        result = self._fill_fitted(self._as_frame(X, fitting=True))
        return result if isinstance(X, pd.DataFrame) else result.to_numpy(copy=True)

    def transform(self, X: Any, *, use_target: bool = False) -> Any:
        """Fill each row of `X` from the fitted table alone.

        The target column may be absent, and is read only with ``use_target=True``.
        An array gives an array, as do named columns after a fit on an array.
        """
        frame = self._as_frame(X, fitting=False)
        result = self._transform(frame, use_target, by_label=False)
        if frame.shape[1] < self.n_features_in_ and self._has_fixed_output():
            self._restore_targets(result)
        return result if frame is X else result.to_numpy(copy=True)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The names of the output's columns: the input's, unless a schema adds or drops some."""
        given = super().get_feature_names_out(input_features)
        names = dict(zip(self.labels_, given, strict=True))
        return np.array([names.get(key, str(key)) for key in self.fitted_.plan.columns], object)

    def _has_fixed_output(self) -> bool:
        """Whether `set_output` is in force, under which the output has every fitted column."""
        chosen = vars(self).get("_sklearn_output_config", {})
        return bool(chosen.get("transform", get_config()["transform_output"]) != "default")

    def _restore_targets(self, result: pd.DataFrame) -> None:
        for position, (label, column) in enumerate(self.fitted_.plan.columns.items()):
            if label not in result.columns:
                empty = pd.Series([], dtype=column.dtype if holds_gaps(column.dtype) else float)
                blank = empty.array.take(np.full(len(result), -1), allow_fill=True)
                result.insert(position, label, blank)

    def _fill_fitted(self, frame: pd.DataFrame) -> pd.DataFrame:
        self.check_parameters()
        with job(self.method, self.n_jobs, self.progress):
            fitted, given, values, rows = self._learn(frame)
            outcome = fitted.fill_fitted(given, values, rows, self.leave, self.fallback)
            result = fitted.audited(given, outcome)
        self._keep(fitted, labels_of(frame))
        warn_of(outcome.unasked, outcome.notes)
        return result

    def _transform(self, frame: pd.DataFrame, use_target: bool, *, by_label: bool) -> pd.DataFrame:
        with job(self.method, self.n_jobs, self.progress):
            absent = self._absent_targets(labels_of(frame), use_target, by_label=by_label)
            given = Input.check(frame, self.schema, absent)
            outcome = self.fitted_.fill_new(given, self.leave, self.fallback, use_target=use_target)
            result = self.fitted_.audited(given, outcome)
        warn_of(outcome.unasked, outcome.notes)
        return result

    def _absent_targets(
        self, labels: list[Hashable], use_target: bool, *, by_label: bool
    ) -> list[Hashable]:
        """Refuse new rows that lack any other column. `by_label` allows any order, and extras."""
        absent = [
            column.label for column in self.fitted_.plan.targets if column.label not in labels
        ]
        if absent and use_target:
            raise FillError(f"use_target=True, but the frame has no column {listing(absent)}.")
        needed = [label for label in self.labels_ if label not in absent]
        if not (by_label and set(needed) <= set(labels)):
            check_same_columns(needed, labels)
        return absent

    def _learn(self, frame: pd.DataFrame) -> tuple[Fitted, Input, Array, Array]:
        labels_of(frame)
        given = Input.check(frame, self.schema)
        plan, values = learn_plan(given.readings, len(given.frame), self._request(given))
        fitted, rows = self._fit_plan(plan, values, given.frame.index, self._seed())
        return fitted, given, values, rows

    def _request(self, given: Input) -> Request:
        request = make_request(
            labels_of(given.frame),
            target=self.target,
            subset=self.subset,
            ignore=self.ignore,
            kinds=self.kinds,
            hints=given.contract.hints(given.frame) if given.contract else None,
        )
        if self.uses_classes and len(request.targets) > 1:
            raise FillError(
                f"target names {listing(request.targets)}, but {self.method} takes its classes "
                "from one column. Pass one, or use dcor_order, which takes several."
            )
        return request

    def _seed(self) -> int:
        return secrets.randbits(128) if self.random_state is None else int(self.random_state)

    def _fit_plan(
        self, plan: Plan, values: Array, index: pd.Index, seed: int
    ) -> tuple[Fitted, Array]:
        table, rows = plan.table(values)
        if not self.uses_classes:
            plan.classes = table.classes = None
        exact = self.search == "exact" or (self.search == "auto" and len(rows) <= EXACT_UP_TO_ROWS)
        step = {
            "method": self.method,
            "parameters": to_json_value(self._described()),
            "search": "exact" if exact else "approximate",
            "version": __version__,
        }
        index = index if len(rows) == len(index) else index.take(rows)
        return Fitted(plan, table, index, self.make_model(table, exact, seed), seed, step), rows

    def _described(self) -> dict[str, Any]:
        """The parameters, without the masks and schemas that could hold a cell's value."""
        described: dict[str, Any] = {}
        for name in (field.name for field in fields(self)):
            value = getattr(self, name)
            if isinstance(value, Imputer):
                value = {"method": value.method} | value._described()
            elif name in ("leave", "schema") and value is not None:
                value = "given"
            elif name == "kinds" and value is not None:
                value = dict(value)
            elif isinstance(value, set | frozenset):
                value = sorted(value, key=str)
            elif pd.api.types.is_list_like(value) and not isinstance(value, tuple):
                value = list(value)
            elif isinstance(value, Real) and not isinstance(value, Integral):
                value = float(value)
            described[name] = value
        return described

    def _keep(self, fitted: Fitted, labels: list[Hashable]) -> None:
        self.fitted_, self.labels_, self.n_features_in_ = fitted, labels, len(labels)
        # For a later pdfill to learn again from, whatever `set_params` has changed since.
        self.method_parameters_ = {
            name: clone(value) if isinstance(value, Imputer) else value
            for name, value in ((field.name, getattr(self, field.name)) for field in fields(self))
            if name not in _SETTLED_BY_PLAN
        }
        self.__dict__.pop("feature_names_in_", None)
        if labels and all(isinstance(label, str) for label in labels):
            self.feature_names_in_ = np.array(labels, dtype=object)

    def _as_frame(self, X: Any, *, fitting: bool) -> pd.DataFrame:
        if not fitting and not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted. Call fit first.")
        if isinstance(X, pd.DataFrame):
            if fitting or "feature_names_in_" in vars(self) or not self._is_by_position(X):
                return X
            return X.set_axis(self.labels_, axis=1)
        mixed = isinstance(X, np.ndarray) and X.dtype.kind in "OU"
        dtype = object if mixed else [np.float64, np.float32]
        array = check_array(X, dtype=dtype, ensure_all_finite=False, estimator=self)
        labels = None if fitting else self._labels_for(array.shape[1])
        return pd.DataFrame(array, columns=labels, dtype=array.dtype, copy=False)

    def _is_by_position(self, frame: pd.DataFrame) -> bool:
        """Whether named columns stand for those of the array that was fitted."""
        named = frame.shape[1] > 0 and frame.columns.inferred_type == "string"
        return named and self.labels_ == list(range(frame.shape[1]))

    def _labels_for(self, width: int) -> list[Hashable]:
        """The labels of an array's columns. As a frame may, it may lack the target."""
        if width == self.n_features_in_:
            return self.labels_
        targets = [column.label for column in self.fitted_.plan.targets]
        if width != self.n_features_in_ - len(targets):
            raise FillError(
                f"X has {width} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return [label for label in self.labels_ if label not in targets]

    def __sklearn_is_fitted__(self) -> bool:
        return "fitted_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def __getstate__(self) -> dict[str, Any]:
        return stored.save(self.__dict__, [field.name for field in fields(self)])

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__init__(**stored.parameters(state))  # type: ignore[misc]
        self.__dict__.update(state["settings"])
        if state["fitted"] is not None:
            as_fitted = stored.method_parameters(state)
            fitted = stored.reusable(state)
            if fitted is None:
                with job(self.method, self.n_jobs, self.progress):
                    fitted = type(self)(**as_fitted)._fit_plan(*stored.relearn(state))[0]
                fitted.step["parameters"] = state["fitted"]["described"]
            self._keep(fitted, stored.labels(state))
            self.method_parameters_ = as_fitted


def check_imputer(imputer: object) -> None:
    if not isinstance(imputer, Imputer):
        raise FillError(
            f"using takes an instance of a pdfill imputer, but got {imputer!r}. "
            "Pass one such as pdfill.KNNImputer()."
        )


def fill_using(imputer: Imputer, frame: pd.DataFrame, use_target: bool) -> pd.DataFrame:
    check_imputer(imputer)
    if imputer.__sklearn_is_fitted__():
        return imputer._transform(frame, use_target, by_label=True)
    return clone(imputer)._fill_fitted(frame)
