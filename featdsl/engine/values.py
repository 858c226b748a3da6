"""The values of formulas on rows in memory."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import polars as pl

from featdsl.engine.coding import Coded, coded
from featdsl.engine.rows import EVERY_ROW
from featdsl.engine.scheduling import in_stages, in_waves, suit_morsels, worth_coding
from featdsl.engine.threads import side_by_side
from featdsl.errors import FeatError, first_line
from featdsl.formulas import Formula, Input, Type
from featdsl.formulas.graph import bare, sole_sources, walk
from featdsl.formulas.nodes import Opaque, Part
from featdsl.formulas.to_polars import Lowering, run_routine, working_dtype
from featdsl.formulas.types import finite

_TRUE = pl.Series([True])


class Values:
    """Computes formulas, and keeps the latest version of each column, so no step runs twice.

    What a coded column alone decides is computed once for each level, and spread over the rows.
    """

    def __init__(self, height: int, read: Callable[[str], pl.Series]) -> None:
        self._height, self._read = height, read
        self._known = {EVERY_ROW.key: _TRUE.new_from_index(0, height)}
        self._codes: dict[bytes, Coded] = {}  # a column's own, or those that decide it
        self._varied: set[bytes] = set()  # the columns that proved not worth coding

    @classmethod
    def for_levels(cls, formulas: Sequence[Formula], codes: Coded) -> list[pl.Series]:
        """What formulas that these codes decide give for each level."""
        levels = cls(len(codes.levels), lambda _: codes.levels)
        levels._known[codes.source.key] = codes.levels
        levels._varied.add(codes.source.key)
        levels.prepare(formulas)
        return [levels[formula] for formula in formulas]

    def __getitem__(self, formula: Formula) -> pl.Series:
        """The values of a formula that was prepared."""
        return self._known[bare(formula).key]

    def prepare(self, formulas: Sequence[Formula]) -> None:
        if not (results := self._unknown(formulas)):
            return
        nodes = self._below(results)
        pending = [node for node in nodes if node.key not in self._known]
        inputs = [node for node in pending if isinstance(node, Input)]
        self._keep(inputs, lambda x: _normalized(self._read(x.name), x.type))
        self._code(worth_coding(pending, self._known, self._height))
        for routines in in_stages(pending):
            args = [*each.args for each in routines]
            self._compute_by_level(args)
            self._compute(args)
            for outputs in side_by_side(self._apply, routines, self._height):
                self._known |= outputs
        self._compute_by_level(results)
        for wave in in_waves(pending, results):
            self._compute(wave)
        wanted = {bare(formula).key for formula in formulas} | {EVERY_ROW.key}
        for node in nodes:
            if node.key not in wanted and not _shares_its_memory(node):
                self._known.pop(node.key, None)

    def by_level(self, formula: Formula) -> tuple[pl.Series, Coded] | None:
        """A formula's value for each level of the column that decides it, if that one repeats."""
        formula = bare(formula)
        codes = self._deciding(self._below([formula])).get(formula.key) if self._codes else None
        if codes is None:
            self.prepare([formula])
            self._code([formula])
            codes = self._codes.get(formula.key)
        return None if codes is None else (self.for_levels([formula], codes)[0], codes)

    def _code(self, formulas: Sequence[Formula]) -> None:
        fresh = [x for x in formulas if x.key not in self._codes and x.key not in self._varied]
        found = side_by_side(lambda x: coded(x, self[x]), fresh, self._height)
        for formula, codes in zip(fresh, found, strict=True):
            if codes:
                self._codes[formula.key] = codes
            else:
                self._varied.add(formula.key)

    def _unknown(self, formulas: Sequence[Formula]) -> list[Formula]:
        return list({x.key: x for x in map(bare, formulas) if x.key not in self._known}.values())

    def _below(self, formulas: Sequence[Formula]) -> list[Formula]:
        return walk(formulas, lambda node: node.key in self._known)

    def _keep(self, formulas: Sequence[Formula], values_of: Callable[[Any], pl.Series]) -> None:
        columns = side_by_side(values_of, formulas, self._height)
        self._known.update(zip([formula.key for formula in formulas], columns, strict=True))

    def _apply(self, node: Opaque) -> dict[bytes, pl.Series]:
        """Not in a query, whose threads could wait for the GIL while its holder waits for them.

        Several run side by side, which is safe because their arguments are known already.
        """
        found = self.by_level(node.args[0]) if len(node.args) == 1 else None
        with polars_errors():
            outputs = run_routine(
                node.routine, found[:1] if found else [self[x] for x in node.args]
            )
        parts = [Part(node, at, type) for at, type in enumerate(node.routine.types)]
        outputs = [_normalized(x, part.type) for part, x in zip(parts, outputs, strict=True)]
        columns = side_by_side(found[1].spread, outputs, self._height) if found else outputs
        return {part.key: column for part, column in zip(parts, columns, strict=True)}

    def _compute(self, formulas: Sequence[Formula]) -> None:
        if not (formulas := self._unknown(formulas)):
            return
        lowering = Lowering(formulas, self._known)
        exprs, wilds = zip(*map(lowering.unguarded, formulas), strict=True)
        leaves = {str(at): self._known[leaf.key] for at, leaf in enumerate(lowering.leaves)}
        frame = pl.DataFrame(leaves or None, height=self._height).lazy()
        named = [expr.alias(f"r{index}") for index, expr in enumerate(exprs)]
        in_morsels = suit_morsels(lowering.computed, len(formulas), self._height)
        with polars_errors():
            plan = lowering.project(frame).with_columns(named).select(pl.col("^r.*$"))
            columns = plan.collect(engine="streaming" if in_morsels else "in-memory").get_columns()
        self._known.update(zip([formula.key for formula in formulas], columns, strict=True))
        doubtful = [formula for formula, wild in zip(formulas, wilds, strict=True) if wild]
        self._keep(doubtful, lambda x: finite(self[x]))

    def _compute_by_level(self, formulas: Sequence[Formula]) -> None:
        """The largest parts of these formulas that one coded column decides."""
        if not self._codes:
            return
        nodes = self._below(formulas)
        deciding = self._deciding(nodes)
        others = [x for x in nodes if x.key not in deciding and x.key not in self._known]
        parts = defaultdict[Coded, list[Formula]](list)
        for part in self._unknown([*formulas, *(*node.args for node in others)]):
            if part.key in deciding:
                parts[deciding[part.key]].append(part)
        by_level: dict[Formula, pl.Series] = {}
        for codes, each in parts.items():
            by_level |= dict(zip(each, self.for_levels(each, codes), strict=True))
            self._codes |= {part.key: codes for part in each}
        self._keep(list(by_level), lambda part: self._codes[part.key].spread(by_level[part]))

    def _deciding(self, nodes: Sequence[Formula]) -> dict[bytes, Coded]:
        """The codes that alone decide a node, for those among a walk that have such."""
        given = {node.key: self._codes[node.key] for node in nodes if node.key in self._codes}
        return sole_sources([x for x in nodes if x.key not in self._known], given) if given else {}


def _shares_its_memory(node: Formula) -> bool:
    """With the table. It then costs nothing to keep, and need not be searched for NaN again."""
    return isinstance(node, Input) and node.dtype == pl.Float64


def _normalized(column: pl.Series, type: Type) -> pl.Series:
    if dtype := working_dtype(type, column.dtype):
        column = column.cast(dtype)
    return finite(column) if type is Type.FLOAT else column


@contextmanager
def polars_errors() -> Iterator[None]:
    try:
        yield
    except pl.exceptions.PolarsError as error:
        raise FeatError(f"the data could not be computed on: {first_line(error)}") from error
