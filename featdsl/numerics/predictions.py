"""What a metric reads from a batch of models: labels or values, probabilities, or a ranking."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol

import numpy as np
from scipy.special import expit, log_expit, softmax

from featdsl.errors import FeatError, first_line
from featdsl.numerics.arrays import Array, Estimator, Floats, Ints


class Predictions(Protocol):
    @property
    def classes(self) -> Ints:
        """The codes of the classes that the models were fitted on; none for regression."""

    def predicted(self) -> Array:
        """Class codes or values, as [models, rows]."""

    def probabilities(self) -> Floats:
        """As [models, classes, rows]."""

    def confidence(self) -> Floats:
        """Numbers that grow with the belief in each class, as [models, classes, rows]."""


def classes_of(fitted: Estimator) -> Ints:
    return np.asarray(getattr(fitted, "classes_", ()), dtype=np.intp)


@dataclass(frozen=True)
class Asked:
    """What an estimator says of a matrix, or of each in a stack of them."""

    fitted: Estimator
    x: Floats

    @property
    def classes(self) -> Ints:
        return classes_of(self.fitted)

    def predicted(self) -> Array:
        return self.ask("predict")[:, 0]

    def probabilities(self) -> Floats:
        if not hasattr(self.fitted, "predict_proba"):
            raise _no_probabilities()
        return self.ask("predict_proba")

    def confidence(self) -> Floats:
        if not hasattr(self.fitted, "decision_function"):
            return self.probabilities()
        return _for_each_class(self.ask("decision_function"))

    def ask(self, method: str) -> Array:
        """As [matrices, outputs, rows]."""
        matrices, rows, columns = (1, *self.x.shape)[-3:]
        stacked = self.x.reshape(matrices * rows, columns)
        try:
            answer = np.asarray(getattr(self.fitted, method)(stacked))
        except ValueError as error:
            name = type(self.fitted).__name__
            raise FeatError(f"{name} could not predict: {first_line(error)}") from error
        return answer.reshape(matrices, rows, -1).swapaxes(1, 2)


class Link(Enum):
    """What a model's raw outputs stand for."""

    VALUE = auto()
    LOG_VALUE = auto()
    PROBABILITY = auto()
    LOG_ODDS = auto()
    HALF_LOG_ODDS = auto()
    LOG_ODDS_AGAINST_REST = auto()
    MARGIN = auto()


@dataclass(frozen=True)
class Computed:
    """Predictions from raw outputs, [models, outputs, rows]. Two classes may share one output."""

    raw: Floats
    link: Link
    classes: Ints

    def predicted(self) -> Array:
        if self.link is Link.VALUE:
            return self.raw[:, 0]
        if self.link is Link.LOG_VALUE:
            return np.exp(self.raw[:, 0])
        if self.raw.shape[1] < len(self.classes):
            first, second = self.classes
            return np.asarray(first + (second - first) * (self.raw[:, 0] > 0))
        return np.asarray(self.classes.take(self.raw.argmax(axis=1)))

    def probabilities(self) -> Floats:
        if self.link is Link.PROBABILITY:
            return self.raw
        if self.link is Link.MARGIN:
            raise _no_probabilities()
        if self.raw.shape[1] > 1:
            against_rest = self.link is Link.LOG_ODDS_AGAINST_REST
            return np.asarray(softmax(log_expit(self.raw) if against_rest else self.raw, axis=1))
        positive = expit(2 * self.raw if self.link is Link.HALF_LOG_ODDS else self.raw)
        return np.concatenate([1 - positive, positive], axis=1)

    def confidence(self) -> Floats:
        return self.raw if self.link is Link.PROBABILITY else _for_each_class(self.raw)


def _for_each_class(margins: Floats) -> Floats:
    return margins if margins.shape[1] > 1 else np.concatenate([-margins, margins], axis=1)


def _no_probabilities() -> FeatError:
    return FeatError(
        "the metric needs probabilities, and this model gives none",
        "use a metric such as `accuracy`, or a model such as `logreg` or `svm(probability=true)`",
    )


def check_takes(fitted: Estimator, x: Floats) -> None:
    """Refuse what the model would refuse, before predicting in its place."""
    if not len(x):
        raise FeatError("there are no rows to predict")
    largest = np.maximum(x.max(axis=1), -x.min(axis=1))
    odd = x[~(largest <= np.finfo(np.float32).max)]
    if len(odd):
        Asked(fitted, odd).predicted()
