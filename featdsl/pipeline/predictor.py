"""The fitted model, as formulas over the features, so that it replays like any other step."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from featdsl.engine.outputs import Check, Output
from featdsl.errors import FeatError, first_line
from featdsl.formulas import Formula, Input, Routine, Type, apply_routine
from featdsl.formulas.graph import rewrite
from featdsl.plugin.estimators import pack, unpack
from featdsl.plugin.models import Model

# What the estimator itself answers: a place among the classes, or a transformed target.
CLASS, VALUE = Input("answer", pl.Int64()), Input("answer", pl.Float64())


class Stored:
    """A fitted estimator or its bytes. The other is made on first use, as skops is slow to load."""

    def __init__(self, family: type[Model], estimator_or_bytes: Any) -> None:
        self.family, self._given = family, estimator_or_bytes
        self.identity = os.urandom(16)

    @cached_property
    def estimator(self) -> Any:
        packed = isinstance(self._given, bytes)
        return unpack(self._given, self.family.trusted_types) if packed else self._given

    @property
    def content(self) -> bytes:
        return self._given if isinstance(self._given, bytes) else pack(self._given)


@dataclass(frozen=True, eq=False)
class Predictor:
    call: str  # as the script wrote it
    stored: Stored
    features: Sequence[str]  # outputs of the pipeline, as are `ids`
    ids: Sequence[str]
    answer: Input  # CLASS or VALUE
    prediction: Output  # its formula takes the answer to the target's own labels or units
    labels: Sequence[str]  # the classes, if the model gives their probabilities
    takes_missing: bool

    @property
    def columns(self) -> list[str]:
        return [*self.ids, self.prediction.name, *(f"probability_{each}" for each in self.labels)]

    def over(self, outputs: Sequence[Output]) -> tuple[list[Output], list[Check]]:
        """The columns of `predict`, and its checks, given the outputs of the pipeline."""
        by_name = {output.name: output for output in outputs}
        features = [by_name[name].formula for name in self.features]
        ask = _Ask(self.stored, self.answer.type, len(self.labels), self.takes_missing)
        answer, *probabilities = apply_routine(ask, features)
        (prediction,) = rewrite(
            [self.prediction.formula], lambda node: answer if node.key == self.answer.key else node
        )
        formulas = [*(by_name[name].formula for name in self.ids), prediction, *probabilities]
        dtypes = [*(by_name[name].dtype for name in self.ids), self.prediction.dtype]
        dtypes += [pl.Float64()] * len(probabilities)
        columns = [Output(*each) for each in zip(self.columns, formulas, dtypes, strict=True)]
        gaps = map(self._gap, self.features, features, strict=True)
        return columns, [] if self.takes_missing else list(gaps)

    def _gap(self, name: str, feature: Formula) -> Check:
        model = self.stored.family.name
        return Check(feature.is_missing(), f"no prediction, since `{model}` needs `{name}`")


class _Ask(Routine, frozen=True):
    """The estimator's answer and probabilities; missing for a row that it cannot take."""

    name = "predict"
    stored: Stored
    answer: Type
    probabilities: int
    takes_missing: bool

    @property
    def types(self) -> Sequence[Type]:
        return [self.answer, *[Type.FLOAT] * self.probabilities]

    def fingerprint(self) -> bytes:
        return self.stored.identity

    def apply(self, *columns: pl.Series) -> Sequence[pl.Series]:
        x = np.empty((len(columns[0]), len(columns)), order="F")
        for at, column in enumerate(columns):
            x[:, at] = column.cast(pl.Float64).to_numpy()
        answers = np.full((len(self.types), len(x)), np.nan)
        if self.takes_missing or not any(column.has_nulls() for column in columns):
            answers[:] = self._answers(x)
        elif (whole := ~np.isnan(x).any(axis=1)).any():
            answers[:, whole] = self._answers(x[whole])
        return [pl.Series(each, nan_to_null=True) for each in answers]

    def _answers(self, x: Any) -> Any:
        estimator = self.stored.estimator
        try:
            rest = estimator.predict_proba(x).T if self.probabilities else ()
            return np.vstack([estimator.predict(x), *rest]).reshape(len(self.types), len(x))
        except Exception as error:  # each library has exceptions of its own
            reason = first_line(error)
            raise FeatError(f"`{self.stored.family.name}` could not predict: {reason}") from error
