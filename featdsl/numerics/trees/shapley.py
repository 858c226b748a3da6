"""Exact SHAP values of trees, with absent features averaged out by the training rows' shares.

Take a leaf of value `v`. For each distinct feature `j` on its path, let `c[j]` be the share of
training rows that its splits let through, `s[j]` whether they let the explained row through, and
`F[j](t) = c[j] (1 - t) + s[j] t`. The leaf gives feature `i`

    v * integral over [0, 1] of (s[i] - c[i]) / F[i](t) * product of all F[j](t) dt.

The integrand is a polynomial, so Gauss-Legendre quadrature is exact. One depth-first tour carries
the product down and the sum over leaves up. Where a feature is split on again, the lower edge takes
back what the upper one will credit to it.
"""

from functools import cache, partial
from typing import Any

import numpy as np
from scipy.special import roots_sh_legendre

from featdsl.numerics.arrays import Array, Floats, batches
from featdsl.numerics.parallel import cores, even_shares, in_threads
from featdsl.numerics.predictions import Link
from featdsl.numerics.trees.compiled import goes_right, kernel
from featdsl.numerics.trees.ensemble import Ensemble

BLOCK = 128  # Rows in the innermost, vectorised loops.

# A move along an edge. `level` counts edges from the root. `earlier` is the level of the last edge
# above on the same feature, or 0. `cover` and `earlier_cover` are `c` below those two edges.
MOVE = np.dtype(
    [
        ("split", np.int32),
        ("child", np.int32),
        ("level", np.int32),
        ("earlier", np.int32),
        ("share", np.float64),
        ("cover", np.float64),
        ("earlier_cover", np.float64),
        ("right", np.bool_),
        ("down", np.bool_),
    ],
    align=True,
)


def tree_shap(model: Ensemble, x: Floats) -> tuple[Floats, Floats]:
    """Values as [rows, features, outputs], and the expected value of each output."""
    outputs = len(model.offset)
    # Probabilities sum to one, so the last class's values follow from the others'.
    needed = outputs - (model.link is Link.PROBABILITY)
    shares = even_shares(len(model.trees), cores())
    values = np.zeros((*x.shape, outputs))
    for rows in batches(len(x), x.shape[1] * outputs):
        columns = model.inputs(x[rows]).T.astype(np.float64, order="C")
        parts = in_threads(partial(_explain_trees, model, columns, needed), shares)
        values[rows, :, :needed] = sum(parts[1:], start=parts[0]).T
    if needed < outputs:
        values[..., -1] -= values.sum(axis=2)

    expected = np.zeros(outputs)
    for tree in model.trees:
        expected[tree.first_output : tree.first_output + len(tree.mean)] += tree.mean
    divisor = len(model.trees) if model.averaged else 1
    values /= divisor
    return values, model.offset + expected / divisor


def _explain_trees(model: Ensemble, columns: Floats, outputs: int, share: slice) -> Floats:
    credit = np.zeros((outputs, *columns.shape))
    for tree in model.trees[share]:
        own = credit[tree.first_output : tree.first_output + tree.values.shape[1]]
        if len(tree.values) > 1 and len(own):
            tour, depth, degree = _tour(tree.splits, len(columns))
            _explain(tree.splits, tree.values, tour, depth, *_quadrature(degree), columns, own)
    return credit


