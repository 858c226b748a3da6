"""Sums over groups that are already numbered, which needs no hashing and no sorting."""

from __future__ import annotations

import math

import numpy as np
import polars as pl
from numpy.typing import NDArray

from featdsl.engine.statistics import Statistic
from featdsl.formulas import Formula

Sums = NDArray[np.float64]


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
        if columns[0].has_nulls():
            columns = tuple(column.filter(columns[0].is_not_null()) for column in columns)
        x, *places = columns
        cells, size = places[0].to_numpy().astype(np.intp), math.prod(self.shape)
        for place, length in zip(places[1:], self.shape[1:], strict=True):
            cells *= length
            np.add(cells, place.to_numpy(), out=cells, casting="unsafe")
        if x.dtype == pl.Boolean:  # one count of the falses and the trues gives all three
            cells *= 2
            cells += x.cast(pl.UInt8).to_numpy()
            falses, trues = np.bincount(cells, minlength=2 * size).reshape(size, 2).T
            sums = [falses + trues, trues, trues][: 2 + self.squares]
        else:
            values = x.cast(pl.Float64).to_numpy()
            powers = [None, values, *([values * values] if self.squares else [])]
            sums = [np.bincount(cells, power, size) for power in powers]
        return np.stack(sums, axis=-1, dtype=np.float64).reshape(*self.shape, len(sums))

    def merge(self, first: Sums, second: Sums) -> Sums:
        return first + second

    def guess(self) -> Sums:
        return np.ones((*self.shape, 2 + self.squares))
