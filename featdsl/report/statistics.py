"""What the report asks of the data. Each answer is small, however many rows there are."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from featdsl.engine.statistics import Statistic
from featdsl.formulas import Formula, Scalar


class Missing(Statistic[tuple[int, int]]):
    """How many values are missing, and of how many."""

    def summarize(self, *columns: pl.Series) -> tuple[int, int]:
        return columns[0].null_count(), len(columns[0])

    def merge(self, first: tuple[int, int], second: tuple[int, int]) -> tuple[int, int]:
        return first[0] + second[0], first[1] + second[1]


class Histogram(Statistic[NDArray[np.int64]]):
    """Counts in equal bins between two values, which must be the least and the greatest."""

    def __init__(self, x: Formula, low: Scalar, high: Scalar, bins: int) -> None:
        super().__init__(x)
        self.low, self.high, self.bins = low, high, bins

    def summarize(self, *columns: pl.Series) -> NDArray[np.int64]:
        x = columns[0].drop_nulls()
        low, high = _halved(pl.Series([self.low, self.high], dtype=x.dtype))
        places = (_halved(x) - low) / (high - low or 1) * self.bins
        return np.bincount(places.astype(np.intp).clip(0, self.bins - 1), minlength=self.bins)

    def merge(self, first: NDArray[np.int64], second: NDArray[np.int64]) -> NDArray[np.int64]:
        return first + second


def _halved(x: pl.Series) -> NDArray[np.float64]:
    """Numbers or dates as floats whose differences cannot overflow."""
    return np.asarray(x.to_physical().cast(pl.Float64).to_numpy() / 2)


class Commonest(Statistic[Counter[Scalar]]):
    """The counts of the commonest levels, or of just those `among` some.

    Past `KEPT` levels the rarest are forgotten between batches, so counts may be too low. Asking
    again among the leaders makes theirs exact.
    """

    KEPT = 1_000

    def __init__(self, x: Formula, among: Sequence[Scalar] = ()) -> None:
        super().__init__(x)
        self.among = tuple(among)

    def summarize(self, *columns: pl.Series) -> Counter[Scalar]:
        x = columns[0].drop_nulls().alias("level")
        counts = (x.filter(x.is_in(self.among)) if self.among else x).value_counts()
        leaders = counts.top_k(self.KEPT, by=["count", "level"], reverse=[False, True])
        return Counter(dict(leaders.iter_rows()))

    def merge(self, first: Counter[Scalar], second: Counter[Scalar]) -> Counter[Scalar]:
        return Counter(dict(ranked(first + second)[: self.KEPT]))


def ranked(counts: Counter[Scalar]) -> list[tuple[Scalar, int]]:
    """The commonest first; the smallest, on a tie."""
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))
