"""LightGBM and XGBoost for featdsl. Neither library is imported until a script uses it."""

from featdsl.plugin import ImportanceMethod, Model, hookimpl
from featdsl_boost.methods import MeanCover, MeanGain, SplitCount, TotalCover, TotalGain
from featdsl_boost.models import LightGBM, XGBoost


@hookimpl
def featdsl_models() -> list[type[Model]]:
    return [LightGBM, XGBoost]


@hookimpl
def featdsl_importance_methods() -> list[type[ImportanceMethod]]:
    return [SplitCount, MeanGain, TotalGain, MeanCover, TotalCover]
