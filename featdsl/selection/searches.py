"""Searches for the subset of features that a model scores best with."""

from __future__ import annotations

from typing import Literal

import polars as pl

from featdsl.numerics import searches
from featdsl.plugin import Count, Report, Selection, SelectionMethod, Study


class Backward(SelectionMethod):
    """Sequential backward selection: drop the least useful feature, one at a time.

    `k=auto` keeps the smallest subset within one standard error of the best score.
    """

    name = "sbs"
    k: Count | Literal["auto"] = "auto"
    floating: bool = False

    def select(self, study: Study) -> Selection:
        from featdsl.numerics.scorers import subset_scorer

        k = None if self.k == "auto" else self.k
        scorer = subset_scorer(study.estimator, study.holdouts, study.metric)
        groups = [[at] for at in range(len(study.features))]
        curve = searches.backward(scorer, groups, k, self.floating, study.progress)
        of_size = (point for point in curve if len(point.groups) == k)
        chosen = next(of_size, None) or searches.smallest_within_one_error(curve)
        table = pl.DataFrame(
            {
                "k": [len(point.groups) for point in curve],
                "score": [point.mean for point in curve],
                "features": [[study.features[at].name for at in point.groups] for point in curve],
            }
        )
        details = {"chosen": curve.index(chosen)}
        return Selection(chosen.groups, Report(table, study.provenance, "curve", details))
