"""Powers, logarithms and angles.

The forms of a function do the same operations in the same order, even where one of them has a
built-in. A learned edge often lies exactly on a training value, so a last bit can change a bin.
"""

import math
import operator
from collections.abc import Callable

import polars as pl

from featdsl.formulas.forms import Form, Python, Sql, Term
from featdsl.formulas.functions.numbers import divide, of_floats
from featdsl.formulas.signatures import Function, define

_EXP_LEAST, _EXP_MOST = -745, 709.782712893384  # beyond these, `exp` is 0 or infinite
_MULTIPLIED_OUT = range(1, 10)  # the fixed powers for which Polars does not call `pow`
_LOG_OF_TEN = math.log(10)


def _product(a: Term, b: Term) -> str | None:
    factors = next((count for count in _MULTIPLIED_OUT if count == b.constant), 0)
    return f"({' * '.join([a.code] * factors)})" if factors else None


def _power_row(_: Python, a: Term, b: Term) -> str:
    if b.constant == 0.5:
        return f"sqrt({a}) if {a} >= 0 else nan"
    return _product(a, b) or f"power({a}, {b})"


def _power_sql(sql: Sql, a: Term, b: Term) -> str:
    if b.constant == 0.5:
        return f"SQRT(CASE WHEN {a} >= 0 THEN {a} END)"
    if product := _product(a, b):
        return product
    if sql.dialect != "postgres":
        return f"POWER({a}, {b})"
    size = sql.share(f"({b} * LN(NULLIF(ABS({a}), 0)))")
    real = f"({a} > 0 OR {b} = FLOOR({b}))"
    base = f"CASE WHEN {real} AND {size} BETWEEN {_EXP_LEAST} AND {_EXP_MOST} THEN {a} END"
    return (
        f"CASE WHEN {a} = 0 THEN CASE WHEN {b} = 0 THEN 1 WHEN {b} > 0 THEN 0 END"
        f" WHEN {real} AND {size} < {_EXP_LEAST} THEN 0 ELSE POWER({base}, {b}) END"
    )


def _log10(x: pl.Expr) -> pl.Expr:
    # The quotient alone leaves 1000 just short of 3.
    quotient = divide(x.log(), pl.lit(_LOG_OF_TEN))
    whole = quotient.round()
    return pl.when(pl.lit(10.0).pow(whole) == x).then(whole).otherwise(quotient)


def _log10_sql(sql: Sql, x: Term) -> str:
    quotient = sql.share(f"(LN(CASE WHEN {x} > 0 THEN {x} END) / {sql.literal(_LOG_OF_TEN)})")
    whole = f"ROUND({quotient})"
    return f"CASE WHEN POWER(10, {whole}) = {x} THEN {whole} ELSE {quotient} END"


def _log1p(x: pl.Expr) -> pl.Expr:
    # No database has one. The quotient makes up for what `1 + x` loses of a small x.
    sum = 1 + x
    return pl.when(sum == 1).then(x).otherwise(sum.log() * (x / (sum - 1)))


_LOG1P_ROW = "{0} if 1 + {0} == 1 else log(1 + {0}) * ({0} / (1 + {0} - 1))"
_LOG1P_SQL = (
    "CASE WHEN 1 + {0} = 1 THEN {0}"
    " ELSE LN(CASE WHEN {0} > -1 THEN 1 + {0} END) * ({0} / NULLIF(1 + {0} - 1, 0)) END"
)


def _expm1(x: pl.Expr) -> pl.Expr:
    # Polars has none, and `exp(x) - 1` loses the digits of a small x.
    return pl.when(x.abs() < 1).then(2 * (x * 0.5).sinh() * (x * 0.5).exp()).otherwise(x.exp() - 1)


_EXP_ROW = f"(exp({{0}}) if {{0}} <= {_EXP_MOST} else nan)"
_EXP_SQL = (
    f"CASE WHEN {{0}} < {_EXP_LEAST} THEN 0.0"
    f" ELSE EXP(CASE WHEN {{0}} BETWEEN {_EXP_LEAST} AND {_EXP_MOST} THEN {{0}} END) END"
)
_EXPM1_ROW = f"2 * sinh({{0}} / 2) * exp({{0}} / 2) if abs({{0}}) < 1 else {_EXP_ROW} - 1"
_EXPM1_SQL = (
    f"CASE WHEN ABS({{0}}) < 1 THEN 2 * SINH({{0}} / 2) * EXP({{0}} / 2) ELSE {_EXP_SQL} - 1 END"
)


def _within(
    name: str, polars: Callable[..., pl.Expr], domain: str, row: str = "", sql: Form = ""
) -> Function:
    """A function that has answers only in a domain, which reads alike in Python and SQL."""
    keyword = "LN" if name == "log" else name.upper()
    sql = sql or f"{keyword}(CASE WHEN {domain.replace('abs', 'ABS')} THEN {{0}} END)"
    row = f"({row or name + '({0})'}) if {domain} else nan"
    return of_floats(name, polars, row, sql, partial=True, spreads=True)


def _circular(name: str, polars: Callable[..., pl.Expr]) -> Function:
    return of_floats(name, polars, f"{name}({{0}})", f"{name.upper()}({{0}})")


define(
    of_floats("**", operator.pow, _power_row, _power_sql, 2, partial=True),
    _within("sqrt", pl.Expr.sqrt, "{0} >= 0"),
    _within("log", pl.Expr.log, "{0} > 0"),
    _within("log10", _log10, "{0} > 0", sql=_log10_sql),
    _within("log1p", _log1p, "{0} > -1", _LOG1P_ROW, _LOG1P_SQL),
    of_floats("exp", pl.Expr.exp, _EXP_ROW, _EXP_SQL, partial=True),
    of_floats("expm1", _expm1, _EXPM1_ROW, _EXPM1_SQL, partial=True),
    _circular("sin", pl.Expr.sin),
    _circular("cos", pl.Expr.cos),
    _circular("tan", pl.Expr.tan),
    _within("asin", pl.Expr.arcsin, "abs({0}) <= 1"),
    _within("acos", pl.Expr.arccos, "abs({0}) <= 1"),
    _circular("atan", pl.Expr.arctan),
)
