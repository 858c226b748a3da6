from typing import Any

import polars as pl

from featdsl.formulas import Scalar, spell
from featdsl.plugin import (
    Column,
    Columns,
    Counts,
    Edits,
    Moments,
    Operator,
    Report,
    Tally,
    TheColumns,
    Type,
    together,
)

_SCHEMA: dict[str, Any] = {
    "column": pl.String,
    "type": pl.String,
    "missing": pl.Int64,
    "distinct": pl.Int64,
    "min": pl.String,
    "max": pl.String,
    "mean": pl.Float64,
    "std": pl.Float64,
}


class Profile(Operator):
    """Report each column's type, missing and distinct counts, range, mean and spread.

    Below `split` it describes the training rows.
    """

    name = "profile"
    takes_columns = False
    learns = False
    only_reports = True
    examples = ("profile",)

    async def fit(self, columns: Columns) -> Edits:
        rows = await together(*[_describe(x) for x in await TheColumns()])
        return [Report(pl.DataFrame(rows, schema=_SCHEMA), "the training rows", "profile")]


def _shown(value: Scalar) -> str:
    return f"{value:.8g}" if isinstance(value, float) else spell(value)


async def _describe(x: Column) -> dict[str, Any]:
    (missing, _), (present, _) = await together(Tally(x.is_missing()), Tally(~x.is_missing()))
    row: dict[str, Any] = {"column": x.name, "type": x.type.kind.value, "missing": missing}
    if not present or x.type is Type.OTHER:
        return row | {"distinct": None if present else 0}
    numeric = [Moments(x)] if x.type.fits(Type.FLOAT) else []
    counts, *moments = await together[Any](Counts(x), *numeric)
    levels = counts.levels.drop_nulls()
    row |= {"distinct": len(levels), "min": _shown(levels[0]), "max": _shown(levels[-1])}
    return row | ({"mean": moments[0].mean, "std": moments[0].std} if moments else {})
