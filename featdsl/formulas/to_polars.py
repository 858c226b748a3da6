"""Lowering formulas to Polars expressions, with one projection for each layer of dependency."""

import sys
from collections import defaultdict
from collections.abc import Container, Sequence
from functools import partial
from typing import NamedTuple

import polars as pl

from featdsl.formulas.functions.tables import MOST_COMPARED
from featdsl.formulas.graph import count_uses, walk
from featdsl.formulas.nodes import Array, Call, Column, Formula, Input, Literal, Opaque, Part
from featdsl.formulas.routines import Routine
from featdsl.formulas.types import Type

# Many forms mention an argument twice, so inlining without a bound would be exponential.
_MOST_INLINED = 4
_GREATEST = sys.float_info.max


class _Value(NamedTuple):
    expr: pl.Expr
    layer: int = 0  # how many projections must come first
    height: int = 0  # how many functions are inlined in it
    wild: bool = False  # may hold NaN or infinity


class Lowering:
    """Formulas as projections over a frame whose columns are `leaves`, named "0", "1", ...

    The leaves are inputs as they arrive, and the nodes whose values the caller has: `known`.
    """

    def __init__(self, roots: Sequence[Formula], known: Container[bytes] = ()) -> None:
        self.leaves: list[Formula] = []
        self._layers: defaultdict[int, list[pl.Expr]] = defaultdict(list)
        self._values: dict[bytes, _Value] = {}
        self._tamed: dict[bytes, _Value] = {}
        self._stored = 0
        nodes = walk(roots, lambda node: node.key in known)
        self.computed = [node for node in nodes if node.key not in known]
        self._uses = count_uses(self.computed, roots)
        for node in nodes:
            if node.key in known or isinstance(node, Input):
                value = self._leaf(node, node.key in known)
            elif isinstance(node, Array):
                continue
            else:
                value = self._lower(node)
            self._values[node.key] = self._shared(node, value)

    def result(self, formula: Formula) -> pl.Expr:
        return self._tame(formula).expr

    def unguarded(self, formula: Formula) -> tuple[pl.Expr, bool]:
        """A result, and whether the caller must still look for NaN and infinity in it."""
        value = self._values[formula.key]
        return value.expr, value.wild

    def project(self, frame: pl.LazyFrame) -> pl.LazyFrame:
        """The frame with every value that the results refer to."""
        for layer in sorted(self._layers):
            frame = frame.with_columns(self._layers[layer])
        return frame

    def _leaf(self, node: Formula, known: bool) -> _Value:
        expr = pl.col(str(len(self.leaves)))
        self.leaves.append(node)
        if known or not isinstance(node, Input):
            return _Value(expr)
        dtype, wild = working_dtype(node.type, node.dtype), node.dtype.is_float()
        return _Value(expr.cast(dtype), height=1, wild=wild) if dtype else _Value(expr, wild=wild)

    def _lower(self, node: Formula) -> _Value:
        match node:
            case Column():
                return self._values[node.args[0].key]
            case Literal():
                huge = isinstance(node.value, int) and node.value >= 2**63
                dtype = pl.UInt64() if huge else node.type.dtype(node.zone)
                adapts = node.type in (Type.INT, Type.FLOAT) and not huge  # to the column it meets
                return _Value(pl.lit(node.value, None if adapts else dtype))
            case Call():
                return self._call(node)
            case Opaque():
                args = [self._store(self._tame(arg)) for arg in node.args]
                expr = _routine_expr(node.routine, [arg.expr for arg in args])
                return self._store(_Value(expr, max(arg.layer for arg in args)))
            case Part():
                whole = self._values[node.args[0].key]
                expr = whole.expr.struct.field(str(node.index))
                return _Value(expr, whole.layer, wild=node.type is Type.FLOAT)
        raise TypeError(node)

    def _call(self, node: Call) -> _Value:
        function = node.signature.function
        values: list[_Value] = []

        def lower(arg: Formula, wanted: Type) -> pl.Expr:
            values.append(self._values[arg.key] if function.spreads else self._tame(arg))
            expr = values[-1].expr
            return expr if arg.type is wanted else expr.cast(wanted.dtype(node.zone))

        expr = function.polars(*node.arguments(lower))
        _, layers, heights, wilds = zip(*values, strict=True)
        wild = (function.partial and node.type is Type.FLOAT) or any(wilds)
        return _Value(expr, max(layers), max(heights) + 1, wild)

    def _tame(self, node: Formula) -> _Value:
        """The node's value with NaN and infinity made null."""
        value = self._values[node.key]
        if not value.wild:
            return value
        if node.key not in self._tamed:
            plain = self._store(value) if value.height else value
            finite = plain.expr.is_between(-_GREATEST, _GREATEST)  # thrice as fast as `is_finite`
            guarded = _Value(pl.when(finite).then(plain.expr), plain.layer, 1)
            self._tamed[node.key] = self._shared(node, guarded)
        return self._tamed[node.key]

    def _shared(self, node: Formula, value: _Value) -> _Value:
        reused = value.height > 0 and self._uses[node.key] > 1
        return self._store(value) if reused or value.height >= _MOST_INLINED else value

    def _store(self, value: _Value) -> _Value:
        self._stored += 1
        name = f"v{self._stored}"
        self._layers[value.layer].append(value.expr.alias(name))
        return _Value(pl.col(name), value.layer + 1, 0, value.wild)


def searches_edges(node: Formula) -> bool:
    """Whether it takes a binary search, at which the streaming engine is several times slower."""
    edges = node.args[1] if isinstance(node, Call) and node.name == "bucket" else None
    return isinstance(edges, Array) and len(edges.values) > MOST_COMPARED


def working_dtype(type: Type, dtype: pl.DataType) -> pl.DataType | None:
    """What an input is cast to before formulas read it, if it must be cast at all."""
    if type in (Type.FLOAT, Type.TEXT) and dtype != type.dtype():
        return type.dtype()
    return pl.Int128() if type is Type.INT and dtype.is_decimal() else None


def _routine_expr(routine: Routine, args: list[pl.Expr]) -> pl.Expr:
    dtype = pl.Struct({str(index): type.dtype() for index, type in enumerate(routine.types)})
    return pl.map_batches(args, partial(_as_struct, routine), dtype, is_elementwise=True)


def _as_struct(routine: Routine, columns: Sequence[pl.Series]) -> pl.Series:
    outputs = run_routine(routine, columns)
    return pl.DataFrame({str(index): each for index, each in enumerate(outputs)}).to_struct()


def run_routine(routine: Routine, columns: Sequence[pl.Series]) -> list[pl.Series]:
    dtypes = [type.dtype() for type in routine.types]
    if columns[0].is_empty():
        return [pl.Series(dtype=dtype) for dtype in dtypes]
    return [x.alias("").cast(to) for x, to in zip(routine.apply(*columns), dtypes, strict=True)]
