"""Arithmetic and the functions of numbers."""

from __future__ import annotations

import operator
from collections.abc import Callable

import polars as pl

from featdsl.formulas.signatures import Function, define
from featdsl.formulas.types import Type

INT, FLOAT = Type.INT, Type.FLOAT
_Binary = Callable[[pl.Expr, pl.Expr], pl.Expr]


def _exactly(operation: _Binary, dtype: type[pl.DataType]) -> _Binary:
    """An operation on integers of any width that cannot wrap."""
    return lambda a, b: operation(a.cast(pl.Int128), b.cast(pl.Int128)).cast(dtype, strict=False)


def divide(a: pl.Expr, b: pl.Expr) -> pl.Expr:
    # Polars multiplies by the reciprocal of a constant divisor, so 49 / 49 would fall short of 1.
    return a / (b + a * 0.0)


def _round(x: pl.Expr, digits: pl.Expr) -> pl.Expr:
    scale = pl.lit(10.0).pow(digits.abs())
    fraction = divide((x * scale).round(), scale)
    return pl.when(digits < 0).then(divide(x, scale).round() * scale).otherwise(fraction)


def _expm1(x: pl.Expr) -> pl.Expr:
    # Polars has none, and `exp(x) - 1` loses the digits of a small x.
    return pl.when(x.abs() < 1).then(2 * (x * 0.5).sinh() * (x * 0.5).exp()).otherwise(x.exp() - 1)


def _of_floats(
    name: str, polars: Callable[..., pl.Expr], arity: int = 1, **traits: bool
) -> Function:
    return Function(name, (FLOAT,) * arity, FLOAT, polars, **traits)


define(
    Function("+", (INT, INT), FLOAT, _exactly(operator.add, pl.Float64)),
    _of_floats("+", operator.add, 2, partial=True, spreads=True),
    Function("-", (INT, INT), FLOAT, _exactly(operator.sub, pl.Float64)),
    _of_floats("-", operator.sub, 2, partial=True, spreads=True),
    _of_floats("*", operator.mul, 2, partial=True, spreads=True),
    _of_floats("/", divide, 2, partial=True),
    Function("//", (INT, INT), INT, _exactly(operator.floordiv, pl.Int64), partial=True),
    _of_floats("//", lambda a, b: divide(a, b).floor(), 2, partial=True),
    Function("%", (INT, INT), INT, _exactly(operator.mod, pl.Int64), partial=True),
    _of_floats("%", lambda a, b: a - b * divide(a, b).floor(), 2, partial=True),
    _of_floats("**", operator.pow, 2, partial=True),
    _of_floats("negative", operator.neg, spreads=True),
    _of_floats("abs", pl.Expr.abs, spreads=True),
    _of_floats("floor", pl.Expr.floor, spreads=True),
    _of_floats("ceil", pl.Expr.ceil, spreads=True),
    _of_floats("round", pl.Expr.round, spreads=True),
    _of_floats("round", _round, 2, partial=True),
    _of_floats("sqrt", pl.Expr.sqrt, partial=True, spreads=True),
    _of_floats("log", pl.Expr.log, partial=True, spreads=True),
    _of_floats("log10", pl.Expr.log10, partial=True, spreads=True),
    _of_floats("log1p", pl.Expr.log1p, partial=True, spreads=True),
    _of_floats("exp", pl.Expr.exp, partial=True),
    _of_floats("expm1", _expm1, partial=True),
    _of_floats("sin", pl.Expr.sin, spreads=True),
    _of_floats("cos", pl.Expr.cos, spreads=True),
    _of_floats("tan", pl.Expr.tan, spreads=True),
    _of_floats("asin", pl.Expr.arcsin, partial=True, spreads=True),
    _of_floats("acos", pl.Expr.arccos, partial=True, spreads=True),
    _of_floats("atan", pl.Expr.arctan),
)
