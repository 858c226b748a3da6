"""Exact quantiles: by selection in memory, and by refining a histogram for a table in parts."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from featdsl.engine.rows import spread_over
from featdsl.numerics.arrays import Floats, Ints

_MOST_SELECTED = 8  # beyond this many ranks, one sort beats a selection for each
_MOST_BANDS = 4  # and for so few, on so many rows, bands beat a selection
_ROWS_WORTH_BANDS = 400_000
_SAMPLE = 16_384
_BLOCK = 262_144  # rows that stay in the cache
_FIRST_BLUR = 42  # leaves the sign, the exponent and ten bits: a thousand cells to each octave
MOST_CELLS = 2**19


def quantiles(x: pl.Series, shares: Floats) -> list[float]:
    below, above, weight = _ranks(shares, x.count())
    banded = len(shares) <= _MOST_BANDS and x.count() > _ROWS_WORTH_BANDS
    if banded and (found := _within_bands(x, below)) is not None:
        return _between(found[:, 0], found[:, 1], weight)
    values = _floats(x)
    if len(shares) > _MOST_SELECTED or len(values) < 10_000:
        values.sort()
    else:
        _select(values, sorted({*below.tolist(), *above.tolist()}))
    return _between(values[below], values[above], weight)


def _within_bands(x: pl.Series, ranks: Ints) -> Floats | None:
    """The value of each rank and of the next, with no copy of the column (Floyd and Rivest).

    A sample brackets each rank in a narrow band. One reading counts the values below each band
    and collects those inside it. If a bracket turns out to have missed, there is no answer.
    """
    sample = np.sort(_floats(x.gather(spread_over(len(x), _SAMPLE))))
    sample = np.concatenate([[-np.inf], sample, [np.inf]])
    places = ranks * len(sample) // x.count()
    reach = int(2 * np.sqrt(len(sample)))  # at least four standard errors
    lows, highs = (sample.take(places + side, mode="clip") for side in (-reach, reach))
    ranks, inside = ranks.copy(), [[np.empty(0)] for _ in ranks]
    sizes = np.zeros(len(ranks), np.intp)
    for start in range(0, len(x), _BLOCK):
        block = x.slice(start, _BLOCK).cast(pl.Float64)
        for at, (low, high) in enumerate(zip(lows.tolist(), highs.tolist(), strict=True)):
            before = block < low
            within = (block <= high) ^ before
            ranks[at] -= before.sum()
            sizes[at] += within.sum()
            if low < high:
                inside[at].append(block.filter(within).to_numpy())
    if not ((ranks >= 0) & (ranks < sizes - 1)).all():
        return None
    found = np.stack([lows, lows], axis=1)
    for at, (rank, band) in enumerate(zip(ranks, map(np.concatenate, inside), strict=True)):
        if len(band):
            band.partition(rank)
            found[at] = band[rank], band[rank + 1 :].min()
    return found


def _floats(x: pl.Series) -> Floats:
    return x.drop_nulls().cast(pl.Float64).to_numpy(writable=True)


def _ranks(shares: Floats, count: int) -> tuple[Ints, Ints, Floats]:
    places = shares * (count - 1)
    below = places.astype(np.intp)
    return below, np.minimum(below + 1, count - 1), places - below


def _between(low: Floats, high: Floats, weight: Floats) -> list[float]:
    result: list[float] = np.where(low == high, low, low * (1 - weight) + high * weight).tolist()
    return result


def _select(values: Floats, ranks: list[int]) -> None:
    """Move the values of these ranks to their sorted places. NumPy vectorises only one rank."""
    if ranks:
        middle = len(ranks) // 2
        rank = ranks[middle]
        values.partition(rank)
        _select(values[:rank], ranks[:middle])
        _select(values[rank + 1 :], [later - rank - 1 for later in ranks[middle + 1 :]])


@dataclass(frozen=True, eq=False)
class Histogram:
    """Sorted cells, each of the values whose bits agree in all but the last `blur`.

    Such cells need no range in advance, follow any skew, and are the same in every part.
    """

    low: Floats
    high: Floats
    count: Ints
    blur: int

    @classmethod
    def of(cls, x: pl.Series, blur: int, within: Histogram | None) -> Histogram:
        """The histogram of a column, or of those of its values that lie in some coarser cells."""
        values = _floats(x)
        if within is not None and len(within.count) <= _MOST_BANDS * 2:  # fewer to sort
            bands = zip(within.low, within.high, strict=True)
            values = np.concatenate(
                [values[(values >= low) & (values <= high)] for low, high in bands]
            )
        values += 0.0  # -0.0 equals 0.0 but has other bits
        values.sort()
        if within is not None:
            edges = values.searchsorted(within.low), values.searchsorted(within.high, "right")
            values = np.concatenate([values[start:end] for start, end in zip(*edges, strict=True)])
        starts = _cell_starts(values, blur)
        count = np.diff(starts, append=len(values))
        return cls(values[starts], values[starts + count - 1], count, blur)

    def __add__(self, other: Histogram) -> Histogram:
        low = np.concatenate([self.low, other.low])
        order = low.argsort(kind="stable")
        starts = _cell_starts(low[order], self.blur)
        high = np.maximum.reduceat(np.concatenate([self.high, other.high])[order], starts)
        count = np.add.reduceat(np.concatenate([self.count, other.count])[order], starts)
        return Histogram(low[order[starts]], high, count, self.blur)

    def __getitem__(self, cells: Ints) -> Histogram:
        return Histogram(self.low[cells], self.high[cells], self.count[cells], self.blur)

    def finer_blur(self) -> int:
        """The least blur that cannot divide these cells into too many."""
        if self.count.sum() <= MOST_CELLS:
            return 0
        differing = int((self.low.view(np.int64) ^ self.high.view(np.int64)).max()).bit_length()
        return max(0, differing - max(1, (MOST_CELLS // len(self.count)).bit_length() - 1))


def _cell_starts(ordered: Floats, blur: int) -> Ints:
    cells = ordered.view(np.int64) >> blur
    return np.flatnonzero(np.append(np.ones(min(1, len(cells)), bool), cells[1:] != cells[:-1]))


async def refined_quantiles(
    scan: Callable[[int, Histogram | None], Awaitable[Histogram]], shares: Floats
) -> list[float] | None:
    """Divide the cells that hold the wanted ranks until each has one value: mostly in two scans."""
    histogram = await scan(_FIRST_BLUR, None)
    if not (total := int(histogram.count.sum())):
        return None
    below, above, weight = _ranks(shares, total)
    ranks = np.concatenate([below, above])  # among the values of `histogram`
    found, wanted = np.empty(len(ranks)), np.arange(len(ranks))
    while True:
        ends = histogram.count.cumsum()
        cells = ends.searchsorted(ranks, "right")
        found[wanted] = histogram.low[cells]
        mixed = histogram.low[cells] < histogram.high[cells]
        if not mixed.any():
            return _between(found[: len(shares)], found[len(shares) :], weight)
        kept, place = np.unique(cells[mixed], return_inverse=True)
        within, from_end = histogram[kept], (ends[cells] - ranks)[mixed]
        wanted, ranks = wanted[mixed], within.count.cumsum()[place] - from_end
        histogram = await scan(within.finer_blur(), within)
