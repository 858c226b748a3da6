"""The way out: any of scikit-learn's transformers as a step."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cache, cached_property
from inspect import signature
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from featdsl.engine.rows import EVERY_ROW
from featdsl.errors import located, suggest
from featdsl.plugin import (
    MOST_NEW_COLUMNS,
    NUMBERS,
    TEXT,
    Add,
    Check,
    Columns,
    Count,
    Drop,
    Edits,
    FeatError,
    Gather,
    Invocation,
    Kind,
    Operator,
    Replace,
    Routine,
    Sample,
    Seed,
    Tally,
    TheTarget,
    Type,
    apply_routine,
    pack,
    unpack,
)

_SCORES = {
    **dict.fromkeys(["chi2", "f_classif", "f_regression", "r_regression"], "_univariate_selection"),
    **dict.fromkeys(["mutual_info_classif", "mutual_info_regression"], "_mutual_info"),
}
TRUSTED = [
    "numpy.dtype",
    "numpy.mean",
    "scipy._lib.array_api_compat.numpy._aliases.asarray",
    "sklearn.impute._iterative.IterativeImputer",
    "sklearn.impute._iterative._ImputerTriplet",
    "scipy.interpolate._bsplines.BSpline",
    *(f"sklearn.feature_selection.{module}.{name}" for name, module in _SCORES.items()),
]
# What these give for a row that they were fitted on repeats that row's target.
_LEAKY = ("TargetEncoder", "IsotonicRegression", "Stacking", "Voting")
_ON_FILES = {"input": "content", "memory": None}  # parameters that name files, unless so set
_REFUSALS = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


class Sklearn(Operator):
    """Apply one of scikit-learn's transformers, by its class name: `step=NMF(n_components=5)`.

    Its outputs have scikit-learn's names (`nmf0`, ...), after any `prefix=`, and replace the
    columns; one that has the name of an input takes its place. `seed` fills `random_state`. A
    parameter may be another estimator, as in `RFE(estimator=Ridge())`. A transformer that needs
    the target gets it, and is refitted in every fold. `*` stands for the numbers.

    Unless the transformer takes missing values, it learns from the rows that have none. A row
    that it cannot take gives missing, and is counted. The training rows must fit in memory;
    `sample=N` learns from only so many. The step is saved with skops, and cannot be inverted or
    exported. Birch and BisectingKMeans cannot be saved, and are refused, as are steps that would
    give a row its own target back, such as TargetEncoder.
    """

    name = "sklearn"
    takes, picks = NUMBERS | TEXT, frozenset([Kind.NUMERIC])
    examples = ("sklearn x, n step=RBFSampler(n_components=3)",)
    step: Invocation
    sample: Count | None = None
    seed: Seed = 0
    prefix: str = ""
    keep_source: bool = False

    async def fit(self, columns: Columns) -> Edits:
        transformer = _built(self.step, self.seed)
        if not hasattr(transformer, "transform"):
            hint = "a step needs a `transform` method; predictors go in `model`"
            raise FeatError(f"`{self.step.name}` cannot transform new rows", hint, self.step.span)
        if _tags(transformer).target_tags.one_d_labels:
            hint = "`ordinal` and `onehot` encode levels"
            raise FeatError(f"`{self.step.name}` is for labels, not for a table", hint)
        if _takes_texts(transformer) and [x.type.fits(Type.TEXT) for x in columns] != [True]:
            raise FeatError(f"`{self.step.name}` takes one column of text", "name just one")
        target = [(await TheTarget()).y] if _needs_target(transformer) else []
        rows, _ = await Tally(EVERY_ROW)
        if not rows:  # as in a rehearsal, which then allows for any columns that this may make
            raise FeatError("there is no training row to learn from", "check any `filter` above")
        given = [*columns, *target]
        values = await (Sample(given, self.sample, self.seed) if self.sample else Gather(*given))
        inputs = [x.name for x in columns]
        try:
            names, texts = _fit(transformer, inputs, values)
        except _REFUSALS as error:
            reason = str(error).strip().partition("\n")[0]
            hint = "check its parameters, and the columns that it is given"
            raise FeatError(f"`{self.step.name}` could not be fitted: {reason}", hint) from error
        try:
            routine = FittedStep(pack(transformer), texts)
        except FeatError as error:
            cause = f"`{self.step.name}` cannot be saved safely: {error.cause}"
            raise FeatError(cause, "choose another step, or other parameters") from error
        *results, refused = apply_routine(routine, columns)
        outputs = dict(zip([self.prefix + name for name in names], results, strict=True))
        if len(outputs) < len(names):
            raise FeatError("this would make two columns of one name", "`rename` an input first")
        replaced = [] if self.keep_source else columns
        return [
            Drop([x for x in replaced if x.name not in outputs], spare_roles=True),
            *[Replace(x, outputs.pop(x.name)) for x in replaced if x.name in outputs],
            *[Add(name, result) for name, result in outputs.items()],
            Check(refused, f"values that `{self.step.name}` cannot take, and so missing outputs"),
        ]


@cache
def _classes() -> dict[str, Any]:
    from sklearn.experimental import enable_iterative_imputer  # noqa: F401
    from sklearn.utils import all_estimators

    return dict(all_estimators())


def _built(step: Invocation, seed: int) -> Any:
    with located(step.span):
        if step.name not in _classes():
            names = [name for name, each in _classes().items() if hasattr(each, "transform")]
            hint = suggest(step.name, names, "transformers")
            raise FeatError(f"scikit-learn has no `{step.name}`", hint)
        if step.name.startswith(_LEAKY):
            cause = f"`{step.name}` would give training rows their own targets back, a leak"
            raise FeatError(cause, "`encode ... with target` cross-fits")
        known = signature(_classes()[step.name]).parameters
        # A search tree for neighbours cannot be loaded safely, and finds the same ones.
        search = "algorithm" if "leaf_size" in known else "neighbors_algorithm"
        defaults = {"random_state": seed, search: "brute"}
        given = {name: value for name, value in defaults.items() if name in known}
        for name, value in step.parameters.items():
            if name not in known:
                hint = suggest(name, known, "parameters")
                raise FeatError(f"`{step.name}` has no parameter `{name}`", hint)
            _refuse_files(name, value)
            given[name] = _parameter(name, value, known[name].default, seed)
        for name, parameter in known.items():
            if parameter.default is parameter.empty and name not in given:
                raise FeatError(f"`{step.name}` needs `{name}=`", "add it in the brackets")
        return _classes()[step.name](**given)


def _refuse_files(parameter: str, value: Any) -> None:
    if parameter in _ON_FILES and value != _ON_FILES[parameter]:
        raise FeatError(f"`{parameter}` would make the step use files", "remove it")


def _parameter(name: str, value: Any, default: Any, seed: int) -> Any:
    from sklearn import feature_selection

    if isinstance(value, Invocation):
        return _built(value, seed)
    if name == "score_func" and isinstance(value, str) and value in _SCORES:
        return getattr(feature_selection, value)
    if isinstance(value, list):
        items = [_parameter("", item, None, seed) for item in value]
        return tuple(items) if isinstance(default, tuple) else items
    return value


def _tags(estimator: Any) -> Any:
    from sklearn.utils import get_tags

    return get_tags(estimator)


def _takes_texts(transformer: Any) -> bool:
    return hasattr(transformer, "build_analyzer")


def _needs_target(transformer: Any) -> bool:
    inner = [each for each in transformer.get_params().values() if hasattr(each, "fit")]
    scores = hasattr(transformer, "score_func")  # whose tags leave the question to that function
    y = signature(transformer.fit).parameters.get("y")  # and those of PLS and CCA omit it
    required = y is not None and y.default is y.empty
    return (
        scores
        or required
        or any(_tags(each).target_tags.required for each in (transformer, *inner))
    )


def _usable(transformer: Any, columns: Sequence[pl.Series]) -> NDArray[np.bool_]:
    usable = np.ones(len(columns[0]), dtype=bool)
    for column in () if _tags(transformer).input_tags.allow_nan else columns:
        if column.has_nulls():
            usable &= column.is_not_null().to_numpy()
    return usable


def _as_input(transformer: Any, columns: Sequence[pl.Series]) -> NDArray[Any]:
    if _takes_texts(transformer):
        return columns[0].to_numpy()
    arrays = [
        np.where(column.is_null(), np.nan, column.to_numpy())
        if column.dtype == pl.String
        else column.cast(pl.Float64).to_numpy()
        for column in columns
    ]
    return np.stack(arrays).T


def _transformed(transformer: Any, rows: NDArray[Any]) -> NDArray[Any]:
    result = transformer.transform(rows)
    array = np.asarray(result.toarray() if hasattr(result, "toarray") else result)
    return array.reshape(len(rows), -1)


def _fit(
    transformer: Any, inputs: list[str], values: list[pl.Series]
) -> tuple[list[str], list[bool]]:
    """Fit it to the inputs and any target after them. The outputs' names, and which are text."""
    columns, target = values[: len(inputs)], values[len(inputs) :]
    usable = _usable(transformer, columns)
    for y in target:
        usable &= y.is_not_null().to_numpy()
    if not usable.all():
        columns, target = ([each.filter(usable) for each in part] for part in (columns, target))
    transformer.fit(_as_input(transformer, columns), *[y.to_numpy() for y in target])
    sample = _transformed(transformer, _as_input(transformer, [x.head(1) for x in columns]))
    if not 0 < sample.shape[1] <= MOST_NEW_COLUMNS:
        raise ValueError(f"it makes {sample.shape[1]:,} columns, not 1 to {MOST_NEW_COLUMNS:,}")
    names = [f"{type(transformer).__name__.lower()}{at}" for at in range(sample.shape[1])]
    if hasattr(transformer, "get_feature_names_out"):
        names = [str(name) for name in transformer.get_feature_names_out(inputs)]
    return names, [isinstance(value, str) for value in sample[0]]


