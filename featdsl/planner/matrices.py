"""Gathering features and a target into the arrays that models take."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from featdsl.engine import memory
from featdsl.engine.in_memory import MemoryTable
from featdsl.engine.rows import EVERY_ROW, ROW_NUMBER
from featdsl.engine.statistics import Gather, Tally
from featdsl.engine.table import Table
from featdsl.errors import FeatError
from featdsl.formulas import Column, Formula, Input, Literal, Type, fn, if_else
from featdsl.formulas.graph import for_replay
from featdsl.numerics.arrays import Array, Floats, Ints, Mask
from featdsl.pipeline.replay import rebind
from featdsl.planner.scope import Role, Scope, undone
from featdsl.planner.targets import numeric_history
from featdsl.plugin.questions import Target, Task


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows that have a target, in the order that models get them."""

    x: Floats
    y: Array
    original_y: Array  # in the units that scores are in
    extras: Sequence[Array] = ()
    unlabelled: int = 0  # how many were left out

    def __getitem__(self, rows: Mask) -> Sample:
        return Sample(self.x[rows], self.y[rows], self.original_y[rows])


@dataclass(frozen=True, eq=False)
class Restore:
    """Takes predictions back to the target's original units."""

    formula: Formula

    def __call__(self, predictions: Floats) -> Floats:
        table = MemoryTable(pl.DataFrame({"y": predictions}, schema={"y": pl.Float64}))
        (columns,) = table.answer([(Gather(self.formula), EVERY_ROW)])
        restored: Floats = columns[0].cast(pl.Float64).to_numpy()
        return restored


@dataclass(frozen=True, eq=False)
class Design:
    features: Sequence[Column]
    y: Formula
    original_y: Formula
    order: Formula
    restore: Restore | None

    @classmethod
    def of(cls, scope: Scope, features: Sequence[Column], target: Target) -> Design:
        """The features as this scope has them, which in a fold are that fold's own."""
        own = [_counterpart(column, scope) for column in features]
        order = ROW_NUMBER if scope.rows.order is None else scope.rows.order
        field = scope.with_role(Role.TARGET)
        assert field
        if target.task is Task.CLASSIFICATION:
            # A class that training lacks can only be predicted wrongly, but must still count.
            y = if_else(
                field.original.is_missing(), None, target.y.fill_missing(len(target.classes))
            )
            return cls(own, y, y, order, None)
        history = numeric_history(field)
        restored = undone(Input("y", pl.Float64()), history)
        original = history[0].before if history else field.column
        y, original_y = (fn.number(each) * 1.0 for each in (field.column, original))
        return cls(own, y, original_y, order, Restore(restored) if history else None)

    def gather(self, table: Table, rows: Formula, *extras: Formula) -> Sample:
        formulas = [self.order, self.y, self.original_y, *extras, *self.features]
        require_room(table, rows, len(formulas))
        (columns,) = table.answer([(Gather(*formulas), rows)])
        order, y, original_y = columns[:3]
        labelled = original_y.is_not_null().arg_true().to_numpy()
        places = labelled[np.argsort(order.to_numpy()[labelled], kind="stable")]
        x = as_matrix(columns[3 + len(extras) :], places)
        gathered = [_widened(column.gather(places)) for column in columns[1 : 3 + len(extras)]]
        return Sample(x, gathered[0], gathered[1], gathered[2:], len(y) - len(places))

    def replay(self, table: Table, rows: Formula) -> Sample:
        """The same from another table, whose rows are all new."""
        formulas = for_replay([rows, self.y, self.original_y, *self.features])
        table, (rows, y, original_y, *features) = rebind(table, formulas)
        named = [Column("", feature) for feature in features]
        return Design(named, y, original_y, ROW_NUMBER, self.restore).gather(table, rows)


def require_room(table: Table, rows: Formula, width: int, copies: int = memory.COPIES) -> None:
    """Raise, before anything is gathered, unless a matrix of these rows would fit in memory."""
    if not memory.fits(8 * width * table.height, copies):
        ((count, _),) = table.answer([(Tally(EVERY_ROW), rows)])
        memory.require(8 * width * count, f"{count:,} rows of {width:,} columns", copies=copies)


def as_matrix(columns: Sequence[pl.Series], places: Ints | None = None) -> Floats:
    """These rows of the columns, or all, with NaN for missing."""
    x = np.empty((len(columns[0] if places is None else places), len(columns)), order="F")
    for at, column in enumerate(columns):
        values = (column if column.dtype == pl.Float64 else column.cast(pl.Float64)).to_numpy()
        x[:, at] = values if places is None else values[places]
    return x


def _widened(column: pl.Series) -> Array:
    return (column.cast(pl.Int64) if column.dtype.is_integer() else column).to_numpy()


def _counterpart(column: Column, scope: Scope) -> Column:
    if column.name in scope.fields:
        return scope.fields[column.name].column
    if column.type is Type.BOOL:  # the indicator of a level that this fold does not have
        return Column(column.name, Literal(False))
    raise FeatError(
        f"`{column.name}` does not exist in every fold",
        "use fewer folds, or `pool` the rare levels that it comes from",
    )
