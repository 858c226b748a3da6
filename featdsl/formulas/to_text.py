"""Formulas as a script would write them."""

import json
from collections.abc import Mapping
from datetime import date

from featdsl.formulas.nodes import Array, Call, Column, Formula, Literal, Opaque, Part
from featdsl.formulas.types import Scalar

_LEVELS = ["if", "or", "and", "not", "== != < <= > >= in", "+ -", "* / // %", "negative", "**"]
_BINDING = {name: level for level, names in enumerate(_LEVELS) for name in names.split()}
_KEYWORDS = {"if", "then", "else", "or", "and", "not", "in", "true", "false", "null"}
_MOST_LISTED = 12

type Names = Mapping[bytes, tuple[str, Formula]]


def quote(name: str) -> str:
    """A column's name, in backticks if a script would need them."""
    plain = name[:1] != "." and name.replace(".", "_").isidentifier() and name not in _KEYWORDS
    return name if plain else f"`{name.replace('`', '``')}`"


def literal_text(value: Scalar) -> str:
    return json.dumps(str(value) if isinstance(value, date) else value, ensure_ascii=False)


def definition_text(node: Formula, names: Names) -> str:
    """What a node stands for, with every named node inside it shown by its name."""
    match node:
        case Column():
            return operand_text(node.args[0], names)
        case Literal():
            return literal_text(node.value)
        case Array():
            items = [literal_text(value) for value in node.values.head(_MOST_LISTED)]
            more = [f"... {len(node.values):,} in all"] if len(node.values) > len(items) else []
            return f"[{', '.join(items + more)}]"
        case Part():
            return f"{operand_text(node.args[0], names)}[{node.index}]"
        case Call() if node.name in _BINDING:
            return _operation(node, names)
    assert isinstance(node, Call | Opaque)
    name = node.name if isinstance(node, Call) else node.routine.name
    return f"{name}({', '.join(operand_text(arg, names) for arg in node.args)})"


def _operation(node: Call, names: Names) -> str:
    level = _BINDING[node.name]
    args = [operand_text(arg, names, level + 1) for arg in node.args]
    if node.name == "if":
        return "if {} then {} else {}".format(*args)
    if len(args) == 1:
        return f"not {args[0]}" if node.name == "not" else f"-{args[0]}"
    if level not in (_BINDING["=="], _BINDING["**"]):  # the others group from the left
        args[0] = operand_text(node.args[0], names, level)
    return f" {node.name} ".join(args)


def operand_text(node: Formula, names: Names, level: int = 0) -> str:
    if node.key in names:
        return quote(names[node.key][0])
    text = definition_text(node, names)
    binding = _BINDING.get(node.name) if isinstance(node, Call) else None
    if isinstance(node, Literal) and text.startswith("-"):
        binding = _BINDING["negative"]
    return f"({text})" if binding is not None and binding < level else text
