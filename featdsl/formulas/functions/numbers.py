"""Arithmetic and rounding.

Where there is no answer, a row form gives NaN. A SQL form must not ask: PostgreSQL would raise.
"""

import operator
from collections.abc import Callable
from typing import Any

import polars as pl

from featdsl.formulas.forms import Form, Python, Sql, SqlForm, Term
from featdsl.formulas.signatures import Function, define
from featdsl.formulas.types import Type

INT, FLOAT = Type.INT, Type.FLOAT
_Binary = Callable[[pl.Expr, pl.Expr], pl.Expr]

_ALL_WHOLE = 2**52  # from here up, floats have no fractions


def _exactly(operation: _Binary, dtype: type[pl.DataType]) -> _Binary:
    """An operation on integers of any width that cannot wrap."""
    return lambda a, b: operation(a.cast(pl.Int128), b.cast(pl.Int128)).cast(dtype, strict=False)


def _wide(sql: Sql, x: Term) -> str:
    """An integer that cannot overflow. SQLite's turn into floats by themselves."""
    forms = {"duckdb": f"({x} + CAST(0 AS HUGEINT))", "postgres": f"({x} + CAST(0 AS NUMERIC))"}
    return forms.get(sql.dialect, x.code)


def _sum(name: str, polars: _Binary) -> tuple[Function, Function]:
    def in_sql(sql: Sql, a: Term, b: Term) -> str:
        return f"CAST({_wide(sql, a)} {name} {b} AS DOUBLE PRECISION)"

    row = f"{{0}} {name} {{1}}"
    return (
        Function(name, (INT, INT), FLOAT, _exactly(polars, pl.Float64), f"float({row})", in_sql),
        of_floats(name, polars, row, f"({row})", 2, partial=True, spreads=True),
    )


def divide(a: pl.Expr, b: pl.Expr) -> pl.Expr:
    # Polars multiplies by the reciprocal of a constant divisor, so 49 / 49 would fall short of 1.
    return a / (b + a * 0.0)


def _dividing(template: str, otherwise: str = "nan") -> Form:
    def in_row(_: Python, a: Term, b: Term) -> str:
        code = template.format(a, b)
        return code if b.constant else f"{code} if {b} else {otherwise}"

    return in_row


def _truncated(sql: Sql, a: Term, b: Term) -> tuple[str, str]:
    """The remainder as SQL has it, and 1 where that differs from the floored one, else 0."""
    # By 1 the remainder is the same as by -1, and the least integer does not overflow.
    by = f"CASE {b} WHEN 0 THEN NULL WHEN -1 THEN 1 ELSE {b} END"
    by = b.code if b.constant not in (None, 0, -1) else sql.share(by)
    # SQLite's `%` would drop a fraction that a column of whole numbers has come to hold.
    code = f"{a} - {by} * CAST({a} / {by} AS INTEGER)" if sql.dialect == "sqlite" else f"{a} % {by}"
    rest = sql.share(f"({code})")
    return rest, f"CASE WHEN {rest} <> 0 AND ({rest} < 0) <> ({b} < 0) THEN 1 ELSE 0 END"


def _remainder_sql(sql: Sql, a: Term, b: Term) -> str:
    rest, differs = _truncated(sql, a, b)
    return f"({rest} + {b} * {differs})"


def _quotient_sql(sql: Sql, a: Term, b: Term) -> str:
    rest, differs = _truncated(sql, a, b)
    symbol = "//" if sql.dialect == "duckdb" else "/"
    whole = sql.share(f"(({_wide(sql, a)} - {rest}) {symbol} NULLIF({b}, 0) - {differs})")
    return f"CASE WHEN {whole} BETWEEN {-(2**63)} AND {2**63 - 1} THEN CAST({whole} AS BIGINT) END"


