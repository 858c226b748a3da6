"""Statements that the planner carries out itself. They hold for the whole script."""

from __future__ import annotations

from typing import Annotated, Literal

from msgspec import Meta

from featdsl.formulas import Formula
from featdsl.plugin.edits import Define
from featdsl.plugin.operators import Columns, Edits, Operator
from featdsl.plugin.options import Invocation, Level, Seed


class Declaration(Operator):
    takes_columns = False

    async def fit(self, columns: Columns) -> Edits:
        return []


class TargetStatement(Declaration):
    """Name the column to predict: `target NAME`, or `target NAME = FORMULA`.

    However a target is computed, its inputs and all that is made from them stop being features
    and leave the output; `known=` spares those that are known at prediction time. `task=`
    settles whole numbers with 3 to 20 values. `positive=` names the class that recall or WoE
    is about, where that is not `true` or 1.
    """

    name = "target"
    method: str | None = None
    name_: str | None = None
    formula: Formula | None = None
    task: Literal["classification", "regression"] | None = None
    positive: Level | None = None
    known: Columns = ()

    async def fit(self, columns: Columns) -> Edits:
        return [] if self.formula is None else [Define(self.name_ or "", self.formula)]


class Id(Declaration):
    """Carry columns to the output, but never use them as features."""

    name = "id"
    takes_columns = True


class Group(Declaration):
    """Keep the rows that share this column's value together, in the split and in every fold."""

    name = "group"
    takes_columns = True


class Time(Declaration):
    """Make the split and every fold move forward in this column, never cutting tied times."""

    name = "time"
    takes_columns = True


class Split(Declaration):
    """Set test rows aside. Nothing is learned from them.

    Without `group` or `time` they are the rows that scikit-learn's `train_test_split` picks.
    With `group`, `test` is a share of the groups. `stratify` keeps the shares of the classes.
    """

    name = "split"
    test: Annotated[float, Meta(gt=0, lt=1)] = 0.25
    seed: Seed = 0
    stratify: bool = False


class ModelStatement(Declaration):
    """Set the model for the statements below: `model rf(n_estimators=200)`."""

    name = "model"
    method: Invocation
    seed: Seed = 0


DECLARATIONS = [TargetStatement, Id, Group, Time, Split, ModelStatement]
