"""What row forms call. An exported module gets a copy of what it uses: standard library only."""

# ruff: noqa: F401

from __future__ import annotations

import re
from bisect import bisect_right
from datetime import date, datetime, timedelta, timezone
from math import acos, asin, atan, cos, exp, isfinite, log, nan, sin, sinh, sqrt, tan
from math import pow as float_power
from zoneinfo import ZoneInfo

DAY = timedelta(days=1)
SPACES = (
    "\t\n\x0b\x0c\r \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009"
    "\u200a\u2028\u2029\u202f\u205f\u3000"
)
NUMBER = re.compile(r"[+-]?([0-9]+([.][0-9]*)?|[.][0-9]+)([eE][+-]?[0-9]+)?")
TRUTHS = {
    **dict.fromkeys(["true", "t", "yes", "y", "1"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0"], False),
}
MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august"),
    *("september", "october", "november", "december"),
)


def int64(x: int) -> int | None:
    return x if -(2**63) <= x < 2**63 else None


def power(base: float, exponent: float) -> float:
    try:
        return float_power(base, exponent)
    except (OverflowError, ValueError):
        return nan


def log10(x: float) -> float:
    quotient = log(x) / log(10)
    whole = round(quotient, 0)
    return whole if power(10, whole) == x else quotient


def round_to(x: float, digits: float) -> float:
    scale = float_power(10.0, min(abs(digits), 308))
    if digits < 0:
        return round(x / scale, 0) * scale
    return x if abs(x * scale) >= 2**52 else round(x * scale, 0) / scale


def to_text(x: float | date) -> str:
    if isinstance(x, bool):
        return "true" if x else "false"
    return str(x)[:19] if isinstance(x, date) else repr(x + 0).removesuffix(".0")


def read_number(text: str) -> float:
    text = text.strip(SPACES)
    return float(text) if NUMBER.fullmatch(text) else nan


def read_clock(text: str, format: re.Pattern[str]) -> tuple[datetime, timedelta] | None:
    """The time that some text shows, and how far it says that is ahead of UTC."""
    if not (match := format.fullmatch(text.strip(SPACES))):
        return None
    field = {"month": "1", "day": "1", "hour": "0", "minute": "0", "second": "0"}
    field.update({name: value for name, value in match.groupdict().items() if value})
    number = {name: int(value) for name, value in field.items() if value.isdigit()}
    if "short_year" in number:
        number["year"] = number["short_year"] + (2000 if number["short_year"] < 70 else 1900)
    if "month_name" in field:
        start = field["month_name"][:3].casefold()
        number["month"] = [name[:3] for name in MONTHS].index(start) + 1
    if "short_hour" in number:
        if not 1 <= number["short_hour"] <= 12:
            return None
        number["hour"] = number["short_hour"] % 12 + 12 * (field["half"].lower() == "pm")
    offset = field.get("offset", "+0000")
    ahead = timedelta(hours=int(offset[:3]), minutes=int(offset[0] + offset[-2:]))
    microsecond = int(field.get("fraction", "")[1:7].ljust(6, "0"))
    try:
        day = datetime(number["year"], number["month"], number["day"], microsecond=microsecond)
        return day.replace(
            hour=number["hour"], minute=number["minute"], second=number["second"]
        ), ahead
    except ValueError:
        return None


def read_date(text: str, format: re.Pattern[str]) -> date | None:
    clock = read_clock(text, format)
    return clock[0].date() if clock else None


def read_datetime(text: str, format: re.Pattern[str]) -> datetime | None:
    clock = read_clock(text, format)
    return clock[0] - clock[1] if clock else None


def midnight(day: date) -> datetime:
    return datetime(day.year, day.month, day.day)


def wall_clock(moment: datetime, zone: str) -> datetime:
    instant = moment if moment.tzinfo else moment.replace(tzinfo=timezone(timedelta()))
    return instant.astimezone(ZoneInfo(zone)).replace(tzinfo=None)


def pinned(moment: datetime, zone: str) -> datetime:
    """A time with its zone's offset fixed. Python subtracts times of one zone by their clocks."""
    local = moment.astimezone(ZoneInfo(zone))
    return local.replace(tzinfo=timezone(local.utcoffset() or timedelta()), fold=0)
