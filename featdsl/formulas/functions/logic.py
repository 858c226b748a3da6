"""Comparisons, conditions and missing values."""

import operator
from collections.abc import Callable

import polars as pl

from featdsl.formulas.forms import Python, Sql, Term, by_dialect
from featdsl.formulas.signatures import Function, Missing, Slot, define
from featdsl.formulas.types import Type

BOOL, SAME = Type.BOOL, Slot.SAME


def by_code_point(sql: Sql, x: Term) -> str:
    """A value that sorts as it does in Polars, whatever the database's locale."""
    return f'({x} COLLATE "C")' if sql.dialect == "postgres" and x.type is Type.TEXT else x.code


def _equality(name: str, polars: Callable[..., pl.Expr], symbol: str) -> Function:
    return Function(
        name, (SAME, SAME), BOOL, polars, f"{{0}} {name} {{1}}", f"({{0}} {symbol} {{1}})"
    )


def _order(name: str, polars: Callable[..., pl.Expr]) -> Function:
    def in_sql(sql: Sql, a: Term, b: Term) -> str:
        return f"({by_code_point(sql, a)} {name} {b})"

    return Function(name, (SAME, SAME), BOOL, polars, f"{{0}} {name} {{1}}", in_sql)


def _if(name: str) -> Function:
    def in_row(_: Python, test: Term, then: Term, otherwise: Term) -> str:
        chosen = f"{then} if {test.code} else {otherwise}"
        return f"None if {test.missing} else {chosen}" if test.guards else chosen

    return Function(
        name,
        (BOOL, SAME, SAME),
        SAME,
        lambda test, then, otherwise: pl.when(test).then(then).when(~test).then(otherwise),
        in_row,
        "CASE WHEN {0} THEN {1} WHEN NOT {0} THEN {2} END",
        Missing.AT_MOST_WITH_ANY,
    )


def _connective(name: str, polars: Callable[..., pl.Expr], three_valued: str) -> Function:
    def in_row(_: Python, a: Term, b: Term) -> str:
        return three_valued.format(a, b) if a.guards or b.guards else f"{a} {name} {b}"

    sql = f"({{0}} {name.upper()} {{1}})"
    return Function(name, (BOOL, BOOL), BOOL, polars, in_row, sql, Missing.AT_MOST_WITH_ANY)


def _coalesce(first: pl.Expr, *others: pl.Expr) -> pl.Expr:
    return first.fill_null(others[0]) if len(others) == 1 else pl.coalesce(first, *others)


def _coalesce_row(_: Python, *xs: Term) -> str:
    code = str(xs[-1])
    for x in reversed(xs[:-1]):
        code = f"({code}) if {x.missing} else {x.code}" if x.guards else x.code
    return code


def _extreme(name: str, horizontal: Callable[..., pl.Expr], keyword: str) -> Function:
    def in_sql(sql: Sql, *xs: Term) -> str:
        present = " AND ".join(f"{x} IS NOT NULL" for x in xs if x.constant is None) or "TRUE"
        listed = ", ".join(by_code_point(sql, x) for x in xs)
        return f"CASE WHEN {present} THEN {keyword}({listed}) END"

    return Function(
        name,
        (SAME, SAME),
        SAME,
        lambda *xs: pl.when(*(x.is_not_null() for x in xs)).then(horizontal(*xs)),
        f"{name}({{all}})",
        by_dialect(in_sql, sqlite=f"{name.upper()}({{all}})"),
        variadic=True,
    )


define(
    _equality("==", operator.eq, "="),
    _equality("!=", operator.ne, "<>"),
    _order("<", operator.lt),
    _order("<=", operator.le),
    _order(">", operator.gt),
    _order(">=", operator.ge),
    # Equality that is never missing: a missing value is the same as another, and as nothing else.
    Function(
        "same",
        (SAME, SAME),
        BOOL,
        pl.Expr.eq_missing,
        "{0} == {1}",
        by_dialect("({0} IS NOT DISTINCT FROM {1})", sqlite="({0} IS {1})"),
        Missing.NEVER,
    ),
    _connective("and", operator.and_, "{1} is not False and {0} and {1}"),
    _connective("or", operator.or_, "{0} or {1} or (None if {0} is None else {1})"),
    Function("not", (BOOL,), BOOL, pl.Expr.not_, "not {0}", "(NOT {0})"),
    _if("if"),
    # An `if` on "is this a training row?". A pipeline keeps only its last branch.
    _if("training"),
    Function(
        "is_missing", (SAME,), BOOL, pl.Expr.is_null, "{0.missing}", "({0} IS NULL)", Missing.NEVER
    ),
    Function(
        "coalesce",
        (SAME, SAME),
        SAME,
        _coalesce,
        _coalesce_row,
        "COALESCE({all})",
        Missing.WITH_ALL,
        variadic=True,
    ),
    _extreme("min", pl.min_horizontal, "LEAST"),
    _extreme("max", pl.max_horizontal, "GREATEST"),
)
