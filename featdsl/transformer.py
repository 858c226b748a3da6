"""A script as a scikit-learn transformer."""

import re
from os import PathLike
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn import get_config
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from featdsl import api
from featdsl.engine.in_memory import MemoryTable
from featdsl.errors import FeatError, counted
from featdsl.io.frames import as_frame, is_pandas, to_pandas
from featdsl.pipeline.lineage import lineage
from featdsl.pipeline.pipeline import Pipeline
from featdsl.planner.binding import Step
from featdsl.planner.declarations import Split, TargetStatement
from featdsl.planner.finishing import run_fitter
from featdsl.planner.fitting import Fitter, Job
from featdsl.planner.rehearsal import rehearse
from featdsl.planner.results import Run
from featdsl.planner.script import Script
from featdsl.plugin.questions import is_target

_PLACE = re.compile(r"(?<![^_])x\d+(?![^_])")  # an array's column, within the name of an output


class FeatTransformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A script, given as text or as a path, that gives one row of features for each row.

    `X` is a pandas or Polars frame, or an array whose columns are `x0`, `x1`, ... and `y` is the
    target. Columns with a role are left out of the output. Fitting sets `pipeline_`, which can be
    saved or exported, and `results_`, the tables of statements such as `select`.
    """

    def __init__(self, script: str | PathLike[str]) -> None:
        self.script = script

    def fit(self, X: Any, y: Any = None) -> Self:
        self._fit(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Unlike `fit(X, y).transform(X)`, this cross-fits the steps that encode the target."""
        training = self._fit(X, y).training_rows
        features = set(self.pipeline_.columns)
        outputs = [each for each in training.program.outputs if each.name in features]
        return self._delivered(training.table.frame(outputs), X)

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        return self._delivered(self.pipeline_.transform(self._validated(X, reset=False)), X)

    def inverse_transform(self, X: Any) -> Any:
        """The same columns in the same container, each invertible one in its original units."""
        check_is_fitted(self)
        if _is_frame(X):
            return self.pipeline_.inverse_transform(X)
        frame, names = _from_array(X, self), self.pipeline_.columns
        if frame.width != len(names):
            raise ValueError(f"X has {frame.width} features, but the script makes {len(names)}")
        frame.columns = names
        return _to_array(self.pipeline_.inverse_transform(frame))

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        given = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        if input_features is None or hasattr(self, "feature_names_in_"):
            return np.array(self.pipeline_.columns, dtype=object)
        called = dict(zip(self._input_names(), given, strict=True))
        names = [
            _renamed(name, {each: called[each] for each in inputs})
            for name, inputs in lineage(self.pipeline_.fitted).items()
        ]
        return np.array(names, dtype=object)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "pipeline_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _fit(self, X: Any, y: Any) -> Run:
        self.__dict__.pop("pipeline_", None)  # a failed fit must not leave the last one in use
        script = api.compiled(self.script)
        if split := script.first(Split):
            cause = "a transformer learns from every row that it is given, so it cannot `split`"
            hint = "remove it; `train_test_split` or `cross_val_score` sets test rows aside"
            raise FeatError(cause, hint, split.span)
        table = MemoryTable(_with_target(self._validated(X, reset=True), y, script))
        job = Job(script, rehearse(script, table.schema), table)
        run = run_fitter(_RowForRow(job), with_model=False)
        features = run.pipeline.fitted.without_roles()
        if not features.program.outputs:
            raise FeatError("the script leaves no features", "check `keep`, `drop` and the roles")
        self.pipeline_, self.results_ = Pipeline(features), run.results
        return run

    def _validated(self, X: Any, reset: bool) -> pl.DataFrame:
        if isinstance(X, pl.LazyFrame):
            X = X.collect()
        frame = as_frame(X).clone() if _is_frame(X) else _from_array(X, self)
        shaped = X if _is_frame(X) else np.empty((0, frame.width))
        validate_data(self, shaped, reset=reset, skip_check_array=True)
        frame.columns = self._input_names()
        return frame

    def _input_names(self) -> list[str]:
        return list(OneToOneFeatureMixin.get_feature_names_out(self))

    def _delivered(self, frame: pl.DataFrame, X: Any) -> Any:
        """In the container that `set_output` asks for. Its own wrapping would lose the types."""
        chosen = getattr(self, "_sklearn_output_config", {}).get("transform")
        match chosen or get_config()["transform_output"]:
            case "polars":
                return frame
            case "pandas":
                return to_pandas(frame, X.index if is_pandas(X) else range(frame.height))
        return _to_array(frame)


