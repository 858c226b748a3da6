"""Applying an operator's edits to the scope, under the rules that hold for every operator."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from featdsl.engine.outputs import Check
from featdsl.engine.rows import both
from featdsl.engine.statistics import ANY_LEVEL
from featdsl.errors import FeatError
from featdsl.formulas import Column, Formula, Type
from featdsl.formulas.builder import unanswered
from featdsl.formulas.graph import untouched
from featdsl.formulas.to_text import quote
from featdsl.planner.binding import Step
from featdsl.planner.scope import Field, Role, Rows, Scope, Undo
from featdsl.plugin import edits as e
from featdsl.plugin.questions import FROM_TARGET

MOST_COLUMNS = 100_000


@dataclass(eq=False)
class Record:
    """What one statement did."""

    step: Step
    rows: Rows  # as it found them
    changed: list[Column] = field(default_factory=list)
    added: list[Column] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    reports: list[e.Report] = field(default_factory=list)
    conditions: list[Formula] = field(default_factory=list)  # by which it dropped rows
    checks: list[tuple[Check, list[Column]]] = field(default_factory=list)  # and whom they guard
    answers: dict[Any, Any] = field(default_factory=dict)  # what it learned, by statistic
    learned: bool = False
    read_target: bool = False
    selected: bool = False

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)


def check_width(columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise FeatError(
            f"this makes at least {columns:,} columns; the limit is {MOST_COLUMNS:,}",
            "expand fewer columns, or `pool` their rare levels first",
        )


class Editor:
    def __init__(self, scope: Scope, record: Record) -> None:
        self.scope, self.record = scope, record
        self.line = record.step.line
        self._before: dict[str, Field] = {}  # the fields that this statement has removed
        self._guarded: dict[tuple[bytes, str], list[Column]] = {}

    def apply(self, batches: Sequence[tuple[Sequence[e.Edit], Iterable[str]]]) -> None:
        """Each batch comes with the inputs that it was learned from."""
        for edits, _ in batches:  # removals go first, since they free names
            for edit in edits:
                if isinstance(edit, e.Drop | e.Keep):
                    self._remove(edit)
        for edits, learned_from in batches:
            made = [self._apply(edit, learned_from) for edit in edits]
            guarded = [column for column in made if column is not None]
            for check in [edit for edit in edits if isinstance(edit, Check)]:
                self._check(check, guarded)
        check_width(len(self.scope.fields))

    def _apply(self, edit: e.Edit, learned_from: Iterable[str]) -> Column | None:
        match edit:
            case e.Replace():
                return self._replace(edit, learned_from)
            case e.Define():
                return self._define(edit, learned_from)
            case e.Add():
                return self._add(edit, learned_from)
            case e.Rename():
                self._rename(edit)
            case e.KeepRows():
                self._keep_rows(edit)
            case e.Refuse():  # it guards no column, so no pipeline keeps it
                condition = both(self.scope.rows.training, edit.condition)
                self._check(Check(condition, edit.what, edit.shown, True, edit.hint), [])
            case e.Note():
                self.record.notes.append(edit.text)
            case e.Report():
                self.record.reports.append(edit)
        return None

    def _check(self, check: Check, guarded: list[Column]) -> None:
        """Columns that ask for the same check share it, so that it is told once."""
        key = check.condition.key, check.what
        if key not in self._guarded:
            self._guarded[key] = []
            placed = replace(check, span=self.record.step.span)
            self.record.checks.append((placed, self._guarded[key]))
        self._guarded[key] += guarded

    def _define(self, edit: e.Define, learned_from: Iterable[str]) -> Column:
        if old := self.scope.fields.get(edit.name):
            column = self._replace(
                e.Replace(old.column, edit.formula, redefines=True), learned_from
            )
        else:
            column = self._add(e.Add(edit.name, edit.formula), learned_from)
        if (failed := unanswered(edit.formula)) is not None:
            check = Check(failed, f"no finite answer for `{edit.name}`, which is left missing")
            self.record.checks.append((check, [column]))
        return column

    def _replace(self, edit: e.Replace, learned_from: Iterable[str]) -> Column:
        old = self.scope.fields[edit.column.name]
        if old.role is Role.TARGET:
            if not (edit.inverse or edit.redefines):
                raise FeatError(
                    f"`{self.record.step.operator.name}` cannot be undone, "
                    f"so it may not change the target `{old.name}`",
                    f"leave it out; `dropna {quote(old.name)}` drops the rows that have no target",
                )
            if edit.redefines and old.history:
                cause = f"the target `{old.name}` is defined anew after it was transformed"
                raise FeatError(cause, f"move this statement above line {old.column.line}")
            learned_from = [*learned_from, FROM_TARGET]
        elif old.role and not (edit.inverse or edit.redefines or edit.same_units):
            raise FeatError(
                f"this would overwrite `{old.name}`, which is the {old.role} and never a feature",
                'write `as="{col}_new"` to make a feature of a copy',
            )
        column = Column(old.name, edit.formula, self.line, learned_from)
        history = old.history if edit.same_units else ()
        if edit.inverse:
            history = (*old.history, Undo(old.column, edit.inverse))
        dtype = _dtype(column)
        if column.type is old.column.type and (edit.same_units and old.dtype == pl.UInt64):
            dtype = old.dtype
        if column.type is Type.BOOL and old.dtype == pl.UInt8 and not edit.redefines:
            dtype = old.dtype  # an indicator stays one
        self._store(replace(old, column=column, dtype=dtype, history=history))
        self.record.changed.append(column)
        return column

    def _add(self, edit: e.Add, learned_from: Iterable[str]) -> Column:
        self._refuse_clash(edit.name)
        column = Column(edit.name, edit.formula, self.line, learned_from)
        parent = None
        if edit.source is not None:
            parent = self._before.get(edit.source.name) or self.scope.fields[edit.source.name]
        dtype = pl.UInt8() if edit.indicator else _dtype(column)
        new = self.scope.new_field(column, dtype, parent.source if parent else None)
        if parent and edit.inverse:
            new = replace(new, history=(*parent.history, Undo(parent.column, edit.inverse)))
        self._store(new)
        self.record.added.append(new.column)
        return new.column

    def _store(self, new: Field) -> None:
        if new.role is not Role.TARGET and FROM_TARGET in new.column.origins:
            raise FeatError(
                f"`{new.name.replace(ANY_LEVEL, '*')}` would be computed from the target, a leak",
                "a feature must be known before the target is; to change the target, work in place",
            )
        self.scope.fields[new.name] = new

    def _remove(self, edit: e.Drop | e.Keep) -> None:
        fields = self.scope.fields
        if isinstance(edit, e.Keep):
            kept = {column.name for column in edit.columns}
            names = [each.name for each in self.scope.features if each.name not in kept]
        else:
            names = [x.name for x in edit.columns if not (edit.spare_roles and fields[x.name].role)]
        for name in names:
            self._before[name] = fields.pop(name)
            self.scope.gone[name] = self._before[name], self.line
        self.record.removed += names

    def _rename(self, edit: e.Rename) -> None:
        old = self.scope.fields[edit.column.name]
        if edit.name == old.name:
            return
        self._refuse_clash(edit.name)
        new = replace(old, column=Column(edit.name, old.column, self.line))
        renamed = (new if each is old else each for each in self.scope.fields.values())
        self.scope.fields = {each.name: each for each in renamed}
        self.scope.gone[old.name] = old, self.line
        self.record.removed.append(old.name)
        self.record.added.append(new.column)

    def _refuse_clash(self, name: str) -> None:
        taken = self.scope.fields.get(name)
        if taken is None or not taken.certain or ANY_LEVEL in name:
            return
        if any(taken.column is column for column in self.record.added):
            raise FeatError(
                f"this would make two columns called `{name}`",
                "rename one of the columns or levels that they come from; in `as=`, use `{col}`",
            )
        hint = f"first `rename {quote(name)} to=...`, or `drop {quote(name)}`"
        raise FeatError(f"there is already a column `{name}`", hint)

    def _keep_rows(self, edit: e.KeepRows) -> None:
        if not edit.condition.type.fits(Type.BOOL):
            cause = f"rows are kept by a condition, but this gives {edit.condition.type.phrase}"
            raise FeatError(cause, "compare it with something, as in `x > 0`")
        origins, rows = edit.condition.origins, self.scope.rows
        if edit.always and (FROM_TARGET in origins or origins & self.scope.roles.ingredients):
            cause = "`always` applies to new rows too, whose target is not known"
            raise FeatError(cause, "remove `always`")
        holds = edit.condition.fill_missing(False)
        if edit.always:
            rows = replace(rows, replayed=both(rows.replayed, holds))
        if edit.always or rows.held_out is None:
            self.scope.rows = replace(rows, kept=both(rows.kept, holds))
        else:
            self.scope.rows = replace(rows, shaped=both(rows.shaped, holds))
        self.record.conditions.append(edit.condition)


def _dtype(column: Column) -> pl.DataType:
    source = untouched(column)
    return column.type.dtype(column.zone) if source is None else source.dtype
