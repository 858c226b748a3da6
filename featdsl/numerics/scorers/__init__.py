"""Score subsets of the columns by the quickest way that gives the estimator's own answer."""

from collections.abc import Sequence

from featdsl.numerics.arrays import Estimator
from featdsl.numerics.holdout import Holdout
from featdsl.numerics.metrics import Metric
from featdsl.numerics.scorers.general import GeneralScorer
from featdsl.numerics.scorers.least_squares import LeastSquaresScorer
from featdsl.numerics.scorers.logistic import LogisticScorer
from featdsl.numerics.scorers.protocol import SubsetScorer

__all__ = ["SubsetScorer", "subset_scorer"]


def subset_scorer(
    estimator: Estimator, holdouts: Sequence[Holdout], metric: Metric
) -> GeneralScorer:
    """The empty subset scores as a model that ignores the features."""
    for shortcut in (LeastSquaresScorer, LogisticScorer):
        if shortcut.serves(estimator, holdouts, metric):
            return shortcut(estimator, holdouts, metric)
    return GeneralScorer(estimator, holdouts, metric)
