"""The statistics of one column. All are of the training rows, and skip missing values."""

import math
from collections.abc import Hashable, Sequence
from datetime import date, datetime
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from featdsl.engine.order import quantiles
from featdsl.engine.requests import Request
from featdsl.errors import FeatError
from featdsl.formulas import Column, Formula, Scalar, Type

UNKNOWN = sentinel("UNKNOWN")  # the reply when a script is rehearsed without its data
ANY_LEVEL = "\uffff"  # the level in a guess; a name that holds it stands for a family of columns


class Statistic[T](Request[T]):
    """A summary of some formulas over the training rows."""

    def __init__(self, *formulas: Formula) -> None:
        self.formulas = formulas

    @property
    def key(self) -> Hashable:
        """Equal for statistics that have the same answer on the same rows."""
        return type(self), *[formula.key for formula in self.formulas], *settings_of(self)

    def summarize(self, *columns: pl.Series) -> Any:
        """The summary of the formulas' values, or None if they hold nothing to learn from."""
        raise NotImplementedError

    def merge(self, first: Any, second: Any) -> Any:
        """The summary of two batches of rows together, from theirs, neither of which is None.

        A statistic that leaves this out has its columns gathered into memory.
        """
        raise NotImplementedError

    def finish(self, summary: Any) -> T:
        answer: T = summary
        return answer

    def guess(self) -> T:
        """A harmless answer of the right type, with which to rehearse a script."""
        raise NotImplementedError

    def accept(self, reply: Any) -> T:
        if reply is UNKNOWN:
            return self.guess()
        if reply is None:
            x = self.formulas[0]
            name = f"`{x.name}`" if isinstance(x, Column) else "this column"
            raise FeatError(
                f"{name} has no value in any training row, so there is nothing to learn from",
                "`drop` it, or fill it by `impute with constant`; check any `filter` above too",
            )
        return self.finish(reply)


class OfRepeats[T](Statistic[T]):
    """A statistic that, if it has one formula, can take each value once, with its count."""

    def summarize_repeats(self, values: pl.Series, counts: pl.Series) -> Any:
        """What `summarize` gives for the values repeated so often. A count may be 0."""
        raise NotImplementedError

    def takes_repeats(self) -> bool:
        """Not in a subclass that changes `summarize` alone, for the two would then disagree."""
        both = {"summarize", "summarize_repeats"}
        nearest = next(vars(each) for each in type(self).__mro__ if both & vars(each).keys())
        return len(self.formulas) == 1 and "summarize_repeats" in nearest


def settings_of(statistic: Statistic[Any]) -> list[Any]:
    return [value for name, value in vars(statistic).items() if name != "formulas"]


def some_value(x: Formula) -> Scalar:
    """A stand-in for a value of `x`."""
    values: dict[Type, Scalar] = {
        Type.BOOL: True,
        Type.INT: 1,
        Type.FLOAT: 1.0,
        Type.TEXT: ANY_LEVEL,
        Type.DATE: date(2000, 1, 1),
        Type.DATETIME: datetime(2000, 1, 1, tzinfo=ZoneInfo(x.zone) if x.zone else None),
    }
    return values.get(x.type)


class Extremes(Statistic[tuple[Any, Any]]):
    """The least and the greatest value."""

    def summarize(self, *columns: pl.Series) -> tuple[Any, Any] | None:
        (x,) = columns
        return None if x.null_count() == len(x) else (x.min(), x.max())

    def merge(self, first: tuple[Any, Any], second: tuple[Any, Any]) -> tuple[Any, Any]:
        return min(first[0], second[0]), max(first[1], second[1])

    def guess(self) -> tuple[Any, Any]:
        value = some_value(self.formulas[0]) or 1.0
        return value, value


class Spread(NamedTuple):
    size: int
    mean: float
    std: float


