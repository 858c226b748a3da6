"""The columns and the rows, as they stand at one line of a script."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

import polars as pl

from featdsl.engine.rows import EVERY_ROW, both
from featdsl.engine.statistics import ANY_LEVEL
from featdsl.errors import FeatError, suggest
from featdsl.formulas import Column, Formula, Input, Type
from featdsl.names import match_name
from featdsl.plugin.questions import FROM_TARGET

PROVISIONAL = "\0provisional"  # among a formula's origins: made from a guess, so not computable

type Birth = tuple[str, int]  # a column's first name, and the line that made it; 0 for an input


class Role(StrEnum):
    TARGET = "target"
    ID = "id"
    GROUP = "group"
    TIME = "time"


@dataclass(frozen=True)
class Roles:
    """Roles hold from the first line, so a rehearsal finds them before the fitting starts."""

    by_birth: Mapping[Birth, Role] = field(default_factory=dict)
    by_name: Mapping[str, Role] = field(default_factory=dict)
    ingredients: frozenset[str] = frozenset()  # the inputs that the target is made from

    def of(self, birth: Birth) -> Role | None:
        return self.by_birth.get(birth) or self.by_name.get(birth[0])


@dataclass(frozen=True, eq=False)
class Undo:
    before: Column
    inverse: Callable[[Formula], Formula]


def undone(value: Formula, history: Sequence[Undo]) -> Formula:
    for undo in reversed(history):
        value = undo.inverse(value)
    return value


@dataclass(frozen=True, eq=False)
class Field:
    column: Column
    dtype: pl.DataType  # as it comes out
    birth: Birth
    source: str  # the column that it was expanded from, or its own first name
    role: Role | None = None
    history: tuple[Undo, ...] = ()
    certain: bool = True  # false where a rehearsal cannot tell whether it will exist

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def original(self) -> Column:
        """The column before its invertible steps."""
        return self.history[0].before if self.history else self.column


@dataclass(frozen=True, eq=False)
class Rows:
    kept: Formula = EVERY_ROW  # the table: training rows and test rows
    held_out: Formula | None = None
    shaped: Formula = EVERY_ROW  # what steps below `split` leave of the training rows
    replayed: Formula = EVERY_ROW  # what `always` leaves of new rows
    order: Formula | None = None  # the order in which models get the rows

    @property
    def foldable(self) -> Formula:
        return self.kept if self.held_out is None else both(self.kept, ~self.held_out)

    @property
    def training(self) -> Formula:
        return both(self.foldable, self.shaped)

    @property
    def test(self) -> Formula | None:
        return None if self.held_out is None else both(self.kept, self.held_out)

    @property
    def either(self) -> Formula:
        return self.kept if self.held_out is None else both(self.kept, self.held_out | self.shaped)


@dataclass(eq=False)
class Scope:
    fields: dict[str, Field]
    roles: Roles
    rows: Rows = field(default_factory=Rows)
    gone: dict[str, tuple[Field, int]] = field(default_factory=dict)  # with the line that did it
    # In a rehearsal: names that may exist too, where ANY_LEVEL stands for any text.
    possible: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, schema: Mapping[str, pl.DataType] | None, roles: Roles) -> Scope:
        """The scope above the first line. With no schema, any name may be a column."""
        scope = cls({}, roles, possible=[ANY_LEVEL] if schema is None else [])
        for name, dtype in (schema or {}).items():
            scope.fields[name] = scope.new_field(Column(name, Input(name, dtype)), dtype)
        return scope

    def fork(self) -> Scope:
        copies = {"fields": dict(self.fields), "gone": dict(self.gone)}
        return replace(self, **copies, possible=list(self.possible))  # type: ignore[arg-type]

    def new_field(self, column: Column, dtype: pl.DataType, source: str | None = None) -> Field:
        birth = column.name, column.line
        role = self.roles.of(birth)
        if role is Role.TARGET:
            column = Column(
                column.name, column.args[0], column.line, [*column.origins, FROM_TARGET]
            )
        return Field(column, dtype, birth, source or column.name, role)

    def is_withheld(self, field: Field) -> bool:
        """Whether it would give the target away."""
        return field.role is None and not self.roles.ingredients.isdisjoint(field.column.origins)

    def is_feature(self, field: Field) -> bool:
        return field.role is None and not self.is_withheld(field)

    @property
    def features(self) -> list[Field]:
        return [field for field in self.fields.values() if self.is_feature(field)]

    @property
    def outputs(self) -> list[Field]:
        return [field for field in self.fields.values() if not self.is_withheld(field)]

    @property
    def fields_ever(self) -> list[Field]:
        """Those that stand, and then those that statements have removed."""
        return [*self.fields.values(), *(field for field, _ in self.gone.values())]

    def with_role(self, role: Role) -> Field | None:
        """A group or time column goes on governing the folds after it is dropped."""
        fields = self.fields.values() if role is Role.TARGET else self.fields_ever
        return next((each for each in fields if each.role is role), None)

    def find(self, name: str) -> Field:
        if name in self.fields:
            return self.fields[name]
        if (member := self.suppose(name, lambda family: _may_be(family, name))) is not None:
            return member
        if name in self.gone:
            cause = f"there is no column `{name}` any more: line {self.gone[name][1]} removed it"
            raise FeatError(cause, "move this statement above that line")
        if (alike := match_name(name, self.fields)) is not None:
            return self.fields[alike]
        shown = [each.replace(ANY_LEVEL, "*") for each in self.fields]
        raise FeatError(f"there is no column `{name}`", suggest(name, shown, "columns"))

    def suppose(self, name: str, belongs: Callable[[str], bool]) -> Field | None:
        """Add a column that the data may turn out to have, if it could belong to some family."""
        families = [each for each in self.fields.values() if ANY_LEVEL in each.name]
        families = [family for family in families if belongs(family.name)]
        unknown = any(belongs(family) for family in self.possible)
        if not (families or unknown):
            return None
        if len(families) == 1 and not unknown:
            member = self.new_field(Column(name, families[0].column), families[0].dtype)
        else:
            origins = [PROVISIONAL, *(*one.column.origins for one in families)]
            dtype = Type.ANY.dtype()
            member = self.new_field(Column(name, Input(name, dtype), 0, origins), dtype)
        self.fields[name] = replace(member, certain=False)
        return self.fields[name]


def _may_be(family: str, name: str) -> bool:
    return matcher(family.split(ANY_LEVEL))(name)


def matcher(pieces: list[str] | tuple[str, ...]) -> Callable[[str], bool]:
    """Whether a name is these pieces with anything between them."""
    first, *middle = map(re.escape, pieces)
    last = f".*{middle.pop()}" if middle else ""
    # Atomic groups keep a pattern with many wildcards linear.
    pattern = re.compile(first + "".join(f"(?>.*?{piece})" for piece in middle) + last, re.DOTALL)
    return lambda name: pattern.fullmatch(name) is not None
