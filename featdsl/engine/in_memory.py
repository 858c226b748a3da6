"""A table in memory, on which formulas and statistics are computed."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import polars as pl

from featdsl.engine.conversion import convert
from featdsl.engine.outputs import Output
from featdsl.engine.rows import EVERY_ROW, ROW_NUMBER
from featdsl.engine.table import Query, computed
from featdsl.errors import FeatError
from featdsl.formulas import Column, Formula, Input, Type
from featdsl.formulas.graph import untouched, walk
from featdsl.formulas.nodes import Opaque, Part
from featdsl.formulas.to_polars import Lowering, run_routine, working_dtype

_ROWS_WORTH_THREADS = 50_000


class MemoryTable:
    """It keeps the latest version of each column that it computed, so no step runs twice."""

    def __init__(self, frame: pl.DataFrame, numbers: range | pl.Series | None = None) -> None:
        """`numbers` says which rows these are, if they come from a larger table."""
        self._numbers = range(frame.height) if numbers is None else numbers
        self.schema = frame.schema
        self.height = len(self._numbers)
        # Methods of a Series read its name as a pattern, so `*` or `^x$` would break them.
        self._inputs = {column.name: column.alias("") for column in frame.get_columns()}
        self._known: dict[bytes, pl.Series] = {}

    def converted(self, dtypes: Mapping[str, pl.DataType]) -> MemoryTable:
        changed = {name: convert(self._inputs[name], dtype, name) for name, dtype in dtypes.items()}
        if not changed:
            return self
        return MemoryTable(pl.DataFrame(self._inputs | changed), self._numbers)

    def where(self, rows: Formula) -> MemoryTable:
        """Just these rows, so that nothing is computed for the others."""
        if rows.key == EVERY_ROW.key:
            return self
        self.prepare([rows])
        inputs = {name: self._within(rows, column) for name, column in self._inputs.items()}
        return MemoryTable(pl.DataFrame(inputs), self._within(rows, self._input(ROW_NUMBER)))

    def answer(self, queries: Sequence[Query], threads: bool = True) -> list[Any]:
        self.prepare([x for statistic, rows in queries for x in (rows, *statistic.formulas)])

        def summarize(query: Query) -> Any:
            statistic, rows = query
            columns = [self._within(rows, self._known[x.key]) for x in statistic.formulas]
            return statistic.summarize(*columns)

        return self._map(summarize, queries) if threads else list(map(summarize, queries))

    def frame(self, outputs: Sequence[Output], rows: Formula = EVERY_ROW) -> pl.DataFrame:
        self.prepare([rows, *computed(outputs)])
        columns = {}
        for output in outputs:
            source = untouched(output.formula)
            whole = self._known[output.formula.key] if source is None else self._input(source)
            columns[output.name] = convert(self._within(rows, whole), output.dtype, output.name)
        return pl.DataFrame(columns)

    def frames(
        self, outputs: Sequence[Output], rows: Formula = EVERY_ROW
    ) -> Iterator[pl.DataFrame]:
        yield self.frame(outputs, rows)

    def each_frame(
        self, outputs: Sequence[Output], rows: Formula, use: Callable[[int, pl.DataFrame], None]
    ) -> None:
        use(0, self.frame(outputs, rows))

    def prepare(self, formulas: Sequence[Formula]) -> None:
        wanted = {formula.key for formula in formulas}
        nodes = walk(self._unknown(formulas), lambda node: node.key in self._known)
        for node in self._unknown(nodes):
            if isinstance(node, Input):
                self._known[node.key] = _normalized(self._input(node), node.type)
            elif isinstance(node, Column) and node.args[0].key in self._known:
                self._known[node.key] = self._known[node.args[0].key]
        for routines in _in_stages(self._unknown(nodes)):
            self._compute([arg for each in routines for arg in each.args])
            for outputs in self._map(self._apply, routines):
                self._known |= outputs
        self._compute(formulas)
        for node in nodes:
            if node.key not in wanted:
                self._known.pop(node.key, None)

    def _unknown(self, formulas: Sequence[Formula]) -> list[Formula]:
        return list({x.key: x for x in formulas if x.key not in self._known}.values())

    def _map(self, work: Callable[[Any], Any], tasks: Sequence[Any]) -> list[Any]:
        if self.height < _ROWS_WORTH_THREADS or len(tasks) < 2:
            return [work(task) for task in tasks]
        with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
            return list(pool.map(work, tasks))

    def _apply(self, node: Opaque) -> dict[bytes, pl.Series]:
        """Not in a query, whose threads could wait for the GIL while its holder waits for them."""
        with polars_errors():
            outputs = run_routine(node.routine, [self._known[arg.key] for arg in node.args])
        return {
            Part(node, at, type).key: _normalized(output, type)
            for at, (type, output) in enumerate(zip(node.routine.types, outputs, strict=True))
        }

    def _compute(self, formulas: Sequence[Formula]) -> None:
        if not (formulas := self._unknown(formulas)):
            return
        lowering = Lowering(formulas, self._known)
        results = [lowering.unguarded(formula) for formula in formulas]
        leaves = {str(at): self._known[leaf.key] for at, leaf in enumerate(lowering.leaves)}
        frame = pl.DataFrame(leaves or None, height=self.height).lazy()
        named = {f"r{index}": expr for index, (expr, _) in enumerate(results)}
        with polars_errors():
            plan = lowering.project(frame).with_columns(**named).select(list(named))
            columns = plan.collect(engine="in-memory").get_columns()
        for formula, (_, wild), column in zip(formulas, results, columns, strict=True):
            self._known[formula.key] = _finite(column) if wild else column

    def _input(self, source: Input) -> pl.Series:
        if source.name != ROW_NUMBER.name:
            return self._inputs[source.name]
        if isinstance(self._numbers, range):
            return pl.int_range(self._numbers.start, self._numbers.stop, eager=True)
        return self._numbers

    def _within(self, rows: Formula, column: pl.Series) -> pl.Series:
        return column if rows.key == EVERY_ROW.key else column.filter(self._known[rows.key])


def _in_stages(nodes: Sequence[Formula]) -> list[list[Opaque]]:
    """The routines among nodes in the order of `walk`, each in a later stage than all it reads."""
    depths: dict[bytes, int] = {}
    stages: dict[int, list[Opaque]] = {}
    for node in nodes if any(isinstance(node, Opaque) for node in nodes) else ():
        depths[node.key] = max((depths.get(arg.key, 0) for arg in node.args), default=0)
        if isinstance(node, Opaque):
            stages.setdefault(depths[node.key], []).append(node)
            depths[node.key] += 1
    return list(stages.values())


def _normalized(column: pl.Series, type: Type) -> pl.Series:
    if dtype := working_dtype(type, column.dtype):
        column = column.cast(dtype)
    return _finite(column) if type is Type.FLOAT else column


def _finite(column: pl.Series) -> pl.Series:
    """The column with NaN and infinity made null. One sum shows whether there are any."""
    return column if math.isfinite(column.sum()) else column.set(~column.is_finite(), None)


@contextmanager
def polars_errors() -> Iterator[None]:
    try:
        yield
    except pl.exceptions.PolarsError as error:
        cause = str(error).strip().partition("\n")[0]
        raise FeatError(f"the data could not be computed on: {cause}") from error
