"""Comparing new data with the profiles of the training data."""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from featdsl.engine.rows import EVERY_ROW
from featdsl.engine.statistics import Statistic, Tally
from featdsl.engine.table import Query, Table
from featdsl.errors import FeatError
from featdsl.formulas import Formula, position
from featdsl.pipeline.fitted import Fitted
from featdsl.pipeline.profiles import Profile
from featdsl.pipeline.replay import rebind

type Counts = NDArray[np.int64]

USUAL_LIMIT = 0.2
_FALSE_ALARMS = 0.01  # how often chance alone may mark some column of a table
_LEAST_SHARE = 0.05  # of a bin of levels; many small bins would make the index mostly noise
_SURELY_SAMPLED = 10  # a sample does not miss what it should hold this many times

_SCHEMA: dict[str, Any] = {
    "column": pl.String,
    "drifted": pl.Boolean,
    "psi": pl.Float64,
    "missing_before": pl.Float64,
    "missing": pl.Float64,
    "out_of_range": pl.Float64,
    "unseen": pl.Float64,
    "unseen_levels": pl.List(pl.String),
}


class _Binned(Statistic[Counts]):
    def __init__(self, x: Formula, profile: Profile) -> None:
        super().__init__(x)
        self.profile = profile

    def summarize(self, *columns: pl.Series) -> Counts:
        return self.profile.count(columns[0])

    def merge(self, first: Counts, second: Counts) -> Counts:
        return first + second


def drift(fitted: Fitted, table: Table, limit: float | None = None) -> pl.DataFrame:
    """A row for each profiled input, from one pass: the drifted first, then by index."""
    profiles = fitted.profiles
    trained = {each.name: each for each in fitted.program.inputs}
    table, inputs = rebind(table, [trained[profile.input] for profile in profiles])
    if not table.height:
        raise FeatError("there are no rows to compare", "give a table with at least one")
    binned: list[Query] = []
    listed: dict[str, Query] = {}
    for x, profile in zip(inputs, profiles, strict=True):
        binned.append((_Binned(x, profile), EVERY_ROW))
        if profile.levels and not profile.tally[-2]:  # else a level may just have been rare
            unlisted = position(x, profile.levels).is_missing() & ~x.is_missing()
            listed[profile.input] = Tally(unlisted, x), EVERY_ROW
    answers = table.answer([*binned, *listed.values()])
    examples = dict(zip(listed, (shown for _, shown in answers[len(binned) :]), strict=True))
    rows = [
        _compare(profile, tally, examples.get(profile.input, []), limit, len(profiles))
        for profile, tally in zip(profiles, answers[: len(binned)], strict=True)
    ]
    return pl.DataFrame(rows, _SCHEMA).sort("drifted", "psi", descending=True, maintain_order=True)


def _compare(
    profile: Profile, tally: Counts, examples: Sequence[str], limit: float | None, columns: int
) -> dict[str, Any]:
    starts = _bin_starts(profile)
    before, after = (np.add.reduceat(each, starts) for each in (profile.tally, tally))
    used = (before > 0) | (after > 0)
    psi = _stability_index(before[used], after[used])
    if limit is None:
        limit = max(USUAL_LIMIT, _chance_index(before[used], after[used], columns))
    outside = _share_outside(profile, tally)
    return {
        "column": profile.input,
        "drifted": psi > limit,
        "psi": psi,
        "missing_before": profile.missing / profile.rows,
        "missing": tally[-1] / tally.sum(),
        "out_of_range": outside if profile.edges else None,
        "unseen": outside if profile.levels else None,
        "unseen_levels": examples if outside else [],
    }


def _bin_starts(profile: Profile) -> list[int]:
    """Where each bin of the index starts in a tally. Rare levels share one."""
    starts, room = [], 0.0
    for at, count in enumerate(profile.counts):
        if room <= 0 or profile.edges:
            starts.append(at)
            room = _LEAST_SHARE * profile.rows
        room -= count
    return [*starts, len(profile.counts), len(profile.counts) + 1]


def _stability_index(before: Counts, after: Counts) -> float:
    """The population stability index. An empty bin counts as half a row, where that is less
    than the other side has.
    """
    p, q = before / before.sum(), after / after.sum()
    p = np.where(before > 0, p, np.minimum(0.5 / before.sum(), q))
    q = np.where(after > 0, q, np.minimum(0.5 / after.sum(), p))
    return float(((q - p) * np.log(q / p)).sum())


def _chance_index(before: Counts, after: Counts, columns: int) -> float:
    """What two samples of one population rarely exceed: their index is a scaled chi-square."""
    freedom = max(len(before) - 1, 1)
    variance, z = 2 / (9 * freedom), NormalDist().inv_cdf(1 - _FALSE_ALARMS / columns)
    quantile = freedom * (1 - variance + z * math.sqrt(variance)) ** 3  # by Wilson and Hilferty
    return float(quantile * (1 / before.sum() + 1 / after.sum()))


def _share_outside(profile: Profile, tally: Counts) -> float:
    """The share of rows that fall in no bin, beyond that which training had too."""
    usual = profile.tally[-2] / max(profile.rows - profile.missing, 1)
    share = float((tally[-2] - usual * tally[:-1].sum()) / tally.sum())
    return share if share > profile.sampled * _SURELY_SAMPLED / profile.rows else 0.0
