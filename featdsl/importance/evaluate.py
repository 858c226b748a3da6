from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl
lazy from sklearn.dummy import DummyClassifier, DummyRegressor

from featdsl.numerics.arrays import Array, Estimator
from featdsl.numerics.holdout import Holdout
from featdsl.plugin import Columns, Edits, Examine, Operator, Report, Scoring, Task, TheFeatures


class Evaluate(Operator, Scoring):
    """Score a model on the features as they stand, beside a baseline that ignores them.

    It scores the test rows, or `cv=5` folds of the training rows where there is no split or `cv=`
    is given. Each fold refits every step above. The baseline predicts the training rows' class
    shares, or their mean.
    """

    name = "evaluate"
    takes_columns = False
    only_reports = True
    examples = ("keep n; evaluate model=tree cv=2",)

    async def fit(self, columns: Columns) -> Edits:
        study = await Examine(await TheFeatures(), self, refit_all=True)
        dummy = DummyClassifier if study.target.task is Task.CLASSIFICATION else DummyRegressor
        scores, baselines = [], []
        for fitted, holdout in zip(study.fits, study.holdouts, strict=True):
            scores.append(study.metric.score(fitted, holdout))
            baselines.append(study.metric.score(dummy().fit(holdout.x_fit, holdout.y_fit), holdout))
        row = {
            "metric": study.metric.name,
            "score": np.mean(scores),
            "std": np.std(scores) if study.on == "folds" else None,
            "baseline": np.mean(baselines),
            "on": study.on,
        }
        table = pl.DataFrame([row], schema_overrides={"std": pl.Float64})
        labels = list(study.target.labels)
        if labels and any(each.y_scored.max() == len(labels) for each in study.holdouts):
            labels.append("(not in training)")
        predictions = partial(_actual_and_predicted, study.fits, study.holdouts)
        details = {"predictions": predictions, "classes": labels}
        return [Report(table, study.provenance, "scores", details)]


def _actual_and_predicted(
    fits: Sequence[Estimator], holdouts: Sequence[Holdout]
) -> tuple[Array, Array]:
    predicted = []
    for fitted, holdout in zip(fits, holdouts, strict=True):
        values = fitted.predict(holdout.x_scored)
        predicted.append(holdout.restore(values) if holdout.restore else values)
    return np.concatenate([each.y_scored for each in holdouts]), np.concatenate(predicted)
