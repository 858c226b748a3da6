"""One representation for scikit-learn's trees, forests and boosted trees."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import ensemble, tree

from featdsl.numerics.arrays import Array, Estimator, Floats, Ints
from featdsl.numerics.predictions import Link, classes_of

SINGLE_TREES = (tree.DecisionTreeClassifier, tree.DecisionTreeRegressor)
FORESTS = (
    ensemble.RandomForestClassifier,
    ensemble.RandomForestRegressor,
    ensemble.ExtraTreesClassifier,
    ensemble.ExtraTreesRegressor,
)
BOOSTED = (ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor)
BINNED = (ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor)

# A child is the index of a split, or `~index` of a leaf. Split 0 is the root.
SPLIT = np.dtype(
    [
        ("threshold", np.float64),
        ("left_share", np.float64),
        ("left", np.int32),
        ("right", np.int32),
        ("feature", np.uint32),
        ("missing_right", np.bool_),
    ],
    align=True,
)


@dataclass(frozen=True, eq=False)
class Tree:
    splits: Array
    values: Floats  # [leaves, width], added to the outputs from `first_output` on.
    mean: Floats  # Of the values, over the training rows.
    first_output: int


@dataclass(frozen=True, eq=False)
class Ensemble:
    """The raw prediction is `offset` plus the trees' values: their mean if `averaged`, or sum."""

    trees: list[Tree]
    offset: Floats
    averaged: bool
    link: Link
    classes: Ints
    precision: type[np.floating[Any]]  # What inputs are rounded to before they meet a threshold.

    def inputs(self, x: Floats) -> Array:
        return np.require(x, self.precision, ["C_CONTIGUOUS", "WRITEABLE"])


def splits_by_level(fitted: Estimator) -> bool:
    """Whether it has `categorical_features`, which a threshold does not describe."""
    return getattr(fitted, "is_categorical_", None) is not None


def ensemble_of(fitted: Estimator) -> Ensemble | None:
    """None for any model but these, and for their few settings that trees alone do not capture."""
    kind, classes = type(fitted), classes_of(fitted)
    if splits_by_level(fitted):
        return None
    if kind in SINGLE_TREES + FORESTS:
        members = fitted.estimators_ if kind in FORESTS else [fitted]
        trees = [_from_grown(member.tree_) for member in members]
        link = Link.PROBABILITY if len(classes) else Link.VALUE
        return Ensemble(trees, np.zeros(max(1, len(classes))), True, link, classes, np.float32)
    if kind in BOOSTED and fitted.init in (None, "zero"):
        trees = [
            _from_grown(member.tree_, fitted.learning_rate, output)
            for (_, output), member in np.ndenumerate(fitted.estimators_)
        ]
        offset = fitted._raw_predict_init(np.zeros((1, fitted.n_features_in_)))[0]
        return Ensemble(trees, offset, False, _boosted_link(fitted), classes, np.float32)
    if kind in BINNED and isinstance(fitted.loss, str):
        trees = [
            _from_binned(member.nodes, output)
            for stage in fitted._predictors
            for output, member in enumerate(stage)
        ]
        offset = fitted._baseline_prediction.ravel()
        return Ensemble(trees, offset, False, _boosted_link(fitted), classes, np.float64)
    return None


def _boosted_link(fitted: Estimator) -> Link:
    links = {
        "log_loss": Link.LOG_ODDS,
        "exponential": Link.HALF_LOG_ODDS,
        "poisson": Link.LOG_VALUE,
        "gamma": Link.LOG_VALUE,
    }
    return links.get(fitted.loss, Link.VALUE)


def _from_grown(grown: Any, rate: float = 1.0, first_output: int = 0) -> Tree:
    return _pack(
        left=grown.children_left,
        right=grown.children_right,
        feature=grown.feature,
        threshold=grown.threshold,
        missing_left=grown.missing_go_to_left,
        cover=grown.weighted_n_node_samples,
        values=grown.value[:, 0] * rate,
        first_output=first_output,
    )


def _from_binned(nodes: Array, first_output: int) -> Tree:
    return _pack(
        left=nodes["left"],
        right=nodes["right"],
        feature=nodes["feature_idx"],
        threshold=nodes["num_threshold"],
        missing_left=nodes["missing_go_to_left"],
        cover=nodes["count"],
        values=nodes["value"][:, np.newaxis],
        first_output=first_output,
    )


def _pack(
    *,
    left: Ints,
    right: Ints,
    feature: Ints,
    threshold: Floats,
    missing_left: Array,
    cover: Array,
    values: Floats,
    first_output: int,
) -> Tree:
    """From arrays over all nodes, in which a leaf has no positive child."""
    is_split = left > 0
    (inner,), (leaves,) = is_split.nonzero(), (~is_split).nonzero()
    code = np.empty(len(left), dtype=np.int32)
    code[inner], code[leaves] = np.arange(len(inner)), ~np.arange(len(leaves))

    # A tree that is only a leaf gets a root that leads to it both ways.
    splits = np.zeros(max(1, len(inner)), dtype=SPLIT)
    splits["left"][0] = splits["right"][0] = ~0
    if len(inner):
        lefts = left[inner]
        splits["left"], splits["right"] = code[lefts], code[right[inner]]
        splits["feature"], splits["threshold"] = feature[inner], threshold[inner]
        splits["missing_right"] = missing_left[inner] == 0
        splits["left_share"] = cover[lefts] / cover[inner]
    values = values.take(leaves, axis=0)
    return Tree(splits, values, cover[leaves] @ values / cover[0], first_output)
