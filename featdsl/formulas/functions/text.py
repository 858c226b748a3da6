"""Functions of text, and conversions to and from it."""

from __future__ import annotations

import polars as pl

from featdsl.formulas.signatures import Function, define
from featdsl.formulas.types import Type

BOOL, INT, FLOAT, TEXT = Type.BOOL, Type.INT, Type.FLOAT, Type.TEXT


def _float_as_text(x: pl.Expr) -> pl.Expr:
    """Whole numbers lose their `.0`, so that a code reads the same from any source."""
    return (x + 0.0).cast(pl.String).str.strip_suffix(".0")


define(
    Function("lower", (TEXT,), TEXT, lambda x: x.str.to_lowercase()),
    Function("upper", (TEXT,), TEXT, lambda x: x.str.to_uppercase()),
    Function("trim", (TEXT,), TEXT, lambda x: x.str.strip_chars()),
    Function("length", (TEXT,), INT, lambda x: x.str.len_chars()),
    Function("contains", (TEXT, TEXT), BOOL, lambda x, part: x.str.contains(part, literal=True)),
    Function("starts_with", (TEXT, TEXT), BOOL, lambda x, part: x.str.starts_with(part)),
    Function("ends_with", (TEXT, TEXT), BOOL, lambda x, part: x.str.ends_with(part)),
    Function("concat", (TEXT,), TEXT, pl.concat_str, variadic=True),
    Function("text", (TEXT,), TEXT, lambda x: x),
    Function("text", (BOOL,), TEXT, lambda x: x.cast(pl.String)),
    Function("text", (INT,), TEXT, lambda x: x.cast(pl.String)),
    Function("text", (FLOAT,), TEXT, _float_as_text),
    Function("number", (INT,), INT, lambda x: x),
    Function("number", (FLOAT,), FLOAT, lambda x: x, spreads=True),
    Function(
        "number",
        (TEXT,),
        FLOAT,
        lambda x: x.str.strip_chars().cast(pl.Float64, strict=False),
        partial=True,
    ),
)
