"""How a text file is to be read."""

from collections.abc import Collection, Mapping
from enum import StrEnum
from typing import Annotated, Literal

import polars as pl
from msgspec import Meta, Struct, structs

from featdsl.errors import FeatError
from featdsl.formulas.types import Kind, type_of

TypeName = Literal["number", "text", "bool", "date"]
Line = Annotated[int, Meta(ge=1)]

_TYPE_NAMES: dict[Kind, TypeName] = {
    Kind.NUMERIC: "number",
    Kind.TEXT: "text",
    Kind.BOOL: "bool",
    Kind.DATE: "date",
}


class Style(StrEnum):
    """A way to spell the values of a column."""

    BOOL = "bool"
    POINT = "decimal_point"
    COMMA = "decimal_comma"
    DAY_FIRST = "day_first"
    MONTH_FIRST = "month_first"
    NESTED = "nested"  # lists and objects, in JSON


STYLES: Mapping[str, tuple[Style, ...]] = {
    "bool": (Style.BOOL,),
    "number": (Style.POINT, Style.COMMA),
    "date": (Style.DAY_FIRST, Style.MONTH_FIRST),
    "nested": (Style.NESTED,),
}


class Reading(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What a `read` statement or a training file has settled. Pipelines remember it."""

    names: tuple[str, ...] = ()
    header: Line | None = None
    types: dict[str, TypeName] = {}
    missing: tuple[str, ...] = ()
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    dates: str | None = None
    encoding: str | None = None
    sheet: str | Line | None = None
    replay: bool = False  # `types` and `styles` are those of a training table
    styles: dict[str, Style] = {}

    def __post_init__(self) -> None:
        if (mark := self.separator) and (len(mark) > 1 or not mark.isascii() or mark in '"\r\n'):
            hint = r'give one character, such as ";" or "\t"'
            raise FeatError(f"`{mark}` cannot separate fields", hint)
        if self.dates and self.dates not in STYLES["date"] and not _is_date_format(self.dates):
            hint = 'give `day_first`, `month_first` or a format, such as "%d/%m/%Y"'
            raise FeatError(f"`dates` cannot be `{self.dates}`", hint)
        try:
            "a".encode(self.encoding or "utf-8")
        except LookupError, ValueError:
            hint = 'common ones are "cp1252", "latin1", "utf-16" and "shift_jis"'
            raise FeatError(f"there is no encoding `{self.encoding}`", hint) from None

    @property
    def date_format(self) -> str | None:
        return None if self.dates in STYLES["date"] else self.dates

    @property
    def stated_styles(self) -> set[Style]:
        decimal = {".": Style.POINT, ",": Style.COMMA}.get(self.decimal or "")
        return {style for style in Style if style in (decimal, self.dates)}

    def trained_on(self, schema: Mapping[str, pl.DataType], styles: Mapping[str, Style]) -> Reading:
        """How to read later files, so that they come out as this table did."""
        kinds = {name: type_of(dtype).kind for name, dtype in schema.items()}
        types = {name: _TYPE_NAMES[kind] for name, kind in kinds.items() if kind in _TYPE_NAMES}
        return structs.replace(self, replay=True, types=types, styles=dict(styles))

    @property
    def notes_for_typed_data(self) -> list[str]:
        unused = not self.replay and (self.types or self.missing or self.names)
        return (
            ["`read` changes nothing here: the data has its own names and types"] if unused else []
        )

    def about(self, columns: Collection[str]) -> Reading:
        """The same, but with no demands on any other column."""
        types = {name: type for name, type in self.types.items() if name in columns}
        return structs.replace(self, types=types)


def _is_date_format(format: str) -> bool:
    try:
        pl.Series(["0"]).str.to_datetime(format, strict=False)
    except pl.exceptions.PolarsError:
        return False
    return "%" in format
