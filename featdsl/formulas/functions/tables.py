"""Functions that look values up in a constant list.

In SQL a short list is a CASE. A long one is searched in whatever way is quick on that database,
but never by a join, which would shuffle the rows.
"""

import json
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from itertools import pairwise
from operator import add
from typing import Any

import polars as pl

from featdsl.formulas.forms import Python, Sql, Term
from featdsl.formulas.functions.logic import by_code_point
from featdsl.formulas.signatures import Function, Missing, Slot, define
from featdsl.formulas.types import Type, type_of

_MOST_BRANCHES = 32
MOST_COMPARED = 16  # up to so many edges, comparing with each beats a binary search
_Pairs = Sequence[tuple[Any, str]]  # keys in order, each with the SQL of its value


def _position(x: pl.Expr, levels: pl.Series) -> pl.Expr:
    present = levels.drop_nulls()
    if present.is_empty():
        found: pl.Expr = pl.when(x.is_null()).then(pl.lit(None, pl.UInt32))
    elif levels.dtype == pl.String and not levels.slice(0, len(present)).has_nulls():
        found = x.cast(pl.Enum(present), strict=False).to_physical()
    else:
        places = levels.is_not_null().arg_true()
        found = _comparable(x, levels).replace_strict(present, places, default=None)
    if levels.has_nulls():
        return pl.when(x.is_null()).then(levels.is_null().arg_max()).otherwise(found)
    return found


def _position_row(python: Python, x: Term, levels: pl.Series) -> str:
    return f"{python.literal({level: at for at, level in enumerate(levels)})}.get({x})"


def _position_sql(sql: Sql, x: Term, levels: pl.Series) -> str:
    places = {level: at for at, level in enumerate(levels)}
    if (blank := places.pop(None, None)) is None:
        return _place_sql(sql, x, places)
    return f"CASE WHEN {x} IS NULL THEN {blank} ELSE {_place_sql(sql, x, places)} END"


def _place_sql(sql: Sql, x: Term, places: dict[Any, int]) -> str:
    if not places:
        return "CAST(NULL AS INTEGER)"
    pairs = [(level, str(places[level])) for level in sorted(places)]
    if len(places) <= _MOST_BRANCHES or sql.dialect == "sqlite":
        return _search(sql, x, pairs, _equal_to)
    if x.type is Type.TEXT and sql.dialect == "postgres":
        document = sql.literal(json.dumps(places, ensure_ascii=False))
        return f"CAST(CAST({document} AS JSONB) ->> {x} AS INTEGER)"
    if x.type is Type.TEXT and list(places.values()) == list(range(len(places))):
        return f"CAST(ENUM_CODE(TRY_CAST({x} AS ENUM({_listed(sql, places)}))) AS INTEGER)"
    if sql.dialect == "duckdb":
        return _search(sql, x, pairs, _equal_to)
    keys = f"ARRAY[{_listed(sql, sorted(places))}]"
    at, values = sql.share(f"WIDTH_BUCKET({x}, {keys})"), ", ".join(place for _, place in pairs)
    return f"CASE WHEN ({keys})[{at}] = {x} THEN (ARRAY[{values}])[{at}] END"


def _comparable(x: pl.Expr, levels: pl.Series) -> pl.Expr:
    """`x` in the levels' own width or unit; a value that does not fit equals none of them."""
    return x.cast(levels.dtype, strict=False)


def _is_in(x: pl.Expr, values: pl.Series) -> pl.Expr:
    found = _comparable(x, values).is_in(values.implode())
    return pl.when(x.is_not_null()).then(found.fill_null(False))


def _is_in_row(python: Python, x: Term, values: pl.Series) -> str:
    return f"{x} in {python.literal(frozenset(values.drop_nulls()))}"


def _is_in_sql(sql: Sql, x: Term, values: pl.Series) -> str:
    listed = _listed(sql, values.drop_nulls())
    return f"({x} IN ({listed}))" if listed else f"({x} <> {x})"


def _pick(index: pl.Expr, values: pl.Series) -> pl.Expr:
    return pl.lit(values).gather(index.cast(pl.UInt32, strict=False), null_on_oob=True)


