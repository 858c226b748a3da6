"""A table in memory, on which formulas and statistics are computed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import polars as pl

from featdsl.engine.conversion import convert
from featdsl.engine.outputs import Output
from featdsl.engine.rows import EVERY_ROW, ROW_NUMBER
from featdsl.engine.sample import RowsAt
from featdsl.engine.statistics import OfRepeats
from featdsl.engine.table import Query, computed
from featdsl.engine.threads import side_by_side
from featdsl.engine.values import Values
from featdsl.formulas import Formula
from featdsl.formulas.graph import untouched


class MemoryTable:
    streams = False

    def __init__(self, frame: pl.DataFrame, numbers: range | pl.Series | None = None) -> None:
        """`numbers` says which rows these are, if they come from a larger table."""
        self._frame = frame
        self._numbers = range(frame.height) if numbers is None else numbers
        self.height = len(self._numbers)
        # Not a method of this table: in a cycle, a part of a stream would outstay its use.
        self._input = partial(_input, frame, self._numbers)
        self._values = Values(self.height, self._input)

    @cached_property
    def schema(self) -> pl.Schema:
        return self._frame.schema

    def converted(self, dtypes: Mapping[str, pl.DataType]) -> MemoryTable:
        if not dtypes:
            return self
        changed = {name: convert(self._input(name), dtype, name) for name, dtype in dtypes.items()}
        return MemoryTable(pl.DataFrame(self._frame.to_dict() | changed), self._numbers)

    def where(self, rows: Formula) -> MemoryTable:
        """Just these rows, so that nothing is computed for the others."""
        if rows.key == EVERY_ROW.key:
            return self
        self.prepare([rows])
        mask = self._values[rows]
        frame = self._frame.filter(mask) if self._frame.width else self._frame
        return MemoryTable(frame, self._input(ROW_NUMBER.name).filter(mask))

    def prepare(self, formulas: Sequence[Formula]) -> None:
        self._values.prepare(formulas)

    def answer(self, queries: Sequence[Query]) -> list[Any]:
        needs, jobs = zip(*map(self._planned, queries), strict=True) if queries else ((), ())
        self.prepare([*each for each in needs])
        return side_by_side(lambda job: job(), jobs, self.height)

    def frame(self, outputs: Sequence[Output], rows: Formula = EVERY_ROW) -> pl.DataFrame:
        self.prepare([rows, *computed(outputs)])
        columns = {}
        for output in outputs:
            source = untouched(output.formula)
            whole = self._values[output.formula] if source is None else self._input(source.name)
            columns[output.name] = whole
        if rows.key != EVERY_ROW.key:
            columns = pl.DataFrame(columns).filter(self._values[rows]).to_dict()
        unfit = [output for output in outputs if columns[output.name].dtype != output.dtype]
        fitting = side_by_side(
            lambda x: convert(columns[x.name], x.dtype, x.name), unfit, self.height
        )
        return pl.DataFrame(
            columns | {x.name: each for x, each in zip(unfit, fitting, strict=True)}
        )

    def frames(
        self, outputs: Sequence[Output], rows: Formula = EVERY_ROW
    ) -> Iterator[pl.DataFrame]:
        yield self.frame(outputs, rows)

    def each_frame(
        self, outputs: Sequence[Output], rows: Formula, use: Callable[[int, pl.DataFrame], None]
    ) -> None:
        use(0, self.frame(outputs, rows))

    def _planned(self, query: Query) -> tuple[Sequence[Formula], Callable[[], Any]]:
        """The formulas that a query needs, and how to answer it once they are prepared.

        A column that is to be counted is computed and coded here already.
        """
        statistic, rows = query
        if isinstance(statistic, RowsAt):
            return (), partial(self._rows_at, statistic)
        formulas = statistic.formulas
        if (
            isinstance(statistic, OfRepeats)
            and statistic.takes_repeats()
            and (found := self._values.by_level(formulas[0]))
        ):
            values, coded = found
            return [rows], lambda: statistic.summarize_repeats(
                values, coded.counts(self._within(rows, coded.codes))
            )
        return [rows, *formulas], lambda: statistic.summarize(
            *[self._within(rows, self._values[x]) for x in formulas]
        )

    def _rows_at(self, wanted: RowsAt) -> pl.DataFrame:
        assert isinstance(self._numbers, range)
        ends = wanted.numbers.searchsorted([self._numbers.start, self._numbers.stop])
        numbers = wanted.numbers[slice(*ends)]
        frame = pl.DataFrame({name: self._frame.get_column(name) for name in wanted.names})
        if frame.width:  # a copy even of every row, since the caller may change its own
            frame = frame[numbers - self._numbers.start]
        return pl.DataFrame([pl.Series(ROW_NUMBER.name, numbers)]).hstack(frame)

    def _within(self, rows: Formula, column: pl.Series) -> pl.Series:
        return column if rows.key == EVERY_ROW.key else column.filter(self._values[rows])


def _input(frame: pl.DataFrame, numbers: range | pl.Series, name: str) -> pl.Series:
    if name != ROW_NUMBER.name:
        # Methods of a Series read its name as a pattern, so `*` or `^x$` would break them.
        return frame.get_column(name).alias("")
    if isinstance(numbers, range):
        return pl.int_range(numbers.start, numbers.stop, eager=True)
    return numbers
