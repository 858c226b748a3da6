"""Giving a column the type that it had in training, with nothing lost."""

import polars as pl

from featdsl.errors import FeatError
from featdsl.formulas import Input, Kind, Type
from featdsl.formulas.conversions import as_kind
from featdsl.formulas.to_polars import Lowering
from featdsl.formulas.types import finite, type_of

_NARROW = (pl.Int8, pl.Int16, pl.Int32, pl.UInt8, pl.UInt16, pl.UInt32)
_ZERO, _ONE = (pl.Series([value], dtype=pl.UInt8) for value in (0, 1))


def convert(column: pl.Series, dtype: pl.DataType, name: str) -> pl.Series:
    """The column in this type. A value that the type cannot hold is an error."""
    if column.dtype == dtype:
        return column
    if (
        column.dtype == pl.Boolean
        and dtype == pl.UInt8
        and len(column) > 1
        and not column.has_nulls()
    ):
        return _ONE.zip_with(column, _ZERO)  # twelve times as fast as a cast
    column = column.alias("")
    if dtype == pl.Int64 and column.dtype in _NARROW:
        return column.cast(dtype, wrap_numerical=True)  # cannot wrap, and is ten times as fast
    if column.dtype in (pl.Boolean, pl.Null) and type_of(dtype) in (Type.INT, Type.FLOAT):
        return column.cast(dtype)
    if column.dtype.is_float():
        column = finite(column)
    converted = _attempt(column, dtype)
    lost = converted.is_null() & column.is_not_null()
    if dtype.is_integer() and column.dtype.is_float():
        lost |= column != column.floor()
    if lost.any():
        raise FeatError(
            f"`{name}` held {type_of(dtype).phrase} ({dtype}) in training, "
            f"and cannot hold `{column.filter(lost)[0]}`",
            "mend the value, or fit again on data of the new type",
        )
    return converted


def _attempt(column: pl.Series, dtype: pl.DataType) -> pl.Series:
    given, wanted = type_of(column.dtype), type_of(dtype)
    try:
        if given is Type.TEXT and wanted is Type.INT:  # not by way of floats, which would round
            column = column.cast(pl.String).str.strip_chars()
        elif given.kind is not wanted.kind and Kind.OTHER not in (given.kind, wanted.kind):
            formula = as_kind(Input("0", column.dtype), wanted)
            lowering = Lowering([formula])
            result = lowering.result(formula)
            column = lowering.project(column.to_frame("0").lazy()).select(result).collect()[:, 0]
        if isinstance(dtype, pl.Datetime) and column.dtype.is_temporal():
            return _in_zone(column, dtype)
        return column.cast(dtype, strict=False)
    except FeatError, pl.exceptions.PolarsError:
        return pl.repeat(None, len(column), dtype=dtype, eager=True)


def _in_zone(column: pl.Series, dtype: pl.Datetime) -> pl.Series:
    """Times keep their instant where both sides have a zone, and else their clock reading."""
    if dtype.time_zone and getattr(column.dtype, "time_zone", None):
        return column.dt.convert_time_zone(dtype.time_zone).cast(dtype)
    if column.dtype == pl.Date:
        column = column.cast(pl.Datetime)
    zoned = column.dt.replace_time_zone(dtype.time_zone, ambiguous="null", non_existent="null")
    return zoned.cast(dtype)
