"""Array types, and the batching that keeps memory bounded."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Floats = NDArray[np.float64]
type Ints = NDArray[np.integer[Any]]
type Mask = NDArray[np.bool_]

type Estimator = Any
"""Anything with scikit-learn's estimator interface."""

type Groups = Sequence[Sequence[int]]
"""Lists of column indices."""

type Progress = Callable[[int, int], None]
"""Called with the work done and the total work."""


BATCH_CELLS = 1 << 22


def tracked[T](results: Iterable[T], total: int, progress: Progress | None) -> list[T]:
    """The results of slow work, with progress shown as they arrive."""
    collected = []
    for result in results:
        collected.append(result)
        if progress:
            progress(len(collected), total)
    return collected


def spaced(count: int, most: int) -> slice:
    """At most this many of `count` rows, evenly spaced, since tables often arrive sorted."""
    return slice(None, None, max(1, -(-count // most)))


def batches(count: int, cells_each: int, cells: int = BATCH_CELLS) -> Iterator[slice]:
    """Cut `count` items into runs whose working arrays stay within a few tens of megabytes."""
    step = max(1, cells // max(1, cells_each))
    return (slice(start, min(start + step, count)) for start in range(0, count, step))


def as_masks(groups: Groups, columns: int) -> Mask:
    """One row for each group, true at its columns."""
    masks = np.zeros((len(groups), columns), dtype=bool)
    for mask, group in zip(masks, groups, strict=True):
        mask[list(group)] = True
    return masks


def on_grid(terms: Floats, bound: float | Floats) -> Floats:
    """Round terms so that their sums up to `bound` are exact, in whatever order they are added.

    A prediction that is updated then equals one made afresh, and rows that tie still tie.
    """
    spacing = np.ldexp(1.0, np.frexp(bound)[1] - 52)
    return np.asarray(np.rint(terms / spacing) * spacing)


def centred(x: Floats, intercept: bool) -> tuple[Floats, Floats]:
    """The matrix less what an intercept absorbs, and that. A constant becomes exactly zero."""
    if not intercept:
        return x, np.zeros(x.shape[1])
    shifted = x - x[0]
    mean = np.ones(len(x)) @ shifted / len(x)
    shifted -= mean
    return shifted, x[0] + mean
