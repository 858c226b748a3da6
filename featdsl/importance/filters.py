"""Importance with no model: how each feature, taken alone, goes with the target."""

from contextlib import nullcontext
from typing import Any

import numpy as np
lazy from sklearn.feature_selection import mutual_info_classif, mutual_info_regression

from featdsl.errors import counted, listing
from featdsl.formulas.to_text import quote
from featdsl.importance.pairs import Pairs
from featdsl.numerics.arrays import Array, Floats, Mask
from featdsl.numerics.correlation import PairSums, share
from featdsl.plugin import (
    FeatError,
    Importance,
    ImportanceMethod,
    Study,
    Tally,
    Task,
    Type,
    together,
)
lazy from featdsl.numerics.parallel import on_every_core

_NEIGHBOURS = 3
_THREADED_CELLS = 50_000


class Filter(ImportanceMethod):
    needs_model = False


class Correlation(Filter):
    """The absolute Pearson correlation with the target. It sees only straight-line relations.

    For three or more classes it is the correlation ratio, the root of the share of variance that
    lies between them. Missing values are skipped, and a constant feature gets 0.
    """

    name = "correlation"

    def measure(self, study: Study) -> Importance:
        return Importance(np.sqrt(_explained(_with_target(study))[0]))


class FTest(Filter):
    """The F statistic of a one-way ANOVA between the classes, or of a line through the target.

    Unlike scikit-learn's, it skips missing values, and gives a constant feature 0 and a perfect
    one a large finite value.
    """

    name = "f_test"

    def measure(self, study: Study) -> Importance:
        explained, rows, terms = _explained(_with_target(study))
        left = np.maximum(1 - explained, np.finfo(float).eps)
        return Importance(share(explained * np.maximum(rows - terms, 0), left * (terms - 1)))


class ChiSquared(Filter):
    """The chi-squared statistic of each feature's sums by class, for counts and indicators.

    It refuses negative values and a regression target. Missing values are skipped.
    """

    name = "chi2"
    adds_up = True

    def measure(self, study: Study) -> Importance:
        if study.target.task is not Task.CLASSIFICATION:
            cause = f"`chi2` needs classes, and the target `{study.target.name}` is a quantity"
            raise FeatError(cause, "use `f_test` or `mutual_info`")
        signed = [x for x in study.features if x.type is not Type.BOOL]
        labelled = ~study.target.y.is_missing()
        tallies = study.ask(together(*[Tally((x < 0) & labelled) for x in signed]))
        if names := [x.name for x, (count, _) in zip(signed, tallies, strict=True) if count]:
            some = ", ".join(map(quote, names)) if len(names) <= 3 else "*"
            raise FeatError(
                f"`chi2` cannot take negative values, and there are some in {listing(names)}",
                f"put `scale {some} minmax` above, or use `f_test`",
            )
        sums = _with_target(study)
        expected = _class_sizes(sums) * sums.mean(sums.left)
        return Importance(share(sums.joint_scatter**2, expected).sum(axis=1))


class MutualInformation(Filter):
    """The information, in nats, that a feature shares with the target, in a relation of any shape.

    It is scikit-learn's estimate from three neighbours, with indicators taken as discrete.
    A feature with missing values is measured on the rows that have it.
    """

    name = "mutual_info"

    def measure(self, study: Study) -> Importance:
        present = ~np.isnan(study.x)
        complete = np.asarray(present.all(axis=0))
        values = np.zeros(len(complete))
        with on_every_core() if study.x.size >= _THREADED_CELLS else nullcontext():
            values[complete] = _information(study, np.ones(len(present), bool), complete)
            for at in np.flatnonzero(~complete):
                alone = np.arange(len(complete)) == at
                values[alone] = _information(study, present[:, at], alone)
        return Importance(values)


def _information(study: Study, rows: Mask, columns: Mask) -> Floats:
    x, y = study.x[np.ix_(rows, columns)], study.y[rows]
    by_class = study.target.task is Task.CLASSIFICATION
    if not x.size or len(y) <= _NEIGHBOURS or (by_class and np.bincount(y).max() < 2):
        return np.zeros(x.shape[1])
    discrete = np.array([each.type is Type.BOOL for each in study.features])[columns]
    values = (mutual_info_classif if by_class else mutual_info_regression)(
        x, y, discrete_features=discrete, n_neighbors=_NEIGHBOURS, random_state=study.seed
    )
    return np.where(np.ptp(x, axis=0) > 0, values, 0)  # The estimator's own jitter is no signal.


def _with_target(study: Study) -> PairSums:
    sums, (unlabelled, _) = study.ask(
        together[Any](Pairs(study.features, study.target), Tally(study.target.y.is_missing()))
    )
    if unlabelled:
        study.note(f"left out {counted(unlabelled, 'training row')} with no target")
    assert isinstance(sums, PairSums)
    return sums


def _class_sizes(sums: PairSums) -> Floats:
    return np.rint(sums.mean(sums.right) * sums.count)


@np.errstate(all="ignore")
def _explained(sums: PairSums) -> tuple[Floats, Floats, Array]:
    """For each feature: the share of variance explained, by how many rows, and how many terms."""
    rows = sums.count[:, 0]
    if sums.products.shape[1] == 1:
        return sums.correlations()[:, 0] ** 2, rows, np.array(2.0)
    sizes = _class_sizes(sums)
    between = share(sums.joint_scatter**2, sizes).sum(axis=1)
    explained = share(between, sums.scatter(sums.left)[:, 0])
    return np.minimum(explained, 1), rows, (sizes > 0).sum(axis=1)
