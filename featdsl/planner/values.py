"""From the values that a script writes to those that an option's annotation asks for."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Annotated, Any, Literal, TypeAliasType, Union, get_args, get_origin

import msgspec

from featdsl.errors import FeatError, suggest
from featdsl.formulas import Formula
from featdsl.plugin.operators import Columns
from featdsl.plugin.options import Invocation, Level
from featdsl.syntax import tree as ast
from featdsl.syntax.building import CONSTANTS

type _Reader = Callable[[ast.Word | ast.Constant], Any]
_PYTHON_CONSTANTS = {"True": True, "False": False, "None": None}
_PLAIN = {bool: "true or false", int: "a whole number", float: "a number", str: "a word or text"}
_BOUNDS = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}


def alternatives(annotation: Any) -> list[Any]:
    """The members of a union, None aside."""
    if isinstance(annotation, TypeAliasType):
        return alternatives(annotation.__value__)
    if get_origin(annotation) is Union:
        return [*alternatives(each) for each in get_args(annotation) if each is not type(None)]
    return [annotation]


def choices(annotation: Any) -> list[str]:
    literals = [each for each in alternatives(annotation) if get_origin(each) is Literal]
    return [*get_args(literal) for literal in literals]


def convert(node: ast.Node, annotation: Any, name: str) -> Any:
    wanted = alternatives(annotation)
    if Invocation in wanted and isinstance(node, ast.Word | ast.Invocation):
        return _invocation(node)
    for reading in _readings(node, may_be_item=not choices(annotation)):
        for alternative in wanted:
            with suppress(msgspec.ValidationError):
                if alternative is not Invocation:
                    return msgspec.convert(reading, alternative)
    hint = f"`{name}` takes {describe(annotation)}"
    if isinstance(node, ast.Word) and choices(annotation):
        close = suggest(node.text, choices(annotation))
        hint = close if close.endswith("?") else hint
    raise FeatError(f"`{name}` cannot be `{node.span.text}`", hint, node.span)


def _readings(node: ast.Node, may_be_item: bool) -> Iterator[Any]:
    """What a value may mean, the likeliest first. The annotation picks among these."""
    yield (written := _plain(node, _as_written))
    yield (pythonic := _plain(node, _as_in_python))
    if isinstance(node, ast.Word | ast.Constant):
        spelled = written if isinstance(written, str) else node.span.text
        yield spelled
        if may_be_item:  # one item needs no brackets
            yield from ([written], [pythonic], [spelled])


def _as_written(node: ast.Word | ast.Constant) -> Any:
    if isinstance(node, ast.Word):
        return node.text if node.quoted else CONSTANTS.get(node.text, node.text)
    is_code = re.fullmatch(r"0[0-9]+", node.span.text)  # such as 007, whose zeros matter
    return node.span.text if is_code else node.value


def _as_in_python(node: ast.Word | ast.Constant) -> Any:
    if isinstance(node, ast.Constant):
        return node.value
    return _PYTHON_CONSTANTS.get(node.span.text, _as_written(node))


def _invocation(node: ast.Word | ast.Invocation) -> Invocation:
    if isinstance(node, ast.Word):
        return Invocation(node.text, span=node.span)
    pairs = [(option.name, option.value) for option in node.options]
    return Invocation(node.name, _distinct(pairs, _as_in_python), node.span)


def _plain(node: ast.Node, read: _Reader) -> Any:
    match node:
        case ast.Word() | ast.Constant():
            return read(node)
        case ast.Sequence():
            return [_plain(item, read) for item in node.items]
        case ast.Mapping():
            return _distinct(list(node.pairs), read)
        case ast.Invocation():
            return _invocation(node)
    raise FeatError(f"`{node.span.text}` is not a plain value", "text goes in quotes", node.span)


def _distinct(pairs: list[Any], read: _Reader) -> dict[Any, Any]:
    mapping = {}
    for key, value in pairs:
        if (plain := read(key)) in mapping:
            raise FeatError(f"`{key.span.text}` is given twice", "remove one", key.span)
        mapping[plain] = _plain(value, read)
    return mapping


def describe(annotation: Any) -> str:
    """What an option takes, in words."""
    wanted = alternatives(annotation)
    if wanted == alternatives(Level):
        return "a number, a word or text"
    # Sorted, since `typing` orders a union as it first met it in any module.
    return " or ".join(sorted(set(map(_describe_one, wanted))))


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
    if origin is dict and choices(args[1]):
        return f"a {{key: value}} map, each value {describe(args[1])}"
    special = {Formula: "a formula in (brackets)", Invocation: "a name or a call"}
    return "a {key: value} map" if origin is dict else (_PLAIN | special).get(annotation, "a value")
