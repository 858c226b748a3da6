"""Fitted estimators as bytes."""

from fractions import Fraction

import numpy as np
import pytest
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeClassifier

from featdsl import FeatError
from featdsl.plugin.estimators import pack, unpack
from tests.helpers import wine


def features():
    return wine().drop("target").to_numpy()


def fitted(estimator):
    return estimator.fit(features(), wine()["target"].to_numpy())


@pytest.mark.parametrize(
    "make",
    [
        Ridge,
        lambda: RandomForestClassifier(3, random_state=0),
        lambda: GradientBoostingClassifier(n_estimators=2, random_state=0),
        lambda: HistGradientBoostingClassifier(max_iter=2, random_state=0),
    ],
)
def test_an_estimator_comes_back_and_packs_to_the_same_bytes(make):
    estimator = fitted(make())
    content = pack(estimator)
    assert np.array_equal(unpack(content, []).predict(features()), estimator.predict(features()))
    assert pack(fitted(make())) == content


def test_other_types_load_only_if_the_caller_trusts_them():
    estimator = fitted(Ridge())
    estimator.extra_ = Fraction
    with pytest.raises(FeatError, match=r"`fractions\.Fraction`"):
        unpack(pack(estimator), [])
    assert unpack(pack(estimator), ["fractions.Fraction"]).extra_ is Fraction


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-40], lambda b: b[:60] + b"x" * 30 + b[90:]]
)
def test_damage_is_an_error(damage):
    with pytest.raises(FeatError, match="damaged"):
        unpack(damage(pack(fitted(Ridge()))), [])


@pytest.mark.parametrize(
    ("field", "value"),
    [("children_left", 10**6), ("children_right", 0), ("children_right", -1), ("feature", 13)],
)
def test_a_tree_with_a_bad_index_is_refused(field, value):
    tree, boosted = fitted(DecisionTreeClassifier()), GradientBoostingClassifier(n_estimators=1)
    for estimator, nodes in [(tree, tree.tree_), (boosted, fitted(boosted)[0][2].tree_)]:
        getattr(nodes, field)[0] = value
        with pytest.raises(FeatError, match="a tree refers to"):
            unpack(pack(estimator), [])


@pytest.mark.parametrize(
    ("field", "value"), [("left", 10**6), ("right", 0), ("feature_idx", -1), ("is_categorical", 1)]
)
def test_a_histogram_tree_with_a_bad_index_is_refused(field, value):
    estimator = fitted(HistGradientBoostingClassifier(max_iter=1))
    estimator._predictors[0][1].nodes[field][0] = value
    with pytest.raises(FeatError, match="a tree refers to"):
        unpack(pack(estimator), [])
