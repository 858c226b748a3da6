"""From a finished fit to its pipeline, and to the account of what it did."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from featdsl.engine.outputs import Output
from featdsl.engine.rows import EVERY_ROW
from featdsl.engine.statistics import Tally
from featdsl.engine.table import Query, computed
from featdsl.errors import FeatError, counted, listing
from featdsl.formulas import Formula, Input
from featdsl.formulas.graph import for_replay, walk
from featdsl.formulas.routines import Routine
from featdsl.pipeline.fitted import Fitted, Program
from featdsl.pipeline.pipeline import Pipeline
from featdsl.pipeline.predictor import Predictor
from featdsl.pipeline.running import Replayed, replay
from featdsl.planner.declarations import Split
from featdsl.planner.editing import Record
from featdsl.planner.fitting import Fitter, Job
from featdsl.planner.predicting import final_model
from featdsl.planner.profiling import profiler, sample_of
from featdsl.planner.results import Outcome, Run
from featdsl.planner.scope import Field, Role, Rows, undone
from featdsl.plugin.models import Model
from featdsl.plugin.registry import Registry


def fit_script(job: Job) -> Run:
    return run_fitter(Fitter(job), with_model=True)


def run_fitter(fitter: Fitter, with_model: bool) -> Run:
    job = fitter.job
    try:
        fitter.fit(job.script.steps)
    except FeatError:
        _run_checks(fitter, only_fatal=True)  # a value that would not convert may be the cause
        raise
    scope, table = fitter.scope, job.table
    if not scope.outputs:
        raise FeatError("the script leaves no columns", "check `keep` and `drop`")
    notes = _describe_target(fitter)
    outputs = [Output(field.name, field.column, field.dtype) for field in scope.outputs]
    rows = scope.rows
    fitted = _fitted(fitter, outputs)
    inputs = fitted.unlabelled.inputs
    (sample,) = _run_checks(
        fitter,
        along_with=[rows.training, *computed(outputs)],
        also=[(sample_of(inputs, table.height, scope), EVERY_ROW)],
    )
    fitted = replace(fitted, profiler=profiler(inputs, sample, table.height, scope))
    fitted = _completed(fitted, fitter, final_model(fitter) if with_model else None)
    test = None if rows.test is None else Replayed(table, Program(outputs, rows.test))
    if job.test_table is not None:
        test = replay(fitted, job.test_table, rows="test row")
        notes += test.notes
    training = Replayed(table, Program(outputs, rows.training))
    outcomes = [Outcome.of(record) for record in fitter.records]
    return Run(Pipeline(fitted), outcomes, notes, training, test)


def _describe_target(fitter: Fitter) -> list[str]:
    scope = fitter.scope
    if (target := scope.with_role(Role.TARGET)) is None:
        return []
    try:
        task = fitter.decide_task() or "task not settled"
    except FeatError:
        task = "no values"
    notes = [f"target `{target.name}`: {task}"]
    if withheld := [field.name for field in scope.fields.values() if scope.is_withheld(field)]:
        notes.append(f"left out, since they would give the target away: {listing(withheld)}")
    return notes


def _run_checks(
    fitter: Fitter,
    only_fatal: bool = False,
    along_with: Sequence[Formula] = (),
    also: Sequence[Query] = (),
) -> list[Any]:
    """Count the rows that each statement dropped or found fault with.

    It takes one pass, which answers `also` too.
    """
    records = fitter.records
    afterwards = [*(each.rows for each in records), fitter.scope.rows][1:]
    checks = [
        (record, check)
        for record in records
        for check, _ in record.checks
        if check.fatal or not only_fatal
    ]
    queries: list[Query] = [
        (Tally(*check.formulas), record.rows.either) for record, check in checks
    ]
    counts = (
        []
        if only_fatal
        else [
            (record, words, (Tally(condition), rows))
            for record, after in zip(records, afterwards, strict=True)
            for words, condition, rows in _row_counts(record, after)
        ]
    )
    queries += [query for *_, query in counts]
    table = fitter.job.table
    table.prepare([*along_with, *(x for tally, rows in queries for x in (rows, *tally.formulas))])
    tallies = iter(table.answer([*queries, *also]))
    for record, check in checks:
        if verdict := check.verdict(*next(tallies)):
            record.notes.append(verdict)
    for record, words, _ in counts:
        count, _ = next(tallies)
        if count or "missing" not in words:
            record.notes.append(words.format(counted(count, "row")))
    return list(tallies)


def _row_counts(record: Record, after: Rows) -> list[tuple[str, Formula, Formula]]:
    if record.step.operator is Split and after.test is not None:
        return [
            ("{} to train on", EVERY_ROW, after.training),
            ("{} to test on", EVERY_ROW, after.test),
        ]
    everywhere = after.kept.key != record.rows.kept.key
    rows = record.rows.either if everywhere else record.rows.training
    dropped = "dropped {}" if everywhere else "dropped {} from training"
    return [
        *(
            (dropped, ~condition, rows),
            (dropped + " where the condition is missing", condition.is_missing(), rows),
        )
        for condition in record.conditions
    ]


def _fitted(fitter: Fitter, outputs: Sequence[Output]) -> Fitted:
    scope = fitter.scope
    live = {node.key for node in walk(Program(outputs, scope.rows.replayed).formulas)}
    checks = [
        replace(check, span=None)
        for record in fitter.records
        for check, guarded in record.checks
        if any(column.key in live for column in guarded)
    ]
    program = Program(outputs, scope.rows.replayed, checks)
    program = program.over(for_replay(program.formulas))
    read = {each.name for each in program.inputs}
    return Fitted(
        script=fitter.script.source.text,
        program=program,
        inverses={each.name: _inverse(each) for each in scope.outputs if each.history},
        roles={field.name: field.role.value for field in scope.outputs if field.role},
        reading=fitter.job.reading,
        unused=[name for name in fitter.job.table.schema if name not in read],
    )


def _completed(fitted: Fitted, fitter: Fitter, model: Predictor | str | None) -> Fitted:
    """With the model, and the task and the packages, both of which may follow from it."""
    fitted = replace(
        fitted,
        task=fitter.task and fitter.task.value,
        predictor=model if isinstance(model, Predictor) else None,
        why_no_predictor=model if isinstance(model, str) else None,
    )
    return replace(fitted, packages=_packages(fitted, fitter.script.registry))


def _packages(fitted: Fitted, registry: Registry) -> dict[str, str]:
    entries = [registry.entry(routine.name, Routine) for routine in fitted.routines]
    if fitted.predictor:
        entries.append(registry.entry(fitted.predictor.stored.family.name, Model))
    return {name: registry.versions[name] for name in sorted({each.package for each in entries})}


def _inverse(field: Field) -> Formula:
    return undone(Input(field.name, field.dtype), field.history)
