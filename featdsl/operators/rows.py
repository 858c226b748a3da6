"""Dropping rows."""

from typing import Literal

import polars as pl

from featdsl.engine.rows import ROW_NUMBER, by_row
from featdsl.plugin import Columns, Edits, Formula, Gather, KeepRows, Operator, combine


class Filter(Operator):
    """Keep the rows where a formula is true: `filter age >= 18`.

    Rows where it is missing are dropped too, and counted apart. Above `split`, or with none,
    this defines the table; below, it shapes only the training rows. With `always` it also drops
    test rows and new rows.
    """

    name = "filter"
    takes_columns = False
    examples = ("filter x > 1", 'filter color != "red" always')
    formula: Formula
    always: bool = False

    async def fit(self, columns: Columns) -> Edits:
        return [KeepRows(self.formula, self.always)]


class DropMissing(Operator):
    """Drop the rows that miss `any` of these columns, or `all`. `always` is as in `filter`."""

    name = "dropna"
    examples = ("dropna x, color", "dropna x, color how=all always")
    how: Literal["any", "all"] = "any"
    always: bool = False

    async def fit(self, columns: Columns) -> Edits:
        missing = combine("or" if self.how == "any" else "and", [x.is_missing() for x in columns])
        return [KeepRows(~missing, self.always)]


class Dedupe(Operator):
    """Keep the first of the rows that agree in these columns. `*` includes columns with a role."""

    name = "dedupe"
    examples = ("dedupe color, size", "dedupe *")
    wildcards_pick_roles = True
    learns = False

    async def fit(self, columns: Columns) -> Edits:
        numbers, *values = await Gather(ROW_NUMBER, *columns)
        keys = pl.DataFrame({str(at): each for at, each in enumerate(values)})
        first = keys.select(pl.struct(pl.all()).is_first_distinct()).to_series()
        return [KeepRows(by_row(numbers.to_numpy(), first.to_numpy(), elsewhere=True))]
