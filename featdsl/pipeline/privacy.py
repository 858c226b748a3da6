"""Whether a saved pipeline holds training rows, and not just what they add up to."""

import io
from typing import Any
from zipfile import ZipFile

from featdsl.errors import listing
from featdsl.pipeline.fitted import Fitted

_MODELS = ("knn", "svm")
# The attributes by which scikit-learn's neighbours, kernels and manifolds are known to keep rows.
_ATTRIBUTES = ("_fit_X", "X_fit_", "X_train_", "support_vectors_", "component_indices_")


def privacy_warning(fitted: Fitted) -> str | None:
    steps = [step for routine in fitted.routines if (step := _step_with_rows(routine))]
    if fitted.predictor and (model := fitted.predictor.stored.family.name) in _MODELS:
        steps.append(f"model {model}")
    if not steps:
        return None
    named = listing(sorted(set(steps)))
    return f"the saved pipeline holds training rows, for {named}; guard it as the data"


def _step_with_rows(routine: Any) -> str | None:
    if routine.name == "nearest_means":
        return "impute with knn"
    if routine.name == "sklearn_step":
        with ZipFile(io.BytesIO(routine.content)) as archive:
            schema = archive.read("schema.json").decode()
        if any(f'"{name}":' in schema for name in _ATTRIBUTES):
            return "sklearn"
    return None
