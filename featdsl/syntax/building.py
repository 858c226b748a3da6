"""From Lark's tree for one statement to the typed syntax tree."""

import math
import re
import unicodedata
from typing import Any

from lark import Token, Tree
from msgspec.structs import replace

from featdsl.errors import FeatError, Span
from featdsl.syntax import tree as ast
from featdsl.syntax.statements import MOST_NESTED

CONSTANTS = {"true": True, "false": False, "null": None}
_LONGEST_CHAIN = 64
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", '"': '"', "'": "'"}


def build(parsed: Tree[Token], statement: Span) -> ast.Statement:
    def span_of(start: int | None, end: int | None) -> Span:
        return Span(statement.source, statement.start + (start or 0), statement.start + (end or 0))

    built: dict[int, Any] = {}
    depths: dict[int, int] = {}
    for branch in parsed.iter_subtrees():  # children first, with no recursion
        parts = [
            built[id(child)]
            if isinstance(child, Tree)
            else _leaf(child, span_of(child.start_pos, child.end_pos))
            for child in branch.children
        ]
        span = span_of(branch.meta.start_pos, branch.meta.end_pos)
        below = max((depths.get(id(child), 0) for child in branch.children), default=0)
        depths[id(branch)] = below + _nests(branch)
        if depths[id(branch)] > MOST_NESTED:
            cause = f"this formula nests deeper than the limit of {MOST_NESTED}"
            raise FeatError(cause, "`derive` its parts one by one", span)
        built[id(branch)] = _branch(branch.data, parts, span)
    result: ast.Statement = built[id(parsed)]
    return result


def _nests(branch: Tree[Token]) -> bool:
    """Sums and products are flat to those who write them."""
    if branch.data == "infix":
        return getattr(branch.children[1], "type", None) != "TIMES"
    return branch.data in ("not_in", "sign", "prefix", "function")


def _branch(rule: str, parts: list[Any], span: Span) -> object:
    match rule, parts:
        case "command", [operator, *rest]:
            groups = tuple(part for part in rest if isinstance(part, ast.Group))
            options = tuple(part for part in rest if isinstance(part, ast.Option))
            return ast.Statement(span, operator, groups, options)
        case "definition", [operator, name, formula, *rest]:
            named = _implied("name", name)
            return _branch("condition", [operator, formula, named, *rest], span)
        case "condition", [operator, formula, *rest]:
            embedded = _implied("formula", ast.Embedded(formula.span, formula))
            return _branch("command", [operator, embedded, *rest], span)
        case "group" | "flag", _:
            return ast.Group(span, tuple(parts))
        case "option", [name, value]:
            return ast.Option(span, name, value)
        case "invocation", [name, *given]:
            return ast.Invocation(span, name.text, tuple(given))
        case "sequence", _:
            return ast.Sequence(span, tuple(parts))
        case "mapping", _:
            return ast.Mapping(span, tuple(parts))
        case "pair", _:
            return tuple(parts)
        case "embedded", [formula]:
            return ast.Embedded(span, formula)
        case "reference", [ast.Word(text=text, quoted=False)] if text in CONSTANTS:
            return ast.Constant(span, CONSTANTS[text])
        case "infix", [left, operator, right]:
            return ast.Operation(span, operator.text, (left, right))
        case "chain", _:
            return replace(_chain(parts), span=span)
        case "not_in", [left, _, _, right]:
            return ast.Operation(span, "not", (ast.Operation(span, "in", (left, right)),))
        case "sign", [ast.Word(text="+"), operand]:
            return operand
        case "sign", [_, ast.Constant(value=int() | float() as number)]:
            return ast.Constant(span, -number)
        case "sign", [_, operand]:
            return ast.Operation(span, "negative", (operand,))
        case "prefix" | "function", [operator, *args]:
            return ast.Operation(span, operator.text, tuple(args))
    return parts[0]


def _chain(parts: list[Any]) -> ast.Node:
    """Terms with an operator between each two, joined from the left.

    Each node lists the inputs below it, so a chain over thousands of columns would take
    quadratic room. A long one is joined in halves instead.
    """
    if len(parts) > 2 * _LONGEST_CHAIN:
        middle = len(parts) // 2 | 1
        operator, rest = parts[middle], parts[middle + 1 :]
        if operator.text == "-":  # a - b + c is a - (b - c)
            rest[1::2] = [replace(sign, text="+-"[sign.text == "+"]) for sign in rest[1::2]]
        parts = [_chain(parts[:middle]), operator, _chain(rest)]
    joined: ast.Node = parts[0]
    for operator, term in zip(parts[1::2], parts[2::2], strict=True):
        joined = ast.Operation(joined.span.to(term.span), operator.text, (joined, term))
    return joined


def _implied(name: str, value: ast.Node) -> ast.Option:
    return ast.Option(value.span, ast.Word(value.span, name), value)


def _leaf(token: Token, span: Span) -> ast.Node:
    text = str(token)
    match token.type:
        case "QUOTED":
            return ast.Word(span, text[1:-1].replace("``", "`"), quoted=True)
        case "STRING":
            value = re.sub(r"\\(.)", lambda mark: _ESCAPES.get(mark[1], mark[0]), text[1:-1])
            return ast.Constant(span, value)
        case "NUMBER" | "SIGNED":
            return ast.Constant(span, _number(text.replace("_", ""), span))
        case "TYPE":
            return ast.TypeName(span, text[1:])
        case "GLOB":
            pieces = [""]
            for part in re.findall(r"`[^`]*`|.", text):
                pieces[-1:] = [pieces[-1], ""] if part == "*" else [pieces[-1] + part.strip("`")]
            return ast.Glob(span, tuple(pieces))
    _refuse_punctuation(span)
    return ast.Word(span, text.removesuffix("("))


def _number(text: str, span: Span) -> int | float:
    if not math.isfinite(float(text)):
        raise FeatError("this number is too large", "numbers reach about 1.8e308", span)
    return int(text) if text.lstrip("+-").isdigit() and len(text) < 40 else float(text)


def _refuse_punctuation(word: Span) -> None:
    for offset, char in enumerate("" if word.text.isascii() else word.text):
        category = unicodedata.category(char)
        if not (char.isascii() or category[0] in "LMN" or category in ("Pc", "Cf")):
            curly = category in ("Pi", "Pf")
            hint = 'use straight quotes: "text"' if curly else "such a name goes in `backticks`"
            place = Span(word.source, word.start + offset, word.start + offset + 1)
            raise FeatError(f"{char!r} cannot be part of a bare name", hint, place)
