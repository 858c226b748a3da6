"""What an operator may ask the planner, beside statistics."""

from dataclasses import dataclass
from enum import StrEnum

import polars as pl

from featdsl.engine.requests import Request
from featdsl.errors import FeatError, listing
from featdsl.formulas import Column, Formula, fn

FROM_TARGET = "\0target"  # among a formula's origins, where no input can have this name


def is_target(x: Column) -> bool:
    return FROM_TARGET in x.origins


class Task(StrEnum):
    CLASSIFICATION = "classification"
    REGRESSION = "regression"


@dataclass(frozen=True, eq=False)
class Target:
    """The target as models see it: `y` is a number, or the place of a row's class in `classes`."""

    name: str
    task: Task
    y: Formula
    classes: pl.Series  # sorted; empty for regression
    labels: list[str]  # the classes as they appear in the names of columns
    positive: int | None  # the place of the positive class, where it is known

    def positive_class(self, purpose: str) -> int:
        if self.positive is None:
            raise FeatError(
                f"{purpose} depends on which class of `{self.name}` is positive",
                f"write `target {self.name} positive=LEVEL`, with one of {listing(self.labels)}",
            )
        return self.positive


class TheTarget(Request[Target]):
    """Asking marks a step as one that reads the target, which every fold then refits."""


class TheFeatures(Request[list[Column]]):
    """Every column that has no role."""


class TheColumns(Request[list[Column]]):
    """Every column, whatever its role."""


@dataclass(frozen=True, eq=False)
class Room(Request[None]):
    """Announce new columns, so that too many in all are refused before any is made."""

    columns: int


@dataclass(frozen=True, eq=False)
class Folds:
    """The training rows, dealt into folds that honour `group`.

    Where the script has a `time` column, a row may learn only from rows that are earlier in it.
    """

    fold: Formula  # from 0
    count: int
    time: Formula | None
    training: Formula

    def cross_fitted(self, in_training: Formula, in_replay: Formula) -> Formula:
        """One formula for the training rows, and another, the only one saved, for all others."""
        either = fn.training(self.training, in_training, in_replay)
        # Which rows train may turn on the target, as after `dropna`, but no value comes of that.
        either.origins = in_training.origins | in_replay.origins
        return either


@dataclass(frozen=True)
class CrossFitting(Request[Folds]):
    cv: int = 5
    seed: int = 0
