"""Resolving the columns and formulas among a statement's options."""

from typing import Any

from featdsl.errors import FeatError, WrongType, located, suggest
from featdsl.formulas import Array, Formula, Literal, Type, call
from featdsl.formulas.signatures import FUNCTIONS
from featdsl.formulas.to_text import quote
from featdsl.formulas.types import common_type
from featdsl.planner.binding import Bound, Selector
from featdsl.planner.scope import Scope
from featdsl.planner.selectors import select
from featdsl.syntax import tree as ast

# What the manual offers to scripts. The function table has more, for operators to write with.
SCRIPT_FUNCTIONS = {
    "Functions of missing values": "is_missing coalesce",
    "Of numbers": "abs floor ceil round min max sqrt exp expm1 log log10 log1p",
    "Of angles": "sin cos tan asin acos atan",
    "Of text": "lower upper trim length contains starts_with ends_with concat",
    "Of dates": "days_between year quarter month week day day_of_year weekday hour minute second",
    "Conversions": "number text date datetime",
}
_OF_COLUMNS = {"mean", "avg", "median", "mode", "std", "var", "sum", "count", "quantile", "rank"}
_TESTS = {"==", "!=", "<", "<=", ">", ">=", "in", "is_missing"}


def instantiate(bound: Bound, scope: Scope) -> Any:
    return bound.owner(**{name: _resolve(value, scope) for name, value in bound.arguments.items()})


def _resolve(value: Any, scope: Scope) -> Any:
    match value:
        case Bound():
            return instantiate(value, scope)
        case Selector():
            return [field.column for field in select(value, scope)]
        case ast.Embedded():
            return to_formula(value.formula, scope)
    return value


def to_formula(root: ast.Node, scope: Scope) -> Formula:
    # A sum of a thousand terms is a tree a thousand deep, so there is no recursion here.
    order, stack = [], [root]
    while stack:
        order.append(node := stack.pop())
        stack.extend(node.args if isinstance(node, ast.Operation) else ())
    built: dict[int, Formula] = {}
    for node in reversed(order):
        with located(node.span):
            if isinstance(node, ast.Operation):
                _refuse_quoted_column(node, scope)
                built[id(node)] = _operation(node.name, [built[id(arg)] for arg in node.args])
            else:
                built[id(node)] = _leaf(node, scope)
    if isinstance(built[id(root)], Array):
        raise FeatError("a list cannot stand alone", "use it with `in`: `x in [1, 2]`", root.span)
    return built[id(root)]


def _leaf(node: ast.Node, scope: Scope) -> Formula:
    match node:
        case ast.Word():
            try:
                return scope.find(node.text).column
            except FeatError as error:
                if node.text.lower() in ("true", "false", "none", "null", "nan"):
                    error.hint = "the constants are `true`, `false` and `null`"
                elif error.hint and error.hint.startswith("the columns"):
                    error.hint += f'; text goes in quotes, as in "{node.text}"'
                raise
        case ast.Constant():
            return Literal(node.value)
        case ast.Sequence() if all(isinstance(item, ast.Constant) for item in node.items):
            values = [item.value for item in node.items if isinstance(item, ast.Constant)]
            if common_type([Type.ANY, *(Literal(value).type for value in values)]):
                return Array(values)
    raise FeatError("a list holds plain values of one type", 'write `[1, 2]` or `["a", "b"]`')


def _refuse_quoted_column(node: ast.Operation, scope: Scope) -> None:
    """`"city" == "Oslo"` is false in every row, which nobody means."""
    if node.name in _TESTS and all(isinstance(a, ast.Constant | ast.Sequence) for a in node.args):
        for arg in node.args:
            if isinstance(arg, ast.Constant) and arg.value in scope.fields:
                hint = f"for the column, write {quote(str(arg.value))}"
                raise FeatError(f"{arg.span.text} is text here, not a column", hint, arg.span)


def _no_function(name: str) -> FeatError:
    hint = suggest(name.rpartition(".")[2], " ".join(SCRIPT_FUNCTIONS.values()).split())
    if name.rpartition(".")[2].lower() in _OF_COLUMNS:
        hint = "a formula sees one row; `scale`, `impute` and `aggregate` learn from a column"
    elif not hint.endswith("?"):
        hint = "`featdsl ops derive` lists the functions"
    return FeatError(f"there is no function `{name}`", hint)


def _operation(name: str, args: list[Formula]) -> Formula:
    if name in ("==", "!=") and any(isinstance(a, Literal) and a.value is None for a in args):
        raise FeatError("a comparison with `null` is always missing", "write `is_missing(x)`")
    if name == "training" or name not in FUNCTIONS:
        raise _no_function(name)
    if name == "concat":
        args = [arg if arg.type is Type.TEXT else call("text", arg) for arg in args]
    try:
        return call(name, *args)
    except FeatError as error:
        texts = [*arg.origins for arg in args if arg.type is Type.TEXT]
        raise WrongType(error.cause, error.hint, columns=texts) from None