def _nearest_sql(sql: Sql, x: Term | str) -> str:
    """Halves go to the even neighbour, as they do in a sum that has no room for a fraction."""
    if sql.dialect == "postgres":
        return f"ROUND({x})"
    x, big = sql.share(str(x)), _ALL_WHOLE
    return (
        f"CASE WHEN ABS({x}) >= {big} THEN {x}"
        f" WHEN {x} < 0 THEN {x} - {big} + {big} ELSE {x} + {big} - {big} END"
    )


def _round(x: pl.Expr, digits: pl.Expr) -> pl.Expr:
    scale = pl.lit(10.0).pow(digits.abs().clip(0, 308))
    scaled = x * scale
    fraction = pl.when(scaled.abs() >= _ALL_WHOLE).then(x).otherwise(divide(scaled.round(), scale))
    return pl.when(digits < 0).then(divide(x, scale).round() * scale).otherwise(fraction)


def _round_sql(sql: Sql, x: Term, digits: Term) -> str:
    if isinstance(digits.constant, float):
        scale = sql.literal(10.0 ** min(abs(digits.constant), 308))
    else:
        scale = sql.share(
            f"POWER(10, CASE WHEN ABS({digits}) > 308 THEN 308 ELSE ABS({digits}) END)"
        )
    small = f"ABS({x}) < {_ALL_WHOLE} / {scale}"
    scaled = f"(CASE WHEN {small} THEN {x} END * {scale})"
    fraction = f"COALESCE({_nearest_sql(sql, scaled)} / {scale}, {x})"
    tens = f"({_nearest_sql(sql, f'({x} / {scale})')} * {scale})"
    if isinstance(digits.constant, float):
        return tens if digits.constant < 0 else fraction
    return f"CASE WHEN {digits} < 0 THEN {tens} WHEN {digits} >= 0 THEN {fraction} END"


def of_floats(
    name: str,
    polars: Callable[..., pl.Expr],
    row: Form,
    sql: SqlForm,
    arity: int = 1,
    **traits: Any,
) -> Function:
    return Function(name, (FLOAT,) * arity, FLOAT, polars, row, sql, **traits)


define(
    *_sum("+", operator.add),
    *_sum("-", operator.sub),
    of_floats("*", operator.mul, "{0} * {1}", "({0} * {1})", 2, partial=True, spreads=True),
    of_floats("/", divide, _dividing("{0} / {1}"), "({0} / NULLIF({1}, 0))", 2, partial=True),
    Function(
        "//",
        (INT, INT),
        INT,
        _exactly(operator.floordiv, pl.Int64),
        _dividing("int64({0} // {1})", "None"),
        _quotient_sql,
        partial=True,
    ),
    of_floats(
        "//",
        lambda a, b: divide(a, b).floor(),
        _dividing("{0} / {1} // 1.0"),
        "FLOOR({0} / NULLIF({1}, 0))",
        2,
        partial=True,
    ),
    Function(
        "%",
        (INT, INT),
        INT,
        _exactly(operator.mod, pl.Int64),
        _dividing("int64({0} % {1})", "None"),
        _remainder_sql,
        partial=True,
    ),
    of_floats(
        "%",
        lambda a, b: a - b * divide(a, b).floor(),
        _dividing("{0} - {1} * ({0} / {1} // 1.0)"),
        "({0} - {1} * FLOOR({0} / NULLIF({1}, 0)))",
        2,
        partial=True,
    ),
    of_floats("negative", operator.neg, "-{0}", "(- {0})", spreads=True),
    of_floats("abs", pl.Expr.abs, "abs({0})", "ABS({0})", spreads=True),
    of_floats("floor", pl.Expr.floor, "{0} // 1.0", "FLOOR({0})", spreads=True),
    of_floats("ceil", pl.Expr.ceil, "-(-{0} // 1.0)", "CEIL({0})", spreads=True),
    of_floats("round", pl.Expr.round, "round({0}, 0)", _nearest_sql, spreads=True),
    of_floats("round", _round, "round_to({0}, {1})", _round_sql, 2, partial=True),
)
