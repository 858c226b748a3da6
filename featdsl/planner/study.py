"""The planner's side of a study: groups of features, and models fitted to its trials."""

from collections.abc import Awaitable, Callable, Collection, Hashable, Sequence
from functools import cached_property, partial

import numpy as np
lazy from sklearn.utils import get_tags

from featdsl.engine.statistics import Gather
from featdsl.errors import FeatError, counted, listing
from featdsl.formulas.graph import for_replay, inputs_of
from featdsl.formulas.to_text import quote
from featdsl.numerics.arrays import Array, Estimator, Floats, Groups, Progress, tracked
from featdsl.numerics.correlation import clusters
from featdsl.numerics.holdout import Holdout
from featdsl.planner.matrices import Design, as_matrix, require_room
from featdsl.planner.models import Chosen, check_numbers, check_roles, chosen_model, scored_rows
from featdsl.planner.scope import Role
from featdsl.planner.trials import Trials
from featdsl.plugin.models import Model
from featdsl.plugin.questions import Target
from featdsl.plugin.studies import Examine, Scored, Scoring
lazy from featdsl.numerics.fitting import fit, fit_to
lazy from featdsl.numerics.metrics import Metric
lazy from featdsl.numerics.parallel import Workers
lazy from featdsl.planner.fitting import Fitter


