"""Syntax errors in the words of the person who made them."""

import re

from lark import UnexpectedInput, UnexpectedToken

from featdsl.errors import FeatError, Span

_SHAPES = {
    "derive": "write `derive NAME = FORMULA`; a name with spaces or signs goes in backticks",
    "filter": 'write `filter FORMULA`, as in `filter age >= 18 and city == "Oslo"`',
    "target": "write `target NAME`, or `target NAME = FORMULA`",
}
_ANY_SHAPE = "write `operator columns with method option=value`; odd names go in `backticks`"

_IN_FORMULA = r"^(filter\b|(derive|target)\s+\S+\s*=).*"
_IN_OPTIONS = r"^(?!filter|derive).*"

# What stands before the fault, what starts at it, and the advice for that pair. The first wins.
_HABITS = [
    (r"^", r"//|--|/\*", "a comment starts with `#`"),
    (r"^(model|target|id|group|time)", r"=", "leave out the `=`"),
    (r"^\w+", r"=", "a new column is made by `derive NAME = FORMULA`"),
    (r"^\w+", r"[(\[]", "columns need no brackets: `scale a, b`"),
    (r"", r"&", "write `and`"),
    (r"", r"\|", "write `or`"),
    (r"", r"[!~](?!=)", "write `not`"),
    (r"", r"\^", "a power is written `a ** b`"),
    (r"<", r">", "write `!=`"),
    (r"", r"=[<>]", "write `>=` or `<=`"),
    (_IN_FORMULA, r"(?i:is)\b", "write `is_missing(x)`, or `not is_missing(x)`"),
    (_IN_FORMULA, r"(AND|OR|NOT|IN)\b", "write it in lower case"),
    (_IN_FORMULA + r"\b(AND|OR|NOT|IN|IF)\b.*", r"", "write `and or not in if` in lower case"),
    (_IN_FORMULA + r"\b(?i:between)", r"", "write `x >= LOW and x <= HIGH`"),
    (_IN_FORMULA + r"\w\([^()]*,\s*\w+", r"=", "a function's arguments have no names"),
    (_IN_FORMULA, r"=", "compare with `==`"),
    (r"[<>]=?[^<>=]+", r"[<>]", "comparisons do not chain; write `a < b and b < c`"),
    (r"\bif\b(?!.*\bthen\b.*\belse\b).*", r"", "write `if CONDITION then A else B`"),
    (_IN_FORMULA, r"if\b", "write `(if CONDITION then A else B)`"),
    (r"\bin\s*\([^)]*", r",", "a list goes in square brackets: `x in [1, 2]`"),
    (_IN_OPTIONS + r"=\s*\([^)]*", r",", "a list goes in square brackets: `[1, 2]`"),
    (_IN_OPTIONS + r"\w\([^)]*", r"[,)\w]", "name each parameter, as in `rf(max_depth=4)`"),
    (_IN_OPTIONS + r"=[^=]*", r",", "separate options with spaces; a list goes in [brackets]"),
    (r"\w", r"\(", "a call's bracket touches its name, as in `log(x)`"),
    (r"[0-9]", r"%", "write a share as a fraction: 0.2 for 20%"),
    (r"", r"[0-9]+[^\W\d]", "a word that starts with a digit goes in `backticks`"),
    (r"=\{col", r"\}", 'a pattern for names goes in quotes: `as="{col}_new"`'),
    (r"\{[^}]*", r"[=,}]", "a map is written `{low: 1, high: 2}`"),
    (r"\[[^]]*[^],[]", r"[\w\"']", "separate items with commas; text with spaces goes in quotes"),
    (_IN_OPTIONS + r"=.*", r"[-+/%:@<>]", 'text with signs goes in quotes, as in "2024-01-31"'),
    (_IN_OPTIONS, r"except\b", "`except` follows the columns, once: `scale * except a, b robust`"),
    (_IN_OPTIONS + r"=", r"$", "give the option a value"),
    (r",", r"$", "remove the comma, or add what should follow it"),
]


def advice_at(statement: Span, position: int) -> str | None:
    """What to write instead, if the fault at this place in the script is a known habit."""
    text, offset = statement.text.replace("\n", " "), position - statement.start
    before, rest = text[:offset].rstrip(), text[offset:]
    if len(before) > 300:  # its two ends are enough, and keep the patterns quick
        before = f"{before[:100]} {before[-200:]}"
    fitting = (
        hint
        for behind, ahead, hint in _HABITS
        if re.match(ahead, rest) and re.search(f"(?:{behind})$", before)
    )
    return next(fitting, None)


def explain_mistake(error: UnexpectedInput, statement: Span) -> FeatError:
    text = statement.text
    at_end = isinstance(error, UnexpectedToken) and error.token.type == "$END"
    offset = len(text) if at_end else error.pos_in_stream or 0
    found = re.match(r"\w+|\S?", text[offset:])
    assert found
    cause = "this statement ends too soon" if at_end else f"`{found[0]}` cannot stand here"
    start = statement.start + offset
    hint = advice_at(statement, start) or _SHAPES.get(text.split()[0], _ANY_SHAPE)
    return FeatError(cause, hint, Span(statement.source, start, start + len(found[0])))
