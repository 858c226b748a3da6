"""How several columns vary together."""

from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from featdsl.engine.statistics import Statistic

_CELLS_IN_CACHE = 2**17


class Scatter(NamedTuple):
    size: int
    means: NDArray[np.float64]
    products: NDArray[np.float64]  # the sums of products of deviations from the means


class Covariance(Statistic[Scatter]):
    """The scatter of the rows that miss none of the values. There may be no such rows."""

    def summarize(self, *columns: pl.Series) -> Scatter:
        frame = pl.DataFrame({str(at): column for at, column in enumerate(columns)})
        arrays = [column.to_numpy() for column in frame.drop_nulls()]
        step = max(1024, _CELLS_IN_CACHE // len(arrays))
        room = np.empty((len(arrays), min(step, len(arrays[0]))))
        blocks = (
            _scatter([each[start : start + step] for each in arrays], room)
            for start in range(0, len(arrays[0]), step)
        )
        nothing = Scatter(0, np.zeros(len(arrays)), np.zeros((len(arrays), len(arrays))))
        return reduce(self.merge, blocks, nothing)

    @np.errstate(all="ignore")
    def merge(self, first: Scatter, second: Scatter) -> Scatter:
        if not (first.size and second.size):
            return first if first.size else second
        size, gap = first.size + second.size, second.means - first.means
        between = np.outer(gap, gap * (first.size * second.size / size))
        means = first.means + gap * (second.size / size)
        return Scatter(size, means, first.products + second.products + between)

    def guess(self) -> Scatter:
        return Scatter(1, np.zeros(len(self.formulas)), np.eye(len(self.formulas)))


@np.errstate(all="ignore")
def _scatter(columns: Sequence[NDArray[Any]], room: NDArray[np.float64]) -> Scatter:
    size, origin = len(columns[0]), np.array([column[0] for column in columns], np.float64)
    block = room[:, :size]
    for column, first, row in zip(columns, origin, block, strict=True):
        np.subtract(column, first, out=row)  # equal values then have no spread
    means = block.mean(axis=1)
    block -= means[:, None]
    return Scatter(size, origin + means, block @ block.T)
