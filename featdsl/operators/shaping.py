"""Making, choosing, naming and converting columns."""

from typing import Literal

from featdsl.formulas.conversions import as_kind
from featdsl.plugin import (
    LEVELS,
    Check,
    Column,
    Columns,
    Define,
    Drop,
    Edits,
    FeatError,
    Formula,
    Keep,
    OneToOne,
    Operator,
    Rename,
    Replace,
    Type,
    fn,
)


class Derive(Operator):
    """Add a column, or replace one: `derive ratio = a / b`.

    Where the formula has no finite answer the value is missing, and the run counts such rows.
    """

    name = "derive"
    takes_columns = False
    examples = ("derive ratio = x / n", 'derive x = if color == "red" then x else -x')
    name_: str
    formula: Formula

    async def fit(self, columns: Columns) -> Edits:
        return [Define(self.name_, self.formula)]


class KeepColumns(Operator):
    """Keep these columns, and those with a role. They stay in the table's order."""

    name = "keep"
    examples = ("keep x, color",)

    async def fit(self, columns: Columns) -> Edits:
        return [Keep(columns)]


class DropColumns(Operator):
    """Remove these columns."""

    name = "drop"
    examples = ("drop x, color",)

    async def fit(self, columns: Columns) -> Edits:
        return [Drop(columns)]


class RenameColumn(Operator):
    """Give a column another name. It keeps its place and its role."""

    name = "rename"
    examples = ("rename x to=width",)
    to: str

    async def fit(self, columns: Columns) -> Edits:
        if len(columns) > 1:
            raise FeatError("`rename` takes one column", "write a statement for each")
        return [Rename(columns[0], self.to)]


class Cast(OneToOne):
    """Convert columns to another type.

    Text becomes a date by `format=`, as in `"%d/%m/%Y"`, or else as ISO 8601; it keeps a time of
    day only if the format has one. `bool` reads true and false, yes and no, 1 and 0. Blank text
    becomes missing. Any other value that does not convert is an error, or with `invalid=missing`
    becomes missing and is counted.
    """

    name = "cast"
    takes = LEVELS
    examples = ("cast n with text", "cast flag with number", "cast x with bool invalid=missing")
    method: Literal["number", "text", "bool", "date"]
    format: str | None = None
    invalid: Literal["error", "missing"] = "error"

    def __post_init__(self) -> None:
        if self.format is not None and self.method != "date":
            raise FeatError("`format=` is for dates", "remove it")

    async def fit_column(self, x: Column) -> Edits:
        wanted = {"number": Type.FLOAT, "text": Type.TEXT, "bool": Type.BOOL, "date": Type.DATE}
        if x.type.kind is wanted[self.method].kind:
            return [Replace(x, x, same_units=True, redefines=True)] if self.as_ else []
        converted = as_kind(x, wanted[self.method], self.format)
        present = fn.trim(x) != "" if x.type is Type.TEXT else ~x.is_missing()
        spelling = 'give its spelling, as in `format="%d/%m/%Y"`, or ' * (self.method == "date")
        failures = Check(
            converted.is_missing() & present,
            f"a value of `{x.name}` that is not a {self.method}",
            shown=x,
            fatal=self.invalid == "error",
            hint=f"{spelling}add `invalid=missing` to make such values missing",
        )
        return [Replace(x, converted, redefines=True), failures]