class FittedStep(Routine, frozen=True):
    """A transformer's outputs, and then whether it refused the row."""

    name = "sklearn_step"
    content: bytes
    texts: list[bool]  # which outputs are text

    def __post_init__(self) -> None:
        if not hasattr(self._transformer, "transform"):
            raise ValueError("the step is not a transformer")
        for name, value in self._transformer.get_params().items():
            _refuse_files(name.rpartition("__")[2], value)

    @cached_property
    def _transformer(self) -> Any:
        return unpack(self.content, TRUSTED)

    @property
    def types(self) -> Sequence[Type]:
        return [*(Type.TEXT if text else Type.FLOAT for text in self.texts), Type.BOOL]

    def apply(self, *columns: pl.Series) -> Sequence[pl.Series]:
        x, count = _as_input(self._transformer, columns), len(columns[0])
        results = np.full((len(self.texts), count), np.nan, object if any(self.texts) else float)
        refused = np.ones(count, dtype=bool)
        pending = [np.flatnonzero(_usable(self._transformer, columns))]
        while pending:
            rows = pending.pop()
            where = slice(None) if len(rows) == count else rows
            with suppress(*_REFUSALS), np.errstate(all="ignore"):
                results[:, where] = _transformed(self._transformer, x[where].copy("K")).T
                refused[where] = False
            if len(rows) > 1 and refused[rows[0]]:  # one bad row fails its batch, so narrow it down
                pending += np.array_split(rows, min(len(rows), 8))
        outputs = [
            pl.Series([each if isinstance(each, str) else None for each in result], dtype=pl.String)
            if text
            else pl.Series(result.astype(np.float64, copy=False))
            for result, text in zip(results, self.texts, strict=True)
        ]
        return [*outputs, pl.Series(refused)]
