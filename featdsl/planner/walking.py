"""Carrying out statements. Fitting, rehearsing and scouting differ only in how they answer."""

from collections.abc import Awaitable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from featdsl.engine.requests import Request, drive, together
from featdsl.engine.statistics import Over, Statistic
from featdsl.engine.table import Query
from featdsl.errors import FeatError, located
from featdsl.formulas import Column
from featdsl.planner.arguments import instantiate
from featdsl.planner.binding import Step
from featdsl.planner.declarations import Declaration, Split, TargetStatement
from featdsl.planner.editing import Editor, Record, check_width
from featdsl.planner.folds import deal_folds, split_rows, time_column
from featdsl.planner.scope import Scope
from featdsl.planner.script import Script
from featdsl.planner.selectors import select
from featdsl.planner.targets import find_task, no_task, present_target, the_target
from featdsl.plugin.edits import Add, Edit, Note
from featdsl.plugin.operators import ColumnOperator, OneToOne, Operator
from featdsl.plugin.questions import (
    CrossFitting,
    Folds,
    Room,
    Target,
    Task,
    TheColumns,
    TheFeatures,
    TheTarget,
)
from featdsl.plugin.studies import Examine, Study

type Batch = tuple[Sequence[Edit], Iterable[str]]


class Walker:
    def __init__(self, script: Script, scope: Scope, task: Task | None = None) -> None:
        self.script, self.scope, self.task = script, scope, task
        self.records: list[Record] = []

    def answer(self, queries: Sequence[Query]) -> list[Any]:
        raise NotImplementedError

    def study(self, request: Examine) -> Study:
        raise NotImplementedError

    def marks(self) -> list[str]:
        """Origins to add to all that the current statement makes."""
        return []

    @property
    def record(self) -> Record:
        return self.records[-1]

    def perform(self, step: Step) -> None:
        self.records.append(Record(step, self.scope.rows))
        with located(step.span):
            if step.operator is Split:
                self._split(instantiate(step.bound, self.scope))
            elif not issubclass(step.operator, Declaration) or step.get("formula") is not None:
                Editor(self.scope, self.record).apply(self._fit(step))

    def ask[T](self, awaitable: Awaitable[T]) -> T:
        return drive(awaitable, self._reply)

    def target(self) -> Target:
        field = the_target(self.scope, self.script)
        if (task := self.decide_task()) is None:
            raise no_task(field)
        return self.ask(present_target(field, task, self.script))

    def decide_task(self) -> Task | None:
        self.task = self.task or self.ask(
            find_task(the_target(self.scope, self.script), self.script)
        )
        return self.task

    def _fit(self, step: Step) -> list[Batch]:
        bound = step.bound
        if step.operator is TargetStatement:  # `known=` may name columns that are made later
            bound = replace(bound, arguments={**bound.arguments, "known": ()})
        operator: Operator = instantiate(bound, self.scope)
        fields = select(step.selector, self.scope, operator) if step.selector else []
        columns = [field.column for field in fields]
        if step.selector and not columns:
            return [([Note("no column of a fitting type, so nothing was done")], ())]
        if isinstance(operator, ColumnOperator):
            added: list[Add] = []
            fitted = self.ask(together(*[_FitColumn(operator, x, added) for x in columns]))
            origins = [x.origins for x in columns]
        else:
            fitted = [self.ask(operator.fit(columns))]
            origins = [frozenset[str]().union(*[x.origins for x in columns])]
        marks = self.marks()
        return [
            (edits, [*inputs, *marks] if self.record.learned else ())
            for edits, inputs in zip(fitted, origins, strict=True)
        ]

    def _split(self, split: Split) -> None:
        labels = the_target(self.scope, self.script).original if split.stratify else None
        if split.stratify and self.decide_task() is not Task.CLASSIFICATION:
            raise FeatError("`stratify` needs classes, and this target is a quantity", "remove it")
        self.scope.rows = self.ask(split_rows(self.scope, split, labels))

    def _reply(self, requests: list[Request[Any]]) -> list[Any]:
        replies: dict[int, Any] = {}
        queries: dict[int, Query] = {}
        shared: dict[Any, Any] = {}
        training = self.scope.rows.training
        check_width(sum(each.columns for each in requests if isinstance(each, Room)))
        for index, request in enumerate(requests):
            if self.records and not isinstance(request, TheFeatures | TheColumns | Room):
                self._note_learning()
            if isinstance(request, Over):
                queries[index] = request.statistic, request.rows
            elif isinstance(request, Statistic):
                queries[index] = request, training
            else:  # many columns ask the same question
                key = TheTarget if isinstance(request, TheTarget) else request
                if key not in shared:
                    shared[key] = self._respond(request)
                replies[index] = shared[key]
        if queries:
            replies.update(zip(queries, self.answer(list(queries.values())), strict=True))
        return [replies[index] for index in range(len(requests))]

    def _note_learning(self) -> None:
        step = self.record.step
        if not self.record.learned and step.operator.learns and self.script.is_above_split(step):
            raise FeatError(
                f"`{step.operator.name}` learns from the data, "
                "and above `split` that would leak the test rows into training",
                "move it below `split`",
            )
        self.record.learned = True

    def _respond(self, request: Request[Any]) -> Any:
        match request:
            case Room():
                return None
            case TheFeatures():
                return [field.column for field in self.scope.features]
            case TheColumns():
                return [field.column for field in self.scope.fields.values()]
            case TheTarget():
                self.record.read_target = True
                return self.target()
            case CrossFitting():
                self.record.read_target = True
                rows, time = self.scope.rows.training, time_column(self.scope)
                if time is not None:
                    return Folds(time, 0, time, rows)
                dealing = deal_folds(self.scope, rows, self.target(), request.cv, request.seed)
                return Folds(self.ask(dealing).fold, request.cv, None, rows)
            case Examine():
                self.record.read_target |= request.needs_target
                self.record.selected = request.selecting
                return self.study(request)
        raise TypeError(f"an operator cannot await {request!r}")


class _FitColumn:
    """Starts its coroutine only when awaited, so that an earlier failure leaves none unawaited."""

    def __init__(self, operator: ColumnOperator, x: Column, added: list[Add]) -> None:
        self.operator, self.x = operator, x
        self.added = added  # by all the columns so far: too many are refused before all are made

    def __await__(self) -> Any:
        edits = yield from self.operator.fit_column(self.x).__await__()
        self.added += [edit for edit in edits if isinstance(edit, Add)]
        check_width(len(self.added))
        place = self.operator.place if isinstance(self.operator, OneToOne) else None
        return [place(edit) for edit in edits] if place else edits
