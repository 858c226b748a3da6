"""Importance as the score that is lost when a feature is shuffled, left out or blanked."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated

import numpy as np
from msgspec import Meta

from featdsl.numerics.arrays import Floats, as_masks, tracked
from featdsl.plugin import FeatError, Importance, ImportanceMethod, Study
lazy from featdsl.numerics import permutation
lazy from featdsl.numerics.scorers import subset_scorer


class Permutation(ImportanceMethod):
    """How far the score falls when a feature is shuffled in the scored rows: what the model uses.

    The shuffles are scikit-learn's for the same seed, and `std` is over all repeats and folds.
    `oob` scores each training row by the trees of a forest that never drew it. `refit` shuffles
    the training rows instead and trains again, which shows what no other feature can replace.
    """

    name = "permutation"
    repeats: Annotated[int, Meta(ge=1, le=1000)] = 5
    oob: bool = False
    refit: bool = False

    def __post_init__(self) -> None:
        if self.oob and self.refit:
            raise FeatError("`oob` and `refit` are different methods", "write a statement for each")

    @property
    def default_model(self) -> str | None:
        return "rf" if self.oob else None

    def measure(self, study: Study) -> Importance:
        settings = study.metric, study.groups, self.repeats, study.seed
        provenance = None
        if self.oob:
            if study.related_by:
                raise FeatError(
                    f"a forest draws rows singly, so `oob` would ignore `{study.related_by}`",
                    "leave out `oob`: test rows and folds honour it",
                )
            (own,) = study.holdouts_on("train")
            losses = permutation.out_of_bag_importance(study.fitted, own, *settings, study.progress)
            provenance = f"{study.model_name}, {study.metric.name} on the out-of-bag rows"
        else:
            run = permutation.refit_importance if self.refit else permutation.permutation_importance
            by_fold = [
                run(study.fits[fold], holdout, *settings, partial(_advance, study, fold))
                for fold, holdout in enumerate(study.holdouts)
            ]
            losses = np.hstack(by_fold)
            provenance = f"refitted {study.provenance}" if self.refit else None
        mean, std = losses.mean(axis=1), losses.std(axis=1)
        return Importance(mean, std, study.groups, provenance=provenance)


class DropColumn(ImportanceMethod):
    """How far the score falls when the model is trained without a feature.

    A feature that others can replace gets about 0. `std` is over the folds.
    """

    name = "drop_column"

    def measure(self, study: Study) -> Importance:
        scorer = subset_scorer(study.estimator, study.holdouts, study.metric)
        scorer.progress = study.progress
        scores = scorer.score(~as_masks([[], *study.groups], len(study.features)))
        return Importance(*over_folds(scores[0] - scores[1:]), study.groups)


class Outage(ImportanceMethod):
    """How far the score falls when a column of the data stops arriving, and the steps must cope.

    It ranks the data's own columns, not the features made from them, and `select` drops every
    feature that needs a column which it does not keep. A model that takes no missing values needs
    `impute` above, even if training had none. `std` is over the folds.
    """

    name = "outage"

    def measure(self, study: Study) -> Importance:
        def scores(inputs: Sequence[str]) -> list[float]:
            return list(map(study.metric.score, study.fits, study.without(inputs), strict=True))

        if study.grouped == "correlated":
            groups, names = study.groups, None
            outages = [sorted({*study.inputs[at] for at in each}) for each in groups]
        else:
            needing: dict[str, list[int]] = {}
            for at, inputs in enumerate(study.inputs):
                for name in inputs:
                    needing.setdefault(name, []).append(at)
            groups, names = list(needing.values()), list(needing)
            outages = [[name] for name in names]
        scored = np.array(tracked(map(scores, [[], *outages]), len(outages) + 1, study.progress))
        return Importance(*over_folds(scored[0] - scored[1:]), groups, names)


def over_folds(values: Floats) -> tuple[Floats, Floats | None]:
    """The mean of [groups, folds], and its spread if there are folds to speak of."""
    return values.mean(axis=1), values.std(axis=1) if values.shape[1] > 1 else None


def _advance(study: Study, fold: int, done: int, total: int) -> None:
    study.progress(fold * total + done, len(study.holdouts) * total)
