"""The planner's side of a study: matrices, folds and fitted models."""

from __future__ import annotations

import warnings
from collections.abc import Awaitable, Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from featdsl.engine.groups import Counts
from featdsl.engine.rows import both
from featdsl.engine.statistics import Over
from featdsl.errors import FeatError, counted, listing
from featdsl.formulas.to_text import quote
from featdsl.numerics.arrays import Array, Estimator, Floats, Progress
from featdsl.numerics.holdout import Holdout
from featdsl.planner.folds import Dealt, deal_folds
from featdsl.planner.matrices import Design, Sample
from featdsl.planner.models import Chosen, check_features, chosen_model, scored_rows
from featdsl.planner.scope import Role
from featdsl.plugin.questions import Target, Task
from featdsl.plugin.studies import Examine, Scored

if TYPE_CHECKING:
    from featdsl.numerics.metrics import Metric
    from featdsl.planner.fitting import Fitter

T = TypeVar("T")


class FittedStudy:
    def __init__(self, fitter: Fitter, request: Examine) -> None:
        self._fitter, self._request, self._scope = fitter, request, fitter.scope
        self._job, self._step = fitter.job, fitter.record.step
        self.features = request.features
        self.sources = [self._scope.fields[column.name].source for column in self.features]
        self.seed = request.scoring.seed
        self.progress: Progress = partial(self._job.progress, self._step.span.text)

    def ask(self, request: Awaitable[T]) -> T:
        return self._fitter.ask(request)

    def note(self, text: str) -> None:
        if text not in self._fitter.record.notes:
            self._fitter.record.notes.append(text)

    @cached_property
    def target(self) -> Target:
        return self._fitter.target()

    @property
    def x(self) -> Floats:
        return self._training.x

    @property
    def y(self) -> Array:
        return self._training.y

    @property
    def model_name(self) -> str:
        return str(self._chosen.call)

    @cached_property
    def estimator(self) -> Estimator:
        estimator = self._chosen.estimator(self.target.task)
        self._refuse_missing(estimator, self.x, "training")
        return self._chosen.model.adapt(estimator, self.x, self.y)

    @cached_property
    def fitted(self) -> Estimator:
        from featdsl.numerics.fitting import fit

        return self._shared(
            ("fitted", *self._model_key), lambda: fit(self.estimator, self.x, self.y)
        )

    @cached_property
    def metric(self) -> Metric:
        from featdsl.numerics.metrics import Metric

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
        if self.on == "folds":
            return [self._fold(index) for index in range(self._dealt.count)]
        scored = self._training if self.on == "train" else self._test()
        return [self._holdout(self._design, self._training, scored)]

    @cached_property
    def fits(self) -> Sequence[Estimator]:
        from featdsl.numerics.fitting import fit

        def fit_each() -> Iterator[Estimator]:
            for done, holdout in enumerate(self.holdouts):
                self.progress(done, len(self.holdouts))
                yield fit(self.estimator, holdout.x_fit, holdout.y_fit)

        if self.on != "folds":
            return [self.fitted]
        refitted = self._request.refit_all and self._fitter.needs_refit(True)
        key = "fits", *self._model_key, self._dealt.fold.key, refitted
        return self._shared(key, lambda: list(fit_each()))

    @property
    def provenance(self) -> str:
        used = vars(self)
        model = f"{self.model_name}, " if "estimator" in used else ""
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
        return f"{model}{self.metric.name} on {where}"

    @cached_property
    def _chosen(self) -> Chosen:
        return chosen_model(self._request, self._step, self._job.script, self.target.task)

    @cached_property
    def _design(self) -> Design:
        check_features(self._request, self._step, self._scope)
        if not self.features:
            raise FeatError("there are no features here", "check `keep`, `drop` and the roles")
        return Design.of(self._scope, self.features, self.target)

    @cached_property
    def _training(self) -> Sample:
        return self._labelled(
            self._design.gather(self._job.table, self._scope.rows.training), "training"
        )

    @property
    def _model_key(self) -> tuple[Hashable, ...]:
        call, formulas = (
            self._chosen.call,
            [*self.features, self.target.y, self._scope.rows.training],
        )
        return call.name, repr(call.parameters), self._chosen.seed, *(x.key for x in formulas)

    def _shared(self, key: Hashable, make: Callable[[], T]) -> T:
        if self._fitter.is_refit:
            return make()
        if key not in self._job.shared:
            self._job.shared[key] = make()
        made: T = self._job.shared[key]
        return made

    def _labelled(self, sample: Sample, which: str) -> Sample:
        if sample.unlabelled:
            self.note(f"left out {counted(sample.unlabelled, f'{which} row')} with no target")
        if not len(sample.y):
            raise FeatError(
                f"no {which} row has a target", "check the target, and any `filter` above"
            )
        return sample

    def _test(self) -> Sample:
        rows = self._scope.rows
        if self._job.test_table is None:
            assert rows.test is not None
            return self._labelled(self._design.gather(self._job.table, rows.test), "test")
        return self._labelled(self._design.replay(self._job.test_table, rows.replayed), "test")

    @cached_property
    def _dealt(self) -> Dealt:
        count, rows = self._request.scoring.cv or 5, self._scope.rows.foldable
        dealt = self.ask(deal_folds(self._scope, rows, self.target, count, self.seed))
        by_class = not any(map(self._scope.with_role, (Role.GROUP, Role.TIME)))
        if by_class and self.target.task is Task.CLASSIFICATION:
            classes = self.ask(Over(both(rows, ~self.target.y.is_missing()), Counts(self.target.y)))
            size, rarest = min(zip(classes["count"], classes.levels, strict=True))
            if size < count:
                fewer = f"ask for `cv={size}`, or " if size > 1 else ""
                raise FeatError(
                    f"class `{self.target.labels[rarest]}` has {counted(size, 'training row')}, "
                    f"fewer than the {count} folds",
                    f"{fewer}`filter` that class out",
                )
        return dealt

    @cached_property
    def _foldable(self) -> Sample:
        rows = self._scope.rows
        return self._design.gather(self._job.table, rows.foldable, self._dealt.fold, rows.shaped)

    def _fold(self, index: int) -> Holdout:
        dealt, everything = self._dealt, self._request.refit_all
        if not self._fitter.needs_refit(everything):
            fold, shaped = self._foldable.extras
            fitted = (fold < index if dealt.forward else fold != index) & shaped
            return self._holdout(
                self._design, self._foldable[fitted], self._foldable[fold == index]
            )
        scope = self._fitter.refit(dealt.fitted(index), everything).scope
        features = [each.column for each in scope.features] if everything else self.features
        design = Design.of(scope, features, self.target)
        fit, scored = scope.rows.training, both(dealt.scored(index), scope.rows.kept)
        return self._holdout(
            design, *(design.gather(self._job.table, rows) for rows in (fit, scored))
        )

    def _holdout(self, design: Design, fit: Sample, scored: Sample) -> Holdout:
        if self._request.needs_model:
            self._refuse_missing(self.estimator, scored.x, "scored", design)
        return Holdout(fit.x, fit.y, scored.x, scored.original_y, design.restore)

    def _refuse_missing(
        self, estimator: Estimator, x: Floats, which: str, design: Design | None = None
    ) -> None:
        from sklearn.utils import get_tags

        if get_tags(estimator).input_tags.allow_nan or not np.isnan(x.sum()):
            return
        features = (design or self._design).features
        names = [features[at].name for at in np.flatnonzero(np.isnan(x).any(axis=0))]
        some = ", ".join(map(quote, names[:3])) if len(names) <= 3 else "*"
        raise FeatError(
            f"`{self._chosen.call.name}` cannot take missing values, "
            f"and the {which} rows have some in {listing(names)}",
            f"put `impute {some} with median` or `dropna {some} always` above, or try `model=rf`",
        )


@contextmanager
def told_once(tell: Callable[[str], None]) -> Iterator[None]:
    """Turn the warnings of a statement's many fits into one note each."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield
    texts = [
        "the model did not converge in some fits, so scores may be off; "
        "`scale` the features, or raise `max_iter`"
        if warning.category.__name__ == "ConvergenceWarning"
        else str(warning.message).strip().partition("\n")[0]
        for warning in caught
    ]
    for text in dict.fromkeys(texts):
        tell(text)
