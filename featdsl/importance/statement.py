from __future__ import annotations

import numpy as np
import polars as pl

from featdsl.plugin import Columns, Edits, Examine, Operator, Report, Scoring, Study, TheFeatures
from featdsl.plugin.methods import ImportanceMethod, Method


class Studying(Operator, Scoring):
    """A statement that hands a study to a plugged-in method."""

    takes_columns = False
    columns: Columns | None = None

    async def study_for(self, method: Method, selecting: bool = False) -> Study:
        features = await TheFeatures() if self.columns is None else self.columns
        needs = method.needs_target, method.needs_model, method.default_model
        return await Examine(features, self, *needs, selecting=selecting)


class ImportanceStatement(Studying):
    """Report how much each feature matters, by one method. `columns=` studies only those."""

    name = "importance"
    only_reports = True
    examples = ("keep n, x; importance mdi model=tree",)
    method: ImportanceMethod

    async def fit(self, columns: Columns) -> Edits:
        return [rank(self.method, await self.study_for(self.method))]


def rank(method: ImportanceMethod, study: Study) -> Report:
    """The features, most important first. A tie keeps the earlier column first."""
    measured = method.measure(study)
    table = pl.DataFrame(
        {
            "feature": [column.name for column in study.features],
            "importance": np.asarray(measured.values, float),
            "std": None if measured.std is None else np.asarray(measured.std, float),
        },
        schema_overrides={"std": pl.Float64},
    )
    ranked = table.sort("importance", descending=True, maintain_order=True)
    return Report(ranked, f"{method.name}: {study.provenance}", "importance")
