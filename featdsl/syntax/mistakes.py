"""Syntax errors in the words of the person who made them."""

from __future__ import annotations

import re

from lark import UnexpectedInput, UnexpectedToken

from featdsl.errors import FeatError, Span

_SHAPES = {
    "derive": "write `derive NAME = FORMULA`; a name with spaces or signs goes in backticks",
    "filter": 'write `filter FORMULA`, as in `filter age >= 18 and city == "Oslo"`',
    "target": "write `target NAME`, or `target NAME = FORMULA`",
}
_ANY_SHAPE = "write `operator columns with method option=value`; odd names go in `backticks`"

# What stands before the fault, what starts at it, and the advice for that pair.
_HABITS = [
    (r"", r"&", "write `and`"),
    (r"", r"\|", "write `or`"),
    (r"", r"[!~](?!=)", "write `not`"),
    (r"", r"\^", "a power is written `a ** b`"),
    (r"<", r">", "write `!=`"),
    (r"\bis", r"", "write `is_missing(x)`, or `not is_missing(x)`"),
    (r"^(filter|derive.*=).*", r"=", "compare with `==`"),
    (r"[<>]=?[^<>=]+", r"[<>]", "comparisons do not chain; write `a < b and b < c`"),
    (r"\bif\b(?!.*\belse\b).*", r"", "write `if CONDITION then A else B`"),
    (r"^(filter|derive).*", r"if\b", "write `(if CONDITION then A else B)`"),
    (r"\bin\b.*", r",", "a list goes in square brackets: `x in [1, 2]`"),
    (r"=\s*\([^)]*", r",", "a list goes in square brackets: `[1, 2]`"),
    (
        r"^(?!filter|derive).*=[^=]*",
        r",",
        "separate options with spaces; a list goes in [brackets]",
    ),
    (r"^(?!filter|derive).*\w\([^)]*", r"[,)]", "name each parameter, as in `rf(max_depth=4)`"),
    (r"\w", r"\(", "a call's bracket touches its name, as in `log(x)`"),
    (r"[0-9]", r"%", "write a share as a fraction: 0.2 for 20%"),
    (r"", r"[0-9]\w", "a word that starts with a digit goes in `backticks`"),
    (r"^(?!target)\S+", r"=", "a new column is made by `derive NAME = FORMULA`"),
    (r"^(?!filter|derive)\S+", r"\[", "columns need no brackets: `scale a, b`"),
    (r"^(?!filter|derive).*=", r"$", "give the option a value"),
    (r",", r"$", "remove the comma, or add what should follow it"),
]


def explain_mistake(error: UnexpectedInput, statement: Span) -> FeatError:
    text = statement.text
    at_end = isinstance(error, UnexpectedToken) and error.token.type == "$END"
    offset = len(text) if at_end else error.pos_in_stream or 0
    before, rest = text[:offset].rstrip()[-300:].replace("\n", " "), text[offset:]
    found = re.match(r"\w+|\S?", rest)
    assert found
    cause = "this statement ends too soon" if at_end else f"`{found[0]}` cannot stand here"
    fitting = (
        hint
        for behind, ahead, hint in _HABITS
        if re.match(ahead, rest) and re.search(f"(?:{behind})$", before)
    )
    hint = next(fitting, _SHAPES.get(text.split()[0], _ANY_SHAPE))
    start = statement.start + offset
    return FeatError(cause, hint, Span(statement.source, start, start + len(found[0])))