def _pick_row(python: Python, index: Term, values: pl.Series) -> str:
    return f"{python.literal(dict(enumerate(values)))}.get({index})"


def _pick_sql(sql: Sql, index: Term, values: pl.Series) -> str:
    pairs = [(at, sql.literal(value)) for at, value in enumerate(values) if value is not None]
    if not pairs:
        return sql.null(type_of(values.dtype))
    if len(values) <= _MOST_BRANCHES or sql.dialect == "sqlite":
        return _search(sql, index, pairs, _equal_to)
    at = f"CASE WHEN {index} BETWEEN 0 AND {len(values) - 1} THEN {index} + 1 END"
    return f"(ARRAY[{_listed(sql, values)}])[{at}]"


def _bucket(x: pl.Expr, edges: pl.Series) -> pl.Expr:
    if edges.dtype.is_integer():  # of a width that holds any x
        x, edges = x.cast(pl.Int128), edges.cast(pl.Int128)
    if edges.dtype.is_float() and 0 < len(edges) <= MOST_COMPARED:
        passed = [pl.when(x >= edge).then(pl.lit(1, pl.UInt8)).otherwise(0) for edge in edges]
        return pl.when(x.is_not_null()).then(reduce(add, passed)).cast(pl.UInt32)
    return pl.when(x.is_not_null()).then(pl.lit(edges).search_sorted(x, side="right"))


def _bucket_row(python: Python, x: Term, edges: pl.Series) -> str:
    return f"bisect_right({python.literal(tuple(edges))}, {x})"


def _bucket_sql(sql: Sql, x: Term, edges: pl.Series) -> str:
    if len(edges) > _MOST_BRANCHES and sql.dialect == "postgres":
        return f"WIDTH_BUCKET({by_code_point(sql, x)}, ARRAY[{_listed(sql, edges)}])"
    pairs = [(None, "0"), *((edge, str(at)) for at, edge in enumerate(edges, 1))]
    return f"CASE WHEN {x} IS NOT NULL THEN {_search(sql, x, pairs, _between)} END"


def _search(sql: Sql, x: Term, pairs: _Pairs, leaf: Callable[[Sql, Term, _Pairs], str]) -> str:
    """A tree of CASEs, wide because SQLite cannot parse a deep one."""
    if len(pairs) <= _MOST_BRANCHES:
        return leaf(sql, x, pairs)
    size = max(_MOST_BRANCHES, -(-len(pairs) // _MOST_BRANCHES))
    parts = [pairs[start : start + size] for start in range(0, len(pairs), size)]
    return _between(sql, x, [(part[0][0], _search(sql, x, part, leaf)) for part in parts])


def _equal_to(sql: Sql, x: Term, pairs: _Pairs) -> str:
    branches = "".join(f" WHEN {sql.literal(key)} THEN {value}" for key, value in pairs)
    return f"CASE {x}{branches} END"


def _between(sql: Sql, x: Term, pairs: _Pairs) -> str:
    """The value of the last key that is at most `x`, or else the first value."""
    branches = "".join(
        f" WHEN {by_code_point(sql, x)} < {sql.literal(key)} THEN {value}"
        for (_, value), (key, _) in pairwise(pairs)
    )
    return f"CASE{branches} ELSE {pairs[-1][1]} END" if branches else pairs[0][1]


def _listed(sql: Sql, values: Iterable[Any]) -> str:
    return ", ".join(map(sql.literal, values))


_LOOKS_UP, _NOT_FOUND = (Slot.SAME, Slot.TABLE), Missing.NOT_FOUND

define(
    Function("in", _LOOKS_UP, Type.BOOL, _is_in, _is_in_row, _is_in_sql),
    # A null among the levels stands for the missing value.
    Function("position", _LOOKS_UP, Type.INT, _position, _position_row, _position_sql, _NOT_FOUND),
    # How many of the sorted edges are at most `x`.
    Function("bucket", _LOOKS_UP, Type.INT, _bucket, _bucket_row, _bucket_sql),
    Function("pick", (Type.INT, Slot.TABLE), Slot.SAME, _pick, _pick_row, _pick_sql, _NOT_FOUND),
)
