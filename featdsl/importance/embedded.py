"""Importance that a fitted model carries within it."""

import numpy as np

from featdsl.plugin import FeatError, Importance, ImportanceMethod, Study, Type
lazy from featdsl.numerics.linear import coefficients

_COMPARABLE = 10  # the ratio of spreads up to which coefficients can be compared


class MeanDecreaseInImpurity(ImportanceMethod):
    """The share of impurity that each feature's splits remove, with its spread over the trees.

    It comes from the training rows, and favours features with many distinct values. The default
    model is `rf`.
    """

    name = "mdi"
    default_model = "rf"
    adds_up = True

    def measure(self, study: Study) -> Importance:
        if not hasattr(type(study.estimator), "feature_importances_"):
            raise FeatError(
                f"`mdi` needs trees that record their impurity, and `{study.model_name}` has none",
                "use `model=rf`, or `permutation`, which suits any model",
            )
        values = np.asarray(study.fitted.feature_importances_, float)
        trees = getattr(study.fitted, "estimators_", None)
        each = [tree.feature_importances_ for tree in trees] if isinstance(trees, list) else None
        return Importance(values / (values.sum() or 1), np.std(each, axis=0) if each else None)


class Coefficients(ImportanceMethod):
    """The absolute coefficients of a linear model, summed over the classes. `scale` first.

    With `model=lasso` or `model=logreg(l1_ratio=1)` some are zero, and `select coef` drops those:
    its threshold is 0.00001 unless `k=` or `threshold=` is given.
    """

    name = "coef"
    adds_up = True
    default_threshold = 1e-5

    def measure(self, study: Study) -> Importance:
        if (weights := coefficients(study.fitted)) is None:
            raise FeatError(
                f"`coef` needs a linear model, and `{study.model_name}` is not one",
                "use `model=logreg` or `model=lasso`, or `permutation`, which suits any model",
            )
        spreads = study.x.std(axis=0)[[x.type is not Type.BOOL for x in study.features]]
        if spreads.any() and spreads.max() > _COMPARABLE * spreads[spreads > 0].min():
            study.note(
                "the features are in very different units, and so are their coefficients; "
                "put `scale * standard` above to compare them"
            )
        return Importance(np.abs(weights).sum(axis=0))