class Moments(Statistic[Spread]):
    """The count, the mean and the standard deviation, which is exactly 0 for equal values."""

    def summarize(self, *columns: pl.Series) -> Spread | None:
        x = columns[0].cast(pl.Float64)
        if not (size := x.count()):
            return None
        mean, std = _mean(x), _float(x.std(ddof=0))
        if not 1e-150 < std < 1e150 or std < 1e-9 * abs(mean):
            # Squares left the range of a float, or rounding may be all the spread there is.
            unit = _float((x - mean).abs().max())
            std = unit and unit * _float(((x - mean) / unit).std(ddof=0))
        return Spread(size, mean, std)

    def merge(self, first: Spread, second: Spread) -> Spread:
        size, mean = _merged_mean(first[:2], second[:2])
        # Chan's formula, with no square that could overflow.
        roots = [math.sqrt(each.size / size) for each in (first, second)]
        between = (first.mean / 2 - second.mean / 2) * (2 * math.prod(roots))
        return Spread(size, mean, math.hypot(roots[0] * first.std, roots[1] * second.std, between))

    def guess(self) -> Spread:
        return Spread(1, 1.0, 1.0)


class Mean(Statistic[float]):
    def summarize(self, *columns: pl.Series) -> tuple[int, float] | None:
        (x,) = columns
        return (x.count(), _mean(x)) if x.null_count() < len(x) else None

    def merge(self, first: tuple[int, float], second: tuple[int, float]) -> tuple[int, float]:
        return _merged_mean(first, second)

    def finish(self, summary: tuple[int, float]) -> float:
        return summary[1]

    def guess(self) -> float:
        return 1.0


def _mean(x: pl.Series) -> float:
    mean = _float(x.mean())
    if not math.isfinite(mean):  # the sum overflowed
        mean = _float((x / len(x)).mean()) * len(x)
    if math.isclose(mean, _float(x.first(ignore_nulls=True))):
        # Equal values must give that very value, or imputing would add a spread of noise.
        return min(max(mean, _float(x.min())), _float(x.max()))
    return mean


def _merged_mean(first: tuple[int, float], second: tuple[int, float]) -> tuple[int, float]:
    size = first[0] + second[0]
    return size, first[1] + (second[1] / 2 - first[1] / 2) * (2 * second[0] / size)


def _float(value: Any) -> float:
    return float(value)


class Quantiles(Statistic[list[float]]):
    """Exact quantiles, interpolated linearly."""

    def __init__(self, x: Formula, shares: Sequence[float]) -> None:
        super().__init__(x)
        self.shares = tuple(shares)

    def summarize(self, *columns: pl.Series) -> list[float] | None:
        (x,) = columns
        return quantiles(x, np.array(self.shares)) if x.null_count() < len(x) else None

    def guess(self) -> list[float]:
        return [1.0 + share for share in self.shares]


class Tally(Statistic[tuple[int, list[Scalar]]]):
    """How many rows meet a condition, and the first few values that another formula has there."""

    EXAMPLES = 6

    def summarize(self, *columns: pl.Series) -> tuple[int, list[Scalar]]:
        condition, *shown = columns
        count = int(condition.sum())
        if not (count and shown):
            return count, []
        return count, shown[0].filter(condition).unique().sort().head(self.EXAMPLES).to_list()

    def merge(self, first: Any, second: Any) -> tuple[int, list[Scalar]]:
        shown = sorted({*first[1], *second[1]}, key=lambda value: (value is not None, value))
        return first[0] + second[0], shown[: self.EXAMPLES]

    def guess(self) -> tuple[int, list[Scalar]]:
        return 0, []


class Gather(Statistic[list[pl.Series]]):
    """The values themselves. It needs them all in memory, so prefer any other statistic."""

    def summarize(self, *columns: pl.Series) -> list[pl.Series]:
        return list(columns)

    def merge(self, first: list[pl.Series], second: list[pl.Series]) -> list[pl.Series]:
        return [pl.concat(pair) for pair in zip(first, second, strict=True)]

    def guess(self) -> list[pl.Series]:
        return [pl.Series([some_value(x)]) for x in self.formulas]


class Over[T](Request[T]):
    """A statistic of some other rows than the training rows. Only the planner asks for these."""

    def __init__(self, rows: Formula, statistic: Statistic[T]) -> None:
        self.rows, self.statistic = rows, statistic

    def accept(self, reply: Any) -> T:
        return self.statistic.accept(reply)
