"""Numbers, truth values and missing values as people write them."""

import math
import re
from collections.abc import Sequence

import polars as pl

from featdsl.io.conventions import Style
from featdsl.io.dates import is_date, read_dates

MISSING = frozenset(
    r"NA na N/A n/a NaN nan NAN NaT null Null NULL None <NA> ? \N "  # noqa: SIM905
    "#N/A #DIV/0! #VALUE! #NUM! #REF! #NAME? #NULL!".split()
) | {""}

_CODE = r"(?:0[0-9]|\+[0-9]{8,}$)"  # such as `007`, or a telephone number
_IP_ADDRESS = re.compile(r"[0-9]{1,3}(?:\.[12][0-9]{2}){3}")
_GAPS = " '\u00a0\u2009\u2019\u202f"  # which part thousands, whatever the decimal mark
_AMOUNT = re.compile(r"[-(]?[$€£¥₹]\s?-?[0-9.,]+\)?|\([0-9.,]+\)|-?[0-9.,]+\s?[-%$€£¥₹]")
_TRUTHS = {"true": True, "false": False}
_LOOSE_TRUTHS = _TRUTHS | dict.fromkeys(("t", "yes", "y", "1"), True)
_LOOSE_TRUTHS |= dict.fromkeys(("f", "no", "n", "0"), False)


def _number_pattern(decimal: str, thousands: str) -> str:
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{thousands}{_GAPS}][0-9]{{3}})+"
    if thousands == ",":
        grouped += r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"  # lakhs and crores
    digits = rf"(?:[0-9]+|{grouped})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+"
    return rf"^[-+−]?(?:(?:{digits})(?:[eE][-+]?[0-9]+)?|(?i:inf|infinity|nan))$"


_MARKS = {Style.POINT: (".", ","), Style.COMMA: (",", ".")}
NUMBERS = {style: re.compile(_number_pattern(*marks)) for style, marks in _MARKS.items()}


def looks_like(text: str) -> str:
    """What one value is at a glance: missing, code, number, amount, bool, date or text."""
    text = text.strip()
    if text in MISSING:
        return "missing"
    if _IP_ADDRESS.fullmatch(text):
        return "text"
    if any(pattern.match(text) for pattern in NUMBERS.values()):
        return "code" if re.match(_CODE, text) else "number"
    if _AMOUNT.fullmatch(text):
        return "amount"
    if text.lower() in _TRUTHS:
        return "bool"
    return "date" if is_date(text) else "text"


def bare(text: pl.Series) -> pl.Series:
    """The values without outer spaces, and null where they only say that they are missing."""
    text = text.str.strip_chars()
    return text.set(text.is_in(list(MISSING)).fill_null(False), None)


def without(column: pl.Series, missing: Sequence[str]) -> pl.Series:
    """The column with null for the values that a `read` statement calls missing."""
    if missing and column.dtype == pl.String:
        listed = column.str.strip_chars().is_in(missing)
    elif missing and column.dtype.is_numeric():
        numbers = pl.Series(missing).cast(pl.Float64, strict=False).drop_nulls()
        listed = column.cast(pl.Float64).is_in(numbers.to_list())
    else:
        return column
    return column.set(listed.fill_null(False), None)


def without_nan(numbers: pl.Series) -> pl.Series:
    holds_nan = numbers.dtype.is_float() and math.isnan(numbers.sum())
    return numbers.fill_nan(None) if holds_nan else numbers


def read_as(text: pl.Series, style: Style, loosely: bool, date_format: str | None) -> pl.Series:
    """The values in this style, and null for any that is not in it.

    Where the type is known already they are read `loosely`: `007` is 7, and `yes` is true.
    """
    if style is Style.BOOL:
        truths = _LOOSE_TRUTHS if loosely else _TRUTHS
        return text.str.to_lowercase().replace_strict(truths, default=None, return_dtype=pl.Boolean)
    if style in NUMBERS:
        return _read_numbers(text, style, loosely)
    return read_dates(text, None if date_format else style, date_format)


def _read_numbers(text: pl.Series, style: Style, loosely: bool) -> pl.Series:
    if not loosely and (codes := text.str.contains(f"^{_CODE}")).any():
        text = text.set(codes.fill_null(False), None)
    whole = text.cast(pl.Int64, strict=False)
    if whole.null_count() == text.null_count():
        return whole
    numbers = text.cast(pl.Float64, strict=False)
    if style is Style.COMMA or numbers.null_count() > text.null_count():
        text = _respelled(text, style)
        whole, numbers = text.cast(pl.Int64, strict=False), text.cast(pl.Float64, strict=False)
    if whole.null_count() == text.null_count():
        return whole
    if text.str.contains("[.a-zA-Z]").any():
        return numbers
    long = text.cast(pl.Int128, strict=False)  # any that is longer still would be rounded
    return numbers if loosely and long.null_count() > text.null_count() else long


def _respelled(text: pl.Series, style: Style) -> pl.Series:
    decimal, thousands = _MARKS[style]
    text = text.set(~text.str.contains(NUMBERS[style].pattern).fill_null(True), None)
    plain = dict.fromkeys(thousands + _GAPS, "") | {decimal: ".", "−": "-"}
    return text.str.replace_many(plain)
