"""Importance from the splits of boosted trees. All of it comes from the training rows."""

from typing import ClassVar

import numpy as np

from featdsl.plugin import FeatError, Importance, ImportanceMethod, Study
from featdsl_boost.models import Booster, Floats, Quantity


class FromSplits(ImportanceMethod):
    quantity: ClassVar[Quantity]
    per_split: ClassVar[bool] = False

    @property
    def default_model(self) -> str:
        return "xgboost" if self.quantity == "cover" else "lightgbm"

    def measure(self, study: Study) -> Importance:
        values = self._totals(study, self.quantity)
        if self.per_split:
            values /= np.maximum(self._totals(study, "count"), 1)
        return Importance(values, groups=study.groups)

    def _totals(self, study: Study, quantity: Quantity) -> Floats:
        if not isinstance(study.model, Booster):
            raise FeatError(
                f"`{self.name}` reads the splits of LightGBM or XGBoost, not `{study.model_name}`",
                f"use `model={self.default_model}`, or `mdi` for other trees",
            )
        totals = study.model.totals(study.fitted, quantity)
        return np.array([totals[list(group)].sum() for group in study.groups])


class SplitCount(FromSplits):
    """How many splits use the feature. The default model is `lightgbm`.

    It favours features with many distinct values, however little each split helps.
    """

    name = "split_count"
    quantity = "count"


class MeanGain(FromSplits):
    """The loss that a split on the feature removes on average. The default model is `lightgbm`."""

    name = "mean_gain"
    quantity = "gain"
    per_split = True


class TotalGain(FromSplits):
    """The loss that all splits on the feature remove. The default model is `lightgbm`."""

    name = "total_gain"
    quantity = "gain"


class MeanCover(FromSplits):
    """The weight of the rows that reach a split on the feature, on average. XGBoost only."""

    name = "mean_cover"
    quantity = "cover"
    per_split = True


class TotalCover(FromSplits):
    """The weight of the rows that reach a split on the feature, in all. XGBoost only."""

    name = "total_cover"
    quantity = "cover"
