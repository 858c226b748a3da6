"""Sets of rows. A set is a condition, so it means the same however the table is read."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from featdsl.formulas import Formula, Input, Literal, Routine, Type, apply_routine

ROW_NUMBER = Input("\0row number", pl.Int64())
EVERY_ROW = Literal(True)
_ROWS_IN_CACHE = 32_768


def both(first: Formula, second: Formula) -> Formula:
    if first.key == EVERY_ROW.key:
        return second
    return first if second.key == EVERY_ROW.key else first & second


@lru_cache(maxsize=8)
def spread_over(height: int, count: int) -> NDArray[np.int64]:
    """A row from each of so many equal stretches, or every row. A stride could echo a cycle."""
    if height <= count:
        return np.arange(height)
    bounds = np.arange(count + 1) * height // count
    return np.random.default_rng(0).integers(bounds[:-1], bounds[1:])


class _ByRow(Routine, frozen=True):
    name = "by_row"
    content: bytes
    dtype: str

    @property
    def types(self) -> Sequence[Type]:
        return [{"b": Type.BOOL, "f": Type.FLOAT}.get(np.dtype(self.dtype).kind, Type.INT)]

    def apply(self, *columns: pl.Series) -> Sequence[pl.Series]:
        values = np.frombuffer(self.content, self.dtype)
        return [pl.Series(values.take(columns[0].to_numpy(), mode="clip"))]


def by_row(numbers: NDArray[Any], values: NDArray[Any], elsewhere: Any) -> Formula:
    """A formula that has these values in the rows of these numbers. It is never replayed."""
    spread = np.full(numbers.max(initial=0) + 2, elsewhere, dtype=values.dtype)
    spread[numbers] = values
    return apply_routine(_ByRow(spread.tobytes(), values.dtype.str), [ROW_NUMBER])[0]


class _Draw(Routine, frozen=True):
    name = "draw"
    seed: int

    @property
    def types(self) -> Sequence[Type]:
        return [Type.FLOAT]

    def apply(self, *columns: pl.Series) -> Sequence[pl.Series]:
        # SplitMix64, which can start anywhere in its sequence.
        start = np.random.SeedSequence(self.seed).generate_state(1, np.uint64)
        numbers, drawn = columns[0].to_numpy().view(np.uint64), np.empty(len(columns[0]))
        for at in range(0, len(drawn), _ROWS_IN_CACHE):
            block = slice(at, at + _ROWS_IN_CACHE)
            state = numbers[block] * np.uint64(0x9E3779B97F4A7C15) + start
            for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
                state ^= state >> np.uint64(shift)
                state *= np.uint64(factor)
            drawn[block] = (state >> np.uint64(11)).view(np.int64) * 2.0**-53
        return [pl.Series(drawn)]


def draw(seed: int) -> Formula:
    """A number in [0, 1) for each row, from nothing but the seed and the row's number."""
    return apply_routine(_Draw(seed), [ROW_NUMBER])[0]
