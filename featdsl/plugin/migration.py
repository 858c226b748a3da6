"""Estimators that scikit-learn 1.9 and SciPy 1.17 saved, in the form that later versions read."""

import json
from functools import partial
from inspect import signature
from typing import Any

import numpy as np
lazy import sklearn
lazy from scipy.interpolate import BSpline
lazy from sklearn.base import BaseEstimator
lazy from sklearn.tree._tree import NODE_DTYPE

from featdsl.plugin.archives import Archive, Node, schema_of

_SIGNS_OF_AGE = (rb'"\"1.9.', b"scipy._lib.array_api_compat")
_LEAF, _NUMERIC_SPLIT = -1, 0
_NOT_CATEGORICAL = -1


def is_outdated(content: bytes) -> bool:
    schema = schema_of(content)
    return any(sign in schema for sign in _SIGNS_OF_AGE)


def migrated(content: bytes) -> bytes:
    """An archive that loads. Each object in it then needs `complete`."""
    archive = Archive(content)
    archive.edit(partial(_renewed, archive))
    return archive.content()


def complete(part: Any) -> None:
    """Give an estimator the attributes that it lacks, with values that keep its behaviour."""
    if not (isinstance(part, BaseEstimator) and type(part).__module__.startswith("sklearn.")):
        return
    added = {name: each.default for name, each in signature(type(part)).parameters.items()}
    if type(part).__module__ in ("sklearn.tree._classes", "sklearn.ensemble._forest"):
        added |= {"is_categorical_": None, "_preprocessor": None}
    if hasattr(part, "bsplines_"):
        added["_unique_knot_mask"] = np.zeros(len(part.bsplines_), dtype=bool)
    part.__dict__ = added | vars(part)


def _renewed(archive: Archive, node: Node) -> Node:
    match node:
        case {"__loader__": "TreeNode", "__reduce__": {"args": {"content": [width, _, _] as args}}}:
            args.append(archive.add(np.full(_value(width), _NOT_CATEGORICAL)))
            state = node["content"]["content"]
            state["nodes"] = archive.add(_with_kinds_of_split(archive.array(state["nodes"])))
        case {"__class__": "BSpline", "content": {"content": {"_t": t, "_c": c} as state}}:
            rest = [_value(state[name]) for name in ("k", "extrapolate", "axis")]
            return archive.add(BSpline.construct_fast(archive.array(t), archive.array(c), *rest))
        case {"__module__": "sklearn.linear_model._passive_aggressive", "__class__": name}:
            # These were removed. Once fitted, they are the linear models that replace them.
            node["__module__"] = "sklearn.linear_model._stochastic_gradient"
            node["__class__"] = name.replace("PassiveAggressive", "SGD")
        case {"__loader__": "DictNode", "content": {"_sklearn_version": _} as state}:
            state["_sklearn_version"] = archive.add(sklearn.__version__)
    return node


def _value(node: Node) -> Any:
    return json.loads(node["content"])


def _with_kinds_of_split(old: Any) -> Any:
    nodes = np.zeros(len(old), NODE_DTYPE)
    nodes[list(old.dtype.names)] = old
    nodes["split_kind"] = np.where(old["left_child"] < 0, _LEAF, _NUMERIC_SPLIT)
    return nodes
