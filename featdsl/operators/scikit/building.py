"""A transformer from a script's `step=`, and what it takes."""

from functools import cache
from inspect import signature
from typing import Any

lazy from sklearn import feature_selection
lazy from sklearn.utils import all_estimators, get_tags

from featdsl.errors import located, suggest
from featdsl.plugin import (
    FeatError,
    Invocation,
)

SCORES = {
    **dict.fromkeys(["chi2", "f_classif", "f_regression", "r_regression"], "_univariate_selection"),
    **dict.fromkeys(["mutual_info_classif", "mutual_info_regression"], "_mutual_info"),
}
# What these give for a row that they were fitted on repeats that row's target.
_LEAKY = ("TargetEncoder", "IsotonicRegression", "Stacking", "Voting")
_ON_FILES = {"input": "content", "memory": None}  # parameters that name files, unless so set


@cache
def _classes() -> dict[str, Any]:
    return dict(all_estimators())


def built(step: Invocation, seed: int) -> Any:
    with located(step.span):
        if step.name not in _classes():
            names = [name for name, each in _classes().items() if hasattr(each, "transform")]
            hint = suggest(step.name, names, "transformers")
            raise FeatError(f"scikit-learn has no `{step.name}`", hint)
        if step.name.startswith(_LEAKY):
            cause = f"`{step.name}` would give training rows their own targets back, a leak"
            raise FeatError(cause, "`encode ... with target` cross-fits")
        known = signature(_classes()[step.name]).parameters
        # A search tree for neighbours cannot be loaded safely, and finds the same ones.
        search = "algorithm" if "leaf_size" in known else "neighbors_algorithm"
        defaults = {"random_state": seed, search: "brute"}
        given = {name: value for name, value in defaults.items() if name in known}
        for name, value in step.parameters.items():
            if name not in known:
                hint = suggest(name, known, "parameters")
                raise FeatError(f"`{step.name}` has no parameter `{name}`", hint)
            refuse_files(name, value)
            given[name] = _parameter(name, value, known[name].default, seed)
        for name, parameter in known.items():
            if parameter.default is parameter.empty and name not in given:
                raise FeatError(f"`{step.name}` needs `{name}=`", "add it in the brackets")
        return _classes()[step.name](**given)


def refuse_files(parameter: str, value: Any) -> None:
    if parameter in _ON_FILES and value != _ON_FILES[parameter]:
        raise FeatError(f"`{parameter}` would make the step use files", "remove it")


def _parameter(name: str, value: Any, default: Any, seed: int) -> Any:
    if isinstance(value, Invocation):
        return built(value, seed)
    if name == "score_func" and isinstance(value, str) and value in SCORES:
        return getattr(feature_selection, value)
    if isinstance(value, list):
        items = [_parameter("", item, None, seed) for item in value]
        return tuple(items) if isinstance(default, tuple) else items
    return value


def takes_texts(transformer: Any) -> bool:
    return hasattr(transformer, "build_analyzer")


def needs_target(transformer: Any) -> bool:
    inner = [each for each in transformer.get_params().values() if hasattr(each, "fit")]
    scores = hasattr(transformer, "score_func")  # whose tags leave the question to that function
    y = signature(transformer.fit).parameters.get("y")  # and those of PLS and CCA omit it
    required = y is not None and y.default is y.empty
    return (
        scores
        or required
        or any(get_tags(each).target_tags.required for each in (transformer, *inner))
    )
