"""Statistics of groups that are already numbered, which needs no hashing and no sorting."""

import math
from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from featdsl.engine.conversion import convert
from featdsl.engine.statistics import Statistic
from featdsl.formulas import Formula
from featdsl.numerics.arrays import Array, Floats, Ints

type Sums = NDArray[np.float64]


class CellSums(Statistic[Sums]):
    """For each cell of a grid: the count of `x`, its sum and, with `squares`, its sum of squares.

    Each axis is a formula that gives a row's place on it, from 0, and the axis's length. The
    answer has those axes, and a last one for the sums.
    """

    def __init__(self, x: Formula, *axes: tuple[Formula, int], squares: bool = True) -> None:
        super().__init__(x, *[place for place, _ in axes])
        self.shape = tuple(length for _, length in axes)
        self.squares = squares

    def summarize(self, *columns: pl.Series) -> Sums:
        (x, cells), size = _in_cells(columns, self.shape), math.prod(self.shape)
        if x.dtype == pl.Boolean:  # one count of the falses and the trues gives all three
            cells *= 2
            cells += convert(x, pl.UInt8(), "").to_numpy()
            falses, trues = np.bincount(cells, minlength=2 * size).reshape(size, 2).T
            sums: list[Array] = [falses + trues, trues, trues][: 2 + self.squares]
        else:
            values = x.cast(pl.Float64).to_numpy()
            powers = [None, values, *([values * values] if self.squares else [])]
            sums = [np.bincount(cells, power, size) for power in powers]
        return np.stack(sums, axis=-1, dtype=np.float64).reshape(*self.shape, len(sums))

    def merge(self, first: Sums, second: Sums) -> Sums:
        return first + second

    def guess(self) -> Sums:
        return np.ones((*self.shape, 2 + self.squares))


class CellExtreme(Statistic[Floats]):
    """For each place on an axis, the least or the greatest `x`; NaN where there is none."""

    def __init__(self, x: Formula, axis: tuple[Formula, int], greatest: bool) -> None:
        super().__init__(x, axis[0])
        self.length = axis[1]
        self.choose: np.ufunc = np.maximum if greatest else np.minimum
        self.nothing = -np.inf if greatest else np.inf

    def summarize(self, *columns: pl.Series) -> Floats:
        x, cells = _in_cells(columns, [self.length])
        found = np.full(self.length, self.nothing)
        self.choose.at(found, cells, x.cast(pl.Float64).to_numpy())
        return found

    def merge(self, first: Floats, second: Floats) -> Floats:
        merged: Floats = self.choose(first, second)
        return merged

    def finish(self, summary: Floats) -> Floats:
        return np.where(summary == self.nothing, np.nan, summary)

    def guess(self) -> Floats:
        return np.ones(self.length)


def _in_cells(columns: Sequence[pl.Series], shape: Sequence[int]) -> tuple[pl.Series, Ints]:
    """The values of the first column that are not missing, and the cell of each."""
    if columns[0].has_nulls():
        columns = [column.filter(columns[0].is_not_null()) for column in columns]
    x, *places = columns
    cells = places[0].to_numpy().astype(np.intp)
    for place, length in zip(places[1:], shape[1:], strict=True):
        cells *= length
        np.add(cells, place.to_numpy(), out=cells, casting="unsafe")
    return x, cells
