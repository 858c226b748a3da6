"""Which model a statement means, and what can be checked of it before there is data."""

from dataclasses import dataclass
from typing import Any

from featdsl.errors import FeatError, located
from featdsl.formulas import Type
from featdsl.planner.binding import Step
from featdsl.planner.declarations import Split
from featdsl.planner.scope import Role, Scope
from featdsl.planner.script import Script
from featdsl.planner.selectors import wrong_type
from featdsl.planner.targets import evident_task, the_target
from featdsl.plugin.models import Model
from featdsl.plugin.operators import NUMBERS
from featdsl.plugin.options import Invocation
from featdsl.plugin.questions import Task
from featdsl.plugin.studies import Examine, Scored
lazy from featdsl.numerics.metrics import Metric

_USUAL = {Task.CLASSIFICATION: "logreg", Task.REGRESSION: "linear"}


@dataclass(frozen=True, eq=False)
class Chosen:
    model: Model
    call: Invocation
    seed: int

    def estimator(self, task: Task) -> Any:
        with located(self.call.span):
            return self.model.estimator(task, self.call.parameters, self.seed)


def chosen_model(request: Examine, step: Step, script: Script, task: Task) -> Chosen:
    """The statement's own model, else the latest `model` statement's, else a usual one."""
    call, seed = request.scoring.model, request.scoring.seed
    default = script.model_at(step)
    if default and request.only_model and default.get("method").name != request.default_model:
        default = None
    if call is None and default:
        call = default.get("method")
        seed = seed if "seed" in step.bound.arguments else default.get("seed")
    return choose(call or Invocation(request.default_model or _USUAL[task]), seed, script)


def choose(call: Invocation, seed: int, script: Script) -> Chosen:
    with located(call.span):
        return Chosen(script.registry.find(call.name, Model)(), call, seed)


def scored_rows(request: Examine, has_test: bool) -> Scored:
    on, cv = request.scoring.on, request.scoring.cv
    if on == "test" and request.selecting:
        raise FeatError("`select` never sees the test rows", "use `on=folds`, and `evaluate` below")
    if on == "test" and not has_test:
        raise FeatError("there are no test rows", "add `split` above, or give `--test FILE`")
    if cv and on not in (None, "folds"):
        raise FeatError(f"`cv=` makes folds, which `on={on}` does not use", "remove one of them")
    return on or ("test" if has_test and not cv and not request.selecting else "folds")


def check_model(call: Invocation, scope: Scope, script: Script) -> None:
    chosen, target = choose(call, 0, script), scope.with_role(Role.TARGET)
    if task := evident_task(target, script) if target else None:
        chosen.estimator(task)
        return
    errors = []
    for task in Task:  # either may turn out to be the one
        try:
            chosen.estimator(task)
            return
        except FeatError as error:
            errors.append(error)
    raise errors[0 if chosen.model.classifier else 1]


def check_study(request: Examine, step: Step, scope: Scope, script: Script) -> None:
    scored_rows(request, script.has_test_table or script.first(Split) is not None)
    if request.scoring.model is not None:
        if not request.needs_model:
            raise FeatError(
                "this method uses no model", "remove `model=`", request.scoring.model.span
            )
        check_model(request.scoring.model, scope, script)
    if request.scoring.metric is not None:
        try:
            Metric(request.scoring.metric, classes=2)
        except FeatError as error:
            if "classification" not in error.cause:
                raise
    if request.needs_target:
        the_target(scope, script)
    check_roles(request, scope)
    if request.needs_target:
        check_numbers(request, step, scope, certain_only=True)


def check_roles(request: Examine, scope: Scope) -> None:
    for field in (scope.fields[column.name] for column in request.features):
        if not scope.is_feature(field):
            cause = f"`{field.name}` is not a feature: it has a role, or gives the target away"
            raise FeatError(cause, "leave it out")


def check_numbers(request: Examine, step: Step, scope: Scope, certain_only: bool = False) -> None:
    for field in (scope.fields[column.name] for column in request.features):
        if not field.column.type.fits(Type.FLOAT) and (field.certain or not certain_only):
            raise wrong_type(step.operator.name, NUMBERS, field)
