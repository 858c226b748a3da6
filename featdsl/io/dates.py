"""Dates and times as people write them."""

import re

import polars as pl

from featdsl.io.conventions import Style

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# In the formats, `{0}` and `{1}` are day and month in the column's order, and `{m}` is the mark.
_DAYS = {
    r"\d{4}(?P<m>[-/.])\d\d?(?P=m)\d\d?": "%Y{m}%m{m}%d",
    r"\d\d?(?P<m>[-/.])\d\d?(?P=m)\d{4}": "{0}{m}{1}{m}%Y",
    r"(?:\d\d?(?=/)|\d\d(?=.\d\d))(?P<m>[-/.])\d\d?(?P=m)\d\d": "{0}{m}{1}{m}%y",  # not `1.2.10`
    rf"\d\d?(?P<m>[-/ ]?){_MONTH}(?P=m)\d{{4}}": "%d{m}%B{m}%Y",
    rf"\d\d?(?P<m>[-/ ]){_MONTH}(?P=m)\d\d": "%d{m}%B{m}%y",
    rf"{_MONTH} \d\d?(?P<m>,?) \d{{4}}": "%B %d{m} %Y",
}
_TIME = (
    r"(?:(?P<gap>T|,? )\d\d?:\d\d(?P<seconds>:\d\d(?:\.\d+)?)?"
    r"(?P<half> ?[ap]m)?(?P<zone> ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?))?)?"
)
_SPELLINGS = {re.compile(day + _TIME, re.I | re.A): format for day, format in _DAYS.items()}
_ORDERS = {Style.DAY_FIRST: ("%d", "%m"), Style.MONTH_FIRST: ("%m", "%d")}
_EXAMPLES = 20


def is_date(text: str) -> bool:
    return _format_of(text, Style.DAY_FIRST) is not None


def _format_of(text: str, order: Style | None) -> str | None:
    for spelling, day in _SPELLINGS.items():
        if found := spelling.fullmatch(text):
            if order is None and "{0}" in day:
                return None
            return day.format(*_ORDERS[order] if order else (), m=found["m"]) + _clock(found)
    return None


def _clock(found: re.Match[str]) -> str:
    if not found["gap"]:
        return ""
    hour, half = ("%I", " %p") if found["half"] else ("%H", "")
    seconds, zone = "%S%.f" if found["seconds"] else "", "%#z" if found["zone"] else ""
    return f"{found['gap']}{hour}:%M{seconds and ':'}{seconds}{half}{zone}"


def read_dates(text: pl.Series, order: Style | None, format: str | None = None) -> pl.Series:
    """Dates, or times if any has one; null where there is neither. Spellings may be mixed.

    With no order, only the spellings that need none are read. Times with offsets come out in UTC.
    """
    dates = pl.repeat(None, len(text), dtype=pl.Date, eager=True)
    unread, tried = text, set[str]()
    while True:
        examples = unread.drop_nulls().head(_EXAMPLES)
        formats = [format, *(_format_of(example, order) for example in examples)]
        if (untried := next((x for x in formats if x and x not in tried), None)) is None:
            return dates
        tried.add(untried)
        more = read_in_format(unread, untried)
        if dates.null_count() == len(dates):
            dates = more
        elif dtype := wider_time(dates.dtype, more.dtype):
            dates = dates.cast(dtype).fill_null(more.cast(dtype))
        if dates.null_count() == text.null_count():
            return dates
        unread = text.set(dates.is_not_null(), None)


def read_in_format(text: pl.Series, format: str) -> pl.Series:
    if re.search(r"%[-_0]?[HIklMSTRXcs+]", format):
        dates = text.str.to_datetime(format, time_unit="us", strict=False)
    else:
        dates = text.str.to_date(format, strict=False)
    if "%Y" in format and dates.to_physical().lt(0).any():  # `%Y` takes `24` for the year 24
        dates = dates.set((dates.dt.year() < 1000) & ~text.str.contains(r"\d{4}"), None)
    return dates


def wider_time(one: pl.DataType, other: pl.DataType) -> pl.DataType | None:
    """The type for both. There is none if just one has a zone: the other's would be a guess."""
    if getattr(one, "time_zone", None) != getattr(other, "time_zone", None):
        return None
    return other if one == pl.Date else one
