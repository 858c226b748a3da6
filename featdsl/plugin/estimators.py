"""Fitted scikit-learn estimators as bytes, by skops, so that reading them runs no stored code."""

import warnings
from collections.abc import Iterator, Sequence
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from sklearn.ensemble import BaseEnsemble
lazy from skops import io as skops

from featdsl.errors import FeatError, first_line, listing
from featdsl.plugin.archives import Archive
from featdsl.plugin.migration import complete, is_outdated, migrated

# skops leaves these out because their node indices are followed blindly. `unpack` checks them.
TREE = "sklearn.tree._tree.Tree"
TREE_PREDICTOR = "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor"


def pack(estimator: Any) -> bytes:
    """The estimator as bytes, which are the same for the same fit."""
    try:
        return Archive(skops.dumps(estimator)).content()
    except (TypeError, ValueError) as error:
        cause = f"`{type(estimator).__name__}` cannot be saved: {error}"
        raise FeatError(cause, "choose another, or other parameters") from error


def unpack(content: bytes, trusted: Sequence[str]) -> Any:
    """The estimator that was packed.

    It may hold scikit-learn's estimators and trees, and the `trusted` types. That list must come
    from installed code, never from the file that `content` came in.
    """
    allowed = [TREE, TREE_PREDICTOR, *trusted]
    try:
        if outdated := is_outdated(content):
            content = migrated(content)
        if foreign := sorted(set(skops.get_untrusted_types(data=content)).difference(allowed)):
            raise FeatError(
                f"the saved estimator holds {listing(foreign)}, which featdsl does not trust",
                "a plugin names the types of its model in `trusted_types`",
            )
        with warnings.catch_warnings():
            # XGBoost reads its older versions' trees whole, but advises saving them another way.
            warnings.filterwarnings("ignore", "(?s).*loading a serialized model")
            estimator = skops.loads(content, trusted=allowed)
        for part, _ in _parts(estimator) if outdated else ():
            complete(part)
        _check_trees(estimator)
    except FeatError:
        raise
    except Exception as error:  # damaged state can fail in any library, in any way
        reason = first_line(error)
        raise FeatError(f"the saved estimator is damaged: {reason}", "fit it again") from error
    return estimator


def _check_trees(estimator: Any) -> None:
    """Refuse a tree whose walk would leave its nodes, its row or its categories, or never end."""
    for part, width in _parts(estimator):
        kind = f"{type(part).__module__}.{type(part).__name__}"
        if kind == TREE:
            if not 0 < part.node_count <= part.capacity:
                raise ValueError("a tree has the wrong number of nodes")
            left, right = part.children_left, part.children_right
            _check_nodes(left != -1, left, right, part.feature, width)
        elif kind == TREE_PREDICTOR:
            nodes = part.nodes
            splits = nodes["is_leaf"] == 0
            _check_nodes(splits, nodes["left"], nodes["right"], nodes["feature_idx"], width)
            sets = nodes["bitset_idx"][splits & (nodes["is_categorical"] != 0)]
            if (sets >= len(part.raw_left_cat_bitsets)).any():
                raise ValueError("a tree refers to categories that it lacks")


def _check_nodes(
    splits: NDArray[Any], left: NDArray[Any], right: NDArray[Any], feature: NDArray[Any], width: int
) -> None:
    at = np.flatnonzero(splits)
    children = np.stack([left[at], right[at]])
    if not len(splits) or ((children <= at) | (children >= len(splits))).any():
        raise ValueError("a tree refers to a node that it lacks")
    if ((feature[at] < 0) | (feature[at] >= width)).any():
        raise ValueError("a tree refers to a feature that it lacks")


def _parts(estimator: Any) -> Iterator[tuple[Any, int]]:
    """Every object inside, with the number of features that the rows given to it are sure to have.

    An ensemble checks rows against its own width and hands them to its trees unchecked.
    """
    stack: list[tuple[Any, int, bool]] = [(estimator, 0, False)]
    seen = set()
    while stack:
        part, width, unchecked = stack.pop()
        # A SciPy spline refers to the NumPy module, which is no part of it.
        if (id(part), width, unchecked) in seen or isinstance(part, ModuleType):
            continue
        seen.add((id(part), width, unchecked))
        yield part, width
        state = getattr(part, "__dict__", {})
        own = state.get("n_features_in_", width)
        width = min(own, width) if unchecked else own
        inside = list(state.values())
        if isinstance(part, dict):
            inside += part.values()
        elif isinstance(part, list | tuple | set):
            inside += part
        elif isinstance(part, np.ndarray) and part.dtype == object:
            inside += part.flat
        unchecked = isinstance(part, BaseEnsemble) or (unchecked and not state)
        stack += [(each, width, unchecked) for each in inside]
