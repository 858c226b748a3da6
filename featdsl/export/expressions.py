"""Lowering formulas to SQL expressions, over values that earlier steps of the query compute."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from featdsl.export.dialects import Database
from featdsl.formulas import Formula, Input, Scalar, Type
from featdsl.formulas.forms import Term, fill
from featdsl.formulas.nodes import Call
from featdsl.formulas.to_code import Writer, over

# A reference to a value is its name between two of these, which no literal or name can hold.
MARK = "\0"
_LONGEST_REPEATED = 64


@dataclass(frozen=True)
class Value:
    """A column of some step of the query. Step 0 is the table itself."""

    code: str
    step: int


def references(code: str) -> list[str]:
    return code.split(MARK)[1::2]


class Expressions(Writer):
    def __init__(self, roots: Sequence[Formula], database: Database) -> None:
        super().__init__(roots)
        self.database, self.dialect = database, database.dialect
        self.values: dict[str, Value] = {}
        self._references: dict[tuple[str, int], str] = {}

    def column(self, source: Input) -> str:
        """An input just as the table has it."""
        return self._reference(Value(self.database.name(source.name), 0), source.name)

    def literal(self, value: Scalar) -> str:
        return self.database.literal(value)

    def null(self, type: Type) -> str:
        return self.database.cast("NULL", type)

    def share(self, code: str) -> str:
        return code if len(code) <= _LONGEST_REPEATED else self._store(code)

    def _store(self, code: str) -> str:
        step = max((self.values[name].step for name in references(code)), default=0) + 1
        return self._reference(Value(code, step), self._hint)

    def _reference(self, value: Value, hint: str) -> str:
        if (key := (value.code, value.step)) not in self._references:
            name = self._names.fresh(hint)
            self.values[name], self._references[key] = value, f"{MARK}{name}{MARK}"
        return self._references[key]

    def _input(self, node: Input) -> Term:
        x = self.column(node)
        if self.dialect == "sqlite":
            x = self._typed(x, node)
        # A table may hold as floats what were whole numbers in training.
        if node.type in (Type.FLOAT, Type.INT):
            x = self.database.finite.format(x)
        if node.type in (Type.FLOAT, Type.TEXT):
            x = self.database.cast(x, node.type)
        if node.type is Type.TEXT:  # or a column's own collation could make `a` equal `A`
            x = f"({x} COLLATE {self.database.exact_collation})"
        return Term(x, node.type, node.zone, height=int(x[0] != MARK))

    def _typed(self, x: str, node: Input) -> str:
        """A value of SQLite's, where any column may hold anything, as it was in training."""
        if node.type in (Type.BOOL, Type.INT, Type.FLOAT):
            # A cast alone would make 0 of any text, even of the blank that a CSV import leaves.
            cause = self.literal(f"`{node.name}` must hold numbers, not ")
            number, failure = (
                f"CAST({x} AS NUMERIC)",
                self.database.failure.format(f"{cause} || {x}"),
            )
            return f"CASE WHEN {number} = {x} THEN {number} WHEN {x} <> '' THEN {failure} END"
        if node.type is Type.DATETIME:
            # Its own functions round to milliseconds, so the fraction goes around them.
            seconds = f"DATETIME(SUBSTR({x}, 1, 19) || LTRIM(SUBSTR({x}, 20), '.0123456789'))"
            fraction = f"PRINTF('%.9f', CAST('0' || SUBSTR({x}, 20) AS REAL))"
            return self._store(f"{seconds} || SUBSTR({fraction}, 2, 7)")
        return f"DATE({x})" if node.type is Type.DATE else x

    def _constant(self, value: Any, type: Type, zone: str | None) -> Term:
        code = self.database.cast("NULL", type, zone) if value is None else self.literal(value)
        return Term(code, type, zone, value)

    def _call(self, node: Call) -> Term:
        function = node.signature.function
        form = function.sql[self.dialect] if isinstance(function.sql, Mapping) else function.sql
        args = self._arguments(node, form)
        overflows = function.partial and node.type is Type.FLOAT and self.dialect != "postgres"
        wild = overflows or any(isinstance(arg, Term) and arg.wild for arg in args)
        return over(node, fill(form, self, args), args, wild=wild)

    def _widened(self, term: Term, wanted: Type, node: Formula) -> str:
        if term.type is Type.BOOL:
            number = f"CAST({term} AS INTEGER)"
            return number if wanted is Type.INT else self.database.cast(number, wanted)
        if term.type is Type.DATE and self.dialect == "sqlite":
            return f"({term} || ' 00:00:00.000000')"
        return self.database.cast(term.code, wanted)

    def _tamed(self, term: Term) -> Term:
        finite = self.database.finite
        code = finite.format(self.share(term.code) if finite.count("{0}") > 1 else term.code)
        return replace(term, code=code, wild=False, height=term.height + 1)

    def _named(self, term: Term) -> Term:
        if not term.height:
            return term
        code = (self._tamed(term) if term.wild else term).code
        return Term(self._store(code), term.type, term.zone)

    def _repeatable(self, term: Term) -> Term:
        return term if len(term.code) <= _LONGEST_REPEATED else self._named(term)
