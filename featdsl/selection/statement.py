from featdsl.importance.statement import Studying, rank, tell_ignored
from featdsl.numerics.searches import check_size
from featdsl.plugin import (
    Columns,
    Count,
    Drop,
    Edits,
    FeatError,
    ImportanceMethod,
    Note,
    Selection,
    SelectionMethod,
    Study,
)


class Select(Studying):
    """Keep the features that a method chooses. It never sees the test rows.

    An importance method keeps the `k=` most important, or those that reach `threshold=`.
    With `columns=`, only those are studied, and the others stay. `grouped` keeps or drops the
    columns that were made from one source together, and `grouped=correlated` those that are
    linked by correlations of at least 0.8; `k` then counts groups.
    """

    name = "select"
    examples = ("keep n, x; select mdi k=1 model=tree", "select variance")
    method: SelectionMethod | ImportanceMethod
    k: Count | None = None
    threshold: float | None = None

    def __post_init__(self) -> None:
        method, given = self.method, (self.k is not None) + (self.threshold is not None)
        if isinstance(method, SelectionMethod):
            if given:
                cause = f"`{method.name}` has no option `{'k' if self.k else 'threshold'}`"
                raise FeatError(cause, f"`featdsl ops {method.name}` lists its options")
        elif given == 2 or (not given and method.default_threshold is None):
            cause = f"`select {method.name}` needs either `k=` or `threshold=`"
            raise FeatError(cause, "`k=10` keeps the ten most important features")

    async def fit(self, columns: Columns) -> Edits:
        study = await self.study_for(self.method, selecting=True)
        if isinstance(self.method, SelectionMethod):
            selection = self.method.select(study)
        else:
            selection = self._most_important(self.method, study)
        tell_ignored(self.method, study)
        kept = set(selection.kept)
        dropped = [x for at, x in enumerate(study.features) if at not in kept]
        edit = Drop(dropped) if dropped else Note("every feature stays")
        return [edit, selection.report] if selection.report else [edit]

    def _most_important(self, method: ImportanceMethod, study: Study) -> Selection:
        ranking = rank(method, study)
        check_size(self.k, ranking.groups)
        values = ranking.report.table["importance"]
        threshold = method.default_threshold if self.threshold is None else self.threshold
        count = self.k or int((values >= threshold).sum())
        if not count:
            hint = f"the largest importance is {values[0]:.4g}: lower `threshold`, or use `k=`"
            raise FeatError(f"no feature reaches {threshold}", hint)
        # Groups may overlap, and a feature then goes with any that does.
        dropped = {*group for group in ranking.groups[count:]}
        kept = [at for at in range(len(study.features)) if at not in dropped]
        if not kept:
            raise FeatError("every feature needs a column that this would drop", "keep more")
        return Selection(kept, ranking.report)