class FittedStudy:
    """Follows the `Study` protocol, which describes each member."""

    def __init__(self, fitter: Fitter, request: Examine) -> None:
        self._fitter, self._request, self._scope = fitter, request, fitter.scope
        self._job, self._step = fitter.job, fitter.record.step
        self.features, self.grouped = request.features, request.grouped
        self.seed = request.scoring.seed
        self.progress: Progress = partial(self._job.progress, self._step.span.text)
        check_roles(request, self._scope)
        if request.needs_target:
            self._check_numbers()

    def ask[T](self, request: Awaitable[T]) -> T:
        return self._fitter.ask(request)

    def note(self, text: str) -> None:
        self._fitter.record.note(text)

    @cached_property
    def inputs(self) -> Sequence[Sequence[str]]:
        return [[each.name for each in inputs_of([x])] for x in for_replay(self.features)]

    @cached_property
    def groups(self) -> Groups:
        if self.grouped == "correlated":
            return clusters(self.x)
        together: dict[str | int, list[int]] = {}
        for at, column in enumerate(self.features):
            key = self._scope.fields[column.name].source if self.grouped else at
            together.setdefault(key, []).append(at)
        return list(together.values())

    def name_of(self, group: Sequence[int]) -> str:
        names = [self.features[at].name for at in group]
        if len(names) > 1 and self.grouped != "correlated":
            return self._scope.fields[names[0]].source
        return " + ".join(names)

    @cached_property
    def target(self) -> Target:
        return self._fitter.target()

    @property
    def related_by(self) -> str | None:
        return next(filter(self._scope.with_role, (Role.GROUP, Role.TIME)), None)

    @cached_property
    def x(self) -> Floats:
        if self._request.needs_target:
            return self._trials.training.x
        self._check_numbers()
        require_room(self._job.table, self._scope.rows.training, len(self.features))
        return as_matrix(self.ask(Gather(*self.features)))

    @property
    def y(self) -> Array:
        return self._trials.training.y

    @property
    def model(self) -> Model:
        return self._chosen.model

    @property
    def model_name(self) -> str:
        return str(self._chosen.call)

    @cached_property
    def estimator(self) -> Estimator:
        self._refuse_missing(self.x, "the training rows have some", self._request)
        estimator = self.model.adapt(self._plain, self.x, self.y)
        if not self._needs_tuning:
            return estimator
        key = "tuned", *self._model_key
        return self._shared(key, lambda: self._tuned(estimator, self._fitter, self._request))

    @cached_property
    def fitted(self) -> Estimator:
        return self._shared(
            ("fitted", *self._model_key), lambda: fit(self.estimator, self.x, self.y)
        )

    @cached_property
    def metric(self) -> Metric:
        classes = len(self.target.classes) or None
        metric = Metric(self._request.scoring.metric or ("accuracy" if classes else "r2"), classes)
        if metric.needs_positive:
            return Metric(metric.name, classes, self.target.positive_class(f"`{metric.name}`"))
        return metric

    @cached_property
    def on(self) -> Scored:
        has_test = self._job.test_table is not None or self._scope.rows.held_out is not None
        return scored_rows(self._request, has_test)

    @cached_property
    def holdouts(self) -> Sequence[Holdout]:
        return self.holdouts_on(self.on)

    def holdouts_on(self, on: Scored) -> Sequence[Holdout]:
        self._refuse_missing(self.x, "the training rows have some", self._request)
        trials = self._trials.on(on)
        for trial in trials:
            self._refuse_missing(trial.holdout.x_scored, "the scored rows have some", trial.design)
        return [trial.holdout for trial in trials]

    def without(self, inputs: Collection[str]) -> Sequence[Holdout]:
        intact = self.holdouts
        if not inputs and self.on != "train":  # only training rows differ from their replay
            return intact
        holdouts = [trial.without(inputs) for trial in self._trials.on(self.on)]
        for holdout in holdouts:
            where = f"an outage of {listing(inputs)} leaves some"
            self._refuse_missing(holdout.x_scored, where, self._request, rows_can_go=False)
        return holdouts

    @cached_property
    def fits(self) -> Sequence[Estimator]:
        if self.on != "folds":
            return [self.fitted]
        refitted = self._request.refit_all and self._fitter.needs_refit(True)
        key = "fits", *self._model_key, self._trials.dealt.fold.key, refitted
        return self._shared(key, self._fit_folds)

    @property
    def provenance(self) -> str:
        used = vars(self)
        model = f"{self.model_name}, " if "_chosen" in used else ""
        if "holdouts" not in used:
            return f"{model}from the training rows"
        rows = sum(len(holdout.y_scored) for holdout in self.holdouts)
        where = {
            "test": counted(rows, "test row"),
            "train": f"the {counted(rows, 'training row')} that it was fitted on",
            "folds": f"{len(self.holdouts)} folds of the training rows",
        }[self.on]
        chosen_above = any(each.selected and each.read_target for each in self._fitter.records[:-1])
        if self.on == "folds" and chosen_above and not self._request.refit_all:
            where += "; optimistic, since a `select` above saw these rows"
        metric = f"{self.metric.name} " if "metric" in used else ""
        return f"{model}{metric}on {where}"

    @property
    def ignored(self) -> Sequence[str]:
        scoring, used = self._request.scoring, vars(self)
        scored = "holdouts" in used
        idle = {
            "metric": scoring.metric and "metric" not in used,
            "cv": scoring.cv and not scored and not ("_chosen" in used and self._needs_tuning),
            "on": scoring.on not in (None, "train") and not scored,
        }
        return [option for option, is_idle in idle.items() if is_idle]

    @cached_property
    def _chosen(self) -> Chosen:
        return chosen_model(self._request, self._step, self._job.script, self.target.task)

    @cached_property
    def _plain(self) -> Estimator:
        """The model as the script gives it, before it has seen any row."""
        return self._chosen.estimator(self.target.task)

    @cached_property
    def _trials(self) -> Trials:
        return Trials(self._fitter, self._request, self.target, self._fitter.record.note)

    def _check_numbers(self) -> None:
        check_numbers(self._request, self._step, self._scope)
        if not self.features:
            raise FeatError("there are no features here", "check `keep`, `drop` and the roles")

    def _fit_folds(self) -> list[Estimator]:
        tasks = [(self._estimator_in(index), each) for index, each in enumerate(self.holdouts)]
        return tracked(Workers().map(fit_to, tasks), len(tasks), self.progress)

    @property
    def _needs_tuning(self) -> bool:
        return self.model.needs_tuning(self._chosen.call.parameters)

    def _estimator_in(self, fold: int) -> Estimator:
        """A fold's scored rows have no say in the parameters of its model."""
        if not self._needs_tuning:
            return self.estimator
        fitter = self._fitter.restricted(self._trials.dealt.fitted(fold), self._request.refit_all)
        trial = self._trials.on("folds")[fold]
        own = Design.of(fitter.scope, trial.design.features, self.target).features
        estimator = self.model.adapt(self._plain, trial.holdout.x_fit, trial.holdout.y_fit)
        return self._tuned(estimator, fitter, Examine(own, self._request.scoring))

    def _tuned(self, estimator: Estimator, fitter: Fitter, request: Examine) -> Estimator:
        chosen = self._chosen
        scoring = Scoring(model=chosen.call, on="folds", cv=request.scoring.cv, seed=chosen.seed)
        return self.model.tune(estimator, FittedStudy(fitter, Examine(request.features, scoring)))

    @property
    def _model_key(self) -> tuple[Hashable, ...]:
        call, seed = self._chosen.call, self._chosen.seed
        formulas = [*self.features, self.target.y, self._scope.rows.training]
        tuned_on = self._request.scoring.cv if self._needs_tuning else None
        parameters = repr(sorted(call.parameters.items()))
        return call.name, parameters, seed, tuned_on, *(x.key for x in formulas)

    def _shared[T](self, key: Hashable, make: Callable[[], T]) -> T:
        if self._fitter.is_refit:
            return make()
        if key not in self._job.shared:
            self._job.shared[key] = make()
        made: T = self._job.shared[key]
        return made

    def _refuse_missing(
        self, x: Floats, where: str, layout: Design | Examine, rows_can_go: bool = True
    ) -> None:
        if not self._request.needs_model or not np.isnan(x.sum()):
            return
        places = np.flatnonzero(np.isnan(x).any(axis=0)).tolist()
        names = [layout.features[at].name for at in places]
        if not names or get_tags(self._plain).input_tags.allow_nan:
            return
        some = ", ".join(map(quote, names)) if len(names) <= 3 and rows_can_go else "*"
        dropping = f" or `dropna {some} always`" if rows_can_go else ""
        raise FeatError(
            f"`{self._chosen.call.name}` cannot take missing values, "
            f"and {where} in {listing(names)}",
            f"put `impute {some} with median`{dropping} above, or try `model=rf`",
        )
