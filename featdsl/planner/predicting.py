"""Fitting the last `model` statement's model on the final features, for `predict`."""

from collections.abc import Sequence
from contextlib import suppress

import polars as pl
lazy from sklearn.utils import get_tags

from featdsl.engine.outputs import Output
from featdsl.errors import FeatError, counted, located
from featdsl.formulas import Formula, pick
from featdsl.pipeline.predictor import CLASS, VALUE, Predictor, Stored
from featdsl.planner.cautions import told_once
from featdsl.planner.declarations import Id, ModelStatement
from featdsl.planner.editing import Record
from featdsl.planner.fitting import Fitter
from featdsl.planner.scope import Role, undone
from featdsl.planner.selectors import select
from featdsl.planner.targets import numeric_history, the_target
from featdsl.plugin.models import Model
from featdsl.plugin.questions import Task
from featdsl.plugin.studies import Examine, Scoring


def final_model(fitter: Fitter) -> Predictor | str | None:
    """The model, or why the final features cannot feed it; None if the script names none.

    That is an error unless a statement below used the model, whose results are still wanted.
    """
    records = fitter.records
    named = [at for at, each in enumerate(records) if each.step.operator is ModelStatement]
    if not named:
        return None
    record, *below = records[named[-1] :]
    # The statement acts once more, below all the others, and so below any `split`.
    records.append(Record(record.step, fitter.scope.rows, notes=record.notes, learned=True))
    try:
        with located(record.step.span), told_once(record.notes.append):
            return _fit(fitter)
    except FeatError as error:
        if not any(each.read_target and (each.reports or each.selected) for each in below):
            raise
        reason = f"{error.cause}; {error.hint}" if error.hint else error.cause
        record.notes.append(f"not fitted for `predict`: {reason}")
        return reason
    finally:
        records.pop()


def _fit(fitter: Fitter) -> Predictor:
    step, scope = fitter.record.step, fitter.scope
    call, features = step.get("method"), [field.column for field in scope.features]
    scoring = Scoring(model=call, sample=step.get("sample"), seed=step.get("seed"))
    study = fitter.study(Examine(features, scoring))
    target, estimator = study.target, study.fitted
    prediction: Formula
    if target.task is Task.CLASSIFICATION:
        answer, prediction = CLASS, pick(CLASS, target.classes)
        dtype = the_target(scope, fitter.script).original.type.dtype(prediction.zone)
    else:
        history = numeric_history(the_target(scope, fitter.script))
        answer, prediction, dtype = VALUE, undone(VALUE, history), pl.Float64()
    predictor = Predictor(
        call=study.model_name,
        stored=Stored(fitter.script.registry.find(call.name, Model), estimator),
        features=[column.name for column in features],
        ids=_ids(fitter),
        answer=answer,
        prediction=Output("prediction", prediction, dtype),
        labels=target.labels if hasattr(estimator, "predict_proba") else [],
        takes_missing=get_tags(estimator).input_tags.allow_nan,
    )
    if clashes := set(predictor.ids).intersection(predictor.columns[len(predictor.ids) :]):
        cause = f"the id `{min(clashes)}` has the name of a column that `predict` adds"
        raise FeatError(cause, "`rename` it")
    sizes = counted(len(study.y), "row"), counted(len(features), "feature")
    study.note("fitted for `predict` on {} and {}".format(*sizes))
    return predictor


def _ids(fitter: Fitter) -> Sequence[str]:
    """The outputs that `id` names. One that is the group or the time too has that role instead."""
    named: set[str] = set()
    for step in fitter.script.all(Id):
        assert step.selector
        with suppress(FeatError):  # since dropped or renamed
            named.update(field.name for field in select(step.selector, fitter.scope))
    return [
        field.name
        for field in fitter.scope.outputs
        if field.role is Role.ID or (field.role in (Role.GROUP, Role.TIME) and field.name in named)
    ]
