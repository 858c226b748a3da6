"""How each database spells names, values and types, and what it cannot hold."""

import csv
import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

from sqlglot import exp

from featdsl.errors import FeatError
from featdsl.formulas import Type
from featdsl.formulas.to_python import plain

_TYPES = {
    Type.BOOL: "BOOLEAN",
    Type.INT: "BIGINT",
    Type.FLOAT: "DOUBLE PRECISION",
    Type.TEXT: "TEXT",
    Type.DATE: "DATE",
    Type.DATETIME: "TIMESTAMP",
}
_RENAME = "`rename` it in the script, or in the data, and fit again"


@dataclass(frozen=True)
class Database:
    dialect: str
    title: str
    finite: str  # a number `{0}`, or NULL for NaN and infinity
    failure: str  # a condition that raises the message `{0}`
    most_columns: float = math.inf
    longest_name: float = math.inf  # in bytes
    folds_case: bool = True
    exact_collation: str = '"C"'

    def name(self, name: str) -> str:
        if not name or "\0" in name:
            raise FeatError(f"{self.title} cannot have the name {name!r}", _RENAME)
        if len(name.encode()) > self.longest_name:
            cause = f"{self.title} would cut the name `{name}` to {self.longest_name} bytes"
            raise FeatError(cause, _RENAME)
        return self._quoted(exp.to_identifier(name, quoted=True))

    def table(self, name: str) -> str:
        """A table's name, with dots between its parts. A part in double quotes may hold dots."""
        parts = next(csv.reader(name.splitlines(keepends=True), delimiter="."), [])
        if not parts or not all(parts) or "\n" in name:
            raise FeatError(f"{name!r} is not a table's name", "write `table` or `schema.table`")
        return ".".join(map(self.name, parts))

    def refuse_merging(self, names: Iterable[str]) -> None:
        seen: dict[bytes, str] = {}
        for name in names if self.folds_case else ():
            if (other := seen.setdefault(name.encode().lower(), name)) != name:
                raise FeatError(
                    f"{self.title} would take `{other}` and `{name}` for one column",
                    "`rename` one of them; if they are levels, merge them first with `lower(...)`",
                )

    def refuse_width(self, count: int) -> None:
        if count > self.most_columns:
            raise FeatError(
                f"the query needs {count:,} columns, and {self.title} allows {self.most_columns:,}",
                "make fewer with `pool`, `encode` or `select`, or export for DuckDB",
            )

    def cast(self, code: str, type: Type, zone: str | None = None) -> str:
        if type not in _TYPES or (self.dialect == "sqlite" and type.fits(Type.DATETIME)):
            return code
        return f"CAST({code} AS {'TIMESTAMPTZ' if zone else _TYPES[type]})"

    def literal(self, value: Any) -> str:
        match value := plain(value):
            case None:
                return "NULL"
            case bool():  # to SQLite, TRUE is a column if there is one of that name
                return str(int(value)) if self.dialect == "sqlite" else str(value).upper()
            case int():
                return f"({value})" if value < 0 else str(value)
            case float():
                return self._float(value)
            case datetime():
                return self._moment(value)
            case date():
                return f"'{value}'" if self.dialect == "sqlite" else f"DATE '{value}'"
        if "\0" in value:
            cause = f"the text {value!r} has a NUL character, which a query cannot hold"
            raise FeatError(cause, "remove it from the data, and fit again")
        return self._quoted(exp.Literal.string(value))

    def _float(self, value: float) -> str:
        digits = repr(value + 0.0)
        if self.dialect == "sqlite":
            # It rounds twice as it reads, so digits halfway to the next float may give that one.
            if abs(Decimal(digits) - Decimal(value)) / Decimal(math.ulp(value)) > 0.45:
                digits = f"{value:.18e}"
        elif self.dialect == "duckdb" and "e" not in digits:
            digits += "e0"  # or it would be a decimal
        signed = f"({digits})" if value < 0 else digits
        return f"{signed}::float8" if self.dialect == "postgres" else signed

    def _moment(self, value: datetime) -> str:
        clock = value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value
        text = clock.isoformat(" ", "microseconds")
        if self.dialect == "sqlite":
            return f"'{text}'"
        return f"TIMESTAMPTZ '{text}+00'" if value.tzinfo else f"TIMESTAMP '{text}'"

    def _quoted(self, node: exp.Expr) -> str:
        return node.sql(self.dialect, copy=False)


_BELOW_INFINITY = "CASE WHEN ABS({0}::float8) < 'Infinity' THEN {0} END"  # NaN sorts above it

DATABASES = {
    each.dialect: each
    for each in (
        Database("duckdb", "DuckDB", "CASE WHEN ISFINITE({0}) THEN {0} END", "ERROR({0})"),
        Database(
            "postgres",
            "PostgreSQL",
            _BELOW_INFINITY,
            # The random part keeps the planner from working the cast out, and failing, in advance.
            "CAST({0} || SUBSTR(CAST(RANDOM() AS TEXT), 1, 0) AS BOOLEAN)",
            most_columns=1664,
            longest_name=63,
            folds_case=False,
        ),
        Database(
            "sqlite",
            "SQLite",
            "NULLIF(NULLIF({0}, 9e999), -9e999)",  # it has no NaN
            "JSON_EXTRACT('[]', {0})",
            most_columns=2000,
            exact_collation="BINARY",
        ),
    )
}
