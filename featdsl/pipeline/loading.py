"""Reading a saved pipeline. It is data: every formula is type-checked, and nothing is run."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from typing import Any
from zoneinfo import ZoneInfo

import msgspec
import polars as pl

from featdsl.engine.outputs import Check, Output
from featdsl.errors import FeatError
from featdsl.formulas import Array, Column, Formula, Input, Literal, Routine, Type
from featdsl.formulas.nodes import Call, Opaque, Part
from featdsl.pipeline import format
from featdsl.pipeline.dtypes import dtype_from_json
from featdsl.pipeline.fitted import Fitted, Program
from featdsl.plugin.registry import Registry

_DAMAGE = (msgspec.MsgspecError, pl.exceptions.PolarsError, ArithmeticError, LookupError)


class GraphReader:
    def __init__(
        self, inputs: Iterable[Input], values: Sequence[format.SavedValue], registry: Registry
    ) -> None:
        self._registry = registry
        self._named: dict[str, Formula] = {each.name: each for each in inputs}
        for value in values:
            node = self._node(value.formula)
            column = node if value.column is None else Column(value.column, node, value.line)
            self._named[value.name] = column

    def formula(self, saved: Any, wanted: Type | None = None) -> Formula:
        node = self._node(saved)
        if isinstance(node, Array | Opaque) or (wanted and not node.type.fits(wanted)):
            raise ValueError("a formula has the wrong type")
        return node

    def _node(self, saved: Any) -> Formula:
        match saved:
            case [str(name), *args]:
                return Call(name, [self._node(arg) for arg in args])
            case {"ref": str(name)}:
                return self._named[name]
            case {"date": str(text)}:
                return Literal(date.fromisoformat(text))
            case {"datetime": str(text), "zone": zone}:
                moment = datetime.fromisoformat(text)
                return Literal(moment.astimezone(ZoneInfo(zone)) if zone else moment)
            case {"array": list(values), "dtype": dtype}:
                return Array(pl.Series(values, dtype=dtype_from_json(dtype)))
            case {"routine": str(name), "state": state, "args": [_, *_] as args}:
                routine = msgspec.convert(state, self._registry.find(name, Routine))
                return Opaque(routine, [self.formula(arg) for arg in args])
            case {"part": int(index), "of": of} if isinstance(whole := self._node(of), Opaque):
                return Part(whole, index, whole.routine.types[index])
        return Literal(saved)


def decode(content: bytes, name: str, registry: Registry) -> Fitted:
    try:
        version = msgspec.json.decode(content, type=format.Header).featdsl_format
        if version > format.VERSION:
            cause = f"{name} has format {version}, and this featdsl reads up to {format.VERSION}"
            raise _Unusable(cause, "upgrade featdsl")
        saved = msgspec.json.decode(content, type=format.Saved)
        _require(saved.packages, name, registry)
        return _fitted(saved, registry)
    except _Unusable:
        raise
    except (*_DAMAGE, FeatError, RecursionError, TypeError, ValueError) as error:
        reason = error.cause if isinstance(error, FeatError) else str(error).partition("\n")[0]
        hint = "it must be a whole file from `featdsl run --save` or `pipeline.save`"
        raise FeatError(f"{name} is not a usable pipeline: {reason}", hint) from error


class _Unusable(FeatError):
    """The file is sound, but this installation cannot run it."""


def _require(packages: Mapping[str, str], name: str, registry: Registry) -> None:
    for package, version in packages.items():
        if package in registry.broken:
            cause = f"{name} needs `{package}`, which could not be loaded"
            raise _Unusable(cause, registry.broken[package])
        if package not in registry.versions:
            cause = f"{name} needs the plugin `{package}`, which is not installed"
            raise _Unusable(cause, f"install it; the pipeline was fitted with version {version}")


def _fitted(saved: format.Saved, registry: Registry) -> Fitted:
    inputs = [Input(each.name, dtype_from_json(each.dtype)) for each in saved.inputs]
    graph = GraphReader(inputs, saved.values, registry)
    outputs, inverses = [], {}
    for each in saved.outputs:
        outputs.append(Output(each.name, graph.formula(each.formula), dtype_from_json(each.dtype)))
        if each.inverse:
            own = GraphReader([Input(each.name, outputs[-1].dtype)], each.inverse.values, registry)
            inverses[each.name] = own.formula(each.inverse.formula)
    if len({output.name for output in outputs}) < len(outputs):
        raise ValueError("two outputs share a name")
    checks = [_check(each, graph) for each in saved.checks]
    program = Program(outputs, graph.formula(saved.rows, Type.BOOL), checks)
    roles = {each.name: each.role for each in saved.outputs if each.role}
    return Fitted(saved.script, program, inverses, roles, saved.task, saved.packages, saved.reading)


def _check(saved: format.SavedCheck, graph: GraphReader) -> Check:
    condition = graph.formula(saved.formulas[0], Type.BOOL)
    shown = graph.formula(saved.formulas[1]) if len(saved.formulas) > 1 else None
    return Check(condition, saved.what, shown, saved.fatal, saved.hint)
