"""Fitting a transformer, and running it on batches."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
lazy from sklearn.utils import get_tags

from featdsl.operators.scikit.building import SCORES, refuse_files, takes_texts
from featdsl.plugin import (
    MOST_NEW_COLUMNS,
    Routine,
    Type,
    unpack,
)

_TRUSTED = [
    "numpy.dtype",
    "numpy.mean",
    "scipy.interpolate._bsplines._BSpline",
    "sklearn.impute._iterative._ImputerTriplet",
    "scipy.interpolate._bsplines.BSpline",
    *(f"sklearn.feature_selection.{module}.{name}" for name, module in SCORES.items()),
]
REFUSALS = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


def _usable(transformer: Any, columns: Sequence[pl.Series]) -> NDArray[np.bool_]:
    usable = np.ones(len(columns[0]), dtype=bool)
    for column in () if get_tags(transformer).input_tags.allow_nan else columns:
        if column.has_nulls():
            usable &= column.is_not_null().to_numpy()
    return usable


def _as_input(transformer: Any, columns: Sequence[pl.Series]) -> NDArray[Any]:
    if takes_texts(transformer):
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


def fit_step(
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
            refuse_files(name.rpartition("__")[2], value)

    @cached_property
    def _transformer(self) -> Any:
        return unpack(self.content, _TRUSTED)

    @property
    def types(self) -> Sequence[Type]:
        return [*(Type.TEXT if text else Type.FLOAT for text in self.texts), Type.BOOL]

    def apply(self, *columns: pl.Series) -> Sequence[pl.Series]:
        results, refused = self._results(columns)
        outputs = [
            pl.Series([each if isinstance(each, str) else None for each in result], dtype=pl.String)
            if text
            else pl.Series(result.astype(np.float64, copy=False))
            for result, text in zip(results, self.texts, strict=True)
        ]
        return [*outputs, pl.Series(refused)]

    def _results(self, columns: Sequence[pl.Series]) -> tuple[NDArray[Any], NDArray[np.bool_]]:
        """A row for each output. One bad row fails its batch, which is then narrowed down."""
        usable = _usable(self._transformer, columns)
        if usable.all():
            whole = self._attempt(_as_input(self._transformer, columns))
            if whole is not None:
                return whole, ~usable
        x = _as_input(self._transformer, columns)  # anew, since a transformer may work in place
        shape = len(self.texts), len(usable)
        results = np.full(shape, np.nan, object if any(self.texts) else float)
        refused, pending = np.ones(len(usable), dtype=bool), [np.flatnonzero(usable)]
        while pending:
            rows = pending.pop()
            if (found := self._attempt(x[rows])) is not None:
                results[:, rows], refused[rows] = found, False
            elif len(rows) > 1:
                pending += np.array_split(rows, min(len(rows), 8))
        return results, refused

    def _attempt(self, rows: NDArray[Any]) -> NDArray[Any] | None:
        with suppress(*REFUSALS), np.errstate(all="ignore"):
            found = _transformed(self._transformer, rows)
            found = found.astype(object if any(self.texts) else float, copy=False)
            return found.T.reshape(len(self.texts), len(rows))
        return None
