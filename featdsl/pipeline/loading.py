"""Reading a saved pipeline. It is data: every formula is type-checked, and nothing is run."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, datetime
from typing import Any
from zoneinfo import ZoneInfo

import msgspec
import polars as pl

from featdsl.engine.outputs import Check, Output
from featdsl.errors import FeatError, first_line
from featdsl.formulas import Array, Column, Formula, Input, Literal, Routine, Type
from featdsl.formulas.nodes import Call, Opaque, Part
from featdsl.formulas.to_polars import Lowering
from featdsl.pipeline import format
from featdsl.pipeline.dtypes import dtype_from_json
from featdsl.pipeline.fitted import Fitted, Program
from featdsl.pipeline.predictor import CLASS, VALUE, Predictor, Stored
from featdsl.plugin.models import Model
from featdsl.plugin.registry import Registry

type Find = Callable[[str, type], Any]  # the installed routine or model of a name


class GraphReader:
    def __init__(
        self, inputs: Iterable[Input], values: Sequence[format.SavedValue], find: Find
    ) -> None:
        self._find = find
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
                routine = msgspec.convert(state, self._find(name, Routine))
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
        fitted = _fitted(saved, registry.find)
        Lowering(fitted.formulas)  # which finds the tables and settings that make no sense
        return fitted
    except _Unusable:
        raise
    except Exception as error:  # damage can fail in any way, in any library or plugin
        reason = error.cause if isinstance(error, FeatError) else first_line(error)
        hint = "it must be a whole file from `featdsl run --save` or `pipeline.save`"
        raise FeatError(f"{name} is not a usable pipeline: {reason}", hint) from error


def restore(content: bytes, classes: Sequence[Any]) -> Fitted:
    """A pipeline out of a pickle, which brings its routines' and its model's classes along."""

    def find(name: str, kind: type) -> Any:
        return next(each for each in classes if issubclass(each, kind) and each.name == name)

    return _fitted(msgspec.json.decode(content, type=format.Saved), find)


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


def _fitted(saved: format.Saved, find: Find) -> Fitted:
    inputs = [Input(each.name, dtype_from_json(each.dtype)) for each in saved.inputs]
    graph = GraphReader(inputs, saved.values, find)
    outputs, inverses = [], {}
    for each in saved.outputs:
        outputs.append(Output(each.name, graph.formula(each.formula), dtype_from_json(each.dtype)))
        if each.inverse:
            inverses[each.name] = _inverse(each.inverse, Input(each.name, outputs[-1].dtype), find)
    if len({output.name for output in outputs}) < len(outputs):
        raise ValueError("two outputs share a name")
    checks = [_check(each, graph) for each in saved.checks]
    program = Program(outputs, graph.formula(saved.rows, Type.BOOL), checks)
    roles = {each.name: each.role for each in saved.outputs if each.role}
    types = {each.name: each.type for each in program.inputs}
    for profile in saved.profiles:
        profile.check(types[profile.input])
    return Fitted(
        script=saved.script,
        program=program,
        inverses=inverses,
        roles=roles,
        task=saved.task,
        packages=saved.packages,
        reading=saved.reading,
        unused=saved.unused,
        profiler=lambda: saved.profiles,
        predictor=_predictor(saved.model, outputs, find) if saved.model else None,
        why_no_predictor=saved.why_no_model,
    )


def _inverse(saved: format.SavedInverse, of: Input, find: Find) -> Formula:
    return GraphReader([of], saved.values, find).formula(saved.formula)


def _predictor(saved: format.SavedModel, outputs: Sequence[Output], find: Find) -> Predictor:
    answer = CLASS if saved.classifies else VALUE
    formula = _inverse(saved.prediction, answer, find)
    predictor = Predictor(
        call=saved.call,
        stored=Stored(find(saved.name, Model), saved.estimator),
        features=saved.features,
        ids=saved.ids,
        answer=answer,
        prediction=Output("prediction", formula, dtype_from_json(saved.dtype)),
        labels=saved.labels,
        takes_missing=saved.takes_missing,
    )
    types = {output.name: output.formula.type for output in outputs}
    numeric = saved.features and all(types[name].fits(Type.FLOAT) for name in saved.features)
    distinct = len(set(predictor.columns)) == len(predictor.columns)
    if not (numeric and distinct and types.keys() >= set(saved.ids)):
        raise ValueError("its model does not fit its outputs")
    return predictor


def _check(saved: format.SavedCheck, graph: GraphReader) -> Check:
    condition = graph.formula(saved.formulas[0], Type.BOOL)
    shown = graph.formula(saved.formulas[1]) if len(saved.formulas) > 1 else None
    return Check(condition, saved.what, shown, saved.fatal, saved.hint)
