"""Deciding the task, and presenting the target as models need it."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from featdsl.engine.groups import Counts
from featdsl.engine.statistics import ANY_LEVEL, OfRepeats
from featdsl.errors import FeatError, suggest
from featdsl.formulas import Kind, Type, fn, position, spell
from featdsl.formulas.to_text import quote
from featdsl.planner.declarations import Split, TargetStatement
from featdsl.planner.scope import Field, Role, Scope, Undo
from featdsl.planner.script import Script
from featdsl.plugin.models import Model
from featdsl.plugin.questions import Target, Task

MOST_CLASSES = 20  # whole numbers with more values than this are a quantity


class _FewValues(OfRepeats[list[Any]]):
    """The distinct values, or enough of them to show that they are not classes."""

    def summarize(self, *columns: pl.Series) -> list[Any] | None:
        present = columns[0].drop_nulls()
        distinct = present.head(1000).unique()
        if len(distinct) <= MOST_CLASSES:
            distinct = present.unique()
        return distinct.head(MOST_CLASSES + 1).to_list() or None

    def summarize_repeats(self, values: pl.Series, counts: pl.Series) -> list[Any] | None:
        return self.summarize(values.filter(counts > 0))

    def merge(self, first: list[Any], second: list[Any]) -> list[Any]:
        return list({*first, *second})[: MOST_CLASSES + 1]

    def guess(self) -> list[Any]:
        return [0, 1]


def the_target(scope: Scope, script: Script) -> Field:
    if target := scope.with_role(Role.TARGET):
        return target
    if name := script.target_name:
        if script.errors or scope.possible:
            scope.find(name)
        if target := scope.with_role(Role.TARGET):
            return target
        cause = f"this needs the target `{name}`, which does not exist at this line"
        raise FeatError(cause, "define it above this line, and do not drop it")
    if ANY_LEVEL in scope.possible:  # the data is not at hand, and may have a column `target`
        return scope.find("target")
    raise FeatError(
        "this needs a target", "add `target NAME` to the script, or give `--target NAME`"
    )


def evident_task(target: Field, script: Script) -> Task | None:
    """The task, where it can be told without the data."""
    declared = script.first(TargetStatement)
    if declared and declared.get("task"):
        return Task(declared.get("task"))
    return Task.CLASSIFICATION if target.original.type.kind in (Kind.TEXT, Kind.BOOL) else None


async def find_task(target: Field, script: Script) -> Task | None:
    if task := evident_task(target, script):
        return task
    if not target.original.type.fits(Type.FLOAT):
        return None
    values = await _FewValues(target.original)
    if len(values) == 2:
        return Task.CLASSIFICATION
    if len(values) > MOST_CLASSES or any(value % 1 for value in values):
        return Task.REGRESSION
    split = script.first(Split)
    if split and split.get("stratify"):
        return Task.CLASSIFICATION
    implied = {script.registry.find(each.name, Model).implied_task() for each in script.models}
    implied.discard(None)
    return implied.pop() if len(implied) == 1 else None


def no_task(target: Field) -> FeatError:
    name = quote(target.name)
    if not target.original.type.fits(Type.FLOAT):
        cause = f"the target `{target.name}` holds {target.original.type.phrase}"
        return FeatError(cause, "compute one that is a number or a class: `target NAME = FORMULA`")
    return FeatError(
        f"the target `{target.name}` has a few whole numbers, which may be classes or a quantity",
        f"write `target {name} task=classification` or `target {name} task=regression`",
    )


def numeric_history(target: Field) -> Sequence[Undo]:
    """The steps to undo for a regression score: back to the first version that is a number."""
    return [undo for undo in target.history if undo.before.type.fits(Type.FLOAT)]


async def present_target(target: Field, task: Task, script: Script) -> Target:
    if task is Task.REGRESSION:
        if not target.column.type.fits(Type.FLOAT):
            raise FeatError(
                f"regression needs numbers, but `{target.name}` holds {target.column.type.phrase}",
                "use `cast` or `ordinal` on it, or `task=classification`",
            )
        return Target(target.name, task, fn.number(target.column), pl.Series([]), [], None)
    levels = await Counts(target.original)
    classes = levels.levels.drop_nulls()
    if levels.guessed:
        return Target(target.name, task, levels.position, pl.Series([0, 1]), levels.labels * 2, 1)
    labels = [spell(each) for each in classes]
    if len(labels) < 2:
        has = f"only the class `{labels[0]}`" if labels else "no value"
        cause = f"the target `{target.name}` has {has} in the training rows"
        raise FeatError(cause, "check any `filter` above; `split stratify` keeps every class")
    y = position(target.original, classes)
    return Target(target.name, task, y, classes, labels, _positive(labels, classes, script))


def _positive(labels: list[str], classes: pl.Series, script: Script) -> int | None:
    declared = script.first(TargetStatement)
    if declared and declared.get("positive") is not None:
        label = spell(declared.get("positive"))
        if label not in labels:
            hint = suggest(label, labels, "classes")
            raise FeatError(f"the target has no class `{label}`", hint, declared.span)
        return labels.index(label)
    usual = [] if classes.dtype == pl.String else ["true", "1"]
    return next((labels.index(label) for label in usual if label in labels), None)
