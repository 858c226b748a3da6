"""`lower` and `upper`, by the full rules of Unicode, which only PostgreSQL has built in.

Some letters turn into several (`ß` into `SS`), and a sigma that ends a word has its own form.
"""

from collections.abc import Callable
from functools import cache, partial

import polars as pl

from featdsl.formulas.forms import Sql, Term, by_dialect
from featdsl.formulas.signatures import Function, define
from featdsl.formulas.types import Type

_LAST_CASED = 0x1E943
# What the words around a sigma are made of: Latin, Greek and Cyrillic letters, and marks in them.
_LETTERS = "A-Za-z\xb5\xc0-\xd6\xd8-\xf6\xf8-\u02af\u0386\u0388-\u0481\u1e00-\u1ffc"
_MARKS = "'.:\xb7\u0387\u2019\u0300\u0301\u0308\u0313\u0314\u0342"


@cache
def _changes(name: str) -> dict[str, str]:
    change, letters = getattr(str, name), map(chr, range(_LAST_CASED + 1))
    return {letter: change(letter) for letter in letters if change(letter) != letter}


def _in_duckdb(name: str, sql: Sql, x: Term) -> str:
    text = x.code
    if name == "lower":
        word_end = f"([{_LETTERS}][{_MARKS}]*)Σ([{_MARKS}]*(?:$|[^{_LETTERS}{_MARKS}]))"
        text = rf"REGEXP_REPLACE({x}, {sql.literal(word_end)}, '\1ς\2', 'g')"
    pairs = ", ".join(sql.literal(old + new) for old, new in _changes(name).items() if new[1:])
    text = f"LIST_REDUCE([{pairs}], lambda s, pair: REPLACE(s, pair[1], pair[2:]), {text})"
    return f"{name.upper()}(CASE WHEN STRLEN({x}) = LENGTH({x}) THEN {x} ELSE {text} END)"


def _in_sqlite(name: str, sql: Sql, x: Term) -> str:
    """It knows only ASCII, so other text goes through a table, a letter at a time."""
    changes = _changes(name)
    width = max(map(len, changes.values()))
    old = sql.literal("".join(changes))
    new = sql.literal("".join(each.ljust(width) for each in changes.values()))
    start = f"(NULLIF(INSTR({old}, SUBSTR(rest, 1, 1)), 0) - 1) * {width} + 1"
    letter = f"COALESCE(RTRIM(SUBSTR({new}, {start}, {width})), SUBSTR(rest, 1, 1))"
    if name == "lower":
        marks = sql.literal(_MARKS)
        letter = (
            f"CASE WHEN rest GLOB 'Σ*' AND RTRIM(done, {marks}) GLOB '*[{_LETTERS}]'"
            f" AND LTRIM(SUBSTR(rest, 2), {marks}) NOT GLOB '[{_LETTERS}]*'"
            f" THEN 'ς' ELSE {letter} END"
        )
    return (
        f"CASE WHEN {x} NOT GLOB '*[^ -~]*' THEN {name.upper()}({x}) ELSE ("
        f"WITH RECURSIVE letters(done, rest) AS (SELECT '', {x} UNION ALL"
        f" SELECT done || {letter}, SUBSTR(rest, 2) FROM letters WHERE rest <> '')"
        " SELECT done FROM letters WHERE rest = '') END"
    )


def _case(name: str, polars: Callable[[pl.Expr], pl.Expr]) -> Function:
    sql = by_dialect(
        duckdb=partial(_in_duckdb, name),
        postgres=f'({name.upper()}({{0}} COLLATE "und-x-icu") COLLATE "C")',
        sqlite=partial(_in_sqlite, name),
    )
    return Function(name, (Type.TEXT,), Type.TEXT, polars, f"{{0}}.{name}()", sql)


define(
    _case("lower", lambda x: x.str.to_lowercase()),
    _case("upper", lambda x: x.str.to_uppercase()),
)
