"""Functions that look values up in a constant list."""

from __future__ import annotations

import polars as pl

from featdsl.formulas.signatures import Function, Slot, define
from featdsl.formulas.types import Type


def _position(x: pl.Expr, levels: pl.Series) -> pl.Expr:
    present = levels.drop_nulls()
    places = levels.is_not_null().arg_true()
    if present.is_empty():
        found: pl.Expr = pl.when(x.is_null()).then(pl.lit(None, pl.UInt32))
    elif levels.dtype == pl.String and places[-1] == len(present) - 1:
        found = x.cast(pl.Enum(present), strict=False).to_physical()
    else:
        found = _comparable(x, levels).replace_strict(present, places, default=None)
    if levels.has_nulls():
        return pl.when(x.is_null()).then(levels.is_null().arg_max()).otherwise(found)
    return found


def _comparable(x: pl.Expr, levels: pl.Series) -> pl.Expr:
    """`x` in the levels' own width or unit; a value that does not fit equals none of them."""
    return x.cast(levels.dtype, strict=False)


def _is_in(x: pl.Expr, values: pl.Series) -> pl.Expr:
    found = _comparable(x, values).is_in(values.implode())
    return pl.when(x.is_not_null()).then(found.fill_null(False))


def _pick(index: pl.Expr, values: pl.Series) -> pl.Expr:
    return pl.lit(values).gather(index.cast(pl.UInt32, strict=False), null_on_oob=True)


def _bucket(x: pl.Expr, edges: pl.Series) -> pl.Expr:
    return pl.when(x.is_not_null()).then(pl.lit(edges).search_sorted(x, side="right"))


define(
    Function("in", (Slot.SAME, Slot.TABLE), Type.BOOL, _is_in),
    # A null among the levels stands for the missing value.
    Function("position", (Slot.SAME, Slot.TABLE), Type.INT, _position),
    # How many of the sorted edges are at most `x`.
    Function("bucket", (Slot.SAME, Slot.TABLE), Type.INT, _bucket),
    Function("pick", (Type.INT, Slot.TABLE), Slot.SAME, _pick),
)
