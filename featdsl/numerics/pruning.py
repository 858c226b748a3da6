"""Cost-complexity pruning. A tree is grown once, and every alpha is scored by collapsing nodes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from featdsl.errors import FeatError
from featdsl.numerics.arrays import Array, Estimator, Floats, Ints, batches
from featdsl.numerics.fitting import fit
from featdsl.numerics.holdout import Holdout
from featdsl.numerics.metrics import Metric
from featdsl.numerics.parallel import in_threads, one_blas_thread
from featdsl.numerics.predictions import classes_of
from featdsl.numerics.searches import first_best
from featdsl.numerics.trees.ensemble import SINGLE_TREES


class PruningPath:
    """`alphas`, `impurities` and `leaves` describe the full tree, then each collapse in turn.

    `leaves`, like the scores, is of the tree that `ccp_alpha` gives, so equal alphas share one.
    """

    def __init__(self, estimator: Estimator, x: Floats, y: Array) -> None:
        if not isinstance(estimator, SINGLE_TREES):
            raise FeatError("only a single decision tree has a pruning path", "use `model=tree`")
        self.tree = fit(clone(estimator).set_params(ccp_alpha=0.0), x, y)
        self._collapsed, alphas, impurities, leaves = zip(*_collapses(self.tree.tree_), strict=True)
        self.alphas: Floats = np.maximum(alphas, 0.0)  # Rounding can put a zero just below.
        self.impurities: Floats = np.array(impurities)
        self.leaves: Ints = np.array(leaves)[self._stages(self.alphas)]

    def _stages(self, alphas: Floats) -> Ints:
        """Pruning stops at the first collapse that costs more than alpha; zero turns it off."""
        reached = np.searchsorted(np.maximum.accumulate(self.alphas[1:]), alphas, side="right")
        return np.where(alphas > 0, reached, 0)

    def scores(self, holdout: Holdout, metric: Metric, alphas: Floats | None = None) -> Floats:
        """On the scored rows, as if refitted with each `ccp_alpha`; by default the path's own."""
        metric.check_defined(holdout.y_scored)
        alphas = self.alphas if alphas is None else np.asarray(alphas)
        stages, stage_of = np.unique(self._stages(alphas), return_inverse=True)

        ends = self.tree.apply(holdout.x_scored)
        through = self.tree.decision_path(holdout.x_scored).tocsc()
        values, classes = self.tree.tree_.value[:, 0], classes_of(self.tree)
        scores, done = np.empty(len(stages)), 0
        for batch in batches(len(stages), len(ends) * values.shape[1], cells=1 << 18):
            nodes = np.empty((len(stages[batch]), len(ends)), dtype=np.intp)
            for index, stage in enumerate(stages[batch].tolist()):
                for node in self._collapsed[done + 1 : stage + 1]:
                    ends[through.indices[through.indptr[node] : through.indptr[node + 1]]] = node
                nodes[index], done = ends, stage
            scores[batch] = metric.score_all(_AtNodes(nodes, values, classes), holdout)
        return scores[stage_of]


def path_by_folds(
    estimator: Estimator, x: Floats, y: Array, holdouts: Sequence[Holdout], metric: Metric
) -> tuple[PruningPath, Floats]:
    """The path of the tree grown on `x` and `y`, and its alphas' scores as [alphas, folds]."""
    tables = [(x, y), *((holdout.x_fit, holdout.y_fit) for holdout in holdouts)]
    with one_blas_thread():  # Set here once, as threads would undo each other's setting.
        whole, *paths = in_threads(lambda table: PruningPath(estimator, *table), tables)
    scores = [
        path.scores(holdout, metric, whole.alphas)
        for path, holdout in zip(paths, holdouts, strict=True)
    ]
    return whole, np.column_stack(scores)


def best_alpha(alphas: Floats, fold_scores: Floats) -> float:
    """The alpha with the best mean score. A tie goes to the first, as in a grid search."""
    return float(alphas[first_best(fold_scores.mean(axis=1))])


@dataclass(frozen=True)
class _AtNodes:
    """The predictions of pruned trees, from the node where each row ends, [trees, rows]."""

    nodes: Ints
    values: Floats
    classes: Ints

    def predicted(self) -> Array:
        by_node = self.classes[self.values.argmax(axis=1)] if len(self.classes) else self.values
        return np.asarray(by_node.take(self.nodes))

    def probabilities(self) -> Floats:
        return self.values.T.take(self.nodes, axis=1).swapaxes(0, 1)

    def confidence(self) -> Floats:
        return self.probabilities()


def _collapses(tree: Any) -> list[tuple[int, float, float, int]]:
    """Weakest-link pruning: the node, its alpha, and the impurity and leaves that remain.

    The sums run in scikit-learn's order. Alphas then agree to the last bit, as they must for
    `ccp_alpha` to stop at the same tree.
    """
    weight = tree.weighted_n_node_samples
    as_leaf = (weight * tree.impurity / weight[0]).tolist()
    left, right = tree.children_left.tolist(), tree.children_right.tolist()
    ancestors: list[tuple[int, ...]] = [()] * len(left)
    as_branch, leaves = [0.0] * len(left), [0] * len(left)
    for node, cost in enumerate(as_leaf):  # A parent always comes before its children.
        if left[node] > 0:
            ancestors[left[node]] = ancestors[right[node]] = (*ancestors[node], node)
            continue
        for above in (node, *ancestors[node]):
            as_branch[above] += cost
            leaves[above] += 1

    def price(node: int) -> float:
        return float((as_leaf[node] - as_branch[node]) / (leaves[node] - 1))

    prices = np.array([price(node) if child > 0 else np.inf for node, child in enumerate(left)])
    steps = [(-1, 0.0, as_branch[0], leaves[0])]
    while leaves[0] > 1:
        weakest = int(prices.argmin())
        alpha = price(weakest)
        added, removed = as_leaf[weakest] - as_branch[weakest], leaves[weakest] - 1
        below = [weakest]
        for node in below:
            if leaves[node] > 1:
                prices[node], leaves[node] = np.inf, 1
                below += left[node], right[node]
        as_branch[weakest] = as_leaf[weakest]
        for above in ancestors[weakest]:
            as_branch[above] += added
            leaves[above] -= removed
            prices[above] = price(above)
        steps.append((weakest, alpha, as_branch[0], leaves[0]))
    return steps
