"""Rehearsing a script on guesses: every error that the schema alone can show, and the roles."""

import re
from collections.abc import Awaitable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import polars as pl

from featdsl.engine.requests import Request
from featdsl.engine.statistics import ANY_LEVEL, UNKNOWN
from featdsl.engine.table import Query
from featdsl.errors import FeatError, Span, located, raise_all
from featdsl.formulas import Column, Input, Literal, Type
from featdsl.planner.binding import Step
from featdsl.planner.declarations import ModelStatement, Split
from featdsl.planner.folds import time_column
from featdsl.planner.models import check_model, check_study
from featdsl.planner.roles import declared_roles, discover_roles
from featdsl.planner.scope import PROVISIONAL, Roles, Scope
from featdsl.planner.script import Script
from featdsl.planner.walking import Walker
from featdsl.plugin.operators import ColumnOperator
from featdsl.plugin.questions import CrossFitting, Folds
from featdsl.plugin.studies import Examine


class NeedsData(Exception):
    """The rest of this statement cannot be rehearsed."""


class Guesser(Walker):
    """A walker that goes on where it has no answer, and marks what comes of that."""

    guessed = False

    def perform(self, step: Step) -> None:
        self.guessed = False
        super().perform(step)

    def ask[T](self, awaitable: Awaitable[T]) -> T:
        try:
            return super().ask(awaitable)
        except (ArithmeticError, LookupError, ValueError) as error:
            if not self.guessed:
                raise
            # A guess need not fit the other answers, such as in its number of rows.
            raise FeatError("this cannot be worked out from guesses") from error

    def marks(self) -> list[str]:
        return [PROVISIONAL] if self.guessed else []


@dataclass(frozen=True)
class Plan:
    """What fitting needs to know beforehand."""

    roles: Roles
    needed: frozenset[str] | None  # the inputs that reach a result, if that can be told
    learning: frozenset[Step]
    skippable: frozenset[Step]  # those whose columns are the same whatever they learn


class Rehearsal(Guesser):
    def __init__(self, script: Script, scope: Scope) -> None:
        super().__init__(script, scope)
        self.errors: list[FeatError] = []
        self.examined: set[str] = set()
        self.editing = False

    def answer(self, queries: Sequence[Query]) -> list[Any]:
        self.guessed = True
        return [UNKNOWN] * len(queries)

    def _respond(self, request: Request[Any]) -> Any:
        if not isinstance(request, CrossFitting):
            return super()._respond(request)
        self.guessed = self.record.read_target = True  # there are no rows to deal
        return Folds(Literal(0), request.cv, time_column(self.scope), self.scope.rows.training)

    def study(self, request: Examine) -> NoReturn:
        check_study(request, self.record.step, self.scope, self.script)
        self.examined.update(*(field.column.origins for field in self.scope.fields.values()))
        for column in request.features if request.selecting else ():
            self.scope.fields[column.name] = replace(self.scope.fields[column.name], certain=False)
        raise NeedsData

    def marks(self) -> list[str]:
        self.editing = True
        return super().marks()

    def run(self) -> None:
        for statement in self.script.statements:
            if isinstance(statement, Span):
                self._allow_for(statement)
            else:
                self._rehearse(statement)

    def _rehearse(self, step: Step) -> None:
        self.editing = False
        try:
            self.perform(step)
            if step.operator is ModelStatement:
                with located(step.span):
                    check_model(step.get("method"), self.scope, self.script)
        except NeedsData:
            pass
        except FeatError as error:
            if self.editing or not self.guessed:
                self.errors.append(error)
                self._allow_for(step.span)
            elif step.operator is not Split:  # the guess may be at fault, so the data must decide
                self.scope.possible.append(ANY_LEVEL)
                self._allow_for(step.span)
        else:
            self._allow_for_other_answers()
        if step.operator.only_reports:
            self.examined.update(*(field.column.origins for field in self.scope.fields.values()))

    def _allow_for_other_answers(self) -> None:
        """Real answers may give more numbered columns, or a column for each class."""
        if self.guessed:
            numbered = {re.sub(r"\d+$", ANY_LEVEL, column.name) for column in self.record.added}
            self.scope.possible += numbered - self.scope.fields.keys()
        if self.guessed and self.record.read_target:
            made = [*self.record.changed, *self.record.added]
            self.scope.possible += [f"{column.name}_{ANY_LEVEL}" for column in made]

    def _allow_for(self, failed: Span) -> None:
        """Assume that a faulty statement did anything it might, so as to report its fault once."""
        fields = self.scope.fields
        words = [quoted or bare for quoted, bare in re.findall(r"`([^`]*)`|([\w.]+)", failed.text)]
        self.scope.possible += [
            word + ANY_LEVEL for word in words if word in fields or word == words[0]
        ]
        self.scope.possible += re.findall(
            r"(?:^derive|^target|to=|as=)\s*[`\"]?([\w.]+)", failed.text
        )
        touched = list(fields) if re.search(r"[*:]", failed.text) else fields.keys() & set(words)
        for name in touched if words[:1] not in (["derive"], ["filter"]) else ():
            origins, dtype = fields[name].column.origins, Type.ANY.dtype()
            unknown = Column(name, Input(name, dtype), 0, origins)
            fields[name] = replace(fields[name], column=unknown, dtype=dtype, certain=False)


def rehearse(script: Script, schema: Mapping[str, pl.DataType] | None) -> Plan:
    """Raise every error that can be found without the data."""
    roles = declared_roles(script)
    rehearsal = Rehearsal(script, Scope.of(schema, roles))
    rehearsal.run()
    found, role_errors = discover_roles(script, rehearsal.scope)
    if not _same_effect(found, rehearsal.scope):
        rehearsal = Rehearsal(script, Scope.of(schema, found))
        rehearsal.run()
    raise_all([*script.errors, *role_errors, *rehearsal.errors])
    return _plan(found, rehearsal)


def _same_effect(roles: Roles, scope: Scope) -> bool:
    """Whether these roles would have changed nothing."""
    fields = scope.fields_ever
    computed = any(
        each.birth[1] or each.column.origins & roles.ingredients != {each.birth[0]}
        for each in fields
        if each.role == "target"
    )
    return not computed and all(roles.of(field.birth) is field.role for field in fields)


def _plan(roles: Roles, rehearsal: Rehearsal) -> Plan:
    scope, records = rehearsal.scope, rehearsal.records
    reaching = [field.column for field in scope.fields.values()] + [scope.rows.training]
    reaching += [field.column for field, _ in scope.gone.values() if field.role]
    needed = frozenset(rehearsal.examined).union(*(formula.origins for formula in reaching))
    in_place = [r for r in records if issubclass(r.step.operator, ColumnOperator) and not r.added]
    return Plan(
        roles,
        None if scope.possible else needed,
        frozenset(record.step for record in records if record.learned),
        frozenset(record.step for record in in_place if not record.read_target),
    )
