"""How a function is written as Python and as SQL.

A form is a template over its arguments, `{0}`, `{1}` or `{all}`, or a function that takes a writer
and the arguments and returns the text. A SQL form brings its own brackets, so that it can stand
anywhere. No form may raise, whatever the values: it is computed even in a branch that is not taken.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from featdsl.formulas.types import Scalar, Type

DIALECTS = ("duckdb", "postgres", "sqlite")

type Form = str | Callable[..., str]
type SqlForm = Form | Mapping[str, Form]


@dataclass(frozen=True)
class Term:
    """A value in generated code. In a template it prints as an expression."""

    code: str
    type: Type
    zone: str | None = None
    constant: Scalar = None  # the value, if it is known already
    guards: tuple[str, ...] = ()  # in Python: missing if any of these is None, and else `code`
    wild: bool = False  # may be NaN or infinity
    height: int = 0  # how many functions are inlined in it

    @property
    def missing(self) -> str:
        """The Python condition under which the value is missing."""
        return " or ".join(f"{name} is None" for name in self.guards) or "False"

    def __str__(self) -> str:
        if self.guards in ((), (self.code,)):
            return self.code
        return f"(None if {self.missing} else {self.code})"


class Python(Protocol):
    """What a row form may ask for. It may also use any name of `formulas.runtime`."""

    def literal(self, value: Any) -> str:
        """A value, or a tuple, set or dict of values, which is built only once."""

    def hoist(self, stem: str, code: str) -> str:
        """A name for an expression that is computed once, outside the function."""


class Sql(Protocol):
    """What a SQL form may ask for."""

    dialect: str

    def literal(self, value: Scalar) -> str: ...

    def null(self, type: Type) -> str: ...

    def share(self, code: str) -> str:
        """An expression in a shape that is cheap to mention many times."""


class Unportable(Exception):
    """A form cannot carry these arguments. The message completes "the step ..."."""

    line: int = 0  # of the statement, once that is known


def by_dialect(usual: Form | None = None, **own: Form) -> dict[str, Form]:
    """A SQL form with exceptions."""
    return dict.fromkeys(DIALECTS, usual) | own if usual else own


def fill(form: Form, writer: Python | Sql, args: Sequence[Any]) -> str:
    if isinstance(form, str):
        return form.format(*args, all=", ".join(map(str, args)))
    return form(writer, *args)


def repeats(form: Form, place: int) -> bool:
    """Whether a form may mention an argument more than once."""
    return not isinstance(form, str) or form.count(f"{{{place}") > 1
