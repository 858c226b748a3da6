"""Metrics by scikit-learn's scorer names. Greater is always better."""

import re
import warnings
from dataclasses import dataclass
from typing import Literal

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import get_scorer, get_scorer_names

from featdsl.errors import FeatError, first_line, suggest
from featdsl.numerics.arrays import Array, Estimator, Floats, Ints
from featdsl.numerics.formulas import FORMULAS
from featdsl.numerics.holdout import Holdout
from featdsl.numerics.predictions import Asked, Predictions

_REGRESSION = re.compile(r"r2|explained_variance|.*_error.*|.*_deviance")
_OF_PROBABILITIES = re.compile(r".*log_loss.*|.*brier.*|roc_auc_ov.*")
_OF_CONFIDENCE = {"roc_auc", "average_precision", "top_k_accuracy"}
_AVERAGED = {"f1", "precision", "recall", "jaccard"}
_OF_POSITIVE_CLASS = _AVERAGED | {"positive_likelihood_ratio", "neg_negative_likelihood_ratio"}
_FOR_MANY_CLASSES = {
    **dict.fromkeys(_OF_POSITIVE_CLASS, "balanced_accuracy"),
    **{name: f"{name}_macro" for name in _AVERAGED},
    "roc_auc": "roc_auc_ovr",
}


@dataclass(frozen=True)
class Metric:
    """`classes` counts the target's classes, and is None for regression."""

    name: str
    classes: int | None
    positive: int = 1

    def __post_init__(self) -> None:
        name, regression = self.name, self.classes is None
        # The `_samples` averages are for targets with several labels a row.
        known = [each for each in get_scorer_names() if not each.endswith("_samples")]
        suited = [each for each in known if bool(_REGRESSION.fullmatch(each)) == regression]
        if name not in known:
            short = {"mse": "neg_mean_squared_error", "rmse": "neg_root_mean_squared_error"}
            short |= {"mae": "neg_mean_absolute_error", "auc": "roc_auc"}
            hint = suggest(short.get(name.lower(), name), suited, "metrics")
            raise FeatError(f"there is no metric `{name}`", hint)
        if name not in suited:
            task, usual = ("regression", "r2") if regression else ("classification", "accuracy")
            raise FeatError(f"`{name}` is not a metric for {task}", f"try `{usual}`")
        if name in _FOR_MANY_CLASSES and self.classes is not None and self.classes > 2:
            raise FeatError(
                f"`{name}` is for two classes, and the target has {self.classes}",
                f"try `{_FOR_MANY_CLASSES[name]}`",
            )

    @property
    def needs_positive(self) -> bool:
        """Whether the score depends on which class is the positive one."""
        return self.classes == 2 and self.name in _OF_POSITIVE_CLASS | {"average_precision"}

    @property
    def reads(self) -> Literal["values", "labels", "probabilities", "confidence"]:
        if self.classes is None:
            return "values"
        if self.name in _OF_CONFIDENCE:
            return "confidence"
        return "probabilities" if _OF_PROBABILITIES.fullmatch(self.name) else "labels"

    def score(self, fitted: Estimator, holdout: Holdout) -> float:
        return float(self.score_all(Asked(fitted, holdout.x_scored), holdout)[0])

    def score_all(self, predictions: Predictions, holdout: Holdout) -> Floats:
        """One score for each model of a batch that predicted the holdout's scored rows."""
        y = holdout.y_scored
        self.check_defined(y)
        read = self._read(predictions, holdout)
        if self.needs_positive:
            y = (y == self.positive).astype(np.intp)
        formula = FORMULAS.get(self.name, self._through_scikit_learn)
        scores = np.asarray(formula(y, read), dtype=np.float64)
        if not np.isfinite(scores).all():
            finite = np.isfinite(read).all()
            raise self._undefined("it has no finite value" if finite else "a prediction is missing")
        return scores

    def check_defined(self, y: Array) -> None:
        """Refuse targets on which no model could be scored."""
        if not len(y):
            raise self._undefined("there are none")
        if len(y) == 1 and self.name.startswith(("r2", "d2")):
            raise self._undefined("it needs at least two")
        if self.reads in ("probabilities", "confidence") and y.max() == self.classes:
            raise self._undefined("they hold a class that no training row has")
        if self.name.startswith("roc_auc") and len(np.unique(y)) != self.classes:
            raise self._undefined("they do not hold every class")

    def _read(self, predictions: Predictions, holdout: Holdout) -> Array:
        match self.reads:
            case "values":
                values, restore = predictions.predicted(), holdout.restore
                return restore(values.ravel()).reshape(values.shape) if restore else values
            case "labels":
                labels = predictions.predicted()
                return (labels == self.positive).astype(np.intp) if self.needs_positive else labels
            case "probabilities":
                return self._widen(predictions.probabilities(), predictions.classes, 0.0)
            case "confidence":
                lowest = float(np.finfo(np.float32).min)
                confidence = self._widen(predictions.confidence(), predictions.classes, lowest)
                code = self.positive if self.needs_positive else 1
                return confidence[:, code] if self.classes == 2 else confidence

    def _widen(self, by_class: Floats, known: Ints, fill: float) -> Floats:
        """Make room for the classes that the training rows lacked."""
        if self.classes is None or len(known) == self.classes:
            return by_class
        wide = np.full((len(by_class), self.classes, by_class.shape[2]), fill)
        wide[:, known] = by_class
        return wide

    def _through_scikit_learn(self, y: Array, read: Array) -> Array:
        scorer = get_scorer(self.name)
        echo = _Echo() if self.classes is None else _ClassifierEcho(self.classes)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # Such as precision when a class is never claimed.
                return np.array([scorer(echo, each.T, y) for each in read])
        except ValueError as error:
            raise self._undefined(first_line(error)) from error

    def _undefined(self, reason: str) -> FeatError:
        return FeatError(
            f"`{self.name}` is undefined on the scored rows: {reason}",
            "use fewer folds, more rows or another metric",
        )


class _Echo(BaseEstimator):  # type: ignore[misc]
    """A model that returns its input, to hand finished predictions to a scikit-learn scorer."""

    def predict(self, predictions: Array) -> Array:
        return predictions


class _ClassifierEcho(ClassifierMixin, _Echo):  # type: ignore[misc]
    def __init__(self, classes: int) -> None:
        self.classes_ = np.arange(classes)

    def predict_proba(self, predictions: Array) -> Array:
        return predictions

    def decision_function(self, predictions: Array) -> Array:
        return predictions
