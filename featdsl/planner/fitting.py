"""Fitting a script to a table."""

from collections.abc import Hashable, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any

from featdsl.engine.rows import EVERY_ROW
from featdsl.engine.statistics import UNKNOWN, Gather, Tally
from featdsl.engine.table import Query, Table
from featdsl.engine.workers import Progress, quietly
from featdsl.formulas import Formula
from featdsl.io.conventions import Reading
from featdsl.planner.binding import Step
from featdsl.planner.cautions import told_once
from featdsl.planner.declarations import Split
from featdsl.planner.editing import Editor, Record
from featdsl.planner.rehearsal import Plan
from featdsl.planner.sampling import sample_size, sampled
from featdsl.planner.scope import Rows, Scope
from featdsl.planner.scouting import Scout, key_of
from featdsl.planner.script import Script
from featdsl.planner.study import FittedStudy
from featdsl.planner.walking import Walker
from featdsl.plugin.edits import Drop
from featdsl.plugin.questions import Task
from featdsl.plugin.studies import Examine, Study


@dataclass(eq=False)
class Job:
    """What the fitting of a script shares with its refits in folds."""

    script: Script
    plan: Plan
    table: Table
    test_table: Table | None = None
    progress: Progress = quietly
    reading: Reading = field(default_factory=Reading)
    shared: dict[Hashable, Any] = field(default_factory=dict)  # models and folds, for reuse


class Fitter(Walker):
    def __init__(self, job: Job, rows: Rows | None = None, task: Task | None = None) -> None:
        scope = Scope.of(job.table.schema, job.plan.roles)
        super().__init__(job.script, replace(scope, rows=rows or scope.rows), task)
        self.job = job
        self.is_refit = rows is not None
        self._answers: dict[Hashable, Any] = {}
        self._inherited: dict[Hashable, Any] = {}
        self._ahead: Sequence[Step] = ()

    def fit(self, steps: Sequence[Step]) -> None:
        last = max(
            (at for at, step in enumerate(steps) if step in self.job.plan.learning), default=0
        )
        for at, step in enumerate(steps):
            self._ahead = steps[at : last + 1] if at < last else ()
            with told_once(lambda text: self.record.notes.append(text)):
                self.perform(step)
        self._ahead = ()

    def refit(self, rows: Formula, everything: bool) -> Fitter:
        """The statements above this one, fitted again on just these rows.

        Short of `everything`, only steps that read the target learn again, and those that build
        on them; a `select` keeps what it chose.
        """
        own = Rows(held_out=~rows, order=self.scope.rows.order)
        again = Fitter(self.job, own, self.task)
        records = [each for each in self.records[:-1] if self._shapes_features(each)]
        if everything:
            again.fit([record.step for record in records])
        for record in () if everything else records:
            if record.selected:
                present = [again.scope.fields.get(name) for name in record.removed]
                again.records.append(replace(record, removed=[]))
                dropped = Drop([each.column for each in present if each])
                Editor(again.scope, again.record).apply([([dropped], ())])
            else:
                again._inherited = {} if record.read_target else record.answers
                again.perform(record.step)
        again._inherited = {}
        return again

    def restricted(self, rows: Formula, everything: bool) -> Fitter:
        """A refit that stands at this statement, as if these were the only training rows."""
        again = self.refit(rows, everything)
        again.records.append(replace(self.record, notes=[], answers={}))
        return again

    def needs_refit(self, everything: bool) -> bool:
        above = [each for each in self.records[:-1] if self._shapes_features(each)]
        return any(r.learned if everything else r.read_target and not r.selected for r in above)

    @staticmethod
    def _shapes_features(record: Record) -> bool:
        return record.step.operator is not Split and not record.step.operator.only_reports

    def study(self, request: Examine) -> Study:
        self._ahead = ()
        size = sample_size(request, self.record.step, self.script)
        return FittedStudy(self._sampled(request, size) if size else self, request)

    def _sampled(self, request: Examine, size: int) -> Fitter:
        """This fitter as it stands, but for having fewer rows."""
        target = self.target() if request.needs_target else None
        fewer = copy(self)
        fewer.scope = self.scope.fork()
        fewer.scope.rows = self.ask(sampled(self.scope, target, size, request.scoring.seed))
        (taken, _), (every, _) = self.answer(
            [(Tally(EVERY_ROW), each.scope.rows.training) for each in (fewer, self)]
        )
        if taken < every:
            self.record.notes.append(f"took a sample of {taken:,} of the {every:,} training rows")
        return fewer

    def answer(self, queries: Sequence[Query]) -> list[Any]:
        step = self.record.step if self.records else None
        replies = [self._recall(step, query) for query in queries]
        if pending := {
            key_of(q): q for q, reply in zip(queries, replies, strict=True) if reply is _OPEN
        }:
            if self._ahead and self.job.table.streams:
                for later, query in Scout(self, self._answers).explore(self._ahead):
                    if self._recall(later, query) is _OPEN:
                        pending.setdefault(key_of(query), query)
            fresh = dict(zip(pending, self.job.table.answer(list(pending.values())), strict=True))
            replies = [
                fresh[key_of(q)] if r is _OPEN else r for q, r in zip(queries, replies, strict=True)
            ]
            self._answers |= {
                k: v for k, v in fresh.items() if not isinstance(pending[k][0], Gather)
            }
        for (statistic, _), reply in zip(queries, replies, strict=True):
            if self.records and not isinstance(statistic, Gather):
                self.record.answers[statistic.key] = reply
        return replies

    def _recall(self, step: Step | None, query: Query) -> Any:
        statistic, plan = query[0], self.job.plan
        if plan.needed is not None and step in plan.skippable:
            own = statistic.formulas[0].origins
            if own and plan.needed.isdisjoint(own):
                return UNKNOWN  # the column reaches no result, so any answer will do
        if self._inherited and statistic.key in self._inherited:
            return self._inherited[statistic.key]
        return self._answers.get(key_of(query), _OPEN)


_OPEN = sentinel("_OPEN")
