"""Statistics by level. Levels are sorted, and a missing key is a level of its own, the last."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import polars as pl

from featdsl.engine.statistics import ANY_LEVEL, OfRepeats, Statistic, settings_of, some_value
from featdsl.formulas import Formula, Scalar, Type, pick, position, spell

_ROWS_WORTH_MORSELS = 50_000
_GUESSES: dict[Hashable, pl.DataFrame] = {}  # each takes a query, and many columns have the same


@dataclass(frozen=True, eq=False)
class Groups:
    """The groups that the training rows fall into, with a row of `keys` and `table` for each."""

    by: Sequence[Formula]
    keys: pl.DataFrame
    table: pl.DataFrame
    guessed: bool = False

    def __len__(self) -> int:
        return self.keys.height

    def __getitem__(self, statistic: str) -> pl.Series:
        return self.table[statistic]

    @property
    def levels(self) -> pl.Series:
        """The values of the first key, which is usually the only one."""
        return self.keys.to_series()

    @property
    def labels(self) -> list[str]:
        """The levels as they appear in the names of columns."""
        return [ANY_LEVEL] if self.guessed else [spell(level) for level in self.levels]

    @cached_property
    def position(self) -> Formula:
        """The number of a row's group, from 0; missing if training had no such group."""
        if len(self.by) == 1:
            return position(self.by[0], self.levels)
        found, codes = _coded(self.by[0], self.levels)
        for key, values in zip(self.by[1:], self.keys.get_columns()[1:], strict=True):
            inner, inner_codes = _coded(key, values)
            width = float(values.n_unique())
            found, codes = _coded(found * width + inner, codes * width + inner_codes)
        return found

    def lookup(self, values: Iterable[Any]) -> Formula:
        """For each row, the one of these values that belongs to its group."""
        return pick(self.position, values)


def _coded(x: Formula, values: pl.Series) -> tuple[Formula, pl.Series]:
    """Where `x` stands among the distinct values, and where each of the values does."""
    levels = values.unique().sort(nulls_last=True)
    codes = (values.rank("dense") - 1).fill_null(len(levels) - 1)
    return position(x, levels), codes.cast(pl.Float64)


class _ByGroup(Statistic[Groups]):
    """Aggregates of the first `measured` formulas, grouped by the others."""

    measured = 0

    def aggregates(self) -> dict[str, pl.Expr]:
        raise NotImplementedError

    def summarize(self, *columns: pl.Series) -> pl.DataFrame | None:
        keys = {f"key{index}": key for index, key in enumerate(columns[self.measured :])}
        frame = pl.DataFrame(keys | ({"x": columns[0]} if self.measured else {}))
        return self._grouped(frame, self.aggregates())

    def _merged(self, summaries: Sequence[pl.DataFrame], **aggregates: pl.Expr) -> Any:
        return self._grouped(pl.concat(summaries), aggregates)

    def _grouped(self, frame: pl.DataFrame, aggregates: dict[str, pl.Expr]) -> pl.DataFrame | None:
        keys = [f"key{index}" for index in range(len(self.formulas) - self.measured)]
        grouped = frame.lazy().group_by(keys).agg(**aggregates)
        # The streaming engine sums in an order, and so to a last bit, that varies between runs.
        small = frame.height < _ROWS_WORTH_MORSELS
        engine: Literal["in-memory", "auto"] = "in-memory" if self.measured or small else "auto"
        ordered = grouped.sort(keys, nulls_last=True)
        return ordered.collect(engine=engine) if frame.height else None

    def finish(self, summary: pl.DataFrame) -> Groups:
        by = self.formulas[self.measured :]
        columns = summary.get_columns()
        return Groups(by, pl.DataFrame(columns[: len(by)]), pl.DataFrame(columns[len(by) :]))

    def guess(self) -> Groups:
        kind = type(self), *[(x.type, x.zone) for x in self.formulas], *settings_of(self)
        if kind not in _GUESSES:
            _GUESSES[kind] = self._of_one_row()
        groups = self.finish(_GUESSES[kind])
        return Groups(groups.by, groups.keys, groups.table, guessed=True)

    def _of_one_row(self) -> pl.DataFrame:
        values = [some_value(x) or ANY_LEVEL for x in self.formulas]
        values[: self.measured] = [1.0] * self.measured
        summary = self.summarize(*[pl.Series([value]) for value in values])
        assert summary is not None
        unknown = [
            f"key{i}" for i, x in enumerate(self.formulas[self.measured :]) if x.type is Type.ANY
        ]
        return summary.with_columns(**dict.fromkeys(unknown, pl.lit(None)))


