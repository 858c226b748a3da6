from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
lazy from xgboost import DMatrix

from featdsl.plugin import FeatError, Model

type Floats = NDArray[np.float64]
type Quantity = Literal["count", "gain", "cover"]

# LightGBM takes any keyword and ignores a misspelt one, so its further parameters are listed.
_LIGHTGBM_PARAMETERS = {
    *("alpha", "data_sample_strategy", "drop_rate", "extra_trees", "feature_fraction_bynode"),
    *("interaction_constraints", "is_unbalance", "max_bin", "max_delta_step", "min_data_in_bin"),
    *("monotone_constraints", "path_smooth", "scale_pos_weight", "tweedie_variance_power"),
}


class Booster(Model):
    def totals(self, fitted: Any, quantity: Quantity) -> Floats:
        """For each feature, the sum of a quantity over the splits on it."""
        raise NotImplementedError


class LightGBM(Booster):
    """LightGBM's boosted trees, with the parameters of its scikit-learn interface.

    It is set to give the same result on every run, and `mdi` and `rfe` read its total gain.
    """

    name = "lightgbm"
    classifier = "lightgbm.LGBMClassifier"
    regressor = "lightgbm.LGBMRegressor"
    trusted_types = (
        "collections.OrderedDict",
        "lightgbm.basic.Booster",
        "lightgbm.sklearn.LGBMClassifier",
        "lightgbm.sklearn.LGBMRegressor",
    )

    def accepts(self, parameter: str, known: Mapping[str, Any]) -> bool:
        return parameter in known or parameter in _LIGHTGBM_PARAMETERS

    def defaults(self, parameters: Mapping[str, Any]) -> Mapping[str, Any]:
        repeatable = {"deterministic": True, "force_col_wise": True}
        # With `n_jobs=0` it heeds OpenMP's limit, and so shares the cores with parallel fits.
        return {"verbose": -1, "n_jobs": 0, "importance_type": "gain", **repeatable}

    def totals(self, fitted: Any, quantity: Quantity) -> Floats:
        if quantity == "cover":
            raise FeatError(
                "LightGBM does not report the cover of its splits",
                "use `model=xgboost`, or `split_count`, `mean_gain` or `total_gain`",
            )
        measure = {"count": "split", "gain": "gain"}[quantity]
        return np.asarray(fitted.booster_.feature_importance(measure), dtype=float)

    def shap(self, fitted: Any, x: Floats) -> Floats:
        return _by_feature(fitted.booster_.predict(x, pred_contrib=True), x)


class XGBoost(Booster):
    """XGBoost's boosted trees, with the parameters of its scikit-learn interface.

    `mdi` and `rfe` read its total gain.
    """

    name = "xgboost"
    classifier = "xgboost.XGBClassifier"
    regressor = "xgboost.XGBRegressor"
    trusted_types = (
        "xgboost.core.Booster",
        "xgboost.sklearn.XGBClassifier",
        "xgboost.sklearn.XGBRegressor",
    )

    def defaults(self, parameters: Mapping[str, Any]) -> Mapping[str, Any]:
        return {} if parameters.get("booster") == "gblinear" else {"importance_type": "total_gain"}

    def totals(self, fitted: Any, quantity: Quantity) -> Floats:
        if fitted.booster == "gblinear":
            raise FeatError("`booster=gblinear` makes no splits", "use `coef`, or remove `booster`")
        measure = "weight" if quantity == "count" else f"total_{quantity}"
        scores = fitted.get_booster().get_score(importance_type=measure)
        return np.array([scores.get(f"f{at}", 0.0) for at in range(fitted.n_features_in_)])

    def shap(self, fitted: Any, x: Floats) -> Floats:
        rows = DMatrix(x, missing=fitted.missing)
        return _by_feature(fitted.get_booster().predict(rows, pred_contribs=True), x)


def _by_feature(contributions: Any, x: Floats) -> Floats:
    """Both libraries give a row's classes in turn, each as its features and the expected value."""
    rows, features = x.shape
    return np.asarray(contributions, dtype=float).reshape(rows, -1, features + 1).swapaxes(1, 2)
