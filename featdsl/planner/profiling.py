"""Profiling the inputs from a bounded sample, so that a large table costs no more than a small."""

from collections.abc import Callable, Sequence
from functools import cache

import polars as pl

from featdsl.engine.in_memory import MemoryTable
from featdsl.engine.outputs import Output
from featdsl.engine.rows import EVERY_ROW, ROW_NUMBER, spread_over
from featdsl.engine.sample import RowsAt
from featdsl.formulas import Formula, Input
from featdsl.formulas.graph import inputs_of
from featdsl.pipeline.profiles import Profile, profile_of
from featdsl.planner.scope import Scope

SAMPLE_ROWS = 10_000


def sample_of(inputs: Sequence[Input], height: int, scope: Scope) -> RowsAt:
    numbers = spread_over(height, SAMPLE_ROWS)
    read = inputs_of([*inputs, _profiled_rows(scope)])
    return RowsAt([each for each in read if each.name != ROW_NUMBER.name], numbers)


def profiler(
    inputs: Sequence[Input], sample: pl.DataFrame, height: int, scope: Scope
) -> Callable[[], Sequence[Profile]]:
    """The profiles are made when first wanted, by `save` or `drift`.

    Ids, groups and times are expected to be new, so only their missing share is kept.
    """
    numbers = sample.drop_in_place(ROW_NUMBER.name)
    table = MemoryTable(sample, numbers).where(_profiled_rows(scope))
    with_role = {field.birth for field in scope.fields_ever if field.role}

    @cache
    def profiles() -> list[Profile]:
        rows = table.frame([Output(each.name, each, each.dtype) for each in inputs])
        return [
            profile_of(column, (column.name, 0) not in with_role, height > SAMPLE_ROWS)
            for column in (rows.get_columns() if rows.height else ())
        ]

    return profiles


def _profiled_rows(scope: Scope) -> Formula:
    """All but the test rows: new data will arrive unfiltered, so filtered rows count too."""
    return EVERY_ROW if scope.rows.test is None else ~scope.rows.test.fill_missing(False)
