"""The statistic behind correlations and the tests that are built on them."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import polars as pl

from featdsl.numerics.arrays import batches
from featdsl.numerics.correlation import PairSums
from featdsl.planner.matrices import as_matrix
from featdsl.plugin import Formula, Statistic, Target


class Pairs(Statistic[PairSums]):
    """Sums for the features with each other, or with the target or each of its classes."""

    def __init__(self, features: Sequence[Formula], target: Target | None = None) -> None:
        super().__init__(*features, *([target.y] if target else []))
        self.classes = len(target.classes) if target else None

    def summarize(self, *columns: pl.Series) -> PairSums | None:
        rows = len(columns[0])
        parts = list(batches(rows, len(columns) + (self.classes or 0)))
        sliced = (columns if len(parts) == 1 else [x[part] for x in columns] for part in parts)
        return reduce(self.merge, map(self._sums, sliced)) if rows else None

    def merge(self, first: PairSums, second: PairSums) -> PairSums:
        return first + second

    def _sums(self, columns: Sequence[pl.Series]) -> PairSums:
        table = as_matrix(columns)
        if self.classes is None:
            return PairSums.of(table, table)
        x, y = table[:, :-1], table[:, -1:]
        if self.classes:
            y = np.where(np.isnan(y), np.nan, y == np.arange(self.classes))
        return PairSums.of(x, y)
