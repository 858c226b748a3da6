from collections.abc import Iterator
from typing import Any

import numpy as np

from featdsl.errors import counted
from featdsl.numerics.arrays import BATCH_CELLS, Estimator, Floats, batches, spaced
from featdsl.numerics.holdout import Holdout
from featdsl.plugin import Importance, ImportanceMethod, Study
lazy from featdsl.numerics.shap import Shap, estimate_shap, exact_shap

MOST_ESTIMATED_ROWS = 500
MOST_REPORTED_ROWS = 1000


class ShapValues(ImportanceMethod):
    """The mean absolute SHAP value over the scored rows, averaged over the classes.

    It is exact for trees, forests, boosted trees and linear models. For any other model it is a
    seeded sampling estimate on at most 500 evenly spaced rows, and its title says so. The units
    are the model's: log odds for `logreg` and boosting, probability for a forest, and the target
    as transformed. A group's values are added up within each row. `std` is over the folds.
    """

    name = "shap"

    def measure(self, study: Study) -> Importance:
        totals = np.zeros((len(study.holdouts), len(study.groups)))
        rows = np.zeros(len(study.holdouts), dtype=int)
        sample, exact = _Sample(study), True
        for fold, (fitted, holdout) in enumerate(zip(study.fits, study.holdouts, strict=True)):
            study.progress(fold, len(rows))
            for x, explained in _explain(study, fitted, holdout):
                values = _by_group(explained.values, study)
                totals[fold] += np.abs(values).sum(axis=0).mean(axis=1)
                rows[fold] += len(x)
                exact &= explained.exact
                sample.add(x, explained, values)
        estimate = f"a sampling estimate from {counted(int(rows.sum()), 'row')}; "
        return Importance(
            totals.sum(axis=0) / rows.sum(),
            (totals / rows[:, np.newaxis]).std(axis=0) if len(rows) > 1 else None,
            study.groups,
            provenance=("" if exact else estimate) + study.provenance,
            details={"shap": sample.details()},
        )


def _explain(study: Study, fitted: Estimator, holdout: Holdout) -> Iterator[tuple[Floats, Shap]]:
    """The scored rows and their values, in batches that bound the memory."""
    x = holdout.x_scored
    if not len(x):
        study.metric.check_defined(holdout.y_scored)
    for rows in batches(len(x), x.shape[1] * max(1, len(study.target.classes)), 4 * BATCH_CELLS):
        if (own := study.model.shap(fitted, x[rows])) is not None:
            yield x[rows], Shap(own[:, :-1], own[0, -1], exact=True)
        elif exact := exact_shap(fitted, holdout.x_fit, x[rows]):
            yield x[rows], exact
        else:
            some = x[spaced(len(x), max(1, MOST_ESTIMATED_ROWS // len(study.holdouts)))]
            yield some, estimate_shap(fitted, holdout.x_fit, some, study.seed)
            return


def _by_group(values: Floats, study: Study) -> Floats:
    if len(study.groups) == values.shape[1]:
        return values
    return np.stack([values[:, group].sum(axis=1) for group in study.groups], axis=1)


class _Sample:
    """Evenly spaced rows of those explained, for the report to draw."""

    def __init__(self, study: Study) -> None:
        self._study, self._seen = study, 0
        total = sum(len(holdout.y_scored) for holdout in study.holdouts)
        self._stride: int = spaced(total, MOST_REPORTED_ROWS).step
        self._parts: list[tuple[Floats, Floats, Floats]] = []

    def add(self, x: Floats, explained: Shap, values: Floats) -> None:
        stride = self._stride if explained.exact else 1  # an estimate has few rows already
        rows = slice(-self._seen % stride, None, stride)
        self._seen += len(x)
        target, values = self._study.target, values[rows]
        if len(target.classes) > 2:
            shown, expected = np.abs(values).mean(axis=2), np.nan
        elif target.positive != 0:
            shown, expected = values[..., -1].copy(), explained.expected[-1]
        else:  # a lone margin is that of the second class
            sign = 1 if values.shape[2] == 2 else -1
            shown, expected = sign * values[..., 0], sign * explained.expected[0]
        self._parts.append((x[rows].copy(), shown, np.full(len(shown), expected)))

    def details(self) -> dict[str, Any]:
        """A group has no one value to show in `x`, and many classes no one `expected` value."""
        x, values, expected = map(np.concatenate, zip(*self._parts, strict=True))
        groups = self._study.groups
        alone = [len(group) == 1 for group in groups]
        return {
            "features": [self._study.name_of(group) for group in groups],
            "values": values,
            "x": np.where(alone, x[:, [group[0] for group in groups]], np.nan),
            "expected": expected,
        }
