"""The rows of a study: which a model learns from, and which it is scored on."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from featdsl.engine.groups import Counts
from featdsl.engine.rows import both
from featdsl.engine.statistics import Over
from featdsl.errors import FeatError, counted
from featdsl.formulas import Column, Formula, Input, Literal, if_else
from featdsl.formulas.graph import for_replay, rewrite
from featdsl.numerics.holdout import Holdout
from featdsl.planner.folds import Dealt, deal_folds
from featdsl.planner.matrices import Design, Sample, require_room
from featdsl.planner.sampling import sample_size, thinned
from featdsl.planner.scope import Role
from featdsl.plugin.questions import Target, Task
from featdsl.plugin.studies import Examine, Scored
lazy from featdsl.planner.fitting import Fitter

FOLDS = 5


@dataclass(frozen=True, eq=False)
class Trial:
    """A holdout, and the way to gather its scored rows again."""

    holdout: Holdout
    design: Design
    gather: Callable[[Design], Sample]

    @classmethod
    def of(
        cls, design: Design, fit: Sample, scored: Sample, gather: Callable[[Design], Sample]
    ) -> Trial:
        holdout = Holdout(fit.x, fit.y, scored.x, scored.original_y, design.restore)
        return cls(holdout, design, gather)

    def without(self, inputs: Collection[str]) -> Holdout:
        """As replay would give the scored rows, were these inputs missing."""

        def blank(node: Formula) -> Formula:
            lost = isinstance(node, Input) and node.name in inputs
            return if_else(Literal(False), node, None) if lost else node

        features, x = self.design.features, self.holdout.x_scored.copy()
        reached = [
            at
            for at, each in enumerate(features)
            if not (inputs and each.origins.isdisjoint(inputs))
        ]
        blanked = rewrite(for_replay([features[at] for at in reached]), blank)
        columns = [Column("", formula) for formula in blanked]
        x[:, reached] = self.gather(replace(self.design, features=columns)).x
        return replace(self.holdout, x_scored=x)


class Trials:
    def __init__(
        self, fitter: Fitter, request: Examine, target: Target, note: Callable[[str], None]
    ) -> None:
        self._fitter, self._request, self._target, self._note = fitter, request, target, note
        self._scope, self._table = fitter.scope, fitter.job.table
        self._design = Design.of(self._scope, request.features, target)

    @cached_property
    def training(self) -> Sample:
        return self._labelled(self._among(self._scope.rows.training)(self._design), "training")

    def on(self, on: Scored) -> Sequence[Trial]:
        if on == "folds":
            return self._folds
        if on == "test":
            return self._test
        gather = self._among(self._scope.rows.training)
        return [Trial.of(self._design, self.training, self.training, gather)]

    @cached_property
    def dealt(self) -> Dealt:
        scoring, rows = self._request.scoring, self._scope.rows.foldable
        count = scoring.cv or FOLDS
        by_class = not any(map(self._scope.with_role, (Role.GROUP, Role.TIME)))
        # Within a fold, a class that was just large enough has fewer rows, which does no harm.
        if by_class and self._target.task is Task.CLASSIFICATION and not self._fitter.is_refit:
            self._refuse_small_classes(rows, count)
        return self._fitter.ask(deal_folds(self._scope, rows, self._target, count, scoring.seed))

    def _refuse_small_classes(self, rows: Formula, folds: int) -> None:
        y = self._target.y
        classes = self._fitter.ask(Over(both(rows, ~y.is_missing()), Counts(y)))
        size, rarest = min(zip(classes["count"], classes.levels, strict=True))
        if size < folds:
            fewer = f"ask for `cv={size}`, or " if size > 1 else ""
            raise FeatError(
                f"class `{self._target.labels[rarest]}` has {counted(size, 'training row')}, "
                f"fewer than the {folds} folds",
                f"{fewer}`filter` that class out",
            )

    def _among(self, rows: Formula) -> Callable[[Design], Sample]:
        return partial(Design.gather, table=self._table, rows=rows)

    def _labelled(self, sample: Sample, which: str) -> Sample:
        if sample.unlabelled:
            self._note(f"left out {counted(sample.unlabelled, f'{which} row')} with no target")
        if not len(sample.y):
            raise FeatError(
                f"no {which} row has a target", "check the target, and any `filter` above"
            )
        return sample

    @cached_property
    def _test(self) -> list[Trial]:
        rows, apart = self._scope.rows, self._fitter.job.test_table
        gather: Callable[[Design], Sample]
        if self._request.selecting:
            return []
        if apart is not None:
            size = sample_size(self._request, self._fitter.record.step, self._fitter.script)
            some = thinned(rows.replayed, apart.height, size, self._request.scoring.seed)
            gather = partial(Design.replay, table=apart, rows=some)
        elif rows.test is not None:
            gather = self._among(rows.test)
        else:
            return []
        scored = self._labelled(gather(self._design), "test")
        return [Trial.of(self._design, self.training, scored, gather)]

    @cached_property
    def _folds(self) -> list[Trial]:
        dealt, rows = self.dealt, self._scope.rows
        require_room(self._table, rows.foldable, len(self._design.features), dealt.count + 3)
        if self._fitter.needs_refit(self._request.refit_all):
            return [self._refitted_fold(index) for index in range(dealt.count)]
        whole = self._design.gather(self._table, rows.foldable, dealt.fold, rows.shaped)
        fold, shaped = self._labelled(whole, "training").extras
        return [
            Trial.of(
                self._design,
                whole[(fold < index if dealt.forward else fold != index) & shaped],
                whole[fold == index],
                self._among(dealt.scored(index)),
            )
            for index in range(dealt.count)
        ]

    def _refitted_fold(self, index: int) -> Trial:
        everything = self._request.refit_all
        scope = self._fitter.refit(self.dealt.fitted(index), everything).scope
        own = [each.column for each in scope.features]
        design = Design.of(scope, own if everything else self._request.features, self._target)
        gather = self._among(both(self.dealt.scored(index), scope.rows.kept))
        return Trial.of(
            design, design.gather(self._table, scope.rows.training), gather(design), gather
        )