class Counts(_ByGroup, OfRepeats[Groups]):
    """The levels of one or more keys, with the `count` of rows that each has."""

    def aggregates(self) -> dict[str, pl.Expr]:
        return {"count": pl.len().cast(pl.Int64)}

    def summarize_repeats(self, values: pl.Series, counts: pl.Series) -> Any:
        met = pl.DataFrame({"key0": values, "count": counts}).filter(counts > 0)
        return self._merged([met], count=pl.sum("count"))

    def merge(self, first: pl.DataFrame, second: pl.DataFrame) -> Any:
        return self._merged([first, second], count=pl.sum("count"))


class Mode(Counts):
    """For each group of `by`, the commonest value of `x` as `mode`; the smallest, on a tie."""

    def __init__(self, x: Formula, by: Sequence[Formula] = ()) -> None:
        super().__init__(x, *by)

    def summarize(self, *columns: pl.Series) -> pl.DataFrame | None:
        present = columns[0].is_not_null()
        return super().summarize(*[column.filter(present) for column in columns])

    def summarize_repeats(self, values: pl.Series, counts: pl.Series) -> Any:
        return super().summarize_repeats(values, counts * values.is_not_null())

    def finish(self, summary: pl.DataFrame) -> Groups:
        keys = summary.columns[1:-1]
        order = [*keys, -pl.col("count"), "key0"]
        ranked = summary.sort(order, nulls_last=True)
        best = ranked.unique(keys, keep="first", maintain_order=True) if keys else ranked.head(1)
        return Groups(self.formulas[1:], best.select(keys), best.select(mode="key0"))


async def mode_of(x: Formula) -> Scalar:
    value: Scalar = (await Mode(x))["mode"].item()
    return value


class _Measuring(_ByGroup):
    measured = 1

    def __init__(self, x: Formula, by: Sequence[Formula]) -> None:
        super().__init__(x, *by)


class GroupMoments(_Measuring):
    """For each group of `by`: the `count`, `mean`, `variance`, `min` and `max` of `x`."""

    def aggregates(self) -> dict[str, pl.Expr]:
        x = pl.col("x").cast(pl.Float64)
        count = x.count().cast(pl.Int64)
        return {
            "count": count,
            "mean": x.mean(),
            "variance": x.var(0),
            "min": x.min(),
            "max": x.max(),
        }

    def merge(self, first: pl.DataFrame, second: pl.DataFrame) -> Any:
        count, share = pl.sum("count"), pl.col("count") / pl.sum("count")
        mean = (share * pl.col("mean")).sum()
        variance = (share * (pl.col("variance") + (pl.col("mean") - mean) ** 2)).sum()
        return self._merged(
            [first, second],
            count=count,
            mean=pl.when(count > 0).then(mean),
            variance=pl.when(count > 0).then(variance),
            min=pl.min("min"),
            max=pl.max("max"),
        )

    def finish(self, summary: pl.DataFrame) -> Groups:
        # Rounding must not give equal values a spread.
        equal = pl.col("min") == pl.col("max")
        mean = pl.when(equal).then("min").otherwise("mean")
        variance = pl.when(equal).then(0.0).otherwise("variance")
        return super().finish(summary.with_columns(mean=mean, variance=variance))


class GroupSums(_Measuring):
    """For each group of `by`, the `count` and the `sum` of `x`."""

    def aggregates(self) -> dict[str, pl.Expr]:
        x = pl.col("x").cast(pl.Float64)
        return {"count": x.count().cast(pl.Int64), "sum": x.sum()}

    def merge(self, first: pl.DataFrame, second: pl.DataFrame) -> Any:
        return self._merged([first, second], count=pl.sum("count"), sum=pl.sum("sum"))


class GroupMedians(_Measuring):
    """For each group of `by`, the `median` of `x`."""

    def aggregates(self) -> dict[str, pl.Expr]:
        return {"median": pl.col("x").cast(pl.Float64).median()}
