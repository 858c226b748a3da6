"""From the values that a script writes to those that an option's annotation asks for."""

from __future__ import annotations

import types
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec

from featdsl.errors import FeatError, suggest
from featdsl.formulas import Formula
from featdsl.plugin.operators import Columns
from featdsl.plugin.options import Invocation
from featdsl.syntax import tree as ast
from featdsl.syntax.building import CONSTANTS

_PYTHON_CONSTANTS = {"True": True, "False": False, "None": None}
_PLAIN = {bool: "true or false", int: "a whole number", float: "a number", str: "a word or text"}
_BOUNDS = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}


def alternatives(annotation: Any) -> list[Any]:
    """The members of a union, None aside."""
    if get_origin(annotation) in (Union, types.UnionType):
        return [each for each in get_args(annotation) if each is not type(None)]
    return [annotation]


def choices(annotation: Any) -> list[str]:
    literals = [each for each in alternatives(annotation) if get_origin(each) is Literal]
    return [choice for literal in literals for choice in get_args(literal)]


def convert(node: ast.Node, annotation: Any, name: str) -> Any:
    for alternative in alternatives(annotation):
        for reading in _readings(node, alternative):
            try:
                return (
                    reading if alternative is Invocation else msgspec.convert(reading, alternative)
                )
            except msgspec.ValidationError:
                continue
    hint = f"`{name}` takes {describe(annotation)}"
    if isinstance(node, ast.Word) and choices(annotation):
        close = suggest(node.text, choices(annotation))
        hint = close if close.endswith("?") else hint
    raise FeatError(f"`{name}` cannot be `{node.span.text}`", hint, node.span)


def _readings(node: ast.Node, annotation: Any) -> Iterator[Any]:
    if annotation is Invocation:
        if isinstance(node, ast.Word | ast.Invocation):
            yield _invocation(node)
        return
    value = _plain(node, CONSTANTS)
    yield value
    if isinstance(node, ast.Word):
        yield node.text
    if not isinstance(value, list | dict):
        yield [value]  # one item needs no brackets


def _invocation(node: ast.Word | ast.Invocation) -> Invocation:
    if isinstance(node, ast.Word):
        return Invocation(node.text, span=node.span)
    pairs = [(option.name, option.value) for option in node.options]
    return Invocation(node.name, _distinct(pairs, CONSTANTS | _PYTHON_CONSTANTS), node.span)


def _plain(node: ast.Node, constants: dict[str, Any]) -> Any:
    match node:
        case ast.Word():
            return node.text if node.quoted else constants.get(node.text, node.text)
        case ast.Constant():
            return node.value
        case ast.Sequence():
            return [_plain(item, constants) for item in node.items]
        case ast.Mapping():
            return _distinct(list(node.pairs), constants)
        case ast.Invocation():
            return _invocation(node)
    raise FeatError(f"`{node.span.text}` is not a plain value", "text goes in quotes", node.span)


def _distinct(pairs: list[Any], constants: dict[str, Any]) -> dict[Any, Any]:
    mapping = {}
    for key, value in pairs:
        if (plain := _plain(key, CONSTANTS)) in mapping:
            raise FeatError(f"`{key.span.text}` is given twice", "remove one", key.span)
        mapping[plain] = _plain(value, constants)
    return mapping


def describe(annotation: Any) -> str:
    """What an option takes, in words."""
    return " or ".join(dict.fromkeys(_describe_one(each) for each in alternatives(annotation)))


def _describe_one(annotation: Any) -> str:
    origin, args = get_origin(annotation), get_args(annotation)
    if annotation == Columns:
        return "columns"
    if origin is Annotated:
        limits = [(words, getattr(args[1], bound)) for bound, words in _BOUNDS.items()]
        shown = [f"{words} {limit}" for words, limit in limits if limit not in (None, 2**32)]
        return describe(args[0]) + (f" ({', '.join(shown)})" if shown else "")
    if origin is Literal:
        return " or ".join(f"`{choice}`" for choice in args)
    if origin is tuple and Ellipsis not in args:
        return f"a list of {len(args)}: {', then '.join(dict.fromkeys(map(describe, args)))}"
    if origin in (list, tuple):
        return "a list"
    special = {Formula: "a formula in (brackets)", Invocation: "a name or a call"}
    return "a {key: value} map" if origin is dict else (_PLAIN | special).get(annotation, "a value")
