"""Exact medians by group, in memory that grows with the groups and not with the rows."""

import numpy as np
import polars as pl

from featdsl.numerics.arrays import Floats
from featdsl.plugin import Formula, GroupMedians, GroupMoments, Groups, fn, if_else

MOST_GATHERED = 10_000_000  # up to this many rows, holding them beats further passes
_CELLS = 2**19  # for all groups together, in one pass
_FEWEST_CELLS = 8  # for one group


async def medians_of(x: Formula, groups: Groups) -> pl.Series:
    """For each group that `Counts` found, the median of `x`, or missing if it has no value."""
    if groups["count"].sum() <= MOST_GATHERED:
        return (await GroupMedians(x, [groups.position]))["median"]
    whole = await GroupMoments(x, [groups.position])
    count = whole["count"].to_numpy()
    low, high = (whole[end].to_numpy(writable=True) for end in ("min", "max"))
    ranks = np.stack([(count - 1) // 2, count // 2])  # of the middle values, counted from `low`
    searching = low < high
    while searching.any():
        cells = await _cells(x * 1.0, groups, np.where(searching, low, np.nan), high)
        group, size, least, most = (column.to_numpy() for column in cells)
        ends, which = size.cumsum(), np.flatnonzero(searching)
        places = ranks[:, which] + (ends - size)[group.searchsorted(which)]
        lower, upper = ends.searchsorted(places, "right")
        # Two middle values in different cells are the last of one and the first of the next.
        shared = lower == upper
        low[which] = np.where(shared, least[lower], most[lower])
        high[which] = np.where(shared, most[upper], least[upper])
        ranks[:, which] = places - (ends - size)[lower]
        searching[which] = shared & (low[which] < high[which])
    return pl.Series(np.where(low == high, low, low / 2 + high / 2), nan_to_null=True)


async def _cells(x: Formula, groups: Groups, low: Floats, high: Floats) -> pl.DataFrame:
    """Cut the ranges that have a `low` into even cells: the group, count and extremes of each."""
    unit = np.where(np.fmax(np.abs(low), np.abs(high)) > 1, 0.5, 1)  # the width must not overflow
    start, end, scale, width = (
        groups.lookup(pl.Series(each, nan_to_null=True))
        for each in (low, high, unit, high * unit - low * unit)
    )
    count = float(max(_FEWEST_CELLS, _CELLS // np.isfinite(low).sum()))
    share = (x * scale - start * scale) / width
    cell = if_else((x >= start) & (x <= end), fn.floor(share * count), None)
    found = await GroupMoments(x, [groups.position, cell])
    table = found.table.select(found.levels, "count", "min", "max")
    return table.filter(found.keys.to_series(1).is_not_null())
