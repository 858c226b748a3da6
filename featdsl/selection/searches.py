"""Searches for the subset of features that a model scores best with."""

from collections.abc import Sequence
from typing import Literal

import polars as pl

from featdsl.numerics import searches
from featdsl.numerics.searches import Point
from featdsl.plugin import Count, Report, Selection, SelectionMethod, Study
lazy from featdsl.numerics.elimination import eliminate
lazy from featdsl.numerics.scorers import SubsetScorer, subset_scorer


class Search(SelectionMethod):
    """Finds a subset of each size, and keeps one of them."""

    k: Count | Literal["auto"] = "auto"

    def curve(self, study: Study, k: int | None) -> Sequence[Point]:
        raise NotImplementedError

    def select(self, study: Study) -> Selection:
        k = None if self.k == "auto" else self.k
        searches.check_size(k, study.groups)
        curve = self.curve(study, k)
        of_size = (point for point in curve if len(point.groups) == k)
        chosen = next(of_size, None) or searches.smallest_within_one_error(curve)
        names = [study.name_of(group) for group in study.groups]
        table = pl.DataFrame(
            {
                "k": [len(point.groups) for point in curve],
                "score": [point.mean for point in curve],
                "features": [[names[at] for at in point.groups] for point in curve],
            }
        )
        details = {
            "chosen": curve.index(chosen),
            "metric": study.metric.name,
            "std": [float(point.scores.std()) for point in curve],
        }
        title = f"{self.name}: {study.provenance}"
        if "optimistic" not in title:
            title += "; optimistic, since these scores made the choice"
        kept = [*study.groups[index] for index in chosen.groups]
        return Selection(kept, Report(table, title, "curve", details))


class Backward(Search):
    """Sequential backward selection: drop the least useful feature, one at a time.

    `k=auto` keeps the smallest subset within one standard error of the best score. `floating`
    takes a dropped feature back whenever that beats the best subset of its size so far.
    """

    name = "sbs"
    floating: bool = False

    def curve(self, study: Study, k: int | None) -> Sequence[Point]:
        return searches.backward(_scorer(study), study.groups, k, self.floating, study.progress)


class Forward(Search):
    """Sequential forward selection: add the most useful feature, one at a time.

    `k=auto` keeps the smallest subset within one standard error of the best score. `floating`
    drops an added feature again whenever that beats the best subset of its size so far.
    """

    name = "sfs"
    floating: bool = False

    def curve(self, study: Study, k: int | None) -> Sequence[Point]:
        return searches.forward(_scorer(study), study.groups, k, self.floating, study.progress)


class Exhaustive(Search):
    """Score every subset of `k` features, or with `k=auto` of every size: at most a million."""

    name = "exhaustive"

    def curve(self, study: Study, k: int | None) -> Sequence[Point]:
        searches.count_subsets(study.groups, k)  # a refusal need not wait for any model
        return searches.exhaustive(_scorer(study), study.groups, k, study.progress)


class RecursiveElimination(Search):
    """Drop the feature with the smallest coefficient or impurity decrease, and fit again.

    The subsets come from all training rows. Each fold eliminates by itself to score each size, as
    in scikit-learn's `RFECV`. `scale` first for a linear model.
    """

    name = "rfe"

    def curve(self, study: Study, k: int | None) -> Sequence[Point]:
        (whole,) = study.holdouts_on("train")
        return eliminate(
            study.estimator, whole, study.holdouts, study.metric, study.groups, k, study.progress
        )


def _scorer(study: Study) -> SubsetScorer:
    return subset_scorer(study.estimator, study.holdouts, study.metric)
