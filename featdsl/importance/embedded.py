"""Importance that a fitted model carries within it."""

from __future__ import annotations

import numpy as np

from featdsl.plugin import FeatError, Importance, ImportanceMethod, Study


class MeanDecreaseInImpurity(ImportanceMethod):
    """The share of impurity that each feature's splits remove, with its spread over the trees.

    It comes from the training rows, and favours features with many distinct values.
    """

    name = "mdi"
    default_model = "rf"

    def measure(self, study: Study) -> Importance:
        if not hasattr(type(study.estimator), "feature_importances_"):
            raise FeatError(
                f"`mdi` needs trees that record their impurity, and `{study.model_name}` has none",
                "use `model=rf`, or `permutation`, which suits any model",
            )
        trees = getattr(study.fitted, "estimators_", None)
        each = [tree.feature_importances_ for tree in trees] if isinstance(trees, list) else None
        return Importance(study.fitted.feature_importances_, np.std(each, axis=0) if each else None)
