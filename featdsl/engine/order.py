"""Exact quantiles of values in memory."""

from __future__ import annotations

import numpy as np
import polars as pl
from numpy.typing import NDArray

_MOST_SELECTED = 8  # beyond this many ranks, one sort beats a selection for each


def quantiles(x: pl.Series, shares: NDArray[np.float64]) -> list[float]:
    values = x.drop_nulls().cast(pl.Float64).to_numpy(writable=True)
    places = shares * (len(values) - 1)
    below = places.astype(np.intp)
    above = np.minimum(below + 1, len(values) - 1)
    if len(shares) > _MOST_SELECTED or len(values) < 10_000:
        values.sort()
    else:
        _select(values, sorted({*below.tolist(), *above.tolist()}))
    low, high, weight = values[below], values[above], places - below
    result: list[float] = np.where(low == high, low, low * (1 - weight) + high * weight).tolist()
    return result


def _select(values: NDArray[np.float64], ranks: list[int]) -> None:
    """Move the values of these ranks to their sorted places. NumPy vectorises only one rank."""
    if ranks:
        middle = len(ranks) // 2
        rank = ranks[middle]
        values.partition(rank)
        _select(values[:rank], ranks[:middle])
        _select(values[rank + 1 :], [later - rank - 1 for later in ranks[middle + 1 :]])
