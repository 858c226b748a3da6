"""The shape of a column's values, from two passes: one finds the bins, and one fills them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from featdsl.engine.statistics import Extremes, Statistic
from featdsl.engine.table import Table
from featdsl.formulas import Formula, Kind, spell
from featdsl.report.statistics import Commonest, Histogram, Missing, ranked
from featdsl.report.text import cell, compact

_BINS, _MOST_LEVELS = 24, 3
_HAS_RANGE, _HAS_LEVELS = (Kind.NUMERIC, Kind.DATE), (Kind.TEXT, Kind.BOOL)


@dataclass(frozen=True)
class Distribution:
    """`counts` from `low` to `high` for numbers and dates; for others, shares of `levels`."""

    counts: Sequence[int] = ()
    low: str = ""
    high: str = ""
    levels: Sequence[tuple[str, float]] = ()
    others: float = 0  # the share of the levels that are not listed


def distributions(table: Table, columns: Sequence[tuple[Formula, Formula]]) -> list[Distribution]:
    """The distribution of each formula's values, in the rows given with it."""
    drawn = {
        (x.key, rows.key): (x, rows)
        for x, rows in columns
        if x.type.kind in (*_HAS_RANGE, *_HAS_LEVELS)
    }
    surveys = table.answer(
        [(each, rows) for x, rows in drawn.values() for each in (_survey(x), Missing(x))]
    )
    counters = {
        key: (_counter(x, survey), rows, sizes[1] - sizes[0])
        for (key, (x, rows)), survey, sizes in zip(
            drawn.items(), surveys[::2], surveys[1::2], strict=True
        )
        if survey
    }
    counts = table.answer([(counter, rows) for counter, rows, _ in counters.values()])
    found = {
        key: _distribution(counter, counted, present)
        for (key, (counter, _, present)), counted in zip(counters.items(), counts, strict=True)
    }
    return [found.get((x.key, rows.key), Distribution()) for x, rows in columns]


def _survey(x: Formula) -> Statistic[Any]:
    return Extremes(x) if x.type.kind in _HAS_RANGE else Commonest(x)


def _counter(x: Formula, survey: Any) -> Statistic[Any]:
    if x.type.kind in _HAS_LEVELS:
        return Commonest(x, [level for level, _ in ranked(survey)[: _MOST_LEVELS + 1]])
    low, high = survey
    if low == high or (isinstance(low, int) and high - low < 2 * _BINS):
        return Histogram(x, low, high, 1 if low == high else high - low + 1)  # a bin a value
    return Histogram(x, low, high, _BINS)


def _distribution(counter: Statistic[Any], counts: Any, present: int) -> Distribution:
    if isinstance(counter, Histogram):
        return Distribution(counts.tolist(), *_ends(counter.low, counter.high))
    listed = ranked(counts)[: None if counts.total() == present else _MOST_LEVELS]
    others = 1 - sum(count for _, count in listed) / present
    return Distribution(levels=[(spell(x), count / present) for x, count in listed], others=others)


def _ends(low: Any, high: Any) -> tuple[str, str]:
    if not isinstance(low, int | float):
        return cell(low), cell(high)
    digits = next((n for n in range(3, 17) if compact(low, n) != compact(high, n)), 4)
    return compact(low, digits), compact(high, digits)
