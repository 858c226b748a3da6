"""Cutting numbers into bins."""

import heapq
from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from featdsl.engine.groups import GroupSums
from featdsl.operators.outcomes import outcomes_of
from featdsl.plugin import (
    NUMBERS,
    Column,
    Edits,
    Extremes,
    FeatError,
    Formula,
    OneToOne,
    Quantiles,
    Replace,
    Tally,
    TheTarget,
    bucket,
    if_else,
    pick,
    together,
)

MOST_EXACT = 10_000_000  # values, each of which a tree may cut at
_CANDIDATES = 10_000


class Bin(OneToOne):
    """Replace numbers by the number of their bin, from 0. Bins are `[a, b)`, and the ends are open.

    `quantile` makes `k` bins of about equal counts, from linearly interpolated quantiles. A value
    so common that edges tie on it gets a bin of its own, where scikit-learn's KBinsDiscretizer
    merges it with the values above; there may then be fewer than `k`. `uniform` makes bins of
    equal width. `tree` cuts where a decision tree with `max_leaf_nodes=k` would to predict the
    target; past 10 million training values it chooses among 10,000 quantiles, so that its memory
    is bounded. `edges=[...]` gives the cuts themselves.
    """

    name = "bin"
    takes = NUMBERS
    examples = (
        "bin x, n k=4",
        "bin x with uniform k=3",
        "bin x, n with tree k=3",
        'bin x edges=[0.5, 1, 2] as="{col}_bin"',
    )
    method: Literal["quantile", "uniform", "tree", "edges"] = "quantile"
    k: Annotated[int, Meta(ge=2, le=10_000)] = 5
    edges: list[float] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.only_for("quantile edges", "edges")
        if self.edges is None and self.method != "edges":
            return
        if not self.edges or any(a >= b for a, b in pairwise(self.edges)):
            raise FeatError("`edges` must be increasing numbers", "write `edges=[18, 40, 65]`")
        if self.k != Bin.k:
            raise FeatError("`edges` already says how many bins there are", "remove `k=`")

    async def fit_column(self, x: Column) -> Edits:
        if self.edges:
            edges = self.edges
        elif self.method == "uniform":
            low, high = await Extremes(x)
            halves = np.linspace(low / 2, high / 2, self.k + 1)  # the range itself may overflow
            edges = [edge for edge in (2 * halves[1:-1]).tolist() if edge > low]
        else:
            edges = await (self._by_tree(x) if self.method == "tree" else self._by_quantiles(x))
        return [Replace(x, bucket(x, np.unique(np.array(edges, dtype=np.float64))))]

    async def _by_quantiles(self, x: Column) -> list[float]:
        shares = [at / self.k for at in range(self.k + 1)]
        cuts = sorted(await Quantiles(x, shares))
        low, high = cuts[0], cuts[-1]
        edges = [cut for cut in cuts[1:-1] if cut > low]
        tied = sorted({a for a, b in pairwise(cuts) if a == b and a < high})
        above = await together(*[Extremes(if_else(x > value, x, None)) for value in tied])
        return edges + [
            following
            for value, (following, _) in zip(tied, above, strict=True)
            if not any(value < edge <= following for edge in edges)
        ]

    async def _by_tree(self, x: Column) -> list[float]:
        outcomes, (count, _), _ = await together[Any](
            outcomes_of(await TheTarget()),
            Tally(~x.is_missing()),
            Extremes(x),  # refuses a column with no values
        )
        exact = count <= MOST_EXACT
        key = x if exact else await _down_to_a_quantile(x)
        sums = await together(*[GroupSums(outcome.y, [key]) for outcome in outcomes])
        if sums[0].guessed:
            return []
        levels, counts = sums[0].levels, sums[0]["count"]
        usable = (levels.is_not_null() & (counts > 0)).to_numpy()
        values = levels.cast(float).to_numpy()[usable]
        totals = np.stack([counts, *[each["sum"] for each in sums]])[:, usable]
        cuts = np.fromiter(_best_cuts(totals, self.k - 1), np.intp)
        middles = values[cuts - 1] / 2 + values[cuts] / 2
        between = exact & (middles > values[cuts - 1])
        edges: list[float] = np.where(between, middles, values[cuts]).tolist()
        return edges


async def _down_to_a_quantile(x: Formula) -> Formula:
    knots = np.unique(await Quantiles(x, np.linspace(0, 1, _CANDIDATES + 1).tolist()))
    return pick(bucket(x, knots[1:]), knots)


def _best_cuts(totals: NDArray[np.float64], most: int) -> Iterator[int]:
    """Where to cut sorted values, given a row of their counts and one of each outcome's sums.

    The cut that lowers the squared error most goes first. For classes that is the Gini impurity.
    """
    candidates: list[tuple[float, int, int, int]] = []

    def consider(start: int, end: int) -> None:
        if end - start < 2:
            return
        running = totals[:, start:end].cumsum(axis=1)
        left, (count, *_), whole = running[:, :-1], running[:, -1], running[1:, -1:]
        excess = left[1:] - left[0] * (whole / count)
        gains = (excess * excess).sum(axis=0) * count / (left[0] * (count - left[0]))
        if gains[best := int(gains.argmax())] > 1e-20 * count:  # more than rounding can give
            heapq.heappush(candidates, (-gains[best], start + best + 1, start, end))

    consider(0, totals.shape[1])
    for _ in range(most):
        if candidates:
            _, cut, start, end = heapq.heappop(candidates)
            yield cut
            consider(start, cut)
            consider(cut, end)
