"""Text that repeats, as its distinct values and a number for each row, so it is hashed once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from featdsl.engine.rows import spread_over
from featdsl.engine.threads import side_by_side
from featdsl.formulas import Formula

_FEWEST_ROWS = 50_000
_SAMPLE = 16_384
_MOST_SINGLES = 0.25  # of the sample. It estimates the share of rows whose level the sample lacks.
_FEW_LEVELS = 32  # to compare with each of so many is quicker than a count of all at once


@dataclass(frozen=True, eq=False)
class Coded:
    text: Formula
    levels: pl.Series  # in no order; the missing value may be among them
    codes: pl.Series  # each row's place in `levels`

    def spread(self, columns: Sequence[pl.Series]) -> list[pl.Series]:
        """Columns that have a value for each level, with a value for each row."""
        return side_by_side(self._spread, columns, len(self.codes))

    def _spread(self, values: pl.Series) -> pl.Series:
        if values.dtype == pl.Boolean and not values.has_nulls() and values.sum() <= 1:
            return self.codes == values.arg_max() if values.any() else self.codes != self.codes
        return values.gather(self._indices)

    def counts(self, codes: pl.Series) -> pl.Series:
        """How often each level occurs among some of the codes."""
        if len(self.levels) <= _FEW_LEVELS:
            return pl.Series([(codes == code).sum() for code in range(len(self.levels))])
        return pl.Series(np.bincount(codes.to_numpy(), minlength=len(self.levels)))

    @cached_property
    def _indices(self) -> pl.Series:
        return self.codes.cast(pl.get_index_type())


def coded(formula: Formula, text: pl.Series) -> Coded | None:
    """Nothing, if the text is too short or too varied for codes to pay.

    A sample has most of the levels, so only the rows that it fails are read a second time.
    """
    if len(text) < _FEWEST_ROWS:
        return None
    sample = text.gather(spread_over(len(text), _SAMPLE)).alias("level").value_counts()
    if (sample["count"] == 1).sum() > _MOST_SINGLES * _SAMPLE:
        return None
    levels = sample["level"].drop_nulls().alias("")
    codes = _places(text, levels)
    if not codes.has_nulls():
        return Coded(formula, levels, codes)
    missed = codes.is_null().arg_true()
    rest = text.gather(missed)
    others = rest.unique().drop_nulls()
    places = _places(rest, others).cast(pl.UInt32).fill_null(len(others)) + len(levels)
    every = pl.concat([levels, others]).extend_constant(None, int(rest.has_nulls()))
    return Coded(formula, every, codes.cast(pl.UInt32).scatter(missed, places))


def _places(text: pl.Series, levels: pl.Series) -> pl.Series:
    places = pl.first().cast(pl.Enum(levels), strict=False).to_physical()
    return text.to_frame().lazy().select(places).collect(engine="streaming").to_series().rechunk()
