"""Searches for the best subset of each size. They keep or drop whole groups of columns.

Each takes `k`, the number of groups to end with, or None for every size, and returns the best
subset that it found at each size, in the order visited. Ties keep the earlier group.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, islice
from math import comb

import numpy as np

from featdsl.errors import FeatError, counted
from featdsl.numerics.arrays import Floats, Groups, Mask, Progress, as_masks
lazy from featdsl.numerics.scorers.protocol import SubsetScorer

MOST_SUBSETS = 1_000_000
SUBSETS_A_BATCH = 512
TIE = 1e-9  # Scores that differ by less than this share of their size differ by rounding alone.


@dataclass(frozen=True, eq=False)
class Point:
    """A subset, as ascending indices into the groups, and its score on each fold."""

    groups: tuple[int, ...]
    scores: Floats

    @cached_property
    def mean(self) -> float:
        return float(self.scores.sum() / len(self.scores))

    def beats(self, other: Point) -> bool:
        return other.mean < _tied_from(self.mean)


def backward(
    scorer: SubsetScorer,
    groups: Groups,
    k: int | None,
    floating: bool = False,
    progress: Progress | None = None,
) -> list[Point]:
    """Drop the least useful group at each step. `floating` may take earlier drops back."""
    check_size(k, groups)
    return _Search(scorer, groups).sequential(False, k or 1, floating, progress)


def forward(
    scorer: SubsetScorer,
    groups: Groups,
    k: int | None,
    floating: bool = False,
    progress: Progress | None = None,
) -> list[Point]:
    """Add the most useful group at each step. `floating` may take earlier additions back."""
    check_size(k, groups)
    return _Search(scorer, groups).sequential(True, k or len(groups), floating, progress)


def count_subsets(groups: Groups, k: int | None) -> int:
    """How many an exhaustive search would try. Too many is an error."""
    check_size(k, groups)
    count = len(groups)
    total: int = comb(count, k) if k else 2**count - 1
    if total > MOST_SUBSETS:
        raise FeatError(
            f"an exhaustive search of {count:,} features would try over {MOST_SUBSETS:,} subsets",
            "use `sbs` or `sfs`, or start from fewer features",
        )
    return total


def exhaustive(
    scorer: SubsetScorer, groups: Groups, k: int | None, progress: Progress | None = None
) -> list[Point]:
    """Try every subset."""
    count, total = len(groups), count_subsets(groups, k)
    search, done = _Search(scorer, groups), 0
    curve: dict[int, Point] = {}
    for size in [k] if k else range(1, count + 1):
        subsets = combinations(range(count), size)
        while batch := list(islice(subsets, SUBSETS_A_BATCH)):
            _record(curve, search.best(as_masks(batch, count)))
            done += len(batch)
            if progress:
                progress(done, total)
    return list(curve.values())


def smallest_within_one_error(curve: Sequence[Point]) -> Point:
    """The smallest subset whose mean score is within one standard error of the best."""
    by_size = sorted(curve, key=lambda point: len(point.groups))
    best = by_size[first_best(np.array([point.mean for point in by_size]))]
    folds = len(best.scores)
    error = best.scores.std(ddof=1) / np.sqrt(folds) if folds > 1 else 0.0
    return next(point for point in by_size if point.mean >= _tied_from(best.mean) - error)


def first_best(scores: Floats) -> int:
    """The index of the first score that ties with the greatest."""
    return int(np.argmax(scores >= _tied_from(scores.max())))


def _tied_from(score: float) -> float:
    return score - TIE * abs(score)


def _record(curve: dict[int, Point], point: Point) -> bool:
    """Keep the point if it is the best of its size so far, and say whether it was."""
    size = len(point.groups)
    if improves := size not in curve or point.beats(curve[size]):
        curve[size] = point
    return improves


def check_size(k: int | None, groups: Groups) -> None:
    if not groups:
        raise FeatError("there are no features to choose from")
    if k is not None and not 1 <= k <= len(groups):
        raise FeatError(
            f"cannot keep {k:,} of {counted(len(groups), 'feature')}",
            f"`k` can be from 1 to {len(groups):,}: write `k={len(groups)}` or less",
        )


class _Search:
    def __init__(self, scorer: SubsetScorer, groups: Groups) -> None:
        self.scorer = scorer
        self.count = len(groups)
        self.members = np.array([*group for group in groups], dtype=np.intp)
        self.owners = np.repeat(np.arange(self.count), [len(group) for group in groups])

    def best(self, candidates: Mask) -> Point:
        """The first of the best rows of a [candidates, groups] mask."""
        masks = np.zeros((len(candidates), self.scorer.columns), dtype=bool)
        masks[:, self.members] = candidates[:, self.owners]
        scores = self.scorer.score(masks)
        winner = first_best(scores.sum(axis=1))
        return Point(tuple(candidates[winner].nonzero()[0].tolist()), scores[winner].copy())

    def step(self, start: tuple[int, ...], adding: bool, spare: Sequence[int] = ()) -> Point:
        """The best subset that differs from `start` by one group, other than those to spare."""
        kept = as_masks([start], self.count)
        movable = kept[0] != adding
        movable[list(spare)] = False
        moves = movable.nonzero()[0][:: 1 if adding else -1]
        return self.best(kept ^ (moves[:, np.newaxis] == np.arange(self.count)))

    def sequential(
        self, adding: bool, size: int, floating: bool, progress: Progress | None
    ) -> list[Point]:
        curve: dict[int, Point] = {}
        kept = () if adding else tuple(range(self.count))
        origin = len(kept)
        if kept:
            _record(curve, self.best(as_masks([kept], self.count)))
        while len(kept) != size:
            point = self.step(kept, adding)
            _record(curve, point)
            moved = list(set(kept) ^ set(point.groups))
            # Within two steps of the origin, every way back has been scored already.
            while floating and abs(len(point.groups) - origin) > 2:
                back = self.step(point.groups, not adding, spare=moved)
                if not (back.beats(point) and _record(curve, back)):
                    break
                point = back
            kept = point.groups
            if progress:
                progress(abs(len(kept) - origin), abs(size - origin))
        return list(curve.values())
