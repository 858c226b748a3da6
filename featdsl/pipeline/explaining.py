"""A fitted pipeline as text."""

from __future__ import annotations

from featdsl.engine.rows import EVERY_ROW
from featdsl.formulas import Column
from featdsl.formulas.naming import definitions, name_values
from featdsl.formulas.to_text import definition_text, operand_text, quote
from featdsl.pipeline.fitted import Fitted


def explain(fitted: Fitted) -> str:
    program = fitted.program
    names = name_values([program.rows, *(output.formula for output in program.outputs)])
    lines = ["formulas"]
    for name, node in definitions(names):
        origin = f"  # line {node.line}" if isinstance(node, Column) and node.line else ""
        lines.append(f"  {quote(name)} = {definition_text(node, names)}{origin}")
    if program.rows.key != EVERY_ROW.key:
        lines += ["rows", f"  {operand_text(program.rows, names)}"]
    lines.append("outputs")
    for output in program.outputs:
        role = f"  # {fitted.roles[output.name]}" if output.name in fitted.roles else ""
        value = operand_text(output.formula, names)
        lines.append(f"  {quote(output.name)}: {output.dtype} = {value}{role}")
    return "\n".join(lines)
