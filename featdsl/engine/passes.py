"""Statistics of a table in parts, as passes in which each part is summarised by itself."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from featdsl.engine import memory
from featdsl.engine.order import Histogram, refined_quantiles
from featdsl.engine.requests import Request
from featdsl.engine.rows import EVERY_ROW
from featdsl.engine.statistics import Gather, Quantiles, Statistic, Tally
from featdsl.errors import counted
from featdsl.formulas import Formula, Type

_FEWER_LEVELS = "a column has nearly as many levels as rows; `drop` it, or `encode` it `with hash`"
_BYTES = {Type.BOOL: 1, Type.TEXT: 32}  # for a value; others take 8


@dataclass(frozen=True, eq=False)
class Scan(Request[Any]):
    """The summary of a statistic that merges. All that are awaited together share one pass."""

    statistic: Statistic[Any]
    rows: Formula


class _Cells(Statistic[Histogram]):
    def __init__(self, x: Formula, blur: int, within: Histogram | None) -> None:
        super().__init__(x)
        self.blur, self.within = blur, within

    def summarize(self, *columns: pl.Series) -> Histogram:
        return Histogram.of(columns[0], self.blur, self.within)

    def merge(self, first: Histogram, second: Histogram) -> Histogram:
        return first + second


async def summary_in_passes(statistic: Statistic[Any], rows: Formula, height: int) -> Any:
    """What `statistic.summarize` would give for these rows, if they were all in memory."""
    if type(statistic) is Quantiles:
        (x,) = statistic.formulas
        return await refined_quantiles(
            lambda blur, within: Scan(_Cells(x, blur, within), rows), np.array(statistic.shares)
        )
    if type(statistic).merge not in (Statistic.merge, Gather.merge):
        return await Scan(statistic, rows)
    return statistic.summarize(*await _gathered(statistic.formulas, rows, height))


async def _gathered(formulas: Sequence[Formula], rows: Formula, height: int) -> list[pl.Series]:
    distinct: dict[Hashable, Formula] = {formula.key: formula for formula in formulas}
    width = sum(_BYTES.get(formula.type, 8) for formula in distinct.values())
    if not memory.fits(height * width):
        count, _ = await Scan(Tally(EVERY_ROW), rows)
        memory.require(count * width, f"the {counted(count, 'row')} that this step needs")
    columns = dict(zip(distinct, await Scan(Gather(*distinct.values()), rows), strict=True))
    return [columns[formula.key] for formula in formulas]


def merge_summaries(
    statistics: Sequence[Statistic[Any]], firsts: Sequence[Any], seconds: Sequence[Any]
) -> list[Any]:
    tables = [each for each in (*firsts, *seconds) if isinstance(each, pl.DataFrame)]
    size = sum(int(each.estimated_size()) for each in tables)
    memory.require(size, "the levels and groups met so far", _FEWER_LEVELS)
    return [
        second if first is None else first if second is None else statistic.merge(first, second)
        for statistic, first, second in zip(statistics, firsts, seconds, strict=True)
    ]
