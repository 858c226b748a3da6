"""Functions of dates and times.

In a row, a time with a zone has that zone's offset fixed, so it compares as an instant and reads as
the local clock. SQLite holds a date as `2024-01-31` and a time as `2024-01-31 09:30:00.000000`,
in UTC if it has a zone.
"""

from collections.abc import Callable

import polars as pl

from featdsl.formulas.forms import Python, Sql, Term, Unportable, by_dialect
from featdsl.formulas.functions.numbers import divide
from featdsl.formulas.signatures import Function, Slot, define
from featdsl.formulas.types import Type, zone_of

DATE, DATETIME, TEXT = Type.DATE, Type.DATETIME, Type.TEXT
_MICROSECONDS_A_DAY = 86_400e6
_CALENDAR_END = 8 * 10**15  # in milliseconds. Beyond it lie markers such as a database's infinity.
# PostgreSQL takes these zones for abbreviations, which have no summer time.
_CITIES = dict.fromkeys(["CET", "MET"], "Europe/Brussels")
_CITIES |= {"EET": "Europe/Athens", "WET": "Europe/Lisbon"}


def _days_between(start: pl.Expr, end: pl.Expr) -> pl.Expr:
    elapsed = end.dt.epoch("us") - start.dt.epoch("us")
    return divide(elapsed.cast(pl.Float64), pl.lit(_MICROSECONDS_A_DAY))


def _days_between_sql(sql: Sql, start: Term, end: Term) -> str:
    microseconds = {
        "duckdb": "EPOCH_US({0})",
        "postgres": "EXTRACT(EPOCH FROM {0}) * 1000000",
        "sqlite": "(STRFTIME('%s', SUBSTR({0}, 1, 19)) * 1000000 + SUBSTR({0}, 21))",
    }[sql.dialect]
    elapsed = f"{microseconds.format(end)} - {microseconds.format(start)}"
    return f"(CAST({elapsed} AS DOUBLE PRECISION) / {sql.literal(_MICROSECONDS_A_DAY)})"


def _wall_clock(x: pl.Expr, zone: str) -> pl.Expr:
    return x.dt.convert_time_zone(zone).dt.replace_time_zone(None)


def _zone_name(zone: str) -> str:
    """A name that means the same everywhere: to PostgreSQL, `+05:00` is in the west."""
    name = zone_of(pl.Series(dtype=DATETIME.dtype("UTC")).dt.convert_time_zone(zone).dtype) or zone
    return _CITIES.get(name, name)


def _wall_clock_row(python: Python, x: Term, zone: str) -> str:
    return f"wall_clock({x}, {python.literal(_zone_name(zone))})"


def _wall_clock_sql(sql: Sql, x: Term, zone: str) -> str:
    if sql.dialect == "sqlite":
        if zone != "UTC":
            raise Unportable(f"reads the clock in {zone}, and SQLite has no time zones")
        return x.code
    instant = x.code if x.zone else f"({x} AT TIME ZONE 'UTC')"
    return f"({instant} AT TIME ZONE {sql.literal(_zone_name(zone))})"


def _local(usual: str, **own: str) -> Callable[[Sql, Term], str]:
    """A SQL form over a time as the clock of its own zone shows it."""

    def form(sql: Sql, x: Term) -> str:
        clock = _wall_clock_sql(sql, x, x.zone) if x.zone else x.code
        return own.get(sql.dialect, usual).format(clock)

    return form


def _part(
    name: str, polars: Callable[[pl.Expr], pl.Expr], row: str, field: str, sqlite: str
) -> Function:
    usual = f"CAST(FLOOR(EXTRACT({field} FROM {{0}})) AS INTEGER)"
    sql = _local(usual, sqlite=f"CAST({sqlite} AS INTEGER)")
    return Function(name, (DATETIME,), Type.INT, polars, row, sql)


