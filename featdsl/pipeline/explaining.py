"""A fitted pipeline as text."""

from collections.abc import Iterable, Iterator

from featdsl.engine.rows import EVERY_ROW
from featdsl.formulas import Column
from featdsl.formulas.naming import definitions, name_values
from featdsl.formulas.to_text import definition_text, operand_text, quote
from featdsl.pipeline.fitted import Fitted
from featdsl.pipeline.lineage import lineage


def explain(fitted: Fitted) -> str:
    lines = []
    for title, entries in _sections(fitted):
        if entries:
            lines += [title, *(f"  {entry}" for entry in entries)]
    return "\n".join(lines)


def _sections(fitted: Fitted) -> Iterator[tuple[str, list[str]]]:
    program = fitted.program
    names = name_values([program.rows, *(output.formula for output in program.outputs)])
    formulas, outputs = [], []
    for name, node in definitions(names):
        origin = f"  # line {node.line}" if isinstance(node, Column) and node.line else ""
        formulas.append(f"{quote(name)} = {definition_text(node, names)}{origin}")
    for output in program.outputs:
        role = f"  # {fitted.roles[output.name]}" if output.name in fitted.roles else ""
        value = operand_text(output.formula, names)
        outputs.append(f"{quote(output.name)}: {output.dtype} = {value}{role}")
    yield "formulas", formulas
    yield "rows", [] if program.rows.key == EVERY_ROW.key else [operand_text(program.rows, names)]
    yield "outputs", outputs
    if model := fitted.predictor:
        yield "model", [f"{model.call} <- {_names(model.features)}"]
    yield "lineage", [f"{quote(name)} <- {_names(of)}" for name, of in lineage(fitted).items()]
    needed = {each.name for each in fitted.unlabelled.inputs}
    inputs = {
        "needed": [each.name for each in fitted.unlabelled.inputs],
        "only for the target": [each.name for each in program.inputs if each.name not in needed],
        "no longer needed": fitted.unused,
    }
    yield "inputs", [f"{use}: {_names(each)}" for use, each in inputs.items() if each]


def _names(names: Iterable[str]) -> str:
    return ", ".join(map(quote, names)) or "no input"
