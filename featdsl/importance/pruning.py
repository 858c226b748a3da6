from functools import partial
from typing import Annotated

import polars as pl
from msgspec import Meta
lazy from sklearn.base import clone

from featdsl.numerics.searches import first_best
from featdsl.plugin import (
    Columns,
    Count,
    Edits,
    Examine,
    Invocation,
    Operator,
    Report,
    Scoring,
    Seed,
    TheFeatures,
)
lazy from featdsl.numerics.fitting import fit
lazy from featdsl.numerics.pruning import path_by_folds


class PruningPath(Operator):
    """Report a decision tree's cost-complexity path, and the alpha that scores best on folds.

    A tie goes to the smaller alpha, as in a grid search; `model=tree(ccp_alpha=auto)` uses that
    alpha. `test_score` is missing without test rows, and has no say in the choice. The tree is
    that of `model=`, or of a `model tree(...)` above.
    """

    name = "pruning_path"
    takes_columns = False
    only_reports = True
    examples = ("keep n, x; pruning_path cv=3",)
    model: Invocation | None = None
    metric: str | None = None
    cv: Annotated[int, Meta(ge=2)] = 5
    sample: Count | None = None
    seed: Seed = 0

    async def fit(self, columns: Columns) -> Edits:
        scoring = Scoring(
            model=self.model, metric=self.metric, cv=self.cv, sample=self.sample, seed=self.seed
        )
        study = await Examine(await TheFeatures(), scoring, default_model="tree", only_model=True)
        estimator, metric = study.estimator, study.metric
        path, by_fold = path_by_folds(estimator, study.x, study.y, study.holdouts, metric)
        (own,), tests = study.holdouts_on("train"), study.holdouts_on("test")
        table = pl.DataFrame(
            {
                "alpha": path.alphas,
                "impurity": path.impurities,
                "leaves": path.leaves,
                "train_score": path.scores(own, metric),
                "cv_score": by_fold.mean(axis=1),
                "test_score": path.scores(tests[0], metric) if tests else None,
            },
            schema_overrides={"test_score": pl.Float64},
        )
        chosen = first_best(by_fold.mean(axis=1))
        pruned = clone(estimator).set_params(ccp_alpha=float(path.alphas[chosen]))
        details = {
            "chosen": chosen,
            "tree": partial(fit, pruned, study.x, study.y),
            "features": [column.name for column in study.features],
            "classes": list(study.target.labels),
        }
        return [Report(table, study.provenance, "pruning", details)]
