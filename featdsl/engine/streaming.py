"""A table that is read a part at a time, in this process or on a cluster."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING, Any, ClassVar

import polars as pl

from featdsl.engine import memory
from featdsl.engine.in_memory import MemoryTable
from featdsl.engine.outputs import Output
from featdsl.engine.passes import Scan, merge_summaries, summary_in_passes
from featdsl.engine.requests import drive, together
from featdsl.engine.rows import EVERY_ROW, ROW_NUMBER
from featdsl.engine.table import Query
from featdsl.engine.workers import HERE, Progress, Workers, in_order, quietly
from featdsl.formulas import Formula
from featdsl.formulas.graph import inputs_of

if TYPE_CHECKING:
    from featdsl.io.datasets import Part

KEPT_CELLS = 32_000_000  # columns that together have no more values than this are read only once


@dataclass(eq=False)
class Parts:
    """Reads any part as a table in memory. A copy goes to each worker of a cluster."""

    schema: pl.Schema
    parts: Sequence[Part]
    conversions: Mapping[str, pl.DataType] = field(default_factory=dict)
    kept: dict[str, dict[int, pl.Series]] = field(default_factory=dict)  # by name, then by part

    def __post_init__(self) -> None:
        self.starts = [0, *accumulate(part.height for part in self.parts)]

    def keep(self, names: Sequence[str]) -> None:
        """Hold on to these columns once they are read, as far as there is room."""
        if self.starts[-1] * len(self.schema) > 2 * KEPT_CELLS:  # they would save too little
            return
        for name in names:
            if (len(self.kept) + 1) * self.starts[-1] <= KEPT_CELLS:
                self.kept.setdefault(name, {})

    def read(self, at: int, names: Sequence[str]) -> MemoryTable:
        columns = {name: self.kept[name][at] for name in names if at in self.kept.get(name, ())}
        if unread := [name for name in names if name not in columns]:
            columns |= self.parts[at].read(unread).to_dict()
        for name in self.kept.keys() & unread:
            self.kept[name][at] = columns[name]
        table = MemoryTable(pl.DataFrame(columns), range(self.starts[at], self.starts[at + 1]))
        return table.converted({n: to for n, to in self.conversions.items() if n in columns})

    def answer(self, queries: Sequence[Query], names: Sequence[str], at: int) -> list[Any]:
        return list(map(_detached, self.read(at, names).answer(queries)))

    def frame(
        self, outputs: Sequence[Output], rows: Formula, names: Sequence[str], at: int
    ) -> pl.DataFrame:
        return self.read(at, names).where(rows).frame(outputs)


@dataclass(eq=False)
class StreamedTable:
    """It answers as a table in memory does, but holds only a few parts at any moment."""

    source: Parts
    workers: Workers = HERE
    progress: Progress = quietly
    passes: int = 0
    streams: ClassVar[bool] = True

    @property
    def schema(self) -> pl.Schema:
        return pl.Schema({**self.source.schema, **self.source.conversions})

    @property
    def height(self) -> int:
        return self.source.starts[-1]

    def converted(self, dtypes: Mapping[str, pl.DataType]) -> StreamedTable:
        source = replace(self.source, conversions={**self.source.conversions, **dtypes})
        return replace(self, source=source) if dtypes else self

    def prepare(self, formulas: Sequence[Formula]) -> None:
        """Nothing computed outlives its part, so there is nothing to do ahead."""

    def answer(self, queries: Sequence[Query]) -> list[Any]:
        summaries = [summary_in_passes(statistic, rows, self.height) for statistic, rows in queries]
        return drive(together(*summaries), self._scan)

    def frame(self, outputs: Sequence[Output], rows: Formula = EVERY_ROW) -> pl.DataFrame:
        frames = self.frames(outputs, rows)
        first = next(frames)
        size = int(first.estimated_size()) * self.height // max(1, self.source.starts[1])
        memory.require(size, "the whole output", "stream it to a file with `write`", copies=1)
        return pl.concat([first, *frames])

    def frames(
        self, outputs: Sequence[Output], rows: Formula = EVERY_ROW
    ) -> Iterator[pl.DataFrame]:
        # One at a time: whoever writes them keeps the other cores busy, and holds the one before.
        return in_order(self._framing(outputs, rows), len(self.source.parts), self._next_pass(), 1)

    def each_frame(
        self, outputs: Sequence[Output], rows: Formula, use: Callable[[int, pl.DataFrame], None]
    ) -> None:
        job = partial(_use_frame, self._framing(outputs, rows), use)
        self.workers.reduce(job, len(self.source.parts), _neither, self._next_pass())

    def _framing(self, outputs: Sequence[Output], rows: Formula) -> Callable[[int], pl.DataFrame]:
        names = _names([rows, *(output.formula for output in outputs)])
        return partial(self.source.frame, outputs, rows, names)

    def _scan(self, scans: Sequence[Any]) -> list[Any]:
        queries = [(scan.statistic, scan.rows) for scan in scans if isinstance(scan, Scan)]
        names = _names([*(rows, *statistic.formulas) for statistic, rows in queries])
        if self.workers is HERE:
            self.source.keep(names)
        job = partial(self.source.answer, queries, names)
        merge = partial(merge_summaries, [statistic for statistic, _ in queries])
        return self.workers.reduce(job, len(self.source.parts), merge, self._next_pass())

    def _next_pass(self) -> Callable[[int], None]:
        self.passes += 1
        label, rows = f"pass {self.passes}, rows", 0

        def done(at: int) -> None:
            nonlocal rows
            rows += self.source.parts[at].height
            self.progress(label, rows, self.height)

        return done


def _names(formulas: Sequence[Formula]) -> list[str]:
    return list(dict.fromkeys(x.name for x in inputs_of(formulas) if x.name != ROW_NUMBER.name))


def _detached(summary: Any) -> Any:
    """Text picked from a part points into all its text, which would then stay in memory."""
    if isinstance(summary, pl.DataFrame) and pl.String in summary.dtypes:
        return summary.with_columns(pl.col(pl.String) + "")
    if isinstance(summary, pl.Series) and summary.dtype == pl.String:
        return summary + ""
    return list(map(_detached, summary)) if isinstance(summary, list) else summary


def _use_frame(
    framing: Callable[[int], pl.DataFrame], use: Callable[[int, pl.DataFrame], None], at: int
) -> None:
    use(at, framing(at))


def _neither(first: None, second: None) -> None:
    pass
