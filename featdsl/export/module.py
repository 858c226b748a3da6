"""The row function as a module of its own, with a copy of each helper that it calls."""

import ast
import inspect
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from featdsl import names
from featdsl.formulas import runtime
from featdsl.pipeline import row_runtime
from featdsl.pipeline.fitted import Fitted
from featdsl.pipeline.row_code import RowCode
from featdsl.version import __version__

_HEADER = f'''"""Features for one row at a time: `transform_row(row)` takes a dict and returns one.

Written by featdsl {__version__}. It needs Python 3.10 or later, and no other package.
"""

from __future__ import annotations
'''
_ERROR = '''class FeatError(ValueError):
    """A row that the pipeline cannot take."""

    def __init__(self, cause, hint=None):
        super().__init__(f"{cause}\\nhint: {hint}" if hint else cause)'''


class _Helper(NamedTuple):
    source: str
    uses: frozenset[str] = frozenset()
    is_import: bool = False
    origin: str | None = None  # the module that it is imported from


def module(fitted: Fitted) -> str:
    function = RowCode(fitted).source()
    helpers = _helpers()
    wanted, pending = set(), {"FeatError", *_names_in(ast.parse(function))}
    while pending:
        if (name := pending.pop()) in helpers and name not in wanted:
            wanted.add(name)
            pending |= helpers[name].uses
    used = [helper for name, helper in helpers.items() if name in wanted]
    imports: defaultdict[str, list[str]] = defaultdict(list)
    for helper in used:
        if helper.is_import:
            imports[helper.origin or ""].append(helper.source)
    lines = [f"import {name}" for name in sorted(imports.pop("", []))]
    lines += [f"from {at} import {', '.join(sorted(imports[at]))}" for at in sorted(imports)]
    head = "\n".join([_HEADER, *lines, "", function])
    return (
        "\n\n\n".join([head.rstrip(), *(each.source for each in used if not each.is_import)]) + "\n"
    )


@cache
def _helpers() -> dict[str, _Helper]:
    sources = [inspect.getsource(each) for each in (runtime, row_runtime, names)]
    found = {name: helper for source in sources for name, helper in _definitions(source)}
    return {"FeatError": _Helper(_ERROR)} | found


def _definitions(source: str) -> Iterator[tuple[str, _Helper]]:
    lines = source.split("\n")
    for node in ast.parse(source).body:
        match node:
            case ast.Import() | ast.ImportFrom():
                origin = getattr(node, "module", None)
                if not (origin or "").startswith("featdsl"):
                    for alias in node.names:
                        helper = _Helper(ast.unparse(alias), is_import=True, origin=origin)
                        yield alias.asname or alias.name, helper
            case ast.FunctionDef(name=name) | ast.Assign(targets=[ast.Name(id=name)]):
                first = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
                yield name, _Helper("\n".join(lines[first - 1 : node.end_lineno]), _names_in(node))


def _names_in(tree: ast.AST) -> frozenset[str]:
    return frozenset(node.id for node in ast.walk(tree) if isinstance(node, ast.Name))
