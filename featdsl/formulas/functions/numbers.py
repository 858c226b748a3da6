"""Arithmetic and the functions of numbers.

Where there is no answer, a row form gives NaN. A SQL form must not ask: PostgreSQL would raise.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import polars as pl

from featdsl.formulas.forms import Form, Python, Sql, SqlForm, Term, by_dialect
from featdsl.formulas.signatures import Function, define
from featdsl.formulas.types import Type

INT, FLOAT = Type.INT, Type.FLOAT
_Binary = Callable[[pl.Expr, pl.Expr], pl.Expr]

_ALL_WHOLE = 2**52  # from here up, floats have no fractions
_EXP_LEAST, _EXP_MOST = -745, 709.782712893384  # beyond these, `exp` is 0 or infinite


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
        _of_floats(name, polars, row, f"({row})", 2, partial=True, spreads=True),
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
    rest = sql.share(f"({_wide(sql, a)} % NULLIF({b}, 0))")
    return rest, f"CASE WHEN {rest} <> 0 AND ({rest} < 0) <> ({b} < 0) THEN 1 ELSE 0 END"


def _remainder_sql(sql: Sql, a: Term, b: Term) -> str:
    rest, differs = _truncated(sql, a, b)
    return _as_int64(sql, f"{rest} + {b} * {differs}")


def _quotient_sql(sql: Sql, a: Term, b: Term) -> str:
    rest, differs = _truncated(sql, a, b)
    symbol = "//" if sql.dialect == "duckdb" else "/"
    return _as_int64(sql, f"({a} - {rest}) {symbol} NULLIF({b}, 0) - {differs}")


def _as_int64(sql: Sql, code: str) -> str:
    whole = sql.share(f"({code})")
    return f"CASE WHEN {whole} BETWEEN {-(2**63)} AND {2**63 - 1} THEN CAST({whole} AS BIGINT) END"


def _power_sql(sql: Sql, a: Term, b: Term) -> str:
    if sql.dialect != "postgres" or b.constant in (1, 2, 3):
        return f"POWER({a}, {b})"
    size = sql.share(f"({b} * LN(NULLIF(ABS({a}), 0)))")
    base = (
        f"CASE WHEN ({a} > 0 OR {b} = FLOOR({b})) AND {size} BETWEEN {_EXP_LEAST} AND {_EXP_MOST}"
    )
    return (
        f"CASE WHEN {a} = 0 THEN CASE WHEN {b} = 0 THEN 1 WHEN {b} > 0 THEN 0 END"
        f" WHEN {size} < {_EXP_LEAST} AND ({a} > 0 OR {b} = FLOOR({b})) THEN 0"
        f" ELSE POWER({base} THEN {a} END, {b}) END"
    )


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


def _log10(x: pl.Expr) -> pl.Expr:
    # Polars and SQLite divide two logarithms, which leaves 1000 just short of 3.
    whole = x.log10().round()
    return pl.when(pl.lit(10.0).pow(whole) == x).then(whole).otherwise(x.log10())


def _log10_sqlite(sql: Sql, x: Term) -> str:
    whole = f"ROUND(LOG10({x}))"
    return f"CASE WHEN POWER(10, {whole}) = {x} THEN {whole} ELSE LOG10({x}) END"


# The quotient makes up for what `1 + x` loses of a small x.
_LOG1P = (
    "CASE WHEN 1 + {0} = 1 THEN {0}"
    " ELSE LN(CASE WHEN {0} > -1 THEN 1 + {0} END) * ({0} / NULLIF(1 + {0} - 1, 0)) END"
)
_EXP = (
    f"CASE WHEN {{0}} < {_EXP_LEAST} THEN 0.0"
    f" ELSE EXP(CASE WHEN {{0}} BETWEEN {_EXP_LEAST} AND {_EXP_MOST} THEN {{0}} END) END"
)
_EXPM1 = f"CASE WHEN ABS({{0}}) < 1 THEN 2 * SINH({{0}} / 2) * EXP({{0}} / 2) ELSE {_EXP} - 1 END"


def _expm1(x: pl.Expr) -> pl.Expr:
    # Polars has none, and `exp(x) - 1` loses the digits of a small x.
    return pl.when(x.abs() < 1).then(2 * (x * 0.5).sinh() * (x * 0.5).exp()).otherwise(x.exp() - 1)


def _of_floats(
    name: str,
    polars: Callable[..., pl.Expr],
    row: Form,
    sql: SqlForm,
    arity: int = 1,
    **traits: Any,
) -> Function:
    return Function(name, (FLOAT,) * arity, FLOAT, polars, row, sql, **traits)


def _within(
    name: str, polars: Callable[..., pl.Expr], domain: str, sql: SqlForm | None = None
) -> Function:
    """A function that has answers only in a domain, which reads alike in Python and SQL."""
    keyword = "LN" if name == "log" else name.upper()
    usual = f"{keyword}(CASE WHEN {domain.replace('abs', 'ABS')} THEN {{0}} END)"
    forms = by_dialect(usual, **sql) if isinstance(sql, dict) else sql or usual
    row = f"{name}({{0}}) if {domain} else nan"
    return _of_floats(name, polars, row, forms, partial=True, spreads=True)


def _circular(name: str, polars: Callable[..., pl.Expr]) -> Function:
    return _of_floats(name, polars, f"{name}({{0}})", f"{name.upper()}({{0}})")


def _exponential(name: str, polars: Callable[..., pl.Expr], sql: str) -> Function:
    row = f"{name}({{0}}) if {{0}} <= {_EXP_MOST} else nan"
    return _of_floats(name, polars, row, sql, partial=True)


define(
    *_sum("+", operator.add),
    *_sum("-", operator.sub),
    _of_floats("*", operator.mul, "{0} * {1}", "({0} * {1})", 2, partial=True, spreads=True),
    _of_floats("/", divide, _dividing("{0} / {1}"), "({0} / NULLIF({1}, 0))", 2, partial=True),
    Function(
        "//",
        (INT, INT),
        INT,
        _exactly(operator.floordiv, pl.Int64),
        _dividing("int64({0} // {1})", "None"),
        _quotient_sql,
        partial=True,
    ),
    _of_floats(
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
    _of_floats(
        "%",
        lambda a, b: a - b * divide(a, b).floor(),
        _dividing("{0} - {1} * ({0} / {1} // 1.0)"),
        "({0} - {1} * FLOOR({0} / NULLIF({1}, 0)))",
        2,
        partial=True,
    ),
    _of_floats("**", operator.pow, "power({0}, {1})", _power_sql, 2, partial=True),
    _of_floats("negative", operator.neg, "-{0}", "(- {0})", spreads=True),
    _of_floats("abs", pl.Expr.abs, "abs({0})", "ABS({0})", spreads=True),
    _of_floats("floor", pl.Expr.floor, "{0} // 1.0", "FLOOR({0})", spreads=True),
    _of_floats("ceil", pl.Expr.ceil, "-(-{0} // 1.0)", "CEIL({0})", spreads=True),
    _of_floats("round", pl.Expr.round, "round({0}, 0)", _nearest_sql, spreads=True),
    _of_floats("round", _round, "round_to({0}, {1})", _round_sql, 2, partial=True),
    _within("sqrt", pl.Expr.sqrt, "{0} >= 0"),
    _within("log", pl.Expr.log, "{0} > 0"),
    _within("log10", _log10, "{0} > 0", {"sqlite": _log10_sqlite}),
    _within("log1p", pl.Expr.log1p, "{0} > -1", _LOG1P),
    _exponential("exp", pl.Expr.exp, _EXP),
    _exponential("expm1", _expm1, _EXPM1),
    _circular("sin", pl.Expr.sin),
    _circular("cos", pl.Expr.cos),
    _circular("tan", pl.Expr.tan),
    _within("asin", pl.Expr.arcsin, "abs({0}) <= 1"),
    _within("acos", pl.Expr.arccos, "abs({0}) <= 1"),
    _circular("atan", pl.Expr.arctan),
)
