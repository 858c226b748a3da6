"""Writing a pipeline as JSON that a person can read."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Any

import msgspec

from featdsl.formulas import Array, Column, Formula, Input, Literal
from featdsl.formulas.naming import definitions, name_values
from featdsl.formulas.nodes import Call, Opaque, Part
from featdsl.pipeline import format
from featdsl.pipeline.dtypes import dtype_to_json
from featdsl.pipeline.fitted import Fitted
from featdsl.pipeline.predictor import CLASS, Predictor
from featdsl.version import __version__


class GraphWriter:
    def __init__(self, roots: Sequence[Formula]) -> None:
        self._names = name_values(roots)

    def values(self) -> list[format.SavedValue]:
        return [
            format.SavedValue(name, self.formula(node.args[0]), node.name, node.line)
            if isinstance(node, Column)
            else format.SavedValue(name, self._definition(node))
            for name, node in definitions(self._names)
        ]

    def formula(self, node: Formula) -> Any:
        named = self._names.get(node.key)
        return {"ref": named[0]} if named else self._definition(node)

    def _definition(self, node: Formula) -> Any:
        args = [self.formula(arg) for arg in node.args]
        match node:
            case Call():
                return [node.name, *args]
            case Literal(value=datetime() as moment):
                return {"datetime": moment.isoformat(), "zone": node.zone}
            case Literal(value=date() as day):
                return {"date": day.isoformat()}
            case Literal():
                return node.value
            case Array():
                # Dates are stored as whole numbers, which keep every digit of every unit.
                plain = (
                    node.values.to_physical() if node.values.dtype.is_temporal() else node.values
                )
                return {"array": plain.to_list(), "dtype": dtype_to_json(node.values.dtype)}
            case Opaque():
                return {"routine": node.routine.name, "state": node.routine, "args": args}
            case Part():
                return {"part": node.index, "of": args[0]}
        raise TypeError(node)


def encode(fitted: Fitted) -> bytes:
    program = fitted.program
    graph = GraphWriter(program.formulas)
    saved = format.Saved(
        featdsl_format=format.VERSION,
        featdsl_version=__version__,
        script=fitted.script,
        inputs=[_input(each) for each in program.inputs],
        values=graph.values(),
        outputs=[
            format.SavedOutput(
                output.name,
                dtype_to_json(output.dtype),
                graph.formula(output.formula),
                fitted.roles.get(output.name),
                _inverse(fitted.inverses[output.name]) if output.name in fitted.inverses else None,
            )
            for output in program.outputs
        ],
        rows=graph.formula(program.rows),
        checks=[
            format.SavedCheck(c.what, [graph.formula(x) for x in c.formulas], c.fatal, c.hint)
            for c in program.checks
        ],
        task=fitted.task,
        packages=dict(fitted.packages),
        reading=fitted.reading,
        unused=list(fitted.unused),
        profiles=list(fitted.profiles),
        model=_model(fitted.predictor) if fitted.predictor else None,
        why_no_model=fitted.why_no_predictor,
    )
    return _laid_out(msgspec.to_builtins(saved))


def _input(source: Input) -> format.SavedInput:
    return format.SavedInput(source.name, dtype_to_json(source.dtype))


def _model(predictor: Predictor) -> format.SavedModel:
    return format.SavedModel(
        name=predictor.stored.family.name,
        call=predictor.call,
        features=list(predictor.features),
        ids=list(predictor.ids),
        classifies=predictor.answer is CLASS,
        prediction=_inverse(predictor.prediction.formula),
        dtype=dtype_to_json(predictor.prediction.dtype),
        labels=list(predictor.labels),
        takes_missing=predictor.takes_missing,
        estimator=predictor.stored.content,
    )


def _inverse(formula: Formula) -> format.SavedInverse:
    graph = GraphWriter([formula])
    return format.SavedInverse(graph.formula(formula), graph.values())


def _laid_out(document: dict[str, Any]) -> bytes:
    """A line for each input, value and output, so that a diff of two fits is readable."""

    def line(value: Any) -> bytes:
        return msgspec.json.format(msgspec.json.encode(value), indent=0)

    def block(value: Any) -> bytes:
        if not (isinstance(value, list) and value and isinstance(value[0], dict)):
            return line(value)
        return b"[\n    %b\n  ]" % b",\n    ".join(map(line, value))

    entries = [b"  %b: %b" % (line(key), block(value)) for key, value in document.items()]
    return b"{\n%b\n}\n" % b",\n".join(entries)
