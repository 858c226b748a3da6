"""Profiling the inputs from a bounded sample, so that a large table costs no more than a small."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from featdsl.engine.rows import EVERY_ROW, ROW_NUMBER, both
from featdsl.engine.statistics import Statistic
from featdsl.engine.table import Query
from featdsl.formulas import Input, Routine, Type, apply_routine
from featdsl.pipeline.profiles import Profile, profile_of
from featdsl.planner.scope import Scope

SAMPLE_ROWS = 10_000


class _Sampled(Routine, frozen=True):
    """True for one row in each of many equal stretches. A fixed stride could echo a cycle."""

    name = "sampled"
    height: int

    @property
    def types(self) -> Sequence[Type]:
        return [Type.BOOL]

    @cached_property
    def chosen(self) -> NDArray[np.int64]:
        bounds = np.arange(SAMPLE_ROWS + 1) * self.height // SAMPLE_ROWS
        return np.random.default_rng(0).integers(bounds[:-1], bounds[1:])

    def apply(self, *columns: pl.Series) -> Sequence[pl.Series]:
        numbers = columns[0].to_numpy()
        chosen = self.chosen[(numbers[0] <= self.chosen) & (self.chosen <= numbers[-1])]
        places = numbers.searchsorted(chosen)
        sampled = np.zeros(len(numbers), bool)
        sampled[places] = numbers[places] == chosen
        return [pl.Series(sampled)]


class _Rows(Statistic[pl.DataFrame]):
    """The values themselves, of rows that are known to be few."""

    def summarize(self, *columns: pl.Series) -> pl.DataFrame:
        return pl.DataFrame({str(at): each for at, each in enumerate(columns)})

    def merge(self, first: pl.DataFrame, second: pl.DataFrame) -> pl.DataFrame:
        return pl.concat([first, second])


def sample_query(inputs: Sequence[Input], height: int, scope: Scope) -> Query:
    """Of all but the test rows: new data will arrive unfiltered, so filtered rows count too."""
    rows = apply_routine(_Sampled(height), [ROW_NUMBER])[0] if height > SAMPLE_ROWS else EVERY_ROW
    if scope.rows.test is not None:
        rows = both(rows, ~scope.rows.test.fill_missing(False))
    return _Rows(*inputs), rows


def profile_inputs(
    inputs: Sequence[Input], sample: pl.DataFrame, height: int, scope: Scope
) -> list[Profile]:
    """Ids, groups and times are expected to be new, so only their missing share is kept."""
    if not sample.height:
        return []
    fields = [*scope.fields.values(), *(field for field, _ in scope.gone.values())]
    with_role = {field.birth for field in fields if field.role}
    return [
        profile_of(column.alias(x.name), (x.name, 0) not in with_role, height > SAMPLE_ROWS)
        for x, column in zip(inputs, sample.get_columns(), strict=True)
    ]
