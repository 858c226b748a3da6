"""Polars data types as JSON: a name, or a list of a name and its arguments."""

from typing import Any

import polars as pl

_PLAIN = "Null Boolean String Binary Categorical Date Time Object Float16 Float32 Float64"
_INTEGERS = [f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64, 128)]


def dtype_to_json(dtype: Any) -> Any:
    match dtype:
        case pl.Datetime():
            return ["Datetime", dtype.time_unit, dtype.time_zone]
        case pl.Duration():
            return ["Duration", dtype.time_unit]
        case pl.Decimal():
            return ["Decimal", dtype.precision, dtype.scale]
        case pl.Enum():
            return ["Enum", dtype.categories.to_list()]
        case pl.List():
            return ["List", dtype_to_json(dtype.inner)]
        case pl.Array():
            return ["Array", dtype_to_json(dtype.inner), dtype.size]
        case pl.Struct():
            return ["Struct", {field.name: dtype_to_json(field.dtype) for field in dtype.fields}]
    return dtype.base_type().__name__


def dtype_from_json(saved: Any) -> pl.DataType:
    match saved:
        case ["Datetime" | "Duration" | "Decimal" | "Enum" as name, *arguments]:
            dtype: pl.DataType = getattr(pl, name)(*arguments)
        case ["List", inner]:
            dtype = pl.List(dtype_from_json(inner))
        case ["Array", inner, int(size)]:
            dtype = pl.Array(dtype_from_json(inner), size)
        case ["Struct", dict(fields)]:
            dtype = pl.Struct({name: dtype_from_json(each) for name, each in fields.items()})
        case str(name) if name in (*_PLAIN.split(), *_INTEGERS):
            dtype = getattr(pl, name)()
        case _:
            raise ValueError(f"{saved!r} is not a data type")
    pl.Series(dtype=dtype)  # which checks the arguments
    return dtype
