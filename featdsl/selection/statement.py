from __future__ import annotations

import polars as pl

from featdsl.errors import counted
from featdsl.importance.statement import Studying, rank
from featdsl.plugin import (
    Columns,
    Count,
    Drop,
    Edits,
    FeatError,
    ImportanceMethod,
    Selection,
    SelectionMethod,
    Study,
)


class Select(Studying):
    """Keep the features that a method chooses. It never sees the test rows.

    An importance method keeps the `k=` most important, or those that reach `threshold=`.
    With `columns=`, only those are studied, and the others stay.
    """

    name = "select"
    examples = ("keep n, x; select mdi k=1 model=tree",)
    method: SelectionMethod | ImportanceMethod
    k: Count | None = None
    threshold: float | None = None

    def __post_init__(self) -> None:
        given = (self.k is not None) + (self.threshold is not None)
        if isinstance(self.method, ImportanceMethod) and given != 1:
            cause = f"`select {self.method.name}` needs either `k=` or `threshold=`"
            raise FeatError(cause, "`k=10` keeps the ten most important features")
        if isinstance(self.method, SelectionMethod) and given:
            cause = f"`{self.method.name}` has no option `{'k' if self.k else 'threshold'}`"
            raise FeatError(cause, f"`featdsl ops {self.method.name}` lists its options")

    async def fit(self, columns: Columns) -> Edits:
        study = await self.study_for(self.method, selecting=True)
        if isinstance(self.method, SelectionMethod):
            selection = self.method.select(study)
        else:
            selection = self._most_important(self.method, study)
        kept = set(selection.kept)
        dropped = Drop([x for at, x in enumerate(study.features) if at not in kept])
        return [dropped, selection.report] if selection.report else [dropped]

    def _most_important(self, method: ImportanceMethod, study: Study) -> Selection:
        if self.k and self.k > len(study.features):
            cause = f"cannot keep {self.k} of {counted(len(study.features), 'feature')}"
            raise FeatError(cause, f"`k` can be from 1 to {len(study.features)}")
        report = rank(method, study)
        table = report.table
        best = (
            table.head(self.k) if self.k else table.filter(pl.col("importance") >= self.threshold)
        )
        if best.is_empty():
            cause = f"no feature reaches {self.threshold}"
            raise FeatError(
                cause, f"lower `threshold`: the largest is {table['importance'][0]:.4g}"
            )
        names = set(best["feature"])
        return Selection([at for at, x in enumerate(study.features) if x.name in names], report)