class _RowForRow(Fitter):
    """Stops at a statement whose effect on the rows or on `y` scikit-learn would never see."""

    def perform(self, step: Step) -> None:
        super().perform(step)
        if self.record.conditions:
            raise FeatError(
                f"`{step.operator.name}` drops rows, and a transformer cannot drop them from `y`",
                "drop them before fitting, or `impute` what is missing",
                step.span,
            )
        if any(map(is_target, self.record.changed)):
            raise FeatError(
                "this changes the target, and a transformer cannot pass a new `y` on",
                "change `y` before fitting, or use `TransformedTargetRegressor`",
                step.span,
            )


def _with_target(frame: pl.DataFrame, y: Any, script: Script) -> pl.DataFrame:
    """The frame with `y` in it, under the script's name for the target or else a free one."""
    if y is None:
        return frame
    if isinstance(y, pl.Series) or hasattr(y, "to_frame"):
        y = y.to_frame()
    columns = as_frame(y) if _is_frame(y) else _columns(_array(y))
    if columns.height != frame.height:
        raise ValueError(f"X has {counted(frame.height, 'row')}, but y has {columns.height:,}")
    if columns.width != 1:
        if declared := script.first(TargetStatement):
            cause = f"`y` has {columns.width} columns, and a target is one"
            raise FeatError(cause, "pass one of them", declared.span)
        return frame
    if script.target_name is None:
        script.given_target = "target"
        while script.given_target in frame.schema:
            script.given_target += "_"
    return frame.with_columns(columns.to_series().alias(script.target_name or ""))


def _is_frame(data: Any) -> bool:
    return isinstance(data, pl.DataFrame | pl.LazyFrame) or is_pandas(data)


def _array(data: Any) -> Any:
    # NumPy would turn a list's numbers into text, to match any text beside them.
    return np.asarray(data, dtype=object if isinstance(data, list | tuple) else None)


def _from_array(data: Any, estimator: Any) -> pl.DataFrame:
    data = _array(data) if isinstance(data, list | tuple) else data
    return _columns(check_array(data, dtype=None, ensure_all_finite=False, estimator=estimator))


def _columns(array: Any) -> pl.DataFrame:
    """Each column of an array of objects gets the type that its values share."""
    columns = array.T if array.ndim > 1 else [array]
    if array.dtype == object:
        columns = [pl.Series([_present(x) for x in each], strict=False) for each in columns]
    return pl.DataFrame({str(at): each for at, each in enumerate(columns)})


def _present(value: Any) -> Any:
    """None for NaN, and for pandas' NA and NaT: none of them is equal to itself."""
    value = value.item() if isinstance(value, np.generic) else value
    return value if (value == value) is True else None


def _to_array(frame: pl.DataFrame) -> Any:
    if all(each.is_numeric() or each in (pl.Boolean, pl.Null) for each in frame.dtypes):
        array = np.empty(frame.shape, order="F")
        for at, column in enumerate(frame.iter_columns()):
            array[:, at] = (column if _is_plain(column) else column.cast(pl.Float64)).to_numpy()
        return array
    array = np.empty(frame.shape, dtype=object, order="F")
    for at, column in enumerate(frame.iter_columns()):
        array[:, at] = np.fromiter((np.nan if x is None else x for x in column.to_list()), object)
    return array


def _is_plain(column: pl.Series) -> bool:
    """Whether NumPy can widen it while copying, which saves a pass over each indicator."""
    return column.dtype == pl.UInt8 and not column.has_nulls()


def _renamed(name: str, called: dict[str, str]) -> str:
    return _PLACE.sub(lambda place: called.get(place[0], place[0]), name)
