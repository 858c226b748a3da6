"""The top of a fitted decision tree, as nested rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from featdsl.formulas import spell
from featdsl.report.text import number

DEPTH = 3


@dataclass(frozen=True)
class Branch:
    """The rows that meet a rule. `goes_on` if the tree splits them below the depth shown."""

    feature: str
    rule: str
    rows: int
    prediction: str
    share: float | None  # of the predicted class among the rows
    children: Sequence[Branch]
    goes_on: bool


def top_of(estimator: Any, features: Sequence[str], classes: Sequence[Any]) -> Branch:
    tree = estimator.tree_

    def branch(node: int, feature: str, rule: str, depth: int) -> Branch:
        value, splits = tree.value[node, 0], tree.children_left[node] >= 0
        prediction, share = number(float(value[0])), None
        if len(classes):
            prediction = spell(classes[int(estimator.classes_[value.argmax()])])
            share = value.max() / value.sum()
        children = []
        if splits and depth < DEPTH:
            name, at = features[tree.feature[node]], float(tree.threshold[node])
            # A split that only tells missing from present has an infinite threshold.
            rules = ("is present", "is missing")
            if at < float("inf"):
                rules = f"≤ {number(at, 6)}", f"> {number(at, 6)}"
            sides = tree.children_left[node], tree.children_right[node]
            children = [branch(x, name, r, depth + 1) for x, r in zip(sides, rules, strict=True)]
        rows = int(tree.n_node_samples[node])
        return Branch(feature, rule, rows, prediction, share, children, splits and not children)

    return branch(0, "", "all rows", 0)
