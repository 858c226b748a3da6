"""A column that repeats, as its distinct values and a number for each row."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from featdsl.engine.rows import spread_over
from featdsl.engine.threads import side_by_side
from featdsl.formulas import Formula, Type

_FEWEST_ROWS = 50_000  # even for a count, which gains most
_SAMPLE = 16_384
_MOST_SINGLES = 0.25  # of the sample. It estimates the share of rows whose level the sample lacks.
_SLOTS_EACH = 64  # for a level, so that few share one
_BLOCK = 262_144  # rows that stay in the cache
_FEW_LEVELS = 16  # to compare with each of so many is quicker than a count of all at once


@dataclass(frozen=True, eq=False)
class Coded:
    source: Formula
    levels: pl.Series  # in no order; the missing value may be among them
    codes: pl.Series  # each row's place in `levels`

    def spread(self, values: pl.Series) -> pl.Series:
        """From a value for each level, a value for each row."""
        if values.dtype == pl.Boolean and not values.has_nulls():
            if (trues := values.sum()) in (0, len(values)):
                return values.new_from_index(0, len(self.codes))
            if trues == 1:
                return self.codes == values.arg_max()
        if values.dtype == pl.Boolean:  # bytes are quicker to pick than bits
            return self.spread(values.cast(pl.UInt8)) == 1
        return values[self.codes.cast(pl.get_index_type())]  # thrice as fast as `gather`

    def counts(self, codes: pl.Series) -> pl.Series:
        """How often each level occurs among some of the codes."""
        if len(self.levels) <= _FEW_LEVELS:
            return pl.Series([(codes == code).sum() for code in range(len(self.levels))])
        return pl.Series(np.bincount(codes.to_numpy(), minlength=len(self.levels)))


def coded(formula: Formula, column: pl.Series) -> Coded | None:
    """Nothing, if the column is too short or too varied for codes to pay.

    A sample has most of the levels. Each row guesses its own among them by a hash, and only the
    rows that guessed wrong take a proper look-up, which is several times as slow.
    """
    if len(column) < _FEWEST_ROWS or formula.type in (Type.BOOL, Type.ANY, Type.OTHER):
        return None
    sample = column[spread_over(len(column), _SAMPLE)].alias("level").value_counts(sort=True)
    if (sample["count"] == 1).sum() > _MOST_SINGLES * _SAMPLE:
        return None
    size = 1 << (_SLOTS_EACH * len(sample)).bit_length()
    levels = sample["level"].alias("").filter(_slots(sample["level"], size).is_first_distinct())
    by_slot = np.zeros(size, np.uint32)
    by_slot[_slots(levels, size).to_numpy()] = np.arange(len(levels))
    blocks = [column.slice(start, _BLOCK) for start in range(0, len(column), _BLOCK)]
    guesses = side_by_side(partial(_guessed, levels, pl.Series(by_slot)), blocks, len(column))
    codes, wrong = (pl.concat(each, rechunk=True) for each in zip(*guesses, strict=True))
    if wrong.any():
        rest = column.filter(wrong)
        others = rest.unique()
        places = pl.int_range(len(levels), len(levels) + len(others), eager=True)
        levels = pl.concat([levels, others], rechunk=True)
        codes = _narrow(codes, levels).scatter(
            wrong.arg_true(), rest.replace_strict(others, places)
        )
    return Coded(formula, levels, codes)


def _guessed(
    levels: pl.Series, by_slot: pl.Series, block: pl.Series
) -> tuple[pl.Series, pl.Series]:
    codes = by_slot[_slots(block, len(by_slot))]
    return _narrow(codes, levels), levels[codes].ne_missing(block)


def _slots(column: pl.Series, size: int) -> pl.Series:
    return column.hash().cast(pl.UInt32, wrap_numerical=True) & (size - 1)


def _narrow(codes: pl.Series, levels: pl.Series) -> pl.Series:
    dtype = pl.UInt8 if len(levels) <= 2**8 else pl.UInt16 if len(levels) <= 2**16 else pl.UInt32
    return codes.cast(dtype, wrap_numerical=True)
