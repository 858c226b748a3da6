"""Reading dates from text.

No two of Polars, Python and the databases read a format alike, and some raise on bad text. So the
usual directives are spelled out here as fields, which every form follows. A format with any other
directive is left to Polars, and cannot be exported.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import polars as pl

from featdsl.formulas.forms import Python, Sql, Term, Unportable
from featdsl.formulas.functions.dates import DATE, DATETIME, TEXT
from featdsl.formulas.functions.text import trim_sql
from featdsl.formulas.runtime import MONTHS
from featdsl.formulas.signatures import Function, Slot, define
from featdsl.formulas.types import Type

ISO_DATE = "%Y-%m-%d"
ISO_TIMES = ("%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%d %H:%M", ISO_DATE)

_ALIASES = {"%F": ISO_DATE, "%T": "%H:%M:%S", "%R": "%H:%M", "%D": "%m/%d/%y", "%h": "%b"}
_ALIASES |= {"%e": " %d", "%k": " %H", "%l": " %I", "%P": "%p", "%:z": "%z"}
_ALIASES |= {f"%-{letter}": f"%{letter}" for letter in "mdHIMS"}
_NO_DIGIT_NEXT = "(?![0-9])"
_SHORT = f"[0-9]{{2}}|[0-9]{_NO_DIGIT_NEXT}"
_FIELDS = {
    "%Y": ("year", "[0-9]{4}"),
    "%y": ("short_year", _SHORT),
    "%m": ("month", _SHORT),
    "%b": ("month_name", f"(?i:{'|'.join(name[:3] for name in MONTHS)})"),
    "%B": ("month_name", f"(?i:{'|'.join(f'{name[:3]}(?:{name[3:]})?' for name in MONTHS)})"),
    "%d": ("day", _SHORT),
    "%H": ("hour", _SHORT),
    "%I": ("short_hour", _SHORT),
    "%p": ("half", "(?i:am|pm)"),
    "%M": ("minute", _SHORT),
    "%S": ("second", f"[0-5][0-9]|[0-9]{_NO_DIGIT_NEXT}"),
    "%.f": ("fraction", r"(?:\.[0-9]+)?"),
    "%z": ("offset", "[+-](?:[01][0-9]|2[0-3]):?[0-5][0-9]"),
}
# The fields that make a date, and a time of day, in the order of `_FIELDS`.
_WHOLE = re.compile(r"%[Yy](%[mbB](%d((%H|%I%p)%M(%S(%\.f)?)?(%z)?)?)?)?")
_DIGITS = "'0123456789'"


def _pieces(format: str) -> list[str]:
    """A format as its directives, and its other characters one by one."""
    split = partial(re.findall, r"(?s)%[-.:]?.?|.")
    pieces = [*split(_ALIASES.get(written, written)) for written in split(format)]
    directives = [piece for piece in pieces if piece[0] == "%"]
    known = sorted((each for each in directives if each in _FIELDS), key=list(_FIELDS).index)
    if len(known) < len(directives) or not _WHOLE.fullmatch("".join(known)):
        raise Unportable(f"reads dates by the format `{format}`, which only featdsl can follow")
    return pieces


def date_pattern(format: str) -> str:
    """A regular expression for a format, with a named group for each field."""
    return "".join(
        "(?P<{}>{})".format(*_FIELDS[piece])
        if piece in _FIELDS
        else " *"
        if piece == " "
        else re.escape(piece)
        for piece in _pieces(format)
    )


def _read(x: pl.Expr, format: str, wanted: Type) -> pl.Expr:
    text = x.str.strip_chars()
    with suppress(Unportable):  # unchecked, Polars would take `24-01-05` for the year 24
        pattern = date_pattern(format).replace(_NO_DIGIT_NEXT, "")
        text = pl.when(text.str.contains(f"^{pattern}$")).then(text)
    if wanted is DATE:
        read = text.str.to_date(format, strict=False)
    else:  # text that gives an offset comes out in UTC
        read = text.str.to_datetime(format, time_unit="us", strict=False).dt.replace_time_zone(None)
    return pl.when(read.dt.year() > 0).then(read)


def _read_row(python: Python, x: Term | str, format: str, wanted: Type) -> str:
    pattern = python.hoist("format", f"re.compile({date_pattern(format)!r})")
    return f"read_{wanted}({x}, {pattern})"


def _read_sql(sql: Sql, text: str, format: str, wanted: Type) -> str:
    fields: dict[str, str] = {}
    rest = sql.share(text)
    for piece in _pieces(format):
        value, after = _scan(sql, piece, rest)
        if value:
            fields[piece] = sql.share(value)
        rest = sql.share(after)
    return _assemble(sql, fields, f"{rest} = ''", wanted)


def _scan(sql: Sql, piece: str, text: str) -> tuple[str | None, str]:
    """The value of a piece at the start of some text, and what follows. NULL is a mismatch."""

    def start(count: int) -> str:
        return f"SUBSTR({text}, 1, {count})"

    def choice(words: dict[str, int]) -> tuple[str, str]:
        tests = {f"LOWER({start(len(word))}) = '{word}'": word for word in words}
        value = "".join(f" WHEN {test} THEN {words[word]}" for test, word in tests.items())
        length = "".join(f" WHEN {test} THEN {len(word)}" for test, word in tests.items())
        return f"CASE{value} END", f"SUBSTR({text}, CASE{length} END + 1)"

    match piece:
        case " ":
            return None, f"LTRIM({text}, ' ')"
        case "%p":
            return choice({"am": 0, "pm": 12})
        case "%b" | "%B":
            lengths = (None, 3) if piece == "%B" else (3,)
            return choice({name[:n]: at for n in lengths for at, name in enumerate(MONTHS, 1)})
        case "%.f":
            second = f"SUBSTR({text}, 2, 1)"
            dotted = f"{start(1)} = '.' AND LTRIM({second}, {_DIGITS}) <> {second}"
            after = sql.share(
                f"CASE WHEN {dotted} THEN LTRIM(SUBSTR({text}, 2), {_DIGITS}) ELSE {text} END"
            )
            taken = f"SUBSTR(SUBSTR({text}, 1, LENGTH({text}) - LENGTH({after})), 2)"
            return f"SUBSTR({taken} || '000000', 1, 6)", after
        case "%z":
            width = sql.share(f"CASE WHEN SUBSTR({text}, 4, 1) = ':' THEN 6 ELSE 5 END")
            hours = _number(f"SUBSTR({text}, 2, 2)", 2)
            minutes = _number(f"SUBSTR({text}, {width} - 1, 2)", 2)
            hours, minutes = sql.share(hours), sql.share(minutes)
            sign = f"CASE {start(1)} WHEN '+' THEN 60 WHEN '-' THEN -60 END"
            offset = f"{sign} * ({hours} * 60 + {minutes})"
            valid = f"{hours} < 24 AND {minutes} < 60"
            return f"CASE WHEN {valid} THEN {offset} END", f"SUBSTR({text}, {width} + 1)"
        case "%Y":
            return _number(start(4), 4), f"SUBSTR({text}, 5)"
        case _ if piece in _FIELDS:
            value = f"COALESCE({_number(start(2), 2)}, {_number(start(1), 1)})"
            return value, f"(LTRIM({start(2)}, {_DIGITS}) || SUBSTR({text}, 3))"
    return None, f"CASE WHEN {start(1)} = {sql.literal(piece)} THEN SUBSTR({text}, 2) END"


def _number(text: str, digits: int) -> str:
    valid = f"LENGTH({text}) = {digits} AND LTRIM({text}, {_DIGITS}) = ''"
    return f"CAST(CASE WHEN {valid} THEN {text} END AS INTEGER)"


def _assemble(sql: Sql, fields: dict[str, str], matched: str, wanted: Type) -> str:
    year, hour, tests = fields.get("%Y"), fields.get("%H", "0"), [matched]
    if short := fields.get("%y"):
        year = sql.share(f"({short} + CASE WHEN {short} < 70 THEN 2000 ELSE 1900 END)")
    if short := fields.get("%I"):
        hour = f"({short} % 12 + {fields['%p']})"
        tests.append(f"{short} BETWEEN 1 AND 12")
    month = fields.get("%m") or fields.get("%b") or fields.get("%B", "1")
    day, minute, second = fields.get("%d", "1"), fields.get("%M", "0"), fields.get("%S", "0")
    leap = f"{year} % 4 = 0 AND ({year} % 100 <> 0 OR {year} % 400 = 0)"
    last = (
        f"CASE WHEN {month} IN (4, 6, 9, 11) THEN 30 WHEN {month} <> 2 THEN 31"
        f" WHEN {leap} THEN 29 ELSE 28 END"
    )
    tests += [f"{year} > 0", f"{month} BETWEEN 1 AND 12", f"{day} BETWEEN 1 AND {last}"]
    if hour != "0":
        tests += [f"{hour} < 24", f"{minute} < 60", f"{second} < 60"]
    if "%z" in fields:
        tests.append(f"{fields['%z']} IS NOT NULL")
    seconds = f"({hour} * 3600 + {minute} * 60 + {second} - {fields.get('%z', 0)})"
    fraction = fields.get("%.f", "'000000'")
    if sql.dialect == "sqlite":
        date = f"PRINTF('%04d-%02d-%02d', {year}, {month}, {day})"
        moment = f"DATETIME({date}, {seconds} || ' seconds') || '.' || {fraction}"
    else:
        date = f"MAKE_DATE({year}, {month}, {day})"
        moment = f"{date} + {seconds} * INTERVAL '1 second'"
        moment += f" + CAST({fraction} AS INTEGER) * INTERVAL '1 microsecond'"
    return f"CASE WHEN {' AND '.join(tests)} THEN {date if wanted is DATE else moment} END"


def _reader(wanted: Type, takes: Sequence[Type | Slot]) -> Function:
    def polars(x: pl.Expr, format: str = ISO_DATE) -> pl.Expr:
        return _read(x, format, wanted)

    def in_row(python: Python, x: Term, format: str = ISO_DATE) -> str:
        return _read_row(python, x, format, wanted)

    def in_sql(sql: Sql, x: Term, format: str = ISO_DATE) -> str:
        return _read_sql(sql, trim_sql(sql, x), format, wanted)

    return Function(wanted.value, tuple(takes), wanted, polars, in_row, in_sql, partial=True)


def _iso_time(x: pl.Expr) -> pl.Expr:
    spaced = x.str.replace_all("T", " ", literal=True)
    return pl.coalesce(_read(spaced, format, DATETIME) for format in ISO_TIMES)


def _iso_time_row(python: Python, x: Term) -> str:
    spaced = f"{x}.replace('T', ' ')"
    return " or ".join(_read_row(python, spaced, format, DATETIME) for format in ISO_TIMES)


def _iso_time_sql(sql: Sql, x: Term) -> str:
    spaced = trim_sql(sql, Term(f"REPLACE({x}, 'T', ' ')", TEXT))
    readings = [_read_sql(sql, spaced, format, DATETIME) for format in ISO_TIMES]
    return f"COALESCE({', '.join(readings)})"


define(
    _reader(DATE, [TEXT]),
    _reader(DATE, [TEXT, Slot.SETTING]),
    _reader(DATETIME, [TEXT, Slot.SETTING]),
    Function(
        "datetime",
        (TEXT,),
        DATETIME,
        _iso_time,
        _iso_time_row,
        _iso_time_sql,
        partial=True,
    ),
)
