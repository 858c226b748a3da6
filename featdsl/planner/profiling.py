"""Profiling the inputs from a bounded sample, so that a large table costs no more than a small."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from featdsl.engine.outputs import Output
from featdsl.engine.rows import EVERY_ROW, ROW_NUMBER, both
from featdsl.engine.table import Table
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


def profile_inputs(inputs: Sequence[Input], table: Table, scope: Scope) -> list[Profile]:
    """Of all but the test rows: new data will arrive unfiltered, so filtered rows count too.

    Ids, groups and times are expected to be new, so only their missing share is kept.
    """
    sampled = table.height > SAMPLE_ROWS
    rows = apply_routine(_Sampled(table.height), [ROW_NUMBER])[0] if sampled else EVERY_ROW
    if scope.rows.test is not None:
        rows = both(rows, ~scope.rows.test.fill_missing(False))
    sample = table.frame([Output(each.name, each, each.dtype) for each in inputs], rows)
    fields = [*scope.fields.values(), *(field for field, _ in scope.gone.values())]
    with_role = {field.birth for field in fields if field.role}
    return [
        profile_of(column, (column.name, 0) not in with_role, sampled)
        for column in (sample.get_columns() if sample.height else ())
    ]
