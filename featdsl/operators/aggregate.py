from typing import Any

import numpy as np
import polars as pl

from featdsl.engine.cells import CellExtreme
from featdsl.errors import listing, suggest
from featdsl.formulas.to_text import quote
from featdsl.operators.medians import medians_of
from featdsl.plugin import (
    NUMBERS,
    Add,
    CellSums,
    Check,
    Column,
    ColumnOperator,
    Columns,
    Counts,
    Edits,
    Extremes,
    FeatError,
    Formula,
    GroupMoments,
    Groups,
    Moments,
    Quantiles,
    Unseen,
    combine,
    is_target,
    together,
    unseen_levels,
)

STATS = ("mean", "median", "min", "max", "std", "sum", "count")


class Aggregate(ColumnOperator):
    """Add to each row a statistic of its group in the training rows: `x_mean_by_g`.

    `stats` takes `mean`, `median`, `min`, `max`, `std` (with ddof 0), `sum` and `count` (of the
    values that are not missing). `by` takes one key or several, and a missing key is a group of
    its own. A group that training lacks, or has no value for, gets the statistic of all the
    training rows, or 0 for `sum` and `count`. It refuses the target; `encode with target` is the
    way to use that.
    """

    name = "aggregate"
    takes = NUMBERS
    examples = (
        "aggregate x, n by=color",
        "aggregate x by=[color, size] stats=[median, min, max, std, sum, count]",
    )
    by: Columns
    stats: tuple[str, ...] = ("mean",)
    unseen: Unseen = "allow"

    def __post_init__(self) -> None:
        for stat in self.stats:
            if stat not in STATS:
                hint = suggest(stat, STATS, "statistics")
                raise FeatError(f"there is no statistic `{stat}`", hint)
        if not self.stats or len(set(self.stats)) < len(self.stats):
            raise FeatError("`stats` must name each statistic once", "write `stats=[mean, max]`")

    async def fit_column(self, x: Column) -> Edits:
        if not self.by:
            raise FeatError("`by` names no column", "write `by=a` or `by=[a, b]`")
        if is_target(x):
            raise FeatError(
                f"a statistic of the target `{x.name}` would hold each row's own target, a leak",
                f"`encode {quote(self.by[0].name)} with target` cross-fits it",
            )
        groups, extremes = await together[Any](Counts(*self.by), Extremes(x))
        found = await together(
            *[group_statistic(stat, x, groups, *extremes) for stat in self.stats]
        )
        keys = "_".join(key.name for key in self.by)
        names = [f"{x.name}_{stat}_by_{keys}" for stat in self.stats]
        added = [Add(name, each, x) for name, each in zip(names, found, strict=True)]
        return [*added, self._unseen(groups)]

    def _unseen(self, groups: Groups) -> Check:
        if len(self.by) == 1:
            return unseen_levels(self.by[0], groups.position, self.unseen)
        return Check(
            combine("and", [groups.position.is_missing(), *[~x.is_missing() for x in self.by]]),
            f"an unseen combination of {listing(key.name for key in self.by)}",
            fatal=self.unseen == "error",
            hint="leave out `unseen=error` to let them through",
        )


async def group_statistic(stat: str, x: Column, groups: Groups, low: float, high: float) -> Formula:
    """The keys are hashed once, for `groups`; each statistic goes by their numbers."""
    if stat in ("count", "sum", "mean"):
        count, total = (await CellSums(x, (groups.position, len(groups)), squares=False)).T
        if stat != "count" and not np.isfinite(sum(total.tolist())):
            raise FeatError(f"the values of `{x.name}` are too large to add up", "`scale` it first")
        values, overall = pl.Series(count if stat == "count" else total), 0.0
        if stat == "mean":  # rounding must not give equal values a spread
            means = np.append(total, total.sum()) / np.maximum(np.append(count, count.sum()), 1)
            means = means.clip(low, high)
            values, overall = pl.Series(np.where(count > 0, means[:-1], means[-1])), means[-1]
    elif stat == "median":
        values, (overall,) = await together[Any](medians_of(x, groups), Quantiles(x, [0.5]))
    elif stat == "std":
        moments, spread = await together[Any](GroupMoments(x, [groups.position]), Moments(x))
        values, overall = moments["variance"].sqrt(), spread.std
    else:
        values = pl.Series(await CellExtreme(x, (groups.position, len(groups)), stat == "max"))
        overall = low if stat == "min" else high
    return groups.lookup(values).fill_missing(float(overall))
