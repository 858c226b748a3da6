"""Statements that the planner carries out itself. They hold for the whole script."""

from dataclasses import field
from typing import Annotated, Literal

from msgspec import Meta

from featdsl.formulas import Formula
from featdsl.io.conventions import Line, Reading, TypeName
from featdsl.plugin.edits import Define
from featdsl.plugin.operators import Columns, Edits, Operator
from featdsl.plugin.options import Count, Invocation, Level, Seed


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
    """Set the model for the statements below: `model rf(n_estimators=200)`.

    The last one is fitted on the final features and saved for `predict`. With `sample=N` it learns
    from about so many rows, there and in the statements that use it.
    """

    name = "model"
    method: Invocation
    sample: Count | None = None
    seed: Seed = 0


class Read(Declaration):
    """Settle what a CSV, JSON or Excel file leaves open: `read dates=day_first types={zip: text}`.

    `names=` names the columns of a file with no header, and `header=` is the row that holds one.
    `missing=` adds words or numbers that stand for no value. `dates=` is `day_first`,
    `month_first` or a format, such as `"%Y%m%d"`. The pipeline reads later files in the same way.
    """

    name = "read"
    names: tuple[str | int, ...] = ()
    header: Line | None = None
    types: dict[str | int, TypeName] = field(default_factory=dict)
    missing: tuple[str | int | float, ...] = ()
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    dates: str | None = None
    encoding: str | None = None
    sheet: Line | str | None = None

    def reading(self) -> Reading:
        return Reading(
            names=tuple(map(str, self.names)),
            header=self.header,
            types={str(name): type for name, type in self.types.items()},
            missing=tuple(map(str, self.missing)),
            separator=self.separator,
            decimal=self.decimal,
            dates=self.dates,
            encoding=self.encoding,
            sheet=self.sheet,
        )


DECLARATIONS = [Read, TargetStatement, Id, Group, Time, Split, ModelStatement]
