"""The types of formulas, and how Polars' many data types map onto them."""

import math
from collections.abc import Iterable
from datetime import date, datetime
from enum import StrEnum

import polars as pl

Scalar = bool | int | float | str | date | datetime | None


class Kind(StrEnum):
    """A type as scripts name it: `:numeric`, `:text`, `:bool`, `:date`."""

    NUMERIC = "numeric"
    TEXT = "text"
    BOOL = "bool"
    DATE = "date"
    OTHER = "other"


class Type(StrEnum):
    BOOL = "bool"
    INT = "int"
    FLOAT = "float"
    TEXT = "text"
    DATE = "date"
    DATETIME = "datetime"
    OTHER = "other"  # lists, structs and the like, which only pass through
    ANY = "any"  # `null`, a column of nothing but nulls, or one whose data is not at hand

    @property
    def kind(self) -> Kind:
        return _KINDS.get(self, Kind.OTHER)

    @property
    def phrase(self) -> str:
        return _PHRASES[self.kind]

    def fits(self, wanted: Type) -> bool:
        """Whether a value of this type may stand where `wanted` is needed."""
        return self is wanted or self is Type.ANY or wanted in _WIDER.get(self, ())

    def dtype(self, zone: str | None = None) -> pl.DataType:
        return pl.Datetime("us", zone) if self is Type.DATETIME else _DTYPES[self]


_KINDS = {
    Type.BOOL: Kind.BOOL,
    Type.INT: Kind.NUMERIC,
    Type.FLOAT: Kind.NUMERIC,
    Type.TEXT: Kind.TEXT,
    Type.DATE: Kind.DATE,
    Type.DATETIME: Kind.DATE,
}
_PHRASES = {
    Kind.NUMERIC: "numbers",
    Kind.TEXT: "text",
    Kind.BOOL: "true or false",
    Kind.DATE: "dates",
    Kind.OTHER: "other values",
}
_WIDER = {Type.BOOL: (Type.INT, Type.FLOAT), Type.INT: (Type.FLOAT,), Type.DATE: (Type.DATETIME,)}
_DTYPES: dict[Type, pl.DataType] = {
    Type.BOOL: pl.Boolean(),
    Type.INT: pl.Int64(),
    Type.FLOAT: pl.Float64(),
    Type.TEXT: pl.String(),
    Type.DATE: pl.Date(),
    Type.ANY: pl.Null(),
}
_BY_BASE_DTYPE: dict[object, Type] = {dtype.base_type(): key for key, dtype in _DTYPES.items()} | {
    pl.Categorical: Type.TEXT,
    pl.Enum: Type.TEXT,
    pl.Datetime: Type.DATETIME,
}


def type_of(dtype: pl.DataType) -> Type:
    if known := _BY_BASE_DTYPE.get(dtype.base_type()):
        return known
    if dtype.is_integer() or (isinstance(dtype, pl.Decimal) and dtype.scale == 0):
        return Type.INT
    return Type.FLOAT if dtype.is_numeric() else Type.OTHER


def zone_of(dtype: pl.DataType) -> str | None:
    return dtype.time_zone if isinstance(dtype, pl.Datetime) else None


def finite(floats: pl.Series) -> pl.Series:
    """With NaN and infinity made null. One sum shows whether there are any."""
    return floats if math.isfinite(floats.sum()) else floats.set(~floats.is_finite(), None)


def common_type(types: Iterable[Type]) -> Type | None:
    """The narrowest type that all of these fit, if there is one."""
    distinct = set(types)
    return next((wide for wide in distinct if all(each.fits(wide) for each in distinct)), None)


def phrase(kinds: Iterable[Kind]) -> str:
    """Kinds for a message. Where numbers will do, it goes without saying that booleans will."""
    shown = set(kinds)
    if Kind.NUMERIC in shown:
        shown.discard(Kind.BOOL)
    return " or ".join(_PHRASES[kind] for kind in Kind if kind in shown)


def spell(value: Scalar) -> str:
    """A value as it appears in a column's name: `red`, `3`, `true`."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    return "missing" if value is None else str(value)
