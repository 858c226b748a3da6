"""Comparisons, conditions and missing values."""

from __future__ import annotations

import operator
from collections.abc import Callable

import polars as pl

from featdsl.formulas.signatures import Function, Slot, define
from featdsl.formulas.types import Type

BOOL, SAME = Type.BOOL, Slot.SAME


def _if(condition: pl.Expr, then: pl.Expr, otherwise: pl.Expr) -> pl.Expr:
    return pl.when(condition).then(then).when(~condition).then(otherwise)


def _unless_missing(extreme: Callable[..., pl.Expr]) -> Callable[..., pl.Expr]:
    return lambda *xs: pl.when(*(x.is_not_null() for x in xs)).then(extreme(*xs))


define(
    Function("==", (SAME, SAME), BOOL, operator.eq),
    Function("!=", (SAME, SAME), BOOL, operator.ne),
    Function("<", (SAME, SAME), BOOL, operator.lt),
    Function("<=", (SAME, SAME), BOOL, operator.le),
    Function(">", (SAME, SAME), BOOL, operator.gt),
    Function(">=", (SAME, SAME), BOOL, operator.ge),
    # Equality that is never missing: a missing value is the same as another, and as nothing else.
    Function("same", (SAME, SAME), BOOL, pl.Expr.eq_missing),
    Function("and", (BOOL, BOOL), BOOL, operator.and_),
    Function("or", (BOOL, BOOL), BOOL, operator.or_),
    Function("not", (BOOL,), BOOL, pl.Expr.not_),
    Function("if", (BOOL, SAME, SAME), SAME, _if),
    # An `if` on "is this a training row?". A pipeline keeps only its last branch.
    Function("training", (BOOL, SAME, SAME), SAME, _if),
    Function("is_missing", (SAME,), BOOL, pl.Expr.is_null),
    Function("coalesce", (SAME, SAME), SAME, pl.Expr.fill_null),
    Function("coalesce", (SAME, SAME), SAME, pl.coalesce, variadic=True),
    Function("min", (SAME, SAME), SAME, _unless_missing(pl.min_horizontal), variadic=True),
    Function("max", (SAME, SAME), SAME, _unless_missing(pl.max_horizontal), variadic=True),
)