def _plain_part(
    name: str, polars: Callable[[pl.Expr], pl.Expr], start: int, width: int = 2
) -> Function:
    return _part(name, polars, f"{{0}}.{name}", name.upper(), f"SUBSTR({{0}}, {start}, {width})")


def _whole(x: pl.Expr, seconds: int) -> pl.Expr:
    """How many such spans the clock has counted. Polars' own parts take several times as long."""
    x = x.dt.cast_time_unit("ms")
    real = pl.when(x.to_physical().is_between(-_CALENDAR_END, _CALENDAR_END)).then(x)
    return real.dt.replace_time_zone(None).to_physical() // (1000 * seconds)


def _date(x: pl.Expr) -> pl.Expr:
    return _whole(x, 86_400).cast(pl.Date, strict=False)


define(
    _plain_part("year", lambda x: _date(x).dt.year(), 1, 4),
    _plain_part("month", lambda x: _date(x).dt.month(), 6),
    _plain_part("day", lambda x: _date(x).dt.day(), 9),
    _plain_part("hour", lambda x: _whole(x, 3600) % 24, 12),
    _plain_part("minute", lambda x: _whole(x, 60) % 60, 15),
    _plain_part("second", lambda x: _whole(x, 1) % 60, 18),
    _part(
        "quarter",
        lambda x: _date(x).dt.quarter(),
        "({0}.month + 2) // 3",
        "QUARTER",
        "(SUBSTR({0}, 6, 2) + 2) / 3",
    ),
    # An ISO week belongs to the year of its Thursday.
    _part(
        "week",
        lambda x: _date(x).dt.week(),
        "{0}.isocalendar()[1]",
        "WEEK",
        "(STRFTIME('%j', SUBSTR({0}, 1, 10), '-3 days', 'weekday 4') + 6) / 7",
    ),
    _part(
        "day_of_year",
        lambda x: _date(x).dt.ordinal_day(),
        "{0}.timetuple().tm_yday",
        "DOY",
        "STRFTIME('%j', SUBSTR({0}, 1, 10))",
    ),
    _part(
        "weekday",
        lambda x: _date(x).dt.weekday(),
        "{0}.isoweekday()",
        "ISODOW",
        "(STRFTIME('%w', SUBSTR({0}, 1, 10)) + 6) % 7 + 1",
    ),
    Function("date", (DATE,), DATE, lambda x: x, "{0}", "{0}"),
    Function(
        "date",
        (DATETIME,),
        DATE,
        lambda x: x.dt.date(),
        "{0}.date()",
        _local("CAST({0} AS DATE)", sqlite="SUBSTR({0}, 1, 10)"),
    ),
    Function("datetime", (DATETIME,), DATETIME, lambda x: x, "{0}", "{0}"),
    Function(
        "days_between",
        (DATETIME, DATETIME),
        Type.FLOAT,
        _days_between,
        "({1} - {0}) / DAY",
        _days_between_sql,
    ),
    # What a clock in that zone shows. A time with no zone of its own is taken as UTC.
    Function(
        "wall_clock",
        (DATETIME, Slot.SETTING),
        DATETIME,
        _wall_clock,
        _wall_clock_row,
        _wall_clock_sql,
    ),
    Function(
        "text",
        (DATE,),
        TEXT,
        lambda x: x.dt.to_string("%Y-%m-%d"),
        "to_text({0})",
        by_dialect("CAST({0} AS TEXT)", postgres="TO_CHAR({0}, 'YYYY-MM-DD')"),
    ),
    Function(
        "text",
        (DATETIME,),
        TEXT,
        lambda x: x.dt.to_string("%Y-%m-%d %H:%M:%S"),
        "to_text({0})",
        _local(
            "STRFTIME({0}, '%Y-%m-%d %H:%M:%S')",
            postgres="TO_CHAR({0}, 'YYYY-MM-DD HH24:MI:SS')",
            sqlite="SUBSTR({0}, 1, 19)",
        ),
    ),
)
