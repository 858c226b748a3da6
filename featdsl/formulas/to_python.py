"""Lowering formulas to straight-line Python for one row, in which missing is None.

A user's text reaches the code only through `repr`.
"""

import ast
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from featdsl.formulas.forms import Term, fill
from featdsl.formulas.nodes import Call, Column, Formula
from featdsl.formulas.runtime import pinned
from featdsl.formulas.signatures import Missing
from featdsl.formulas.to_code import Writer, over
from featdsl.formulas.types import Type

_WIDTH = 100


class Statements(Writer):
    """The body of a function. A subclass says where its inputs come from."""

    def __init__(self, roots: Sequence[Formula]) -> None:
        super().__init__(roots)
        self.lines: list[str] = []
        self.hoisted: dict[str, str] = {}  # each expression, with its name

    def say(self, statement: str) -> None:
        """Add a statement, without the brackets that it can do without."""
        self.lines += ast.unparse(ast.parse(statement)).split("\n")

    def hoist(self, stem: str, code: str) -> str:
        if code not in self.hoisted:
            self.hoisted[code] = self._names.fresh(stem).upper()
        return self.hoisted[code]

    def literal(self, value: Any) -> str:
        if isinstance(value, date):
            return self.hoist("date", _spelled(value))
        if isinstance(value, dict | frozenset | tuple):
            return self.hoist(self._hint, collection(value))
        return f"({value!r})"

    def _lower(self, node: Formula) -> Term:
        term = super()._lower(node)
        return self._named(term) if isinstance(node, Column) else term

    def _constant(self, value: Any, type: Type, zone: str | None) -> Term:
        if value is None:
            return Term("None", type, zone, guards=("None",))
        return Term(self.literal(pinned(value, zone) if zone else value), type, zone, value)

    def _call(self, node: Call) -> Term:
        function = node.signature.function
        args = self._arguments(node, function.row)
        terms = [arg for arg in args if isinstance(arg, Term)]
        guards: tuple[str, ...] = ()
        if function.missing is Missing.WITH_ANY:
            guards = tuple(dict.fromkeys([*term.guards for term in terms]))
            args = [replace(arg, guards=()) if isinstance(arg, Term) else arg for arg in args]
        wild = (function.partial and node.type is Type.FLOAT) or any(x.wild for x in terms)
        term = over(node, f"({fill(function.row, self, args)})", args, guards=guards, wild=wild)
        gives_none = {
            Missing.WITH_ANY: function.partial and node.type is not Type.FLOAT,
            Missing.AT_MOST_WITH_ANY: any(x.guards for x in terms),
            Missing.WITH_ALL: all(x.guards for x in terms),
            Missing.NEVER: False,
            Missing.NOT_FOUND: True,
        }[function.missing]
        return self._assigned(term, optional=True) if gives_none else term

    def _widened(self, term: Term, wanted: Type, node: Formula) -> str:
        if term.type is Type.ANY:
            return self._checked(term, wanted, node)
        convert = {Type.INT: "int", Type.FLOAT: "float", Type.DATETIME: "midnight"}[wanted]
        return f"{convert}({term.code})"

    @abstractmethod
    def _checked(self, term: Term, wanted: Type, node: Formula) -> str:
        """A value from an input that had none in training, and so may be of any type."""

    def _tamed(self, term: Term) -> Term:
        return self._named(term)

    def _named(self, term: Term) -> Term:
        return self._assigned(term, bool(term.guards)) if term.height else term

    def _assigned(self, term: Term, optional: bool) -> Term:
        name = self._names.fresh(self._hint)
        self.say(f"{name} = {term}")
        if term.wild:
            present = f"{name} is not None and " if optional else ""
            self.say(f"if {present}not isfinite({name}): {name} = None")
        return Term(name, term.type, term.zone, guards=(name,) if optional or term.wild else ())


def collection(values: dict[Any, Any] | frozenset[Any] | tuple[Any, ...]) -> str:
    """A constant collection as source, over several lines if it is long."""
    if isinstance(values, dict):
        items, brackets = [f"{_spelled(key)}: {_spelled(values[key])}" for key in values], "{}"
    elif isinstance(values, frozenset) and values:
        items, brackets = list(map(_spelled, sorted(values))), "{}"
    else:
        items, brackets = list(map(_spelled, values)), "()"
    lines = [""]
    for item in items:
        if lines[-1] and len(lines[-1]) + len(item) > _WIDTH - 6:
            lines.append("")
        lines[-1] += f" {item},"
    if sum(map(len, lines)) < _WIDTH // 2:
        return f"{brackets[0]}{', '.join(items)}{',' * (len(items) == 1)}{brackets[1]}"
    return "\n".join([brackets[0], *(f"   {line}" for line in lines), brackets[1]])


def _spelled(value: Any) -> str:
    if isinstance(value, date):
        kind = "datetime" if isinstance(value, datetime) else "date"
        return f"{kind}.fromisoformat({value.isoformat()!r})"
    return repr(plain(value))


def plain(value: Any) -> Any:
    """A value of an array as a number, if it is a decimal."""
    if isinstance(value, Decimal):
        return int(value) if value.as_tuple().exponent == 0 else float(value)
    return value
