"""A table in memory, on which formulas and statistics are computed."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, cached_property
from typing import Any, TypeVar

import polars as pl

from featdsl.engine.conversion import convert
from featdsl.engine.outputs import Output
from featdsl.engine.rows import EVERY_ROW, ROW_NUMBER
from featdsl.engine.sample import RowsAt
from featdsl.engine.table import Query, computed
from featdsl.errors import FeatError, first_line
from featdsl.formulas import Column, Formula, Input, Type
from featdsl.formulas.graph import untouched, walk
from featdsl.formulas.nodes import Call, Opaque, Part
from featdsl.formulas.to_polars import Lowering, run_routine, searches_edges, working_dtype

T = TypeVar("T")

_TRUE = pl.Series([True])
_MOST_AT_ONCE = 256  # a plan carries each result through all later layers, which is quadratic
_ROWS_WORTH_THREADS = 100_000
_ROWS_WORTH_MORSELS = 200_000  # Polars' streaming engine keeps intermediate values in the cache
_MOST_NODES_IN_MORSELS = 2_000  # but is slow to set up a large plan


class MemoryTable:
    """It keeps the latest version of each column that it computed, so no step runs twice."""

    streams = False

    def __init__(self, frame: pl.DataFrame, numbers: range | pl.Series | None = None) -> None:
        """`numbers` says which rows these are, if they come from a larger table."""
        self._frame = frame
        self._numbers = range(frame.height) if numbers is None else numbers
        self.height = len(self._numbers)
        self._known = {EVERY_ROW.key: _TRUE.new_from_index(0, self.height)}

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
        mask = self._known[rows.key]
        frame = self._frame.filter(mask) if self._frame.width else self._frame
        return MemoryTable(frame, self._input(ROW_NUMBER.name).filter(mask))

    def answer(self, queries: Sequence[Query]) -> list[Any]:
        self.prepare(_needs_of(queries))

        def summarize(query: Query) -> Any:
            statistic, rows = query
            if isinstance(statistic, RowsAt):
                return self._rows_at(statistic)
            columns = [self._within(rows, self._known[x.key]) for x in statistic.formulas]
            return statistic.summarize(*columns)

        return self._map(summarize, queries)

    def frame(self, outputs: Sequence[Output], rows: Formula = EVERY_ROW) -> pl.DataFrame:
        self.prepare([rows, *computed(outputs)])
        columns = {}
        for output in outputs:
            source = untouched(output.formula)
            whole = self._known[output.formula.key] if source is None else self._input(source.name)
            columns[output.name] = whole
        if rows.key != EVERY_ROW.key:
            columns = pl.DataFrame(columns).filter(self._known[rows.key]).to_dict()
        return pl.DataFrame({x.name: convert(columns[x.name], x.dtype, x.name) for x in outputs})

    def frames(
        self, outputs: Sequence[Output], rows: Formula = EVERY_ROW
    ) -> Iterator[pl.DataFrame]:
        yield self.frame(outputs, rows)

    def each_frame(
        self, outputs: Sequence[Output], rows: Formula, use: Callable[[int, pl.DataFrame], None]
    ) -> None:
        use(0, self.frame(outputs, rows))

    def prepare(self, formulas: Sequence[Formula]) -> None:
        wanted = {formula.key for formula in formulas} | {EVERY_ROW.key}
        nodes = walk(self._unknown(formulas), lambda node: node.key in self._known)
        inputs = [node for node in self._unknown(nodes) if isinstance(node, Input)]
        self._keep(inputs, self._map(lambda x: _normalized(self._input(x.name), x.type), inputs))
        for node in nodes:
            if isinstance(node, Column) and node.args[0].key in self._known:
                self._known[node.key] = self._known[node.args[0].key]
        results = self._unknown([node for node in nodes if node.key in wanted])
        large = self.height >= _ROWS_WORTH_MORSELS and _suit_morsels(nodes, len(results))
        for routines in _in_stages(self._unknown(nodes)):
            self._compute([arg for each in routines for arg in each.args], large)
            for outputs in self._map(self._apply, routines):
                self._known |= outputs
        for at in range(0, len(results), _MOST_AT_ONCE):
            self._compute(results[at : at + _MOST_AT_ONCE], large)
        for node in nodes:
            if node.key not in wanted:
                self._known.pop(node.key, None)

    def _unknown(self, formulas: Sequence[Formula]) -> list[Formula]:
        return list({x.key: x for x in formulas if x.key not in self._known}.values())

    def _keep(self, formulas: Sequence[Formula], columns: Sequence[pl.Series]) -> None:
        self._known.update(zip([formula.key for formula in formulas], columns, strict=True))

    def _map(self, work: Callable[[Any], T], tasks: Sequence[Any]) -> list[T]:
        if self.height < _ROWS_WORTH_THREADS or len(tasks) < 2:
            return [work(task) for task in tasks]
        return list(_threads().map(work, tasks))

    def _apply(self, node: Opaque) -> dict[bytes, pl.Series]:
        """Not in a query, whose threads could wait for the GIL while its holder waits for them."""
        with polars_errors():
            outputs = run_routine(node.routine, [self._known[arg.key] for arg in node.args])
        return {
            Part(node, at, type).key: _normalized(output, type)
            for at, (type, output) in enumerate(zip(node.routine.types, outputs, strict=True))
        }

    def _compute(self, formulas: Sequence[Formula], in_morsels: bool) -> None:
        if not (formulas := self._unknown(formulas)):
            return
        lowering = Lowering(formulas, self._known)
        exprs, wilds = zip(*map(lowering.unguarded, formulas), strict=True)
        leaves = {str(at): self._known[leaf.key] for at, leaf in enumerate(lowering.leaves)}
        frame = pl.DataFrame(leaves or None, height=self.height).lazy()
        named = [expr.alias(f"r{index}") for index, expr in enumerate(exprs)]
        with polars_errors():
            plan = lowering.project(frame).with_columns(named).select(pl.col("^r.*$"))
            columns = plan.collect(engine="streaming" if in_morsels else "in-memory").get_columns()
        self._keep(formulas, columns)
        if doubtful := [formula for formula, wild in zip(formulas, wilds, strict=True) if wild]:
            self._keep(doubtful, self._map(lambda x: _finite(self._known[x.key]), doubtful))

    def _input(self, name: str) -> pl.Series:
        if name != ROW_NUMBER.name:
            # Methods of a Series read its name as a pattern, so `*` or `^x$` would break them.
            return self._frame.get_column(name).alias("")
        if isinstance(self._numbers, range):
            return pl.int_range(self._numbers.start, self._numbers.stop, eager=True)
        return self._numbers

    def _rows_at(self, wanted: RowsAt) -> pl.DataFrame:
        assert isinstance(self._numbers, range)
        ends = wanted.numbers.searchsorted([self._numbers.start, self._numbers.stop])
        numbers = wanted.numbers[slice(*ends)]
        frame = pl.DataFrame({name: self._frame.get_column(name) for name in wanted.names})
        if frame.width:  # a copy even of every row, since the caller may change its own
            frame = frame[numbers - self._numbers.start]
        return pl.DataFrame([pl.Series(ROW_NUMBER.name, numbers)]).hstack(frame)

    def _within(self, rows: Formula, column: pl.Series) -> pl.Series:
        return column if rows.key == EVERY_ROW.key else column.filter(self._known[rows.key])


@cache
def _threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(pl.thread_pool_size())


def _needs_of(queries: Sequence[Query]) -> list[Formula]:
    summaries = [query for query in queries if not isinstance(query[0], RowsAt)]
    return [x for statistic, rows in summaries for x in (rows, *statistic.formulas)]


def _suit_morsels(nodes: Sequence[Formula], results: int) -> bool:
    """Not if there is no value in between, and already a result for each thread to compute."""
    if pl.thread_pool_size() <= sum(isinstance(node, Call) for node in nodes) <= results:
        return False
    return len(nodes) <= _MOST_NODES_IN_MORSELS and not any(map(searches_edges, nodes))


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
        raise FeatError(f"the data could not be computed on: {first_line(error)}") from error
