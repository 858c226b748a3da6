"""Filling missing values from the nearest training rows."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from featdsl.engine.rows import EVERY_ROW
from featdsl.numerics.arrays import Floats
from featdsl.plugin import (
    Columns,
    Count,
    FeatError,
    Formula,
    Gather,
    Mean,
    Routine,
    Sample,
    Tally,
    Type,
    apply_routine,
    together,
)

MOST_DONORS = 200_000
_DISTANCES_AT_ONCE = 2**19


async def filled_by_neighbours(
    columns: Columns, k: int, sample: int | None, seed: int
) -> list[Formula]:
    (rows, _), *means = await together[Any](Tally(EVERY_ROW), *[Mean(x) for x in columns])
    if (rows := min(rows, sample or rows)) > MOST_DONORS:
        raise FeatError(
            f"`knn` would compare rows with {rows:,} training rows; the limit is {MOST_DONORS:,}",
            "`sample=N` compares them with only so many",
        )
    donors = _matrix(await (Sample(columns, sample, seed) if sample else Gather(*columns)))
    return apply_routine(NearestMeans(donors.astype("<f8").tobytes(), means, k), columns)


def _matrix(columns: Sequence[pl.Series]) -> Floats:
    return np.stack([column.cast(pl.Float64).to_numpy() for column in columns], axis=1)


class NearestMeans(Routine, frozen=True):
    """Each missing value as the mean of its column in the `k` nearest donors that have it."""

    name = "nearest_means"
    content: bytes  # the donors, row by row
    means: list[float]
    k: Count

    def __post_init__(self) -> None:
        if not (self.means and self.content) or len(self.content) % (8 * len(self.means)):
            raise ValueError("the neighbours do not fill whole rows")

    @property
    def types(self) -> Sequence[Type]:
        return [Type.FLOAT] * len(self.means)

    @cached_property
    def _donors(self) -> Floats:
        return np.frombuffer(self.content, "<f8").reshape(-1, len(self.means))

    @cached_property
    def _expanded(self) -> tuple[Floats, Floats, float]:
        """The donors' side of `(a - b)² = a² - 2ab + b²`, what they have, and their reach."""
        centred, present = self._centred(self._donors)
        squares = centred * centred
        terms = np.hstack([present, -2 * centred, squares])
        return terms.T.copy(), present.T.copy(), float(squares.sum(axis=1).max())

    def _centred(self, rows: Floats) -> tuple[Floats, Floats]:
        present = ~np.isnan(rows)
        return np.where(present, rows - self.means, 0), present.astype(np.float64)

    @np.errstate(all="ignore")
    def apply(self, *columns: pl.Series) -> Sequence[pl.Series]:
        values = _matrix(columns)
        needy = np.flatnonzero(np.isnan(values).any(axis=1))
        step = max(1, _DISTANCES_AT_ONCE // len(self._donors))
        for start in range(0, len(needy), step):
            block = needy[start : start + step]
            values[block] = self._filled(values[block])
        return [pl.Series(column) for column in values.T]

    def _filled(self, rows: Floats) -> Floats:
        # Matrix products find the few donors worth measuring. Their rounding depends on the
        # batch, so they must not settle ties; exact distances do that.
        terms, has, reach = self._expanded
        centred, present = self._centred(rows)
        squares = centred * centred
        rough = np.hstack([squares, centred, present]) @ terms
        rough /= present @ has  # NaN, which sorts last, where the two share no column
        slack = 1e-12 * (squares.sum(axis=1, keepdims=True) + reach)
        filled, k = rows.copy(), min(self.k, len(self._donors))
        for column in np.flatnonzero(np.isnan(rows).any(axis=0)).tolist():
            needy = np.flatnonzero(np.isnan(rows[:, column]))
            distances = rough[needy]
            distances[:, has[column] == 0] = np.nan
            limit = np.fmin(np.partition(distances, k - 1)[:, k - 1 : k] + slack[needy], np.inf)
            row, donor = np.divmod(np.flatnonzero(distances <= limit), len(self._donors))
            filled[needy, column] = self._mean_of_nearest(rows[needy], row, donor, column)
        return filled

    def _mean_of_nearest(
        self, rows: Floats, row: NDArray[np.intp], donor: NDArray[np.intp], column: int
    ) -> Floats:
        """Among these pairs of a row and a donor, which come sorted by row and then by donor."""
        total, shared = np.zeros(len(row)), np.zeros(len(row))
        for own, theirs in zip(rows.T, self._donors.T, strict=True):
            gap = own[row] - theirs[donor]
            total += np.fmax(gap * gap, 0)
            shared += ~np.isnan(gap)
        ranked = donor[np.lexsort((total / shared, row))]
        nearest = np.arange(len(row)) - np.searchsorted(row, row) < self.k
        count = np.bincount(row[nearest], minlength=len(rows))
        sums = np.bincount(row[nearest], self._donors[ranked[nearest], column], len(rows))
        return np.where(count > 0, sums / count, self.means[column])
