"""The one-row function: generated Python, with Polars only for what Python cannot say."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import polars as pl

from featdsl.formulas import Formula, Type, runtime
from featdsl.formulas.forms import Term, Unportable
from featdsl.formulas.nodes import Call, Opaque, Part
from featdsl.formulas.to_code import over
from featdsl.pipeline import row_runtime
from featdsl.pipeline.fitted import Fitted
from featdsl.pipeline.row_code import FUNCTION, RowCode

type RowFunction = Callable[[Mapping[str, Any]], dict[str, Any] | None]


def row_function(fitted: Fitted) -> RowFunction:
    """A function from one row to its features. It keeps no state, so threads can share it."""
    code = _WithFallbacks(fitted)
    compiled = compile(code.source(), "<featdsl row>", "exec")
    namespace = vars(runtime) | vars(row_runtime) | code.fallbacks
    exec(compiled, namespace)
    function: RowFunction = namespace[FUNCTION]
    return function


class _WithFallbacks(RowCode):
    """Where a step has no row form, that step alone runs as a batch of one."""

    def __init__(self, fitted: Fitted) -> None:
        super().__init__(fitted)
        self.fallbacks: dict[str, Callable[..., Any]] = {}

    def _lower(self, node: Formula) -> Term:
        if isinstance(node, Opaque):
            return self._in_batch(node, node.args, partial(_apply_routine, node))
        if isinstance(node, Part):
            whole = self._terms[node.args[0].key]
            part = over(node, f"{whole.code}[{node.index}]", [], wild=node.type is Type.FLOAT)
            return self._assigned(part, optional=True)
        try:
            return super()._lower(node)
        except Unportable:
            assert isinstance(node, Call)
            values: list[Formula] = []
            node.arguments(lambda arg, _: values.append(arg))
            return self._in_batch(node, values, partial(_apply_function, node))

    def _in_batch(self, node: Formula, args: Sequence[Formula], apply: Callable[..., Any]) -> Term:
        name = self._names.fresh("in batch")
        self.fallbacks[name] = apply
        terms = ", ".join(str(self._argument(arg, arg.type)) for arg in args)
        return self._assigned(over(node, f"{name}({terms})", []), optional=True)


def _column(value: Any, formula: Formula) -> pl.Series:
    known = formula.type not in (Type.INT, Type.ANY, Type.OTHER)  # an integer may be a fraction
    if known or (value is None and formula.type is Type.INT):
        return pl.Series([value], dtype=formula.type.dtype(formula.zone))
    return pl.Series([value])


def _apply_routine(node: Opaque, *values: Any) -> list[Any]:
    parts = node.routine.apply(*map(_column, values, node.args, strict=True))
    return [x.cast(type.dtype())[0] for x, type in zip(parts, node.routine.types, strict=True)]


def _apply_function(node: Call, *values: Any) -> Any:
    each = iter(values)
    args = node.arguments(lambda arg, wanted: pl.lit(next(each), wanted.dtype(arg.zone)))
    return pl.select(node.signature.function.polars(*args)).item()
