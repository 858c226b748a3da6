"""Functions of dates and times."""

from __future__ import annotations

from collections.abc import Callable

import polars as pl

from featdsl.formulas.functions.numbers import divide
from featdsl.formulas.signatures import Function, Slot, define
from featdsl.formulas.types import Type

DATE, DATETIME, TEXT, SETTING = Type.DATE, Type.DATETIME, Type.TEXT, Slot.SETTING
_MICROSECONDS_A_DAY = 86_400e6


def _read_date(x: pl.Expr, format: str = "%Y-%m-%d") -> pl.Expr:
    return x.str.strip_chars().str.to_date(format, strict=False)


def _read_datetime(x: pl.Expr, format: str) -> pl.Expr:
    moment = x.str.strip_chars().str.to_datetime(format, time_unit="us", strict=False)
    return moment.dt.replace_time_zone(None)  # text that gives an offset comes out in UTC


def _read_iso_datetime(x: pl.Expr) -> pl.Expr:
    spaced = x.str.replace("T", " ", literal=True)
    formats = ("%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%d %H:%M", "%Y-%m-%d")
    return pl.coalesce(_read_datetime(spaced, format) for format in formats)


def _days_between(start: pl.Expr, end: pl.Expr) -> pl.Expr:
    elapsed = end.dt.epoch("us") - start.dt.epoch("us")
    return divide(elapsed.cast(pl.Float64), pl.lit(_MICROSECONDS_A_DAY))


def _wall_clock(x: pl.Expr, zone: str) -> pl.Expr:
    return x.dt.convert_time_zone(zone).dt.replace_time_zone(None)


def _part(name: str, read: Callable[[pl.Expr], pl.Expr]) -> Function:
    """A part of a date, as the clock of its own zone shows it."""
    return Function(name, (DATETIME,), Type.INT, read)


define(
    _part("year", lambda x: x.dt.year()),
    _part("quarter", lambda x: x.dt.quarter()),
    _part("month", lambda x: x.dt.month()),
    _part("week", lambda x: x.dt.week()),
    _part("day", lambda x: x.dt.day()),
    _part("day_of_year", lambda x: x.dt.ordinal_day()),
    _part("weekday", lambda x: x.dt.weekday()),
    _part("hour", lambda x: x.dt.hour()),
    _part("minute", lambda x: x.dt.minute()),
    _part("second", lambda x: x.dt.second()),
    Function("date", (DATE,), DATE, lambda x: x),
    Function("date", (DATETIME,), DATE, lambda x: x.dt.date()),
    Function("date", (TEXT,), DATE, _read_date, partial=True),
    Function("date", (TEXT, SETTING), DATE, _read_date, partial=True),
    Function("datetime", (DATETIME,), DATETIME, lambda x: x),
    Function("datetime", (TEXT,), DATETIME, _read_iso_datetime, partial=True),
    Function("datetime", (TEXT, SETTING), DATETIME, _read_datetime, partial=True),
    Function("days_between", (DATETIME, DATETIME), Type.FLOAT, _days_between),
    # What a clock in that zone shows. A time with no zone of its own is taken as UTC.
    Function("wall_clock", (DATETIME, SETTING), DATETIME, _wall_clock),
    Function("text", (DATE,), TEXT, lambda x: x.dt.to_string("%Y-%m-%d")),
    Function("text", (DATETIME,), TEXT, lambda x: x.dt.to_string("%Y-%m-%d %H:%M:%S")),
)