@cache
def _quadrature(features: int) -> tuple[Floats, Floats]:
    points, weights = roots_sh_legendre((features + 1) // 2)
    return points, weights


@kernel
def _tour(splits: Array, features: int) -> tuple[Array, int, int]:
    """The moves of a depth-first tour, its depth, and the most distinct features on a path.

    The move down to a leaf stands for the move back as well.
    """
    tour = np.empty(3 * len(splits), dtype=MOVE)
    entered_by = np.zeros(len(splits) + 1, dtype=np.int64)  # The move down to each level.
    last_level = np.zeros(features, dtype=np.int32)
    count = level = node = distinct = depth = degree = 0
    right = False
    while True:
        split, move = splits[node], tour[count]
        level += 1
        earlier = last_level[split.feature]
        move.split, move.level, move.earlier, move.right, move.down = node, level, earlier, right, 1
        move.child = split.right if right else split.left
        move.share = 1 - split.left_share if right else split.left_share
        move.earlier_cover = tour[entered_by[earlier]].cover if earlier else 1.0
        move.cover = move.earlier_cover * move.share
        entered_by[level], last_level[split.feature] = count, level
        count += 1
        distinct += earlier == 0
        depth, degree = max(depth, level), max(degree, distinct)
        node, right = move.child, False
        while move.child < 0 and not right:  # Climb to the next right turn.
            if level == 0:
                return tour[:count], depth, degree
            above = tour[entered_by[level]]
            if above.child >= 0:
                tour[count] = above
                tour[count].down = False
                count += 1
            last_level[splits[above.split].feature] = above.earlier
            distinct -= above.earlier == 0
            level -= 1
            node, right = above.split, not above.right


@kernel
def _factors(move: Any, t: float) -> tuple[float, float]:
    """`F` below the edge over `F` above it, for a row that passes it and one that is stopped."""
    before, after = 1 / (move.earlier_cover * (1 - t) + t), move.cover * (1 - t)
    return (after + t) * before, after * before


@kernel
def _gains(move: Any, t: float, weight: float) -> tuple[float, float]:
    """The change in `(s - c) / F` across the edge, for the same two rows."""
    before = (1 - move.earlier_cover) / (move.earlier_cover * (1 - t) + t)
    passing = (1 - move.cover) / (move.cover * (1 - t) + t)
    return weight * (passing - before), weight * (-1 / (1 - t) - before)


# What an edge does to a row, given the earlier edges on its feature.
PASSES, STOPPED_HERE, STOPPED_ABOVE = 2.0, 1.0, 0.0


@kernel
def _by_fate(fate: float, passes: float, stopped_here: float, stopped_above: float) -> float:
    return passes if fate == PASSES else stopped_here if fate == STOPPED_HERE else stopped_above


@kernel
def _explain(
    splits: Array,
    values: Floats,
    tour: Array,
    depth: int,
    points: Floats,
    weights: Floats,
    columns: Floats,
    credit: Floats,
) -> None:
    """Add one tree's values to `credit`, [outputs, features, rows]."""
    outputs, _, rows = credit.shape
    width = min(BLOCK, rows)
    fates = np.full((depth + 1, width), PASSES)
    products = np.ones((depth + 1, len(points), width))
    sums = np.zeros((depth + 1, outputs, len(points), width))
    for first in range(0, rows, width):
        start, count = np.uint64(first), np.uint64(min(width, rows - first))
        for index in range(len(tour)):
            move = tour[index]
            split, level, share = splits[move.split], move.level, move.share
            feature, earlier, right, child = split.feature, move.earlier, move.right, move.child
            if move.down:
                for row in range(count):
                    follows = goes_right(split, columns[feature, start + row]) == right
                    fate = PASSES if follows else STOPPED_HERE
                    fates[level, row] = fate if fates[earlier, row] == PASSES else STOPPED_ABOVE
            for point in range(len(points)):
                passing, stopped = _factors(move, points[point])
                if move.down and child >= 0:
                    for row in range(count):
                        factor = _by_fate(fates[level, row], passing, stopped, share)
                        products[level, point, row] = products[level - 1, point, row] * factor
                    continue
                gain, loss = _gains(move, points[point], weights[point])
                for output in range(outputs):
                    if child < 0:
                        value = values[~child, output]
                        for row in range(count):
                            fate = fates[level, row]
                            factor = _by_fate(fate, passing, stopped, share)
                            below = value * factor * products[level - 1, point, row]
                            sums[level - 1, output, point, row] += below
                            change = below * _by_fate(fate, gain, loss, 0.0)
                            credit[output, feature, start + row] += change
                    else:
                        for row in range(count):
                            below = sums[level, output, point, row]
                            sums[level, output, point, row] = 0.0
                            sums[level - 1, output, point, row] += below
                            change = below * _by_fate(fates[level, row], gain, loss, 0.0)
                            credit[output, feature, start + row] += change
