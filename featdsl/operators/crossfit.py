"""Encoding levels by the target, so that no training row's value comes from its own target."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from featdsl.engine.cells import Sums
from featdsl.plugin import (
    CellSums,
    Folds,
    Formula,
    GroupMoments,
    Groups,
    Routine,
    Type,
    apply_routine,
)

# An encoding, from the sums of a level's rows and those of all rows. Empty sums give the prior.
type Rule = Callable[[Sums, Sums], NDArray[np.float64]]


async def cross_fitted(y: Formula, levels: Groups, folds: Folds, rule: Rule) -> Formula:
    if folds.time is None:
        sums = await CellSums(y, (levels.position, len(levels)), (folds.fold, folds.count))
        by_level = sums.sum(axis=1)
        in_training = _from_other_folds(sums, levels.position, folds.fold, rule)
    else:
        moments = await GroupMoments(y, [levels.position, folds.time])
        if moments.guessed:
            return levels.lookup([0.0] * len(levels))
        sums = _as_sums(moments)
        by_level = _added_up(sums, moments.levels.to_numpy())
        in_training = moments.lookup(_from_earlier_rows(sums, moments.keys, rule))
    overall = by_level.sum(axis=0)
    prior = float(rule(np.zeros(3), overall))
    in_replay = levels.lookup(rule(by_level, overall)).fill_missing(prior)
    return folds.cross_fitted(in_training, in_replay)


def _from_other_folds(sums: Sums, level: Formula, fold: Formula, rule: Rule) -> Formula:
    # Rows with no target are in fold -1, and leave nothing out.
    others = sums.sum(axis=1, keepdims=True) - np.pad(sums, ((0, 0), (1, 0), (0, 0)))
    values = rule(others, others.sum(axis=0))
    return apply_routine(_ByLevelAndFold(values.tobytes(), values.shape[1]), [level, fold])[0]


class _ByLevelAndFold(Routine, frozen=True):
    """One look-up, where formulas would need one for each fold. It is never replayed."""

    name = "by_level_and_fold"
    content: bytes
    width: int

    @property
    def types(self) -> Sequence[Type]:
        return [Type.FLOAT]

    def apply(self, *columns: pl.Series) -> Sequence[pl.Series]:
        level, fold = columns
        row = level.cast(pl.UInt32, wrap_numerical=True)
        place = (fold + 1).cast(pl.UInt32, wrap_numerical=True)  # the first is for fold -1
        return [pl.Series(np.frombuffer(self.content))[row * self.width + place]]


def _from_earlier_rows(sums: Sums, keys: pl.DataFrame, rule: Rule) -> NDArray[np.float64]:
    """For the sums of each level and time, which come sorted in that order."""
    level, time = keys.get_columns()
    running = pl.all().exclude(level.name).cum_sum().shift(fill_value=0).over(level.name)
    own = pl.DataFrame(sums, orient="row").with_columns(level).select(running).to_numpy()
    moment = (time.rank("dense") - 1).fill_null(time.drop_nulls().n_unique()).to_numpy()
    until = _added_up(sums, moment).cumsum(axis=0)
    before = np.concatenate([np.zeros((1, 3)), until[:-1]])
    before[before[:, 0] == 0] = until[-1]  # the earliest rows have only the overall prior
    return rule(own, before[moment])


def _as_sums(moments: Groups) -> Sums:
    """The answer of `GroupMoments` in the form of `CellSums`."""
    count, mean, variance = (
        moments[name].fill_null(0).to_numpy() for name in ("count", "mean", "variance")
    )
    return np.stack([count, count * mean, count * (variance + mean * mean)], axis=-1)


def _added_up(sums: Sums, groups: NDArray[np.integer]) -> Sums:
    return np.stack([np.bincount(groups, column) for column in sums.T], axis=-1, dtype=np.float64)
